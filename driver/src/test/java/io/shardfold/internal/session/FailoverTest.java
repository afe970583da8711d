package io.shardfold.internal.session;

import static io.shardfold.harness.Jdbc.execute;
import static io.shardfold.harness.Jdbc.value;
import static io.shardfold.internal.session.Attempts.inBackground;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Await;
import io.shardfold.harness.Database;
import io.shardfold.harness.Fault;
import io.shardfold.harness.PostgresServer;
import io.shardfold.harness.ServerOptions;
import io.shardfold.harness.TestCluster;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** No step of a commit relies on one that a node's synchronous standby lacks, however the wait for it ends. */
@Timeout(180)
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class FailoverTest {
    private static final int PLAIN = 0;
    private static final int REPLICATED = 1;
    private static final String DECISIONS = "SELECT count(*) FROM shardfold.decision WHERE committed";

    private TestCluster cluster;
    private Bank bank;
    private Database primary;
    private PostgresServer standby;

    @BeforeAll
    void start() throws SQLException {
        cluster = TestCluster.builder()
                .nodes(3)
                .proxied()
                .ownServers(ServerOptions.defaults())
                .start();
        bank = new Bank(cluster);
        primary = cluster.node(REPLICATED);
        standby = primary.server().synchronousStandby();
    }

    @AfterAll
    void stop() throws SQLException {
        if (standby != null) {
            standby.close();
        }
        cluster.close();
    }

    @BeforeEach
    void reset() throws SQLException {
        bank.awaitNothingPrepared();
        bank.reset();
        // Only a client that is connected forgets them.
        try (Connection client = cluster.connect()) {
            execute(client, Bank.TOTAL);
            for (Database node : cluster.nodes()) {
                Await.until("the decisions are forgotten", () -> node.value(DECISIONS)
                        .equals("0"));
            }
        }
    }

    @ParameterizedTest(name = "{0}, {1}")
    @CsvSource({
        "pg_cancel_backend,    synchronous_commit = on,     57014",
        "pg_cancel_backend,    synchronous_commit = local,  57014",
        "pg_cancel_backend,    synchronous_commit = off,    57014",
        "pg_cancel_backend,    client_min_messages = error, 57014",
        "pg_terminate_backend, synchronous_commit = on,     08006"
    })
    void prepareThatTheStandbyLacksRollsBack(String ending, String setting, String state) throws Exception {
        try (Connection connection = transfer(PLAIN, setting)) {
            standby.crash();
            try {
                Future<String> commit = inBackground(connection::commit);
                endWait(ending, "PREPARE TRANSACTION");
                assertThat(commit.get()).isEqualTo(state);
            } finally {
                standby.start();
            }
            bank.awaitNothingPrepared();
            assertThat(bank.balances()).containsExactly(0, 0, 0);
        }
    }

    @Test
    void canceledCommitRollsBackWithoutWaitingAgain() throws Exception {
        try (Connection connection = transfer(PLAIN, "synchronous_commit = remote_write");
                Statement statement = connection.createStatement()) {
            standby.crash();
            try {
                Future<String> commit = inBackground(() -> statement.execute("COMMIT"));
                Await.until(
                        "PREPARE waits",
                        () -> primary.rows(waiting("pid", "PREPARE TRANSACTION"))
                                        .size()
                                == 1);
                statement.cancel();
                assertThat(commit.get()).isEqualTo("57014");
                Bank.awaitPrepared(primary, 0);
            } finally {
                standby.start();
            }
            assertThat(bank.balances()).containsExactly(0, 0, 0);
            String setting = "SELECT current_setting('synchronous_commit') FROM accounts WHERE id = ";
            assertThat(value(connection, setting + bank.id(REPLICATED))).isEqualTo("remote_write");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"pg_cancel_backend", "pg_terminate_backend"})
    void decisionIsNotFollowedUntilTheStandbyHasIt(String ending) throws Exception {
        try (Connection connection = transfer(REPLICATED, "client_min_messages = error")) {
            standby.crash();
            try {
                Future<String> commit = inBackground(connection::commit);
                endWait(ending, "COMMIT");
                assertThat(commit.get()).isEqualTo("08007");
                outlastRecovery();
                assertThat(bank.balances()).containsExactly(0, -1, 0);
            } finally {
                standby.start();
            }
            bank.awaitNothingPrepared();
            assertThat(bank.balances()).containsExactly(0, -1, 1);
        }
    }

    @Test
    @Order(Integer.MAX_VALUE)
    void promotedStandbyCompletesACommitThatItHadOnlyPrepared() throws Exception {
        try (Connection connection = transfer(PLAIN, "statement_timeout = '1s'")) {
            Fault held = primary.proxy().holdBefore("COMMIT PREPARED");
            Future<String> commit = inBackground(connection::commit);
            held.awaitReached();
            standby.crash();
            held.release();
            assertThat(commit.get()).isEqualTo(Attempts.OK);
            outlastRecovery();
            assertThat(cluster.node(PLAIN).value(DECISIONS)).isEqualTo("1");

            primary.server().crash();
            standby.start();
            standby.promote();
            try (Connection promoted = standby.connect(primary.name())) {
                assertThat(value(promoted, bank.balance(REPLICATED))).isEqualTo("0");
                cluster.execute("SELECT shardfold_update_node(2, '%s', %d)".formatted(standby.host(), standby.port()));
                Await.until("recovery commits it again", () -> value(promoted, bank.balance(REPLICATED))
                        .equals("1"));
            }
            assertThat(cluster.value(Bank.TOTAL)).isEqualTo("0");
        }
    }

    /** To the next node: of those that write, the one with the lowest id decides. */
    private Connection transfer(int decider, String setting) throws SQLException {
        Connection connection = cluster.connect();
        execute(connection, "SET " + setting);
        connection.setAutoCommit(false);
        execute(connection, bank.add(decider, -1), bank.add(decider + 1, 1));
        return connection;
    }

    private void endWait(String function, String command) {
        String end = waiting(function + "(pid)", command);
        Await.until(command + " waits for the standby", () -> primary.rows(end).equals(List.of("t")));
    }

    private static String waiting(String output, String command) {
        return """
                SELECT %s FROM pg_stat_activity
                WHERE wait_event = 'SyncRep' AND application_name <> 'Shardfold' AND query LIKE '%%%s%%'""".formatted(output, command);
    }

    /** Each run of recovery asks a node once what is stranded, so the second has seen the first end. */
    private void outlastRecovery() {
        for (int run = 0; run < 2; run++) {
            Fault next = cluster.node(PLAIN).proxy().holdAfter("pg_has_role(session_user, owner");
            next.release();
            next.awaitReached();
        }
    }
}
