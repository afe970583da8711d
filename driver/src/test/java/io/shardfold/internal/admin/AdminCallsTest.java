package io.shardfold.internal.admin;

import static io.shardfold.internal.admin.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Database;
import io.shardfold.harness.Jdbc;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Properties;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** An admin call is an ordinary statement, however it is written. */
@ShardfoldTest
class AdminCallsTest {
    private static TestCluster cluster;

    @BeforeAll
    static void start(TestCluster shared) {
        cluster = shared;
    }

    @Test
    void argumentsMayBeNamedComputedOrParameters() throws SQLException {
        cluster.execute(
                "CREATE TABLE a1 (k int); CREATE TABLE a2 (k bigint); CREATE TABLE \"A 3\" (\"K\" int)",
                "SELECT pg_catalog.create_distributed_table(distribution_column => lower('K'), table_name := ('a' || 1)::regclass)");
        try (Connection connection = cluster.connect()) {
            Jdbc.rows(connection, "SELECT * FROM create_distributed_table(?, ?, colocate_with => ?)", "a2", "k", "a1");
            Jdbc.rows(connection, "select CREATE_DISTRIBUTED_TABLE(?::regclass, (SELECT 'K'))", "\"A 3\"");
        }
        assertThat(cluster.rows("SELECT table_name, shard_key FROM shardfold.tables WHERE table_name ILIKE 'a%'"))
                .containsExactlyInAnyOrder("a1|k", "a2|k", "A 3|K");
    }

    @Test
    void callsRunOverAFromClauseAndSideBySide() throws SQLException {
        cluster.execute(
                "CREATE TABLE b1 (k int); CREATE TABLE b2 (k int); CREATE TABLE b3 (k int); CREATE TABLE b4 (k int)");
        try (Connection connection = cluster.connect();
                Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(
                        "SELECT create_reference_table('b1'), create_distributed_table('b2', 'k') AS second")) {
            assertThat(rows.getMetaData().getColumnLabel(1)).isEqualTo("create_reference_table");
            assertThat(rows.getMetaData().getColumnLabel(2)).isEqualTo("second");
            assertThat(Jdbc.rows(rows)).containsExactly("|");
        }
        assertThat(cluster.rows("""
                SELECT relname, create_distributed_table(oid, 'k') FROM pg_class
                WHERE relname ~ '^b\\d$' AND relname NOT IN (SELECT table_name FROM shardfold.tables)""")).containsExactlyInAnyOrder("b3|", "b4|");
        assertThat(cluster.value("SELECT count(*) FROM shardfold.tables WHERE table_name LIKE 'b_'"))
                .isEqualTo("4");
    }

    @Test
    void oneFailingCallUndoesTheStatement() throws SQLException {
        cluster.execute("CREATE TABLE c1 (k int); INSERT INTO c1 VALUES (1), (2)");
        assertFails(
                () -> cluster.execute("SELECT create_distributed_table('c1', 'k'), create_reference_table('c1')"),
                "42P16",
                "c1",
                "already distributed");
        assertThat(cluster.home().value("SELECT count(*) FROM c1")).isEqualTo("2");
        assertThat(cluster.node(0).value("SELECT to_regclass('c1') IS NULL")).isEqualTo("t");
    }

    @Test
    void aTransactionSeesItsOwnCallsAndCanRollThemBack() throws SQLException {
        cluster.execute("CREATE TABLE d1 (k int); INSERT INTO d1 SELECT generate_series(1, 50)");
        try (Connection connection = cluster.connect()) {
            connection.setAutoCommit(false);
            Jdbc.execute(connection, "SELECT create_distributed_table('d1', 'k')", "INSERT INTO d1 VALUES (51)");
            assertThat(Jdbc.value(connection, "SELECT count(*) FROM d1")).isEqualTo("51");
            assertThat(Jdbc.value(
                            connection,
                            "SELECT sum(result::int) FROM run_command_on_workers('SELECT count(*) FROM d1')"))
                    .isEqualTo("51");
            connection.rollback();
            assertThat(Jdbc.value(connection, "SELECT count(*) FROM d1")).isEqualTo("50");
        }
        assertThat(cluster.home().value("SELECT count(*) FROM d1")).isEqualTo("50");
    }

