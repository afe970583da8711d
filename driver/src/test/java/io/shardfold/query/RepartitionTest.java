package io.shardfold.query;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Jdbc;
import io.shardfold.harness.Outcome;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Properties;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Large stages are divided among the nodes. Here every stage counts as large. */
@ShardfoldTest
class RepartitionTest {
    private static TestCluster cluster;
    private static Connection dividing;

    @BeforeAll
    static void load(TestCluster shared) throws SQLException {
        cluster = shared;
        cluster.oracle()
                .execute(
                        """
            CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
            CREATE TYPE mood AS ENUM ('low', 'even', 'high');
            CREATE FUNCTION mood_of(text) RETURNS mood LANGUAGE sql IMMUTABLE RETURN mood 'low';
            CREATE CAST (text AS mood) WITH FUNCTION mood_of(text);
            CREATE TABLE visit (
              visitor int NOT NULL, page int, tag varchar(9), name text COLLATE caseless, price numeric(8, 3), amount numeric,
              score float8, stay interval, mood mood, day date, fee money, path int[]);
            CREATE TABLE page (site int NOT NULL, id bigint, tag text, name text COLLATE caseless, day date);
            CREATE TABLE tagged (tag text NOT NULL, weight int);
            CREATE TABLE kind (id int PRIMARY KEY, label text)""",
                        "SELECT create_distributed_table('visit', 'visitor'), create_distributed_table('page', 'site')",
                        "SELECT create_distributed_table('tagged', 'tag'), create_reference_table('kind')",
                        """
            INSERT INTO visit
            SELECT n, nullif(n % 41, 0), nullif(translate((n % 23)::text, '12345', E'\\001\\002\\003"\\\\'), '7'),
              CASE n % 2 WHEN 0 THEN 'Name' ELSE 'nAME' END || n % 15, n % 13, round(n % 11, n % 3),
              CASE n % 7 WHEN 0 THEN '-0' WHEN 1 THEN '0' WHEN 2 THEN 'NaN' ELSE (n % 17)::float8 END,
              CASE n % 2 WHEN 0 THEN n % 9 * interval '1 day' ELSE n % 9 * interval '24 hours' END,
              (enum_range(NULL::mood))[n % 4], CASE n % 10 WHEN 0 THEN 'infinity' ELSE date '2020-01-01' + n % 19 END, n % 5, ARRAY[n % 3, n % 2]
            FROM generate_series(1, 400) n""",
                        """
            INSERT INTO page
            SELECT n, nullif(n % 30 + 20, 33), translate((n % 29)::text, '12345', E'\\001\\002\\003"\\\\'), 'NAME' || n % 20,
              CASE n % 10 WHEN 0 THEN 'infinity' ELSE date '2020-01-10' + n % 19 END
            FROM generate_series(1, 90) n""",
                        "INSERT INTO tagged SELECT n % 10, n FROM generate_series(1, 3000) n",
                        "INSERT INTO kind SELECT n, 'kind ' || n % 4 FROM generate_series(1, 45) n");
        dividing = connect("0");
    }

    @AfterAll
    static void close() throws SQLException {
        dividing.close();
    }

