package io.shardfold.query;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardfold.harness.Await;
import io.shardfold.harness.Database;
import io.shardfold.harness.Jdbc;
import io.shardfold.harness.Oracle;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.postgresql.util.PSQLException;

/** What case files cannot show: parameters, row locks, limits, EXPLAIN ANALYZE and other roles. */
@ShardfoldTest
class QueryExecutionTest {
    private static final String NEXT_JOBS =
            "SELECT id FROM job WHERE state = 'new' ORDER BY priority, id LIMIT 3 FOR UPDATE";

    private static TestCluster cluster;
    private static Oracle oracle;

    @BeforeAll
    static void createTables(TestCluster started) throws SQLException {
        cluster = started;
        oracle = cluster.oracle();
        oracle.execute(
                "CREATE TABLE job (id int PRIMARY KEY, priority int, state text)",
                "INSERT INTO job SELECT n, n / 4, 'new' FROM generate_series(1, 30) n",
                "CREATE TABLE reading (sensor int, n int, at timestamptz, level float8)",
                """
                INSERT INTO reading SELECT n % 50, n,
                    CASE n WHEN 1 THEN 'infinity' WHEN 2 THEN '-infinity' WHEN 3 THEN NULL WHEN 4 THEN '0044-03-15 BC'
                        ELSE timestamptz '2024-10-27 00:00Z' + n % 977 * interval '7.000001 seconds' END,
                    CASE n WHEN 1 THEN 'NaN' WHEN 2 THEN '-0' WHEN 3 THEN NULL WHEN 4 THEN '-Infinity'
                        ELSE (n % 41 - 20)::float8 / 3 END
                FROM generate_series(1, 18000) n""",
                "SELECT create_distributed_table('job', 'id')",
                "SELECT create_distributed_table('reading', 'sensor')");
    }

    @Test
    void leapDaysBeforeTheCommonEraAreMergedInOrder() throws SQLException {
        oracle.execute(
                "CREATE TABLE eclipse (id int, seen timestamptz)",
                """
                INSERT INTO eclipse SELECT n, timestamptz '0005-02-28 00:00Z BC' + n * 7 % 20 * interval '4:00:00.5'
                FROM generate_series(1, 20) n""",
                "SELECT create_distributed_table('eclipse', 'id')",
                "SET timezone = 'America/New_York'");
        for (String type : List.of("date", "timestamp", "timestamptz")) {
            oracle.assertSame("SELECT id, seen::" + type + " FROM eclipse ORDER BY 2, 1 LIMIT 17");
        }
        oracle.execute("RESET timezone");
    }

    @Test
    void columnsNameTheirTableWhenTheKeysAreOnSeveralNodes() throws SQLException {
        try (Statement statement = oracle.sharded().createStatement()) {
            ResultSetMetaData columns = statement
                    .executeQuery("SELECT id FROM job WHERE id IN (1, 2, 3, 4, 5, 6) ORDER BY state")
                    .getMetaData();
            assertThat(columns.getTableName(1)).isEqualTo("job");
            assertThat(columns.isNullable(1)).isEqualTo(ResultSetMetaData.columnNoNulls);
        }
    }

    @Test
    void parametersKeepTheirPlacesInEveryStage() {
        for (int run = 0; run < 7; run++) {
            oracle.assertSame("""
                    SELECT priority % ?, count(*) + ? FROM job WHERE id > (SELECT min(n) + ? FROM reading WHERE sensor <> ?)
                    GROUP BY 1 HAVING count(*) > ? ORDER BY 1 OFFSET ? ROWS FETCH FIRST ? ROWS ONLY""", 4, 0.5, run, 1L, 1, 1, 2);
            oracle.assertSame("SELECT id FROM job WHERE id = ? OR id = ? ORDER BY state, id DESC", run, 2 * run);
            oracle.assertSame(
                    "SELECT count(*) FROM job WHERE (CAST(? AS int) IS NULL OR id = ?)", run == 3 ? null : run, run);
            oracle.assertSame("SELECT count(*) FROM job WHERE id = ANY (?)", (Object) new int[] {run, 9, 20});
        }
    }

