package io.shardfold.internal.session;

import static io.shardfold.harness.Jdbc.execute;
import static io.shardfold.harness.Jdbc.value;
import static io.shardfold.internal.session.Attempts.assertFails;
import static io.shardfold.internal.session.Attempts.inBackground;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Await;
import io.shardfold.harness.Database;
import io.shardfold.harness.Fault;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.WireProxy;
import java.io.StringWriter;
import java.net.SocketTimeoutException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.Future;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyIn;
import org.postgresql.copy.CopyManager;
import org.postgresql.copy.CopyOut;

@ShardfoldTest(proxied = true)
class NodeFailureTest extends WithBank {

    @BeforeEach
    void acceptConnections() {
        cluster.node(1).proxy().refuseConnections(false);
    }

    private static void takeDownSecondNode() {
        cluster.node(1).proxy().refuseConnections(true);
        cluster.node(1).proxy().cutAll();
    }

    @Test
    void failsByNameOnlyWhatNeedsTheNode() throws SQLException {
        try (Connection connection = cluster.connect()) {
            execute(connection, "SET app.label = 'kept'", Bank.TOTAL);
            takeDownSecondNode();

            for (String sql : List.of(Bank.TOTAL, bank.balance(1), "UPDATE accounts SET balance = 9")) {
                assertThat((Throwable) assertFails("08", () -> execute(connection, sql)))
                        .hasMessageContaining(":" + cluster.node(1).port());
            }
            execute(connection, bank.add(0, 1), "BEGIN ISOLATION LEVEL REPEATABLE READ", bank.add(2, 1), "COMMIT");
            assertThat(connection.isValid(10)).isTrue();

            cluster.node(1).proxy().refuseConnections(false);
            assertThat(value(connection, Bank.TOTAL + " WHERE current_setting('app.label') = 'kept'"))
                    .isEqualTo("2");
        }
    }

    @Test
    void restartBetweenTransactionsGoesUnnoticed() throws SQLException {
        try (Connection connection = cluster.connect()) {
            execute(connection, Bank.TOTAL);
            cluster.node(1).proxy().cutAll();
            assertThat(value(connection, Bank.TOTAL)).isEqualTo("0");

            cluster.node(1).proxy().cutAll();
            execute(connection, "BEGIN", bank.add(1, 1), "COMMIT");
            assertThat(bank.balances()).containsExactly(0, 1, 0);
        }
    }

    @Test
    void snapshotRightAfterARestartCoversTheNode() throws SQLException {
        try (Connection connection = bank.begin()) {
            connection.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
            for (int restart = 0; restart < 5; restart++) {
                assertThat(value(connection, Bank.TOTAL)).isEqualTo("0");
                connection.commit();
                cluster.node(1).proxy().cutAll();
            }
        }
    }

    @Test
    void snapshotRightAfterANodeWentDownCoversTheOthers() throws SQLException {
        try (Connection connection = bank.begin()) {
            connection.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
            execute(connection, Bank.TOTAL, "COMMIT");
            takeDownSecondNode();

            assertThat(value(connection, bank.balance(0))).isEqualTo("0");
            assertThat((Throwable) assertFails("08", () -> execute(connection, bank.balance(1))))
                    .hasMessageContaining(":" + cluster.node(1).port());
        }
    }

    @Test
    void snapshotCoversANodeAsSoonAsItIsBack() throws SQLException {
        try (Connection connection = bank.begin()) {
            connection.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
            takeDownSecondNode();
            // Long enough for the pool of the driver's own connections to back off.
            for (int i = 0; i < 3; i++) {
                execute(connection, bank.balance(0), "COMMIT");
            }
            cluster.node(1).proxy().refuseConnections(false);

            assertThat(value(connection, Bank.TOTAL)).isEqualTo("0");
        }
    }

    @ParameterizedTest
    @CsvSource({"WHERE id = %s, next", "WHERE id = %s, isLast", "'', next", "'', isLast", "ORDER BY id, next"})
    void fetchNamesTheNodeThatItLost(String clause, String call) throws SQLException {
        try (Connection connection = bank.begin();
                Statement statement = connection.createStatement()) {
            statement.setFetchSize(2);
            ResultSet rows = statement.executeQuery(
                    "SELECT id FROM accounts, generate_series(1, 5) " + clause.replace("%s", bank.id(1)));
            execute(connection, bank.balance(0));
            cluster.node(1).proxy().cutAll();

            ThrowingCallable reading = () -> {
                while (rows.next() && !(call.equals("isLast") && rows.isLast())) {}
            };
            assertThat((Throwable) assertFails("08006", reading))
                    .hasMessageContaining(":" + cluster.node(1).port());
        }
    }

    @Test
    void copyNamesTheNodeThatItLostAndLeavesNoDeadConnection() throws SQLException {
        try (Connection connection = cluster.connect()) {
            CopyManager copies = connection.unwrap(PGConnection.class).getCopyAPI();
            WireProxy proxy = cluster.node(1).proxy();
            List<ThrowingCallable> interrupted = List.of(
                    () -> {
                        proxy.cutBefore("COPY accounts");
                        copies.copyOut("COPY accounts TO STDOUT", new StringWriter());
                    },
                    () -> {
                        CopyIn copy = copies.copyIn("COPY accounts FROM STDIN");
                        proxy.cutAll();
                        copy.endCopy();
                    },
                    () -> {
                        // More than all buffers on the way can hold.
                        CopyOut copy = copies.copyOut("COPY (SELECT repeat('x', 100000), generate_series(1, 10000)"
                                + " FROM accounts WHERE id = " + bank.id(1) + ") TO STDOUT");
                        proxy.cutAll();
                        while (copy.readFromCopy() != null) {}
                    });
            for (ThrowingCallable copy : interrupted) {
                assertThat((Throwable) assertFails("08", copy)).hasMessageContaining(":" + proxy.port());
                execute(connection, bank.add(1, 1));
            }
            assertThat(bank.balances()).containsExactly(0, 3, 0);
        }
    }

