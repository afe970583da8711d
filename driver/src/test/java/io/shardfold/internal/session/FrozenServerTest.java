package io.shardfold.internal.session;

import static io.shardfold.harness.Jdbc.execute;
import static io.shardfold.harness.Jdbc.rows;
import static io.shardfold.harness.Jdbc.value;
import static io.shardfold.internal.session.Attempts.OK;
import static io.shardfold.internal.session.Attempts.assertFails;
import static io.shardfold.internal.session.Attempts.inBackground;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Await;
import io.shardfold.harness.Fault;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.WireProxy;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * A server that keeps its connections open and says nothing. In most tests it would count as down only after an hour, so
 * a call that waits for that never returns, and no test has to measure time.
 */
@ShardfoldTest(proxied = true)
@Timeout(value = 90, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class FrozenServerTest extends WithBank {
    private static final String PATIENT = "&connectTimeout=3600&cancelSignalTimeout=3600&sslmode=disable";

    private final List<Connection> connections = new ArrayList<>();

    private static WireProxy second() {
        return cluster.node(1).proxy();
    }

    private Connection open(String options, String... statements) throws SQLException {
        Connection connection = DriverManager.getConnection(cluster.url() + options);
        connections.add(connection);
        execute(connection, statements);
        return connection;
    }

    private static void executeWithTimeout(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.setQueryTimeout(1);
            statement.execute(sql);
        }
    }

    private static ResultSet firstRowsOfSecondNode(Statement statement) throws SQLException {
        statement.getConnection().setAutoCommit(false);
        statement.setFetchSize(2);
        return statement.executeQuery("SELECT id FROM accounts, generate_series(1, 5) WHERE id = " + bank.id(1));
    }

    @AfterEach
    void thaw() throws SQLException {
        second().thaw();
        cluster.home().proxy().thaw();
        for (Connection connection : connections) {
            connection.close();
        }
    }

    @Test
    void timeoutEndsEveryKindOfWait() throws Exception {
        Connection reading = open(PATIENT, Bank.TOTAL);
        Connection connecting = open(PATIENT);
        Connection writing = open(PATIENT, Bank.TOTAL);
        Connection preparing = open(PATIENT, "BEGIN", bank.add(0, 1), bank.add(1, 1));
        Connection snapshot = open(PATIENT, "BEGIN ISOLATION LEVEL REPEATABLE READ");
        Statement fetching = open(PATIENT).createStatement();
        fetching.setQueryTimeout(3);
        ResultSet unfetched = firstRowsOfSecondNode(fetching);
        second().freeze();

        List<Future<String>> calls = List.of(
                inBackground(() -> executeWithTimeout(reading, Bank.TOTAL)),
                inBackground(() -> executeWithTimeout(connecting, bank.balance(1))),
                inBackground(() -> executeWithTimeout(preparing, "COMMIT")),
                inBackground(() -> executeWithTimeout(snapshot, Bank.TOTAL)),
                inBackground(() -> executeWithTimeout(writing, bank.add(1, 0))),
                inBackground(() -> rows(unfetched)));

        // The node may yet commit the write, so that must not pass for cancelled.
        assertThat(outcomes(calls)).containsExactly("57014", "57014", "57014", "57014", "08006", "08006");
        assertThat(value(reading, bank.balance(0))).isEqualTo("0");
        second().thaw();
        assertThat(value(reading, Bank.TOTAL)).isEqualTo("0");
        bank.awaitNothingPrepared();
        assertThat(bank.balances()).containsOnly(0);
    }

    @Test
    void cancelEndsAStatementAndAFetch() throws Exception {
        Statement running = open(PATIENT, Bank.TOTAL).createStatement();
        Statement fetching = open(PATIENT).createStatement();
        ResultSet unfetched = firstRowsOfSecondNode(fetching);
        second().freeze();

        List<Future<String>> calls =
                List.of(inBackground(() -> running.execute(Bank.TOTAL)), inBackground(() -> rows(unfetched)));
        Await.until("both calls are cancelled", () -> {
            running.cancel();
            fetching.cancel();
            return calls.stream().allMatch(Future::isDone);
        });

        assertThat(outcomes(calls)).containsExactly("57014", "08006");
    }

    @Test
    void timeoutEndsAStatementOnHomeAndOneWhoseConnectionAloneIsSilent() throws Exception {
        Connection onNode = open(PATIENT);
        Fault lost = second().holdAfter("FROM accounts");
        assertFails("57014", () -> executeWithTimeout(onNode, bank.balance(1)));
        lost.cut();

        cluster.home().proxy().freeze();
        assertFails("08", () -> executeWithTimeout(onNode, "INSERT INTO journal VALUES ('unknown')"));
    }

    @Test
    void whatDoesNotNeedTheNodeGoesOn() throws Exception {
        Connection connection = open(PATIENT, Bank.TOTAL);
        Connection rollingBack = open(PATIENT, "BEGIN", bank.add(1, 1));
        Connection withSnapshot = open(PATIENT, "BEGIN ISOLATION LEVEL REPEATABLE READ", bank.add(2, 5));
        Connection closing = open(PATIENT, "BEGIN", Bank.TOTAL);
        second().freeze();

        assertThat(value(connection, """
                        SELECT count(*) FROM accounts a JOIN (SELECT * FROM accounts WHERE id = %s LIMIT 5) b
                        ON b.balance = a.balance WHERE a.id = %s""".formatted(bank.id(2), bank.id(0)))).isEqualTo("1");
        assertThat(rows(connection, "SELECT state FROM shardfold_node_sizes() ORDER BY node_id"))
                .containsExactly("active", "unreachable", "active");
        execute(connection, "BEGIN ISOLATION LEVEL REPEATABLE READ", "TABLE journal", bank.add(0, 1));
        assertThat((Throwable) assertFails("08", () -> execute(connection, bank.balance(1))))
                .hasMessageContaining(":" + second().port())
                .hasMessageContaining("does not answer");
        execute(rollingBack, "ROLLBACK");
        execute(withSnapshot, "COMMIT");
        closing.close();

        second().thaw();
        assertThat(bank.balances()).containsExactly(0, 0, 5);
    }

    @Test
    void deadlockAmongTheOtherNodesIsBroken() throws Exception {
        Connection one = open(PATIENT, Bank.TOTAL, "BEGIN", bank.add(0, 1));
        Connection other = open(PATIENT, Bank.TOTAL, "BEGIN", bank.add(2, 1));
        second().freeze();

        List<Future<String>> calls = List.of(
                inBackground(() -> execute(one, bank.add(2, 1))), inBackground(() -> execute(other, bank.add(0, 1))));

        assertThat(outcomes(calls)).containsExactlyInAnyOrder(OK, "40P01");
    }

    @Test
    void commitOutlastsAShortFreezeAndKeepsNoSnapshotFromOtherServers() throws Exception {
        Connection committing = open(PATIENT, "BEGIN", bank.add(1, 1), bank.add(2, 1));
        Connection local = open(PATIENT, "BEGIN ISOLATION LEVEL REPEATABLE READ");
        Connection everywhere = open(PATIENT, "BEGIN ISOLATION LEVEL REPEATABLE READ");
        second().freeze();
        Future<String> commit = inBackground(() -> execute(committing, "COMMIT"));
        Bank.awaitPrepared(cluster.node(2), 1);

        assertThat(value(local, "SELECT count(*) FROM journal")).isEqualTo("0");
        assertThat(value(local, bank.balance(0))).isEqualTo("0");
        assertFails("40001", () -> execute(local, bank.balance(2)));

        second().thaw();
        assertThat(commit.get()).isEqualTo(OK);
        assertThat(value(everywhere, Bank.TOTAL)).isEqualTo("2");
    }

    @Test
    void withoutATimeoutEveryWaitEndsWhenTheNodeCountsAsDown() throws Exception {
        Connection reading = open("", Bank.TOTAL);
        Connection connecting = open("&sslmode=disable");
        Connection deciding = open("", "BEGIN", bank.add(1, 1), bank.add(2, 1));
        Connection sleeping = open("");
        ResultSet unfetched = firstRowsOfSecondNode(open("").createStatement());
        second().freeze();

        List<Future<String>> calls = List.of(
                inBackground(() -> execute(reading, Bank.TOTAL)),
                inBackground(() -> execute(connecting, Bank.TOTAL)),
                inBackground(() -> execute(deciding, "COMMIT")),
                inBackground(() -> rows(unfetched)),
                inBackground(() -> execute(sleeping, "SELECT pg_sleep(12) FROM accounts WHERE id = " + bank.id(2))));

        assertThat(outcomes(calls)).containsExactly("08001", "08001", "08007", "08006", OK);
        second().thaw();
        bank.awaitNothingPrepared();
        assertThat(value(reading, Bank.TOTAL)).isIn("0", "2");
    }

    private static List<String> outcomes(List<Future<String>> calls) throws Exception {
        List<String> states = new ArrayList<>();
        for (Future<String> call : calls) {
            states.add(call.get());
        }
        return states;
    }
}
