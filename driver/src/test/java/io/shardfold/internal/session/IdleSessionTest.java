package io.shardfold.internal.session;

import static io.shardfold.harness.Jdbc.execute;
import static io.shardfold.harness.Jdbc.value;
import static io.shardfold.internal.session.Attempts.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardfold.harness.Await;
import io.shardfold.harness.Database;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Properties;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A session is idle only when it is idle everywhere, and it ends everywhere at once. */
@ShardfoldTest(nodes = 2, proxied = true)
class IdleSessionTest {
    private static final String OWN = " FROM pg_stat_activity WHERE application_name = ? AND datname = current_catalog";

    private static TestCluster cluster;
    private static Bank bank;

    private final String name = UUID.randomUUID().toString();
    private Connection session;

    @BeforeAll
    static void createBank(TestCluster shared) throws SQLException {
        cluster = shared;
        bank = new Bank(cluster);
    }

    @BeforeEach
    void connect() throws SQLException {
        Properties properties = new Properties();
        properties.setProperty("ApplicationName", name);
        session = cluster.connect(properties);
        execute(session, bank.balance(0), bank.balance(1), "SELECT pg_advisory_lock(7)");
    }

    @AfterEach
    void close() throws SQLException {
        session.close();
    }

    private static String slowly(int node) {
        return "SELECT pg_sleep(3) FROM accounts WHERE id = " + bank.id(node);
    }

    private void assertHoldsLock() throws SQLException {
        assertThat(value(session, "SELECT pg_advisory_unlock(7)")).isEqualTo("t");
    }

    private void awaitGoneFrom(Database... servers) {
        for (Database server : servers) {
            Await.until("the session to leave " + server, () -> server.rows("SELECT pid" + OWN, name)
                    .isEmpty());
        }
    }

    private void terminateOn(Database server) throws SQLException {
        server.rows("SELECT pg_terminate_backend(pid)" + OWN, name);
        awaitGoneFrom(server);
    }

    @Test
    void workOnANodeKeepsHome() throws SQLException {
        execute(session, "SET idle_session_timeout = '2s'", slowly(0), bank.add(1, 0));
        assertHoldsLock();
    }

    @Test
    void workOnOneNodeKeepsTheTransactionOnTheOthers() throws SQLException {
        execute(session, "BEGIN", "SET LOCAL idle_in_transaction_session_timeout = '2s'");
        execute(session, bank.add(1, 0), slowly(0), bank.add(1, 0), "COMMIT");
        assertHoldsLock();
    }

    @Test
    void fetchingIsWork() throws Exception {
        execute(session, "SET idle_in_transaction_session_timeout = '2s'");
        session.setAutoCommit(false);
        execute(session, bank.add(1, 0));
        try (Statement statement = session.createStatement()) {
            statement.setFetchSize(1);
            ResultSet rows =
                    statement.executeQuery("SELECT n FROM accounts, generate_series(1, 30) n WHERE id = " + bank.id(0));
            while (rows.next()) {
                Thread.sleep(100);
            }
        }
        session.commit();
        assertHoldsLock();
    }

    @Test
    void openTransactionOnANodeIsNoIdleSession() throws Exception {
        execute(session, "SET idle_session_timeout = '2s'", "BEGIN", bank.add(0, 0));
        Thread.sleep(3000);
        execute(session, "COMMIT");
        assertHoldsLock();
    }

    @Test
    void idleSessionEndsEverywhere() throws SQLException {
        execute(session, "SET idle_session_timeout = '1s'");
        awaitGoneFrom(cluster.home(), cluster.node(0), cluster.node(1));
        assertEnded(bank.balance(0));
    }

    @Test
    void idleTransactionEndsEverywhere() throws SQLException {
        execute(session, "SET idle_in_transaction_session_timeout = '1s'", "BEGIN", bank.add(0, 0));
        awaitGoneFrom(cluster.home(), cluster.node(0), cluster.node(1));
        assertFails("25P03", () -> execute(session, "COMMIT"));
        assertThat(session.isClosed()).isTrue();
    }

    @Test
    void sessionThatHasLostHomeWritesNothing() throws Exception {
        String before = cluster.value(bank.balance(0));
        terminateOn(cluster.home());
        // The proxy has yet to pass the news on.
        Thread.sleep(500);
        assertEnded(bank.add(0, 1));
        assertThat(cluster.value(bank.balance(0))).isEqualTo(before);
    }

    @Test
    void homeThatWasCutOffWithoutAWordIsNoticedToo() throws Exception {
        cluster.home().proxy().cutAll();
        awaitGoneFrom(cluster.home());
        Thread.sleep(500);
        assertEnded(bank.balance(0));
    }

    @Test
    void transactionThatHasLostItsWritesGoesNoFurther() throws Exception {
        execute(session, "BEGIN", bank.add(0, 1));
        terminateOn(cluster.node(0));
        Thread.sleep(500);
        assertThatThrownBy(() -> execute(session, bank.balance(1))).hasMessageContaining("node 1");
        execute(session, "ROLLBACK", bank.balance(0));
        assertHoldsLock();
    }

    /** As with pgjdbc, the error is the server's last word or a broken socket, whichever comes first. */
    private void assertEnded(String sql) throws SQLException {
        assertThatThrownBy(() -> execute(session, sql))
                .isInstanceOfSatisfying(
                        SQLException.class, e -> assertThat(e.getSQLState()).matches("57P0[15]|08006"));
        assertThat(session.isClosed()).isTrue();
    }
}
