package io.shardfold.internal.admin;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Database;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.sql.SQLException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each kind of damage is done directly on a server, found, and repaired for the next case. */
@ShardfoldTest
class VerifierTest {
    private static TestCluster cluster;

    @BeforeAll
    static void start(TestCluster shared) throws SQLException {
        cluster = shared;
        cluster.execute("""
                CREATE TABLE colours (id int PRIMARY KEY, name text);
                INSERT INTO colours VALUES (1, 'red'), (2, 'green');
                CREATE TABLE visits (site int, page text);
                CREATE INDEX visits_page ON visits (page);
                CREATE TABLE users (site int NOT NULL, email text UNIQUE);
                INSERT INTO users SELECT n, 'u' || n FROM generate_series(1, 90) n;
                SELECT create_reference_table('colours'), shardfold_distribute('site', 'visits', 'users');
                """);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            1 | rows      | visits  | INSERT INTO visits SELECT generate_series(1, 20)   | DELETE FROM visits
            0 | rows      | visits  | INSERT INTO visits VALUES (1)                      | DELETE FROM visits
            2 | reference | colours | INSERT INTO colours VALUES (3)                     | DELETE FROM colours WHERE id = 3
            2 | reference | colours | UPDATE colours SET name = upper(name)              | UPDATE colours SET name = lower(name)
            3 | schema    | visits  | DROP INDEX visits_page                             | CREATE INDEX visits_page ON visits (page)
            3 | schema    | visits  | ALTER TABLE visits RENAME page TO leaf             | ALTER TABLE visits RENAME leaf TO page
            2 | schema    | visits  | ALTER TABLE visits ADD extra int                   | ALTER TABLE visits DROP extra
            2 | schema    | visits  | ALTER TABLE visits ADD CONSTRAINT c CHECK (false)  | ALTER TABLE visits DROP CONSTRAINT c
            1 | schema    | visits  | ALTER TABLE visits RENAME CONSTRAINT shardfold_bucket TO c | ALTER TABLE visits RENAME CONSTRAINT c TO shardfold_bucket
            1 | schema    | colours | ALTER TABLE colours RENAME TO hues                 | ALTER TABLE hues RENAME TO colours
            1 | claims    | users   | UPDATE users SET email = upper(email)              | UPDATE users SET email = lower(email)
            """)
    void damageIsNamed(int server, String kind, String table, String damage, String repair) throws SQLException {
        Database damaged = server == 0 ? cluster.home() : cluster.node(server - 1);
        String unguarded = "SET shardfold.maintenance = on; SET shardfold.moving = on";
        damaged.execute(unguarded, damage);
        try {
            assertThat(cluster.rows(
                            "SELECT kind, coalesce(node_id, %d), object FROM shardfold_verify()".formatted(server)))
                    .allMatch(row -> row.startsWith(kind + "|" + server + "|"))
                    .anyMatch(row -> row.contains(table));
        } finally {
            damaged.execute(unguarded, repair);
        }
    }

    @AfterAll
    static void repairsLeaveNothingToReport() throws SQLException {
        assertThat(cluster.rows("SELECT * FROM shardfold_verify()")).isEmpty();
    }
}
