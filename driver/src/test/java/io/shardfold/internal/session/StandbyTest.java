package io.shardfold.internal.session;

import static io.shardfold.harness.Jdbc.execute;
import static io.shardfold.harness.Jdbc.value;
import static io.shardfold.internal.session.Attempts.assertFails;
import static io.shardfold.internal.session.Attempts.inBackground;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Await;
import io.shardfold.harness.Database;
import io.shardfold.harness.Fault;
import io.shardfold.harness.Jdbc;
import io.shardfold.harness.PostgresServer;
import io.shardfold.harness.ServerOptions;
import io.shardfold.harness.TestCluster;
import io.shardfold.harness.WireProxy;
import io.shardfold.internal.core.Failures;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.stream.Stream;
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
import org.junit.jupiter.params.provider.ValueSource;

/** Reading from standbys, and failing over to them. Home and the first node have one each, and the second node has none. */
@Timeout(120)
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class StandbyTest {
    private static final int READ_COMMITTED = Connection.TRANSACTION_READ_COMMITTED;
    private static final int REPEATABLE_READ = Connection.TRANSACTION_REPEATABLE_READ;

    private TestCluster cluster;
    private Bank bank;
    private PostgresServer homeStandby;
    private PostgresServer standby;
    private WireProxy toHomeStandby;
    private WireProxy toStandby;

    @BeforeAll
    void start() throws SQLException {
        cluster = TestCluster.builder()
                .nodes(2)
                .proxied()
                .ownServers(ServerOptions.defaults())
                .start();
        bank = new Bank(cluster);
        cluster.execute(
                "CREATE UNLOGGED TABLE scratch (id int)",
                "SELECT create_distributed_table('scratch', 'id')",
                "INSERT INTO scratch SELECT id FROM accounts",
                "CREATE SEQUENCE ticket",
                "SELECT nextval('ticket')");
        homeStandby = cluster.home().server().standby();
        standby = cluster.node(0).server().standby();
        toHomeStandby = WireProxy.to(homeStandby.host(), homeStandby.port());
        toStandby = WireProxy.to(standby.host(), standby.port());
        cluster.execute(call("add", 0, toHomeStandby), call("add", 1, toStandby));
    }

    @AfterAll
    void stop() throws SQLException {
        Stream.of(toHomeStandby, toStandby, homeStandby, standby).forEach(Failures::discard);
        cluster.close();
    }

    @BeforeEach
    void reset() throws SQLException {
        bank.reset();
    }

    @Test
    void onlyReadOnlyTransactionsWithThePropertyUseThem() throws SQLException {
        try (Connection reader = reader(READ_COMMITTED);
                Connection usual = bank.begin()) {
            awaitUse(reader, bank.balance(0), toStandby);
            usual.setReadOnly(true);
            assertThat(uses(usual, bank.balance(0), toStandby)).isFalse();
            reader.setReadOnly(false);
            assertThat(uses(reader, bank.balance(0), toStandby)).isFalse();
            reader.setAutoCommit(true);
            execute(reader, "SET default_transaction_read_only = on");
            awaitUse(reader, Bank.TOTAL, toStandby);
            assertFails("25006", () -> execute(reader, "UPDATE accounts SET balance = 1"));
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {READ_COMMITTED, REPEATABLE_READ})
    void everyEarlierCommitIsSeen(int isolation) throws SQLException {
        try (Connection reader = reader(isolation);
                Connection writer = Attempts.connectElsewhere(cluster)) {
            awaitUse(reader, Bank.TOTAL, toStandby);
            execute(writer, "SET synchronous_commit = off");
            for (int round = 1; round <= 5; round++) {
                execute(writer, bank.add(0, 1));
                assertThat(value(reader, round % 2 == 0 ? Bank.TOTAL : bank.balance(0)))
                        .isEqualTo("" + round);
                reader.commit();
            }
        }
    }

    @Test
    void aTransactionTurnsToThePrimaryWhenItsStandbyFallsBehind() throws SQLException {
        try (Connection reader = reader(READ_COMMITTED)) {
            awaitUse(reader, bank.balance(0), toStandby);
            String timed = "SELECT now() || ' ' || balance FROM accounts WHERE id = " + bank.id(0);
            String before = value(reader, timed);
            standby.execute("SELECT pg_wal_replay_pause()");
            try {
                cluster.execute(bank.add(0, 7));
                assertThat(value(reader, timed)).isEqualTo(before.replaceAll("0$", "7"));
                assertThat(value(reader, Bank.TOTAL)).isEqualTo("7");
                reader.commit();
            } finally {
                standby.execute("SELECT pg_wal_replay_resume()");
            }
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {READ_COMMITTED, REPEATABLE_READ})
    void noStatementSeesPartOfACommit(int isolation) throws Exception {
        try (Connection reader = reader(isolation);
                Connection writer = bank.begin()) {
            awaitUse(reader, Bank.TOTAL, toStandby);
            execute(writer, bank.add(0, -1), bank.add(1, 1));
            WireProxy slow = cluster.node(1).proxy();
            Fault halfDone = slow.holdBefore("COMMIT PREPARED");
            Future<String> commit = inBackground(writer::commit);
            halfDone.awaitReached();
            slow.reset();
            Future<String> read =
                    inBackground(() -> assertThat(value(reader, Bank.TOTAL)).isEqualTo("0"));
            Await.until(
                    "the read waits",
                    () -> read.isDone()
                            || slow.statements().stream()
                                    .anyMatch(sql -> sql.matches("(?s).*(for_a_moment|enter_gate).*")));
            halfDone.release();
            assertThat(List.of(commit.get(), read.get())).containsOnly(Attempts.OK);
        }
    }

    @Test
    void sessionsThatShareConnectionsShareThoseToStandbys() throws SQLException {
        List<Connection> crowd = new ArrayList<>();
        try {
            while (crowd.size() < 12) {
                Connection reader = reader(crowd.size() % 2 == 0 ? READ_COMMITTED : REPEATABLE_READ);
                crowd.add(reader);
                awaitUse(reader, bank.balance(0), toStandby);
            }
            String connections =
                    "SELECT count(*) FROM shardfold.activity WHERE node_id = 1 AND standby IS NOT NULL AND session > 0";
            assertThat(Integer.parseInt(cluster.value(connections))).isLessThan(8);
        } finally {
            crowd.forEach(Failures::discard);
        }
    }

    @Test
    void repeatableReadKeepsItsSnapshotThere() throws SQLException {
        try (Connection reader = reader(REPEATABLE_READ)) {
            awaitUse(reader, Bank.TOTAL, toStandby);
            assertThat(value(reader, bank.balance(1))).isEqualTo("0");
            cluster.execute("UPDATE accounts SET balance = 1");
            assertThat(value(reader, bank.balance(0))).isEqualTo("0");
            assertThat(value(reader, Bank.TOTAL)).isEqualTo("0");
        }
    }

    @Test
    void aLostStandbyGoesUnnoticedAmidATransaction() throws SQLException {
        try (Connection reader = reader(READ_COMMITTED)) {
            awaitUse(reader, bank.balance(0), toStandby);
            value(reader, bank.balance(0));
            toStandby.cutAll();
            reader.commit();

            awaitUse(reader, bank.balance(0), toStandby);
            Fault lost = toStandby.cutBefore("shardfold_step");
            Await.until("the standby is lost", () -> {
                assertThat(value(reader, bank.balance(1))).isEqualTo("0");
                assertThat(Attempts.stateOf(
                                () -> assertThat(value(reader, Bank.TOTAL)).isEqualTo("0")))
                        .isEqualTo(Attempts.OK);
                return lost.reached();
            });
            reader.commit();
        }
        // A new map forgets that it was down.
        cluster.execute(call("remove", 1, toStandby), call("add", 1, toStandby));
    }

    @Test
    void whatAStandbyRefusesRunsOnThePrimary() throws SQLException {
        String unlogged = "SELECT count(*) FROM scratch";
        try (Connection reader = reader(READ_COMMITTED)) {
            awaitUse(reader, Bank.TOTAL, toStandby);
            assertThat(value(reader, unlogged)).isEqualTo("30");
            assertThat(value(reader, unlogged)).isEqualTo("30");
            reader.commit();
            reader.setTransactionIsolation(REPEATABLE_READ);
            assertThat(value(reader, unlogged)).isEqualTo("30");
        }
    }

    @Test
    void aReadDoesNotWaitThereForItsOwnTransactionsLock() throws SQLException {
        try (Connection reader = reader(READ_COMMITTED)) {
            awaitUse(reader, bank.balance(0), toStandby);
            execute(reader, "LOCK TABLE accounts");
            // Any commit sends the lock to the standby.
            cluster.node(0).execute("SELECT pg_logical_emit_message(true, 'test', '')");
            assertThat(value(reader, bank.balance(0))).isEqualTo("0");
            assertThat(value(reader, Bank.TOTAL)).isEqualTo("0");
            reader.commit();
        }
    }

    @Test
    void aStreamAcrossNodesStaysOnThePrimaries() throws SQLException {
        try (Connection reader = reader(READ_COMMITTED);
                Statement statement = reader.createStatement()) {
            awaitUse(reader, bank.balance(0), toStandby);
            value(reader, bank.balance(0));
            statement.setFetchSize(4);
            assertThat(Jdbc.rows(statement.executeQuery("SELECT id FROM accounts")))
                    .hasSize(30);
        }
    }

    @Test
    void aStandbyOfHomeServesOnlyWhatNeedsNoStateOfTheSession() throws SQLException {
        try (Connection reader = reader(READ_COMMITTED)) {
            cluster.execute("INSERT INTO journal VALUES ('new')");
            awaitUse(reader, "SELECT entry FROM journal", toHomeStandby);
            assertThat(value(reader, "SELECT now() FROM journal")).isEqualTo(value(reader, "SELECT now()"));
            assertThat(value(reader, "SELECT pg_backend_pid() FROM journal"))
                    .isEqualTo(value(reader, "SELECT pg_backend_pid()"));
            assertThat(value(reader, "SELECT last_value FROM ticket")).isEqualTo("1");
            execute(reader, "SET LOCAL app.tenant = 'mine'");
            assertThat(value(reader, "SELECT current_setting('app.tenant') FROM journal"))
                    .isEqualTo("mine");
        }
    }

    @Test
    void workThereIsShownAndCanBeCancelled() throws Exception {
        try (Connection reader = reader(READ_COMMITTED)) {
            awaitUse(reader, bank.balance(0), toStandby);
            Future<String> query =
                    inBackground(() -> execute(reader, "SELECT pg_sleep(60) FROM accounts WHERE id = " + bank.id(0)));
            String cancel = "SELECT pg_cancel_backend(session) FROM shardfold.activity WHERE wait_event = 'PgSleep'";
            Await.until("the query is cancelled", () -> !cluster.rows(cancel).isEmpty());
            assertThat(query.get()).isEqualTo("57014");
        }
    }

    @Test
    void onlyAStandbyOfThatServerCanBeAdded() throws SQLException {
        assertFails("55000", () -> cluster.execute(call("add", 2, toStandby)));
        assertFails(
                "55000", () -> cluster.execute(call("add", 1, cluster.node(0).proxy())));
        assertFails("42710", () -> cluster.execute(call("add", 1, toStandby)));
        assertFails("42704", () -> cluster.execute(call("add", 9, toStandby)));
        assertFails("42704", () -> cluster.execute(call("remove", 2, toStandby)));
        assertFails("22023", () -> cluster.execute("SELECT shardfold_add_replica(1, '127.0.0.1,127.0.0.1', 1)"));
        assertFails(
                "22023", () -> cluster.execute("SELECT shardfold_update_node(1, '127.0.0.1,127.0.0.1?ssl=true', 1)"));
        assertFails("42501", () -> cluster.execute("SET ROLE " + cluster.createRole(""), call("remove", 1, toStandby)));
        assertThat(cluster.rows("SELECT node_id FROM shardfold.replicas")).containsExactly("0", "1");
    }

    @Test
    @Order(Integer.MAX_VALUE - 1)
    void rowsThatHaveMovedAreFoundOnTheirNewNode() throws SQLException {
        Database drained = cluster.node(1);
        try (Connection reader = reader(READ_COMMITTED)) {
            awaitUse(reader, Bank.TOTAL, toStandby);
            standby.execute("SELECT pg_wal_replay_pause()");
            try {
                cluster.execute("SELECT shardfold_drain_node('%s', %d)".formatted(drained.host(), drained.port()));
                assertThat(value(reader, bank.balance(1))).isEqualTo("0");
            } finally {
                standby.execute("SELECT pg_wal_replay_resume()");
            }
            awaitUse(reader, bank.balance(1), toStandby);
        }
    }

    @Test
    @Order(Integer.MAX_VALUE)
    void withListsOfHostsAFailoverNeedsNoCall() throws SQLException {
        Database home = cluster.home();
        Database node = cluster.node(0);
        cluster.execute("SELECT shardfold_update_node(1, '%s:%d,%s', %d)"
                .formatted(toStandby.host(), toStandby.port(), node.host(), node.port()));
        String url =
                "jdbc:shardfold:postgresql://%s:%d,%s:%d/%s?user=postgres&targetServerType=primary&shardfold.readFrom=replica"
                        .formatted(home.host(), home.port(), homeStandby.host(), homeStandby.port(), home.name());
        try (Connection connection = DriverManager.getConnection(url)) {
            execute(connection, bank.add(0, 1), "SET default_transaction_read_only = on");
            awaitUse(connection, Bank.TOTAL, toStandby);
            node.server().crash();
            standby.promote();
            assertThat(value(connection, Bank.TOTAL)).isEqualTo("1");
            execute(
                    connection,
                    "RESET default_transaction_read_only",
                    bank.add(0, 1),
                    "INSERT INTO journal VALUES ('last')");
            execute(connection, "SET default_transaction_read_only = on");
            awaitUse(connection, "TABLE journal", toHomeStandby);
        }
        try (Connection connection = DriverManager.getConnection(url)) {
            execute(connection, "SET app.tenant = '7'");
            home.server().crash();
            assertThat(value(connection, bank.balance(0))).isEqualTo("2");
            homeStandby.promote();
            Await.until("the session is back on home", () -> hasHome(connection));
            assertThat(value(connection, "SHOW app.tenant")).isEqualTo("7");
            execute(connection, "ALTER TABLE accounts ADD note text");
            assertThat(value(connection, Bank.TOTAL)).isEqualTo("2");
            assertThat(Jdbc.rows(connection, "SELECT * FROM shardfold_verify()"))
                    .isEmpty();
        }
    }

    private static boolean hasHome(Connection connection) {
        try {
            return value(connection, "TABLE journal").equals("last");
        } catch (SQLException e) {
            assertThat(e.getMessage()).contains("home");
            return false;
        }
    }

    private static String call(String verb, int node, WireProxy address) {
        return "SELECT shardfold_%s_replica(%d, '%s', %d)".formatted(verb, node, address.host(), address.port());
    }

    private Connection reader(int isolation) throws SQLException {
        Connection connection = DriverManager.getConnection(cluster.url() + "&shardfold.readFrom=replica");
        connection.setAutoCommit(false);
        connection.setReadOnly(true);
        connection.setTransactionIsolation(isolation);
        return connection;
    }

    /** Runs the query, in a transaction of its own, until it has run on that standby. */
    private static void awaitUse(Connection connection, String query, WireProxy standby) {
        Await.until("the standby serves", Duration.ofSeconds(15), () -> uses(connection, query, standby));
    }

    private static boolean uses(Connection connection, String query, WireProxy standby) throws SQLException {
        standby.reset();
        value(connection, query);
        if (!connection.getAutoCommit()) {
            connection.commit();
        }
        return standby.statements().stream().anyMatch(sql -> sql.matches("(?s).*(accounts|journal|shardfold_step).*"));
    }
}