    private static Connection connect(String bytes) throws SQLException {
        Properties properties = new Properties();
        properties.setProperty("shardfold.repartitionBytes", bytes);
        return cluster.connect(properties);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT page, count(*), max(tag) FROM visit GROUP BY page",
                "SELECT tag, count(*) FROM visit GROUP BY tag HAVING count(*) > 17 ORDER BY 2 DESC, 1 LIMIT 4",
                "SELECT page % 7, sum(visitor) FROM visit GROUP BY 1 ORDER BY 1",
                "SELECT page, mood, count(*) FROM visit GROUP BY page, ROLLUP (mood)",
                "SELECT DISTINCT tag, mood FROM visit",
                "SELECT DISTINCT ON (page) page, visitor FROM visit ORDER BY page, visitor DESC",
                "SELECT mood, count(DISTINCT tag) FROM visit GROUP BY mood",
                "SELECT count(DISTINCT tag) FILTER (WHERE page > 9), count(DISTINCT day), avg(visitor) FROM visit",
                "SELECT count(DISTINCT tag), sum(DISTINCT page) + 1, count(*) FROM visit",
                "SELECT visitor, rank() OVER (PARTITION BY page ORDER BY visitor DESC) FROM visit",
                "SELECT page, string_agg(tag, '' ORDER BY visitor) FROM visit GROUP BY page",
                "SELECT sum(visitors[1]) FROM (SELECT array_agg(visitor ORDER BY visitor) AS visitors FROM visit GROUP BY page) g",
                "SELECT page FROM visit EXCEPT ALL SELECT id FROM page",
                "SELECT tag, day FROM visit INTERSECT SELECT tag, day FROM page",
                "SELECT visitor, site FROM visit v JOIN page p ON p.id = v.page",
                "SELECT visitor, site FROM visit v LEFT JOIN page p ON p.tag = v.tag AND p.site > v.page",
                "SELECT visitor, site FROM visit v FULL JOIN page p ON p.id = v.page",
                "SELECT count(*) FROM visit v JOIN page p USING (day)",
                "SELECT label, count(*) FROM visit v JOIN page p ON p.id = v.page JOIN kind k ON k.id = v.page GROUP BY 1",
                "SELECT site FROM page p WHERE NOT EXISTS (SELECT FROM visit v WHERE v.tag = p.tag)",
                "SELECT sum(weight) FROM tagged t JOIN page p ON p.tag = t.tag"
            })
    void theNodesShareTheWork(String query) throws SQLException {
        assertSame(dividing, query);
        assertThat(explained(dividing, query)).contains("Repartitioned");
    }

    /** Each of these has equal values that are spelled differently, or hashes differently on each server. */
    @ParameterizedTest
    @ValueSource(strings = {"name", "price", "amount", "score", "stay", "mood", "day", "path", "amount > 4"})
    void equalValuesMeetOnOneNode(String key) throws SQLException {
        String query = "SELECT count(*), min(visitor) FROM visit GROUP BY " + key;
        assertSame(dividing, query);
        assertThat(explained(dividing, query)).contains("Repartitioned");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT fee, count(*) FROM visit GROUP BY fee",
                "SELECT count(*) FROM visit v JOIN page p ON p.name = v.name",
                "SELECT site FROM page WHERE id NOT IN (SELECT page FROM visit)",
                "SELECT visitor, rank() OVER (ORDER BY page), rank() OVER (PARTITION BY page ORDER BY tag) FROM visit",
                "SELECT page, array_agg(visitor) FROM (SELECT * FROM visit ORDER BY visitor DESC LIMIT 300) v GROUP BY page",
                "SELECT count(*) FROM visit v JOIN page p ON p.id < v.page"
            })
    void whatNoKeyDividesIsStillRight(String query) throws SQLException {
        assertSame(dividing, query);
    }

    @Test
    void theNodesGoOnWithTheGroupsThatTheyHaveMade() throws SQLException {
        String query = "SELECT max(n) FROM (SELECT page, count(*) AS n FROM visit GROUP BY page) g";
        assertSame(dividing, query);
        assertThat(explained(dividing, query))
                .contains("Left to the next step")
                .containsPattern("Staged: \\d+ rows, \\d+ bytes");
    }

    @Test
    void smallStagesAndCheapCopiesAreLeftAlone() throws SQLException {
        String join = "SELECT count(*) FROM visit v JOIN page p ON p.id = v.page";
        assertThat(explained(cluster.oracle().sharded(), join)).doesNotContain("Repartitioned");
        try (Connection modest = connect("100")) {
            assertSame(modest, join);
            assertThat(explained(modest, join)).doesNotContain("Repartitioned");
        }
    }

    @Test
    void aResultThatStreamsLeavesNothingBehindWhenItIsClosed() throws SQLException {
        String left = """
                SELECT (SELECT count(*) FROM pg_cursors WHERE name ^@ 'shardfold_spill') || current_setting('enable_mergejoin')""";
        try (Connection connection = connect("0");
                Statement statement = connection.createStatement()) {
            connection.setAutoCommit(false);
            statement.setFetchSize(10);
            try (ResultSet rows = statement.executeQuery("SELECT tag FROM visit ORDER BY tag")) {
                assertThat(rows.next()).isTrue();
                assertThat(Jdbc.value(connection, left)).isEqualTo("1on");
            }
            assertThat(Jdbc.value(connection, left)).isEqualTo("0on");
        }
    }

    private static void assertSame(Connection sharded, String query) throws SQLException {
        Outcome right = Outcome.of(cluster.oracle().plain(), query);
        assertThat(right).isNotInstanceOf(Outcome.Failure.class);
        assertThat(Outcome.of(sharded, query).differenceFrom(right)).isEmpty();
    }

    private static String explained(Connection connection, String query) throws SQLException {
        return String.join("\n", Jdbc.rows(connection, "EXPLAIN ANALYZE " + query));
    }
}
