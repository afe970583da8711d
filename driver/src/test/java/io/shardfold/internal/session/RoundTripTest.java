package io.shardfold.internal.session;

import static io.shardfold.harness.Jdbc.execute;
import static io.shardfold.harness.Jdbc.rows;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** What statements and commits cost on the wire, once the connections are open. Counts are for home, then each node. */
@ShardfoldTest(nodes = 2, proxied = true)
class RoundTripTest {
    /** A statement on several nodes first enters their gates. */
    private static final long ON_ALL_NODES = 2;

    private static TestCluster cluster;
    private static Bank bank;

    private interface Work {
        void run(Connection connection) throws SQLException;
    }

    @BeforeAll
    static void createBank(TestCluster shared) throws SQLException {
        cluster = shared;
        bank = new Bank(cluster);
    }

    private static List<Long> roundTrips(TestCluster servers, Work work) throws SQLException {
        try (Connection connection = servers.connect()) {
            return roundTrips(servers, connection, work);
        }
    }

    private static List<Long> roundTrips(TestCluster servers, Connection connection, Work work) throws SQLException {
        work.run(connection);
        servers.resetTraffic();
        work.run(connection);
        return servers.roundTrips();
    }

    private static Work transaction(String... statements) {
        return connection -> {
            connection.setAutoCommit(false);
            execute(connection, statements);
            connection.commit();
            connection.setAutoCommit(true);
        };
    }

    @Test
    void routedStatementsCostOneEach() throws SQLException {
        assertThat(roundTrips(cluster, connection -> execute(connection, bank.balance(0), bank.add(1, 1))))
                .containsExactly(0L, 1L, 1L);
    }

    @Test
    void fanOutCostsOneMoreForItsSnapshots() throws SQLException {
        assertThat(roundTrips(cluster, connection -> execute(connection, "SELECT id FROM accounts")))
                .containsExactly(0L, 2L, 2L);
    }

    @Test
    void aggregateAndFanOutInATransactionCostOneMoreToo() throws SQLException {
        assertThat(roundTrips(cluster, connection -> execute(connection, Bank.TOTAL)))
                .containsExactly(1L, 2L, 2L);
        assertThat(roundTrips(cluster, transaction("SELECT id FROM accounts"))).containsExactly(0L, 2 + 1L, 2 + 1L);
    }

    @Test
    void readInSeveralStepsCostsOneMoreToo() throws SQLException {
        String aboveAll = "SELECT id FROM accounts WHERE balance > (SELECT max(balance) FROM accounts)";
        // Home finds the maximum, and commits during the last step.
        assertThat(roundTrips(cluster, connection -> execute(connection, aboveAll)))
                .containsExactly(2L, 1 + 2L, 1 + 2L);
        // The second node leaves its gate during the first step.
        String aboveOne = "SELECT id FROM accounts WHERE balance > (%s)".formatted(bank.balance(0));
        assertThat(roundTrips(cluster, connection -> execute(connection, aboveOne)))
                .containsExactly(0L, 1 + 2L, 1 + 2L);
    }

    @Test
    void transactionOnOneNodeCostsWhatPgjdbcDoes() throws SQLException {
        assertThat(roundTrips(cluster, transaction(bank.balance(1), bank.add(1, 1))))
                .containsExactly(0L, 0L, 3L);
    }

    @Test
    void namingTheTenantCostsNothing() throws SQLException {
        String name = "SET LOCAL shardfold.key = " + bank.id(1);
        try (Connection connection = cluster.connect()) {
            transaction(name).run(connection);
            assertThat(roundTrips(cluster, connection, transaction(name, bank.balance(1), bank.add(1, 1))))
                    .containsExactly(0L, 0L, 3L);
            assertThat(rows(connection, "SELECT current_setting('shardfold.key')"))
                    .containsExactly("");
        }
    }

    @Test
    void firstRowsOfAllNodesCostWhatAFanOutDoes() throws SQLException {
        assertThat(roundTrips(
                        cluster,
                        connection -> execute(connection, "SELECT * FROM accounts ORDER BY balance, id LIMIT 3")))
                .containsExactly(0L, 2L, 2L);
    }

    @Test
    void preparedStatementsCostNoMoreOnceTheServerHasThem() throws SQLException {
        Work work = connection -> {
            connection.setAutoCommit(false);
            for (int run = 0; run < 10; run++) {
                rows(connection, "SELECT balance::text FROM accounts WHERE id = ?", Integer.valueOf(bank.id(0)));
                connection.commit();
                // The server infers the type of a timestamp.
                rows(
                        connection,
                        "SELECT balance::text FROM accounts WHERE id = ? AND ? < localtimestamp",
                        Integer.valueOf(bank.id(1)),
                        new Timestamp(0));
                connection.commit();
            }
        };
        assertThat(roundTrips(cluster, work)).containsExactly(0L, 20L, 20L);
    }