    @Test
    void aNarrowedStageFollowsTheParametersAndTheRowsOfEachRun() throws SQLException {
        oracle.execute(
                "CREATE TABLE watch (n int, team int)",
                "INSERT INTO watch SELECT n * 100, n % 20 FROM generate_series(1, 200) n",
                "SELECT create_reference_table('watch')",
                "ANALYZE watch");
        for (int run = 0; run < 7; run++) {
            oracle.execute("UPDATE watch SET team = team + 1 WHERE n % 300 = 0");
            oracle.assertSame("""
                    SELECT n, (SELECT count(*) + ? FROM reading r WHERE r.n = w.n AND sensor < ?)
                    FROM watch w WHERE team = ANY (?)""", run, 40, new int[] {run, 2 * run});
            oracle.assertSame("""
                    SELECT team, count(*), sum(sensor) FILTER (WHERE sensor < ?)
                    FROM watch w LEFT JOIN reading r ON r.n = w.n AND sensor <> ? WHERE team = ? GROUP BY 1""", 9, 1, run);
        }
    }

    @Test
    void theApplicationsOwnArraysMayLookLikeAStage() throws SQLException {
        oracle.execute("CREATE TABLE urgent AS SELECT n AS id FROM generate_series(1, 30, 2) n");
        String own =
                "(SELECT CAST(c0 AS integer) AS id, c1 FROM unnest(CAST(? AS integer[]), CAST(? AS text[])) shardfold_stage (c0, c1))";
        for (int run = 0; run < 7; run++) {
            Object ids = new Integer[] {run, 3, null, 3, 11, 20, 29};
            Object notes = new String[] {"a,b", null, "\"", "NULL", "}"};
            oracle.assertSame("SELECT id, c1 FROM job JOIN " + own + " own USING (id)", ids, notes);
            oracle.assertSame(
                    "SELECT id, c1 FROM job JOIN urgent USING (id) LEFT JOIN " + own + " own USING (id)", ids, notes);
        }
    }

    @Test
    void oneTextWithOtherParameterTypesGetsOtherColumnTypes() {
        for (Object factor : List.of(2, 2.5, new BigDecimal("2.50"), 2L)) {
            oracle.assertSame("SELECT sum(priority * ?), avg(priority * ?) FROM job", factor, factor);
        }
    }

    @Test
    void rowsMergedInTheClientAreInPostgresqlsOrder() {
        for (String order : List.of("at", "at DESC", "level", "level DESC NULLS LAST")) {
            oracle.assertSame("SELECT at, level + 0, n, level FROM reading WHERE n < 300 ORDER BY " + order + ", n");
        }
    }

    @Test
    void aStageThatTurnsOutLargeIsReadWhole() {
        for (int run = 0; run < 2; run++) {
            oracle.assertSame("SELECT count(*), sum(c) FROM (SELECT n, count(*) AS c FROM reading GROUP BY n) s");
        }
    }

    @Test
    void skipLockedTakesTheNextRowsAndLocksNoOthers() throws SQLException {
        try (Connection first = inTransaction();
                Connection second = inTransaction()) {
            assertThat(Jdbc.rows(first, NEXT_JOBS + " SKIP LOCKED")).containsExactly("1", "2", "3");
            assertThat(Jdbc.rows(second, NEXT_JOBS + " SKIP LOCKED")).containsExactly("4", "5", "6");
            assertThat(cluster.value("SELECT count(*) FROM (SELECT id FROM job FOR UPDATE SKIP LOCKED) free"))
                    .isEqualTo("24");
        }
    }

    @Test
    void aRowThatStopsMatchingWhileItIsAwaitedGivesWayToTheNext() throws Exception {
        try (Connection writer = inTransaction();
                Connection waiter = inTransaction()) {
            Jdbc.execute(writer, "UPDATE job SET state = 'done' WHERE id = 2");
            CompletableFuture<List<String>> locked = CompletableFuture.supplyAsync(() -> {
                try {
                    return Jdbc.rows(waiter, NEXT_JOBS);
                } catch (SQLException e) {
                    throw new CompletionException(e);
                }
            });
            Await.until("the query waits for the row", QueryExecutionTest::someoneWaits);
            writer.commit();
            assertThat(locked.get()).containsExactly("1", "3", "4");
        } finally {
            cluster.execute("UPDATE job SET state = 'new' WHERE id = 2");
        }
    }

