package io.shardfold.query;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Jdbc;
import io.shardfold.harness.Oracle;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import io.shardfold.harness.WireProxy;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A slow search for the first rows skips those that a sample rules out, where that is right and a node expects a gain. */
@ShardfoldTest(nodes = 2, proxied = true)
class SampledBoundTest {
    private static Oracle oracle;
    private static WireProxy node;
    private static SlowRuns slowRuns;

    @BeforeAll
    static void createLoans(TestCluster cluster) throws SQLException {
        oracle = cluster.oracle();
        node = cluster.node(1).proxy();
        slowRuns = new SlowRuns(oracle, node);
        oracle.execute(
                "CREATE TABLE loan (id int PRIMARY KEY, days int, rare int, fine numeric, wear float8, due timestamptz, note text)",
                "CREATE TABLE hold (id int, days int)",
                "SELECT create_distributed_table('loan', 'id')",
                "SELECT create_distributed_table('hold', 'id')",
                """
                INSERT INTO loan SELECT n, nullif(n * 7919 % 10007, 5), CASE WHEN n % 9000 = 0 THEN n END,
                  round(n % 13 / 4.0, n % 3), CASE WHEN n % 20000 = 1 THEN 'NaN' ELSE sin(n) END,
                  timestamptz '2020-01-01 00:00+00' + n * interval '1 minute', 'n' || n % 9
                FROM generate_series(1, 60000) n""",
                "INSERT INTO hold SELECT id, days FROM loan",
                "ALTER TABLE hold ENABLE ROW LEVEL SECURITY",
                "ANALYZE");
    }