    @Test
    void commitOnTwoNodesCostsThree() throws SQLException {
        assertThat(roundTrips(cluster, transaction(bank.add(0, 1), bank.add(1, -1))))
                .containsExactly(0L, 1 + 1L, 1 + 2L);
    }

    @Test
    void nodeThatOnlyReadIsNotPrepared() throws SQLException {
        assertThat(roundTrips(cluster, transaction(bank.balance(0), bank.add(1, -1))))
                .containsExactly(0L, 2L, 2L);
    }

    @Test
    void nodeWhereAWriteFindsNoRowIsNotPrepared() throws SQLException {
        String unrouted = " WHERE id + 0 = " + bank.id(1);
        assertThat(roundTrips(
                        cluster,
                        transaction(
                                "SELECT * FROM accounts" + unrouted + " FOR UPDATE",
                                "UPDATE accounts SET balance = 1" + unrouted)))
                .containsExactly(0L, 2 * ON_ALL_NODES + 1, 2 * ON_ALL_NODES + 1);
    }

    @Test
    void nodeWhereAVolatileFunctionMayHaveWrittenIsStillPrepared() throws SQLException {
        cluster.execute("CREATE FUNCTION visit(id int) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN id; END'");
        String update = "UPDATE accounts SET balance = 1 WHERE visit(id) = " + bank.id(1);
        assertOneNodePrepares(update);
    }

    @Test
    void nodeWhereASubqueryMayHaveLockedRowsIsStillPrepared() throws SQLException {
        String query = "SELECT * FROM (SELECT * FROM accounts FOR UPDATE) locked WHERE id + 0 = " + bank.id(1);
        assertOneNodePrepares(query);
    }

    /** The other decides. */
    private static void assertOneNodePrepares(String sql) throws SQLException {
        assertThat(roundTrips(cluster, transaction(sql)).subList(1, 3))
                .containsExactlyInAnyOrder(ON_ALL_NODES + 1, ON_ALL_NODES + 2);
    }

    @Test
    void nodeThatWroteEarlierIsStillPrepared() throws SQLException {
        String none = "DELETE FROM accounts WHERE balance IS NULL";
        assertThat(roundTrips(cluster, transaction(bank.add(0, 1), bank.add(1, 1), none)))
                .containsExactly(0L, 1 + ON_ALL_NODES + 1, 1 + ON_ALL_NODES + 2);
    }

    @Test
    void settingTheLoginRoleIsFree() throws SQLException {
        try (Connection connection = cluster.connect()) {
            execute(connection, "SELECT set_config('role', session_user, false)");
            assertThat(roundTrips(cluster, connection, transaction(bank.add(0, 1), bank.add(1, -1))))
                    .containsExactly(0L, 1 + 1L, 1 + 2L);
        }
    }

    @Test
    void roleForOneTransactionCostsANodeOneAndEndsWithIt() throws SQLException {
        String role = cluster.createRole("");
        cluster.execute("GRANT ALL ON accounts TO " + role);
        String whoAmI = "SELECT DISTINCT current_user = session_user FROM accounts";
        try (Connection connection = cluster.connect()) {
            Work work = transaction("SET LOCAL ROLE " + role, bank.add(0, 1), bank.add(1, -1));
            assertThat(roundTrips(cluster, connection, work)).endsWith(2 + 2L);
            assertThat(rows(connection, whoAmI)).containsExactly("t");

            execute(connection, "SET ROLE " + role);
            transaction(bank.add(0, 1), bank.add(1, -1)).run(connection);
            assertThat(rows(connection, whoAmI)).containsExactly("f");
        }
    }

    @Test
    void readOnlyHintIsFree() throws SQLException {
        assertThat(roundTrips(cluster, connection -> {
                    connection.setReadOnly(true);
                    transaction(bank.balance(0)).run(connection);
                    connection.setReadOnly(false);
                }))
                .containsExactly(0L, 2L, 0L);
    }

    @Test
    void beginInSqlTravelsWithTheFirstStatement() throws SQLException {
        assertThat(roundTrips(cluster, connection -> execute(connection, "BEGIN", bank.add(0, 1), "COMMIT")))
                .containsExactly(0L, 2L, 0L);
    }

    @Test
    void withoutNodesEverythingCostsWhatPgjdbcDoes() throws SQLException {
        try (TestCluster plain = TestCluster.builder().nodes(0).proxied().start()) {
            Work work = transaction("SET LOCAL app.user_id = 7", "CREATE TEMP TABLE t () ON COMMIT DROP", "SELECT 1");
            assertThat(roundTrips(plain, work)).containsExactly(4L);
        }
    }
}