    @Test
    void anOldSnapshotIsRefusedButADefaultIsolationLevelIsNoObstacle() throws SQLException {
        cluster.execute("CREATE TABLE e1 (k int); INSERT INTO e1 VALUES (1)");
        try (Connection connection = cluster.connect()) {
            connection.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
            connection.setAutoCommit(false);
            assertFails(
                    () -> Jdbc.execute(connection, "SELECT create_distributed_table('e1', 'k')"),
                    "0A001",
                    "READ COMMITTED");
            connection.rollback();
            connection.setAutoCommit(true);
            Jdbc.execute(connection, "SELECT create_distributed_table('e1', 'k')");
            assertThat(Jdbc.rows(connection, "SELECT k FROM e1")).containsExactly("1");
        }
    }

    @Test
    void aTablesOwnerNeedNotOwnTheCatalog() throws SQLException {
        String owner = cluster.createRole("LOGIN");
        cluster.execute("CREATE SCHEMA own AUTHORIZATION " + owner, "CREATE TABLE h1 (k int)");
        Properties login = new Properties();
        login.setProperty("user", owner);
        try (Connection connection = cluster.connect(login)) {
            Jdbc.execute(
                    connection,
                    "CREATE TABLE own.r (id int PRIMARY KEY); INSERT INTO own.r VALUES (1)",
                    "CREATE TABLE own.t (id int PRIMARY KEY, k int NOT NULL, r int REFERENCES own.r)",
                    "INSERT INTO own.t SELECT n, n % 7, 1 FROM generate_series(1, 20) n",
                    "SELECT create_reference_table('own.r'), create_distributed_table('own.t', 'k')");
            assertFails(() -> Jdbc.execute(connection, "INSERT INTO own.t VALUES (1, 5)"), "23505", "t_pkey");
            Jdbc.execute(connection, "SELECT undistribute_table('own.r', true)");
            assertThat(cluster.home().value("SELECT count(*) FROM own.t")).isEqualTo("20");

            assertFails(
                    () -> Jdbc.execute(connection, "SELECT create_reference_table('h1')"),
                    "42501",
                    "must be owner of table h1");
            assertFails(() -> Jdbc.execute(connection, "SELECT shardfold_rebalance()"), "42501", "permission denied");
        }
    }

    @Test
    void aCallThatTheDriverCannotSeeFailsWithAHint() throws SQLException {
        cluster.execute("CREATE TABLE f1 (k int)");

        assertFails(
                () -> cluster.home().execute("SELECT shardfold.create_reference_table('f1')"),
                "0A001",
                "jdbc:shardfold:");
        assertFails(
                () -> cluster.home().execute("SELECT * FROM shardfold.shardfold_verify()"), "0A001", "jdbc:shardfold:");
    }

    @Test
    void aCommandReportsEachNodeAsCitusDoes() throws SQLException {
        Database node = cluster.node(0);
        assertThat(cluster.rows("SELECT run_command_on_workers('CREATE TABLE scratch (a text, b text)')"))
                .hasSize(3)
                .contains("(%s,%d,t,\"CREATE TABLE\")".formatted(node.host(), node.port()));
        cluster.execute(
                "CREATE TABLE g1 (k int); CREATE TABLE g2 (k int); SELECT shardfold_distribute('k', 'g1', 'g2')");
        assertThat(cluster.rows("""
                SELECT DISTINCT success, result
                FROM run_command_on_colocated_placements('g1', 'g2', $$INSERT INTO scratch VALUES ('%s', '%s')$$)""")).containsExactly("t|INSERT 0 1");
        assertThat(node.rows("TABLE scratch")).containsExactly("g1|g2");

        assertThat(outcome("VACUUM scratch")).isEqualTo("t|VACUUM");
        assertThat(outcome("SELECT '{\"a\": 1}'::jsonb ? 'a'")).isEqualTo("t|t");
        assertThat(outcome("SELECT 1 / 0")).isEqualTo("f|ERROR:  division by zero");
        assertThat(outcome("SELECT 1, 2")).isEqualTo("f|expected a single column in query target");
        assertThat(outcome("DROP TABLE scratch")).isEqualTo("t|DROP TABLE");
    }

    @Test
    void oneReportMayFeedAnother() throws SQLException {
        assertThat(cluster.value("""
                SELECT sum(w.result::int)
                FROM shardfold_node_sizes() s, run_command_on_workers('SELECT ' || s.buckets, parallel => false) w""")).isEqualTo(String.valueOf(3 * 4096));
    }

    private static String outcome(String command) throws SQLException {
        try (Connection connection = cluster.connect()) {
            return Jdbc.value(connection, "SELECT DISTINCT success, result FROM run_command_on_workers(?)", command);
        }
    }
}