    private static boolean isBounded(String sql) {
        return !sql.startsWith("EXPLAIN") && sql.contains("TABLESAMPLE pg_catalog.system");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT id, days FROM loan ORDER BY days, id LIMIT 20",
                "SELECT id, days FROM loan ORDER BY days DESC, id LIMIT 20",
                "SELECT id, days FROM loan ORDER BY days DESC NULLS LAST, id LIMIT 20",
                "SELECT id, days FROM loan ORDER BY days NULLS FIRST, id LIMIT 20",
                "SELECT id, rare FROM loan ORDER BY rare, id LIMIT 20",
                "SELECT id, wear FROM loan ORDER BY 2 DESC, 1 LIMIT 10",
                "SELECT * FROM loan ORDER BY due DESC LIMIT 10 OFFSET 15",
                "SELECT id FROM loan ORDER BY fine DESC, note, id LIMIT 30",
                "SELECT days FROM loan ORDER BY days FETCH FIRST 20 ROWS WITH TIES",
                "SELECT id AS days, days AS id FROM loan ORDER BY id, days LIMIT 20",
                "SELECT a, \"B c\" FROM ONLY loan AS \"l.\"(a, \"B c\")ORDER BY \"B c\", a LIMIT 20",
                "SELECT id, days FROM loan WHERE(days > 5000)OR(note = 'n1' AND id > 30000)ORDER BY days, id LIMIT 20",
                "SELECT sum(id) FROM (SELECT id, days FROM loan ORDER BY days, id LIMIT 25) first"
            })
    void skipsRowsThatSortAfterTheBound(String query) {
        assertThat(slowRuns.sentAfter(query)).anyMatch(SampledBoundTest::isBounded);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                // The node expects no gain, since an index has the order.
                "SELECT id FROM loan ORDER BY id LIMIT 20",
                // The rows of the table are not those of the result.
                "SELECT DISTINCT days FROM loan ORDER BY days LIMIT 20",
                "SELECT days, id FROM loan GROUP BY days, id HAVING id % 50 = 0 ORDER BY days, id LIMIT 20",
                "SELECT days, id, generate_series(1, id % 2) FROM loan ORDER BY days, id LIMIT 20",
                "SELECT l.days, id FROM loan l JOIN hold USING (id) ORDER BY 1, 2 LIMIT 20",
                "SELECT id, days FROM loan WHERE id IN (SELECT id FROM hold) ORDER BY days, id LIMIT 20",
                "SELECT id, days, count(*) OVER (PARTITION BY id) FROM loan ORDER BY days, id LIMIT 20",
                // Rows of the sample could be locked by others, or change before they are.
                "SELECT id, days FROM loan ORDER BY days, id LIMIT 20 FOR UPDATE",
                "SELECT id, days FROM loan ORDER BY days, id LIMIT 20 FOR SHARE SKIP LOCKED",
                "SELECT sum(id) FROM (SELECT id FROM loan ORDER BY days, id LIMIT 20 FOR UPDATE SKIP LOCKED) first",
                // The order is not that of a column.
                "SELECT id, -days AS days FROM loan ORDER BY days, id LIMIT 20",
                "SELECT id, days FROM loan ORDER BY days USING >, id LIMIT 20",
                "SELECT id, note FROM loan ORDER BY note, id LIMIT 20",
                // The column has no name of its own.
                "SELECT * FROM loan l(days) ORDER BY 2, 1 LIMIT 5",
                "SELECT * FROM loan l(a, a) ORDER BY 2, 1 LIMIT 5",
                // The sample could hold rows that the scan does not, or fail on one.
                "SELECT id, days FROM loan WHERE random() < 2 ORDER BY days, id LIMIT 20",
                "SELECT id, days FROM hold ORDER BY days, id LIMIT 20",
                "SELECT id, days FROM loan TABLESAMPLE bernoulli (100) ORDER BY days, id LIMIT 20",
                "SELECT id, days FROM loan WHERE 100 / id IS NOT NULL ORDER BY days, id LIMIT 20"
            })
    void leavesTheQueryAsItIs(String query) {
        assertThat(slowRuns.sentAfter(query)).isNotEmpty().noneMatch(SampledBoundTest::isBounded);
    }

    @Test
    void leavesAQueryWithAParameterAsItIs() {
        assertThat(slowRuns.sentAfter("SELECT id, days FROM loan WHERE id > ? ORDER BY days, id LIMIT 20", 0))
                .isNotEmpty()
                .noneMatch(SampledBoundTest::isBounded);
    }

    @Test
    void theBoundFollowsTheRowsOfEachRun() throws SQLException {
        String query = "SELECT id, days FROM loan ORDER BY days, id LIMIT 5";
        slowRuns.sentAfter(query);
        oracle.execute("BEGIN", "DELETE FROM loan WHERE days < 9000");
        try {
            node.reset();
            oracle.assertSame(query);
            assertThat(node.statements()).anyMatch(SampledBoundTest::isBounded);
        } finally {
            oracle.execute("ROLLBACK");
        }
    }

    @Test
    void aResultThatScrollsHasTheSameRows() throws SQLException {
        String query = "SELECT id FROM loan ORDER BY due DESC LIMIT 3";
        String merged = "SELECT id, due FROM loan ORDER BY due DESC LIMIT 3";
        for (String sql : List.of(query, merged)) {
            assertThat(slowRuns.sentAfter(sql)).anyMatch(SampledBoundTest::isBounded);
            try (Statement statement = oracle.sharded()
                            .createStatement(ResultSet.TYPE_SCROLL_INSENSITIVE, ResultSet.CONCUR_READ_ONLY);
                    ResultSet rows = statement.executeQuery(sql)) {
                assertThat(rows.last()).isTrue();
                assertThat(List.of(rows.getRow(), rows.getInt(1))).containsExactly(3, 59_998);
            }
        }
    }

    @Test
    void explainAnalyzeShowsTheFormThatRan() throws SQLException {
        String query = "SELECT id, days FROM loan ORDER BY days, id LIMIT 7";
        node.delay(Duration.ofMillis(21));
        try {
            assertThat(Jdbc.rows(oracle.sharded(), "EXPLAIN ANALYZE " + query)).noneMatch(SampledBoundTest::isBounded);
            Jdbc.rows(oracle.sharded(), "EXPLAIN ANALYZE " + query);
        } finally {
            node.delay(Duration.ZERO);
        }
        assertThat(Jdbc.rows(oracle.sharded(), "EXPLAIN ANALYZE " + query))
                .anyMatch(SampledBoundTest::isBounded)
                .anyMatch(line -> line.contains("): 7 rows, "));
    }

    /** The bound is tightest when the sample holds all the first rows, so these end where a sampled page does. */
    @Test
    void keepsTheRowThatGaveTheBound(TestCluster cluster) throws SQLException {
        try (Connection direct = cluster.node(1).connect()) {
            String last = Jdbc.value(direct, "SELECT max(id) FROM loan TABLESAMPLE system (1) REPEATABLE (0)");
            String query = "SELECT id, due FROM loan WHERE id <= " + last + " ORDER BY due DESC LIMIT 20";
            String sent = slowRuns.sentAfter(query).stream()
                    .filter(SampledBoundTest::isBounded)
                    .findFirst()
                    .orElseThrow();

            assertThat(Jdbc.rows(direct, sent)).hasSize(20).isEqualTo(Jdbc.rows(direct, query));
        }
    }
}
