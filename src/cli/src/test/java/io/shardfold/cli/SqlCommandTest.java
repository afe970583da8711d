package io.shardfold.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import org.jline.terminal.Terminal;
import org.jline.terminal.impl.DumbTerminal;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@ShardfoldTest
class SqlCommandTest {
    @BeforeAll
    static void createTable(TestCluster cluster) throws SQLException {
        cluster.execute(
                "CREATE TABLE pets (id int PRIMARY KEY, name text)",
                "SELECT create_distributed_table('pets', 'id')",
                "INSERT INTO pets VALUES (1, 'Rex'), (20, NULL)");
    }

    @Test
    void printsTablesAndCounts(TestCluster cluster) {
        assertThat(Run.on(cluster, "sql", "-c", "UPDATE pets SET name = name; TABLE pets ORDER BY id")
                        .ok())
                .isEqualTo("""
                UPDATE 2
                 id | name
                ----+------
                  1 | Rex
                 20 |
                (2 rows)

                """);
    }

    @Test
    void printsOneJsonDocumentForEachStatement(TestCluster cluster) {
        String sql =
                "SELECT 1.50 AS n, true AS n, E'\"\\n' AS s, NULL AS z, 'NaN'::float8 AS f; DELETE FROM pets WHERE id = 0";
        assertThat(Run.on(cluster, "sql", "--json", "-c", sql).ok()).isEqualTo("""
                {"rows":[{"n":1.50,"n_2":true,"s":"\\"\\n","z":null,"f":"NaN"}]}
                {"command":"DELETE","count":0}
                """);
    }

    @Test
    void aScriptStopsAtItsFirstErrorAndNamesTheLine(TestCluster cluster, @TempDir Path folder) throws Exception {
        Path script = Files.writeString(folder.resolve("a.sql"), """
                \uFEFFSELECT ';';
                -- a comment
                SELECT nonesuch FROM pets;
                DELETE FROM pets;
                """);
        assertThat(Run.on(cluster, "sql", "-f", script.toString()).failure())
                .contains("a.sql:3: ", "nonesuch", "42703");
        assertThat(cluster.value("SELECT count(*) FROM pets")).isEqualTo("2");
    }

    @Test
    void theShellJoinsLinesSurvivesErrorsAndKeepsHistory(TestCluster cluster, @TempDir Path folder) throws Exception {
        String typed = "SELECT 1 / 0;\nSELECT name\nFROM pets WHERE id = 1;\n\\d\n\\d pets\n\\q\n";
        ByteArrayOutputStream screen = new ByteArrayOutputStream();
        Path history = folder.resolve("history");
        try (Connection connection = cluster.connect();
                Terminal terminal =
                        new DumbTerminal(new ByteArrayInputStream(typed.getBytes(StandardCharsets.UTF_8)), screen)) {
            new Shell(terminal, connection, history, false).run();
        }
        assertThat(screen.toString(StandardCharsets.UTF_8)).contains("division by zero", "Rex", "sharded", "integer");
        assertThat(history).content().contains("FROM pets WHERE id = 1;");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            SELECT 1;                       | true
            SELECT 1; -- done               | true
            SELECT 1                        | false
            SELECT ';                       | false
            DO $$ BEGIN NULL;               | false
            SELECT 1; /* open               | false
            """)
    void knowsWhenAStatementIsComplete(String text, boolean complete) {
        assertThat(ScriptRunner.isComplete(text)).isEqualTo(complete);
    }
}