    @Test
    void stagingPastItsLimitsNamesTheSetting() throws SQLException {
        String median = "SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY n) FROM reading";
        try (Connection fewBytes = with("shardfold.maxStagedBytes", "10000");
                Connection fewRows = with("shardfold.maxStagedRows", "100")) {
            assertThatThrownBy(() -> Jdbc.rows(fewBytes, median))
                    .hasFieldOrPropertyWithValue("SQLState", "54000")
                    .hasMessageContaining("shardfold.maxStagedBytes");
            assertThatThrownBy(() -> Jdbc.rows(fewRows, median))
                    .hasFieldOrPropertyWithValue("SQLState", "0A001")
                    .hasMessageContaining("shardfold.maxStagedRows");
            assertThat(Jdbc.value(fewBytes, "SELECT count(*) FROM reading")).isEqualTo("18000");
            assertThat(Jdbc.value(fewRows, "SELECT count(*) FROM reading")).isEqualTo("18000");
        }
    }

    @Test
    void explainAnalyzeShowsTheRowsOfEachNode() throws SQLException {
        List<String> plan = cluster.rows("EXPLAIN ANALYZE SELECT state, count(*) FROM job GROUP BY state");
        assertThat(plan.get(0)).contains("Stage", "does not group by the shard key");
        assertThat(plan)
                .filteredOn(line -> line.matches(" +node \\d .*: 1 rows, \\d+ bytes, [\\d.]+ ms"))
                .hasSize(3);
        assertThat(plan.get(plan.size() - 1)).startsWith("Total: 1 rows");
    }

    @Test
    void anErrorInARewrittenStatementPointsOnlyIntoTheUsersText() {
        String sql = "SELECT state, avg(id), nonesuch FROM job GROUP BY state";
        assertThatThrownBy(() -> cluster.rows(sql)).isInstanceOfSatisfying(PSQLException.class, error -> assertThat(
                        error.getServerErrorMessage().getPosition())
                .isEqualTo(sql.indexOf("nonesuch") + 1));
    }

    @Test
    void aViewKeepsItsOwnersRights() throws SQLException {
        String role = cluster.createRole("");
        cluster.execute(
                "CREATE VIEW job_list AS SELECT id, priority FROM job",
                "CREATE VIEW job_totals AS SELECT priority, count(*) FROM job GROUP BY priority",
                "CREATE VIEW secret_totals AS SELECT count(*) FROM reading",
                "GRANT SELECT ON job_list, job_totals, reading TO " + role);
        try (Connection connection = cluster.connect()) {
            Jdbc.execute(connection, "SET ROLE " + role);
            assertThat(Jdbc.value(connection, "SELECT count(*) FROM job_list a JOIN job_list b ON b.id = a.priority"))
                    .isEqualTo("27");
            assertThatThrownBy(() -> Jdbc.rows(connection, "SELECT * FROM job_totals"))
                    .hasFieldOrPropertyWithValue("SQLState", "0A001")
                    .hasMessageContaining("job_totals");
            assertThatThrownBy(() -> Jdbc.rows(connection, "SELECT * FROM secret_totals"))
                    .hasFieldOrPropertyWithValue("SQLState", "42501");
        }
    }

    @Test
    void largeStatementsArePlanned() {
        String list = IntStream.range(0, 30_000).mapToObj(String::valueOf).collect(Collectors.joining(", "));
        oracle.assertSame("SELECT count(*) FROM job WHERE id IN (" + list + ")");
        String values = IntStream.range(0, 10_000).mapToObj(n -> "(" + n + ")").collect(Collectors.joining(", "));
        oracle.assertSame("SELECT count(*) FROM job JOIN (VALUES " + values + ") v (id) USING (id)");
        String nested = "SELECT id FROM job";
        for (int level = 0; level < 100; level++) {
            nested = "SELECT id FROM (" + nested + ") s" + (level % 25 == 0 ? " ORDER BY 1 OFFSET 1" : "");
        }
        oracle.assertSame("SELECT sum(id) FROM (" + nested + ") s");
        oracle.assertSame(IntStream.range(0, 300)
                .mapToObj(n -> "SELECT id + " + n + " FROM job")
                .collect(Collectors.joining(" UNION ALL ")));
    }

    private static boolean someoneWaits() throws SQLException {
        for (Database node : cluster.nodes()) {
            if (!node.rows(
                            "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'")
                    .isEmpty()) {
                return true;
            }
        }
        return false;
    }

    private static Connection inTransaction() throws SQLException {
        Connection connection = cluster.connect();
        connection.setAutoCommit(false);
        return connection;
    }

    private static Connection with(String property, String value) throws SQLException {
        Properties properties = new Properties();
        properties.setProperty(property, value);
        return cluster.connect(properties);
    }
}
