package io.shardfold.query;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Jdbc;
import io.shardfold.harness.Oracle;
import io.shardfold.harness.Outcome;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.sql.SQLException;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a plan decides only while it runs, other than to repartition. */
@ShardfoldTest
class AdaptivePlansTest {
    private static final String JOINED = "Left to the next step";
    private static final String BET = "the few rows of sale tell which rows of item are needed";
    private static final String GIVEN_UP = "Given up";

    private static Oracle oracle;

    @BeforeAll
    static void load(TestCluster cluster) throws SQLException {
        oracle = cluster.oracle();
        oracle.execute(
                """
                CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
                CREATE DOMAIN positive AS int CHECK (VALUE > 0);
                CREATE TABLE sale (shop int NOT NULL, id int, item int, day int, note text COLLATE caseless, size positive);
                CREATE TABLE item (id int PRIMARY KEY, name text)""",
                "SELECT create_distributed_table('sale', 'shop'), create_distributed_table('item', 'id')",
                """
                INSERT INTO sale
                SELECT n % 7, n, n % 9000, n % 1000, (ARRAY['a', 'A', '1', '2'])[1 + n % 1000 % 4], 1 + n % 3
                FROM generate_series(1, 40000) n""",
                "INSERT INTO item SELECT n, repeat(md5(n::text), 4) FROM generate_series(1, 8000) n",
                "ANALYZE");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT n, count(*) FROM (SELECT item, count(*) AS n FROM sale GROUP BY item) g GROUP BY n",
                "WITH g AS (SELECT day, sum(id) AS total FROM sale GROUP BY day) SELECT avg(total) FROM g",
                "SELECT max(n) FROM (SELECT count(*) AS n FROM (SELECT DISTINCT day, size FROM sale) d GROUP BY size) g",
                "SELECT ids[2], size FROM (SELECT array_agg(id ORDER BY id) AS ids, size FROM sale WHERE id < 9 GROUP BY size) g",
                "SELECT count(DISTINCT note) FROM (SELECT day, min(note) AS note FROM sale GROUP BY day) g",
                "SELECT sum(note::int) FROM (SELECT note FROM sale GROUP BY note HAVING count(*) < 20000 OFFSET 0) g WHERE note::int > 1"
            })
    void twoStepsOnHomeBecomeOne(String query) throws SQLException {
        assertSame(query);
        assertThat(explained(query)).contains(JOINED);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT n FROM (SELECT day, count(*) AS n FROM sale GROUP BY day) g LEFT JOIN generate_series(1, 3) day USING (day)",
                "WITH g AS (SELECT day, max(id) AS n FROM sale GROUP BY day) SELECT max(a.n - b.n) FROM g a JOIN g b ON a.day = b.day + 1"
            })
    void aStageThatIsJoinedOrReadTwiceStaysApart(String query) throws SQLException {
        assertSame(query);
        assertThat(explained(query)).doesNotContain(JOINED);
    }

    @Test
    void theFewRowsOfALargeTableNarrowASmallerOne() throws SQLException {
        String query = "SELECT s.id, name FROM sale s JOIN item i ON i.id = s.item WHERE day = 7";
        assertSame(query);
        assertThat(explained(query)).contains(BET, "Staged: 40 rows").doesNotContain(GIVEN_UP);
    }

    @Test
    void rowsThatTurnOutManyAreGivenUp() throws SQLException {
        String query = "SELECT count(*), max(name) FROM sale s JOIN item i ON i.id = s.item WHERE day BETWEEN ? AND ?";
        assertSame(query, 7, 8);
        assertThat(explained(query, 7, 8)).contains(BET).doesNotContain(GIVEN_UP);

        assertSame(query, 0, 900);
        assertThat(explained(query, 0, 900)).contains(BET, GIVEN_UP, "item is not joined to the rest on its shard key");
        assertThat(explained(query, 7, 8)).doesNotContain(GIVEN_UP);
    }

    @Test
    void aTransactionGoesOnAfterRowsAreGivenUp() throws SQLException {
        String query =
                "SELECT count(*), min(name) FROM sale s JOIN item i ON i.id = s.item WHERE coalesce(size, 0) = 2";
        oracle.execute("BEGIN", "DELETE FROM sale WHERE id % 5 = 0");
        try {
            assertSame(query);
            assertThat(explained(query)).contains(GIVEN_UP);
        } finally {
            oracle.execute("ROLLBACK");
        }
    }

    @Test
    void aWriteMakesNoBet() throws SQLException {
        String write = "EXPLAIN UPDATE sale s SET note = name FROM item i WHERE i.id = s.item AND day = 7";
        assertThat(String.join("\n", Jdbc.rows(oracle.sharded(), write)))
                .contains("Stage")
                .doesNotContain(BET);
    }

    private static void assertSame(String query, Object... parameters) {
        assertThat(oracle.assertSame(query, parameters)).isNotInstanceOf(Outcome.Failure.class);
    }

    private static String explained(String query, Object... parameters) throws SQLException {
        return String.join("\n", Jdbc.rows(oracle.sharded(), "EXPLAIN ANALYZE " + query, parameters));
    }
}
