package io.shardfold.internal.exec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardfold.harness.Jdbc;
import io.shardfold.harness.Oracle;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Stages that are larger than the client keeps in memory. */
@ShardfoldTest(nodes = 2)
class LargeStagesTest {
    private static Oracle oracle;

    /** Each table has about 20 MB of text. */
    @BeforeAll
    static void load(TestCluster cluster) throws SQLException {
        oracle = cluster.oracle();
        oracle.execute(
                """
                CREATE TABLE letter (sender int NOT NULL, reader int, body text);
                CREATE TABLE inbox (reader int NOT NULL, body text)""",
                "SELECT create_distributed_table('letter', 'sender'), create_distributed_table('inbox', 'reader')",
                "INSERT INTO letter SELECT n % 97, nullif(n % 1000, 0), n || repeat('é\"x', 250) FROM generate_series(1, 20000) n",
                "INSERT INTO inbox SELECT n % 1000, n || repeat('é\"x', 250) FROM generate_series(10001, 30000) n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"SELECT", "BEGIN READ ONLY", "BEGIN ISOLATION LEVEL REPEATABLE READ"})
    void queriesReadThemOnTheServers(String opening) throws SQLException {
        oracle.execute(opening);
        oracle.assertSame("SELECT count(DISTINCT body), count(DISTINCT reader) FROM letter");
        oracle.assertSame(
                "SELECT count(*), max(md5(l.body || i.body)) FROM letter l JOIN inbox i ON l.reader = i.reader AND l.body = i.body");
        oracle.assertSame("SELECT max(md5(l::text)) FROM letter l JOIN inbox i ON l.body = i.body");
        assertThat(Jdbc.value(oracle.sharded(), "SELECT count(*) FROM pg_cursors WHERE name ^@ 'shardfold_spill'"))
                .isEqualTo("0");
        oracle.execute("COMMIT");
    }

    @Test
    void nodesGroupOnlyByValuesThatRepeat() throws SQLException {
        oracle.execute(
                "CREATE TABLE click (visitor int NOT NULL, page int, token int)",
                "SELECT create_distributed_table('click', 'visitor')",
                "INSERT INTO click SELECT n % 999, n % 7, nullif(n / 2, 5) FROM generate_series(1, 230000) n",
                "ANALYZE click");
        String grouped = "SELECT count(*), sum(n) FROM (SELECT %s, max(visitor) AS n FROM click GROUP BY 1) g";
        for (String key : List.of("page", "token")) {
            oracle.assertSame(grouped.formatted(key));
            String plan = explained("SELECT %s, max(visitor) FROM click GROUP BY 1".formatted(key));
            assertThat(plan.contains("partial aggregates")).as(plan).isEqualTo(key.equals("page"));
            String joined = "SELECT max(l.body) FROM click c JOIN letter l ON l.reader = c.%s".formatted(key);
            assertThat(explained(joined).contains("grouped before it travels"))
                    .as(joined)
                    .isEqualTo(key.equals("page"));
        }
    }

    private static String explained(String query) throws SQLException {
        return Jdbc.rows(oracle.sharded(), "EXPLAIN " + query).toString();
    }

    @Test
    void fewRowsOfAShardedTableNarrowAnother() throws SQLException {
        oracle.execute(
                "CREATE TABLE person (id int NOT NULL, town int)",
                "SELECT create_distributed_table('person', 'id')",
                "INSERT INTO person SELECT n, n % 100 FROM generate_series(1, 1000) n",
                "ANALYZE person");
        String query = """
                SELECT count(*) FROM letter l, person p
                WHERE p.id = l.reader AND p.town %s 7 AND l.sender < (SELECT avg(sender) FROM letter WHERE reader = p.id)""";
        oracle.assertSame(query.formatted("="));
        for (String test : List.of("=", "<>")) {
            assertThat(explained(query.formatted(test)).contains("the few rows of person"))
                    .as(test)
                    .isEqualTo(test.equals("="));
        }
    }

    @Test
    void insertReturnsItsRowsInTheOrderOfItsQuery() throws SQLException {
        oracle.execute("BEGIN");
        String insert =
                "INSERT INTO inbox SELECT reader, 'again' FROM inbox WHERE reader < 9 ORDER BY reader DESC RETURNING reader";
        assertThat(Jdbc.rows(oracle.sharded(), insert)).isEqualTo(Jdbc.rows(oracle.plain(), insert));
        oracle.execute("ROLLBACK");
    }

    @Test
    void folderThatTakesNoFileGivesAClearError() throws SQLException {
        String query = "SELECT count(DISTINCT body) FROM letter";
        String usual = System.setProperty("java.io.tmpdir", "/dev/full");
        try {
            assertThatThrownBy(() -> Jdbc.value(oracle.sharded(), query))
                    .hasFieldOrPropertyWithValue("SQLState", "53100")
                    .hasMessageContainingAll("/dev/full", "java.io.tmpdir");
        } finally {
            System.setProperty("java.io.tmpdir", usual);
        }
        oracle.assertSame(query);
    }

    @Test
    void rowsAreLockedBesideThem() throws SQLException {
        oracle.assertSame(
                "SELECT l.sender FROM letter l JOIN inbox i ON l.body = i.body AND l.reader + i.reader = 2 FOR UPDATE");
    }

    @Test
    void writesReadThemAndCommitOnSeveralNodes() throws SQLException {
        oracle.execute(
                "CREATE TABLE copied (reader int NOT NULL, body text)",
                "SELECT create_distributed_table('copied', 'reader')");
        oracle.assertSame(
                "WITH made AS (INSERT INTO copied SELECT sender + 1, body FROM letter RETURNING *) SELECT count(DISTINCT body) FROM made");
        oracle.assertSame("DELETE FROM copied c WHERE EXISTS (SELECT FROM inbox WHERE body = c.body)");
        oracle.assertSame("SELECT count(*) FROM copied");
    }
}
