package io.shardfold.query;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Jdbc;
import io.shardfold.harness.Oracle;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import io.shardfold.harness.WireProxy;
import java.sql.SQLException;
import java.time.Duration;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A slow join is grouped first on the nodes, where that is right and their planner expects a gain. */
@ShardfoldTest(nodes = 2, proxied = true)
class RegroupTest {
    private static final String BY_TOWN =
            "SELECT town, count(*), avg(fine) FROM member m JOIN loan l ON l.member_id = m.member_id ";

    private static Oracle oracle;
    private static WireProxy first;
    private static WireProxy second;
    private static SlowRuns slowRuns;

    @BeforeAll
    static void createLibrary(TestCluster cluster) throws SQLException {
        oracle = cluster.oracle();
        first = cluster.node(0).proxy();
        second = cluster.node(1).proxy();
        slowRuns = new SlowRuns(oracle, second);
        oracle.execute(
                "CREATE TABLE member (member_id int PRIMARY KEY, town text, age int)",
                "CREATE TABLE card (member_id int, colour text)",
                "CREATE TABLE loan (member_id int, seq int, days int, fine numeric, wear float8, note text)",
                "CREATE INDEX ON loan (member_id)",
                "INSERT INTO member SELECT n, 't' || n % 4, n FROM generate_series(1, 110) n",
                "INSERT INTO card SELECT n % 105, 'c' || n % 3 FROM generate_series(1, 300) n",
                """
                INSERT INTO loan SELECT nullif(n % 101, 7), n, nullif(n % 3, 0), round(n % 13 / 4.0, n % 3), n / 7.0, 'n' || n % 9
                FROM generate_series(1, 10000) n""",
                "SELECT create_distributed_table('member', 'member_id')",
                "SELECT create_distributed_table('card', 'member_id')",
                "SELECT create_distributed_table('loan', 'member_id')",
                "ANALYZE");
    }

    private static boolean isRegrouped(String sql) {
        return sql.contains("\"l\".\"#");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                BY_TOWN + "GROUP BY town ORDER BY town",
                BY_TOWN + "WHERE days IS NULL OR seq > 100 GROUP BY ROLLUP (town)",
                "SELECT count(*), count(days), sum(days), min(note), avg(fine), max(age) FROM member LEFT JOIN loan l USING (member_id)",
                "SELECT town, count(*), sum(fine) FILTER (WHERE days = 1) FROM member FULL JOIN loan l USING (member_id) GROUP BY 1",
                "SELECT colour, days, count(*), sum(seq) FROM card c JOIN loan l USING (member_id) GROUP BY 1, 2",
                "SELECT town, count(DISTINCT member_id), sum(fine) FROM loan l JOIN member USING (member_id) GROUP BY 1"
            })
    void groupsTheManySideFirst(String query) {
        assertThat(slowRuns.sentAfter(query)).anyMatch(RegroupTest::isRegrouped);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                // The node expects no gain: an index finds the few loans, or each is a group by itself.
                BY_TOWN + "WHERE age = 5 GROUP BY town",
                BY_TOWN + "WHERE seq > age GROUP BY town",
                // Each loan counts.
                "SELECT town, sum(age), sum(fine) FROM member JOIN loan l USING (member_id) GROUP BY 1",
                // The last digits would change from one run to the next.
                "SELECT town, sum(wear) FROM member JOIN loan l USING (member_id) GROUP BY 1",
                // The function would be called for fewer rows.
                BY_TOWN + "AND random() IS NOT NULL GROUP BY town",
                // It could fail on a loan that an index scan would not reach.
                BY_TOWN + "WHERE 100 / seq IS NOT NULL GROUP BY town"
            })
    void leavesTheJoinAsItIs(String query) {
        assertThat(slowRuns.sentAfter(query)).isNotEmpty().noneMatch(RegroupTest::isRegrouped);
    }

    @Test
    void aStageThatConstantsRouteKeepsTheTextThatHoldsThem() {
        String members = IntStream.rangeClosed(1, 100).mapToObj(String::valueOf).collect(Collectors.joining(", "));
        assertThat(slowRuns.sentAfter(BY_TOWN + "WHERE l.member_id IN (" + members + ") GROUP BY town"))
                .isNotEmpty()
                .noneMatch(RegroupTest::isRegrouped);
    }

    @Test
    void onlyTheGroupedTableMayBeFilteredByAParameter() {
        String ofLoans = BY_TOWN + "WHERE seq > ? GROUP BY town";
        assertThat(slowRuns.sentAfter(ofLoans, 10)).anyMatch(RegroupTest::isRegrouped);
        oracle.assertSame(ofLoans, 9_998);

        assertThat(slowRuns.sentAfter(BY_TOWN + "WHERE age > ? GROUP BY town", 0))
                .isNotEmpty()
                .noneMatch(RegroupTest::isRegrouped);
    }

    @Test
    void aNodeIsAskedOnceAndOnlyAfterSlowRuns() {
        String query = BY_TOWN + "GROUP BY town HAVING max(seq) > 1";
        first.reset();
        slowRuns.sentAfter(query);
        oracle.assertSame(query);

        assertThat(first.statements().stream().filter(sql -> sql.contains("loan")))
                .map(sql -> sql.startsWith("EXPLAIN") ? "asked" : isRegrouped(sql) ? "regrouped" : "as written")
                .containsExactly("as written", "as written", "asked", "asked", "regrouped", "regrouped");
    }

    @Test
    void explainAnalyzeShowsTheFormThatRan() throws SQLException {
        String explain = "EXPLAIN ANALYZE " + BY_TOWN + "GROUP BY town HAVING count(*) > 2";
        second.delay(Duration.ofMillis(21));
        try {
            assertThat(Jdbc.rows(oracle.sharded(), explain)).noneMatch(RegroupTest::isRegrouped);
            Jdbc.rows(oracle.sharded(), explain);
        } finally {
            second.delay(Duration.ZERO);
        }
        assertThat(Jdbc.rows(oracle.sharded(), explain))
                .anyMatch(RegroupTest::isRegrouped)
                .anyMatch(line -> line.contains("4 rows, "));
    }
}