    @Test
    void uniqueIndexThatANodeLacksIsNotLeftOnHome() throws Exception {
        String create = "CREATE UNIQUE INDEX CONCURRENTLY half ON accounts (id, balance)";
        String valid = "SELECT count(*) FROM pg_index WHERE indexrelid = to_regclass('half') AND indisvalid";
        try (Connection connection = cluster.connect();
                Statement statement = connection.createStatement()) {
            Fault building = cluster.node(1).proxy().holdAfter("CONCURRENTLY half");
            Future<String> cancelled = inBackground(() -> statement.execute(create));
            building.awaitReached();
            String onHomeMeanwhile = cluster.home().value(valid);
            statement.cancel();
            building.release();
            assertThat(onHomeMeanwhile).isEqualTo("0");
            assertThat(cancelled.get()).isEqualTo("57014");
            assertThat(List.of(cluster.home().value(valid), cluster.node(1).value(valid)))
                    .containsOnly("0");

            takeDownSecondNode();
            assertFails("08", () -> statement.execute(create));
            assertThat(List.of(cluster.home().value(valid), cluster.node(0).value(valid)))
                    .containsOnly("0");
        }
    }

    @Test
    void mapChangesRightAfterARestartOfHome() throws SQLException {
        for (int restart = 0; restart < 5; restart++) {
            cluster.execute("CREATE TABLE made_" + restart + " (id int)");
            cluster.home().proxy().cutAll();
        }
        assertThat(cluster.value("SELECT count(*) FROM pg_tables WHERE tablename LIKE 'made%'"))
                .isEqualTo("5");
    }

    @Test
    void lostWorkIsNeverCommittedOrRepeated() throws SQLException {
        try (Connection connection = bank.begin()) {
            execute(connection, bank.add(0, 1), bank.add(1, 1));
            Savepoint savepoint = connection.setSavepoint();
            cluster.node(1).proxy().cutAll();

            assertFails("08", () -> execute(connection, bank.add(1, 1)));
            assertFails("25P02", () -> execute(connection, bank.add(2, 1)));
            assertFails("08", () -> connection.rollback(savepoint));
            connection.commit();
            assertThat(bank.balances()).containsOnly(0);

            connection.setAutoCommit(true);
            execute(connection, bank.balance(1));
            cluster.node(1).proxy().cutAfter("UPDATE accounts");
            assertFails("08", () -> execute(connection, bank.add(1, 1)));
            assertThat(bank.balances()).containsExactly(0, 1, 0);
        }
    }

    @ParameterizedTest
    @CsvSource({"cancel, 57014", "timeout, 57014", "abort, 08"})
    void interruptionReachesEveryNode(String how, String sqlState) throws Exception {
        try (Connection holder = bank.begin();
                Connection connection = cluster.connect();
                Statement statement = connection.createStatement()) {
            execute(holder, "UPDATE accounts SET balance = 1");
            statement.setQueryTimeout(how.equals("timeout") ? 1 : 0);
            Future<String> blocked = inBackground(() -> statement.execute("UPDATE accounts SET balance = 2"));

            if (!how.equals("timeout")) {
                // Rows are locked node by node, so it waits on the first.
                Bank.awaitLockWaits(cluster.node(0), 1);
                if (how.equals("cancel")) {
                    statement.cancel();
                } else {
                    connection.abort(Runnable::run);
                }
            }

            assertThat(blocked.get()).startsWith(sqlState);
            cluster.nodes().forEach(node -> Bank.awaitLockWaits(node, 0));
            assertThat(connection.isClosed()).isEqualTo(how.equals("abort"));
        }
        assertThat(bank.balances()).containsOnly(0);
    }

    @Test
    void errorOnOneNodeCancelsTheOthers() throws SQLException {
        try (Connection holder = bank.begin();
                Connection connection = cluster.connect()) {
            execute(holder, bank.add(0, 1));
            assertFails(
                    "22012", () -> execute(connection, "UPDATE accounts SET balance = 1 / (id - " + bank.id(2) + ")"));
        }
    }

    @Test
    void networkTimeoutReachesNodeThatJoinsLater() throws SQLException {
        try (Connection connection = cluster.connect()) {
            execute(connection, bank.balance(0));
            connection.setNetworkTimeout(Runnable::run, 2000);
            Fault silent = cluster.node(1).proxy().holdAfter("FROM accounts");

            assertThat((Throwable) assertFails("08", () -> execute(connection, bank.balance(1))))
                    .hasRootCauseInstanceOf(SocketTimeoutException.class);
            silent.cut();
        }
    }

    @Test
    void closingLeavesNoConnection() throws SQLException {
        for (int i = 0; i < 20; i++) {
            try (Connection connection = bank.begin()) {
                execute(connection, "UPDATE accounts SET balance = 1");
            }
        }
        String others =
                "SELECT count(*) - 1 FROM pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend'";
        for (Database server : List.of(cluster.home(), cluster.node(0), cluster.node(1), cluster.node(2))) {
            Await.until("no connection to " + server, () -> server.value(others).equals("0"));
        }
        assertThat(cluster.home().value("SELECT count(*) FROM shardfold.lease WHERE expires > now()"))
                .isEqualTo("0");
        assertThat(bank.balances()).containsOnly(0);
    }
}
