package io.shardfold.internal.jdbc;

import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Collections;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Statements as large as pgjdbc and the manual allow. */
@ShardfoldTest
class LimitsTest {
    private static final int MOST_PARAMETERS = 65_535;
    private static TestCluster cluster;

    @BeforeAll
    static void createTables(TestCluster shared) throws SQLException {
        cluster = shared;
        cluster.oracle()
                .execute(
                        "CREATE TABLE items (k int, n int, id bigserial, at timestamptz DEFAULT now(), m int)",
                        "SELECT create_distributed_table('items', 'k')",
                        "INSERT INTO items (k, n) SELECT i, 7 - i FROM generate_series(1, 6) i");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT count(*) FROM items WHERE n IN (%s) AND at <= now()",
                "SELECT count(*) FROM items WHERE n IN (%s) AND k > (SELECT avg(n) FROM items)",
                "SELECT count(*) FROM items a JOIN items b ON a.n = b.k WHERE a.k + b.n IN (%s)",
                "UPDATE items SET at = now() WHERE n IN (%s)",
                "INSERT INTO items (k, n) VALUES (1, cardinality(ARRAY[%s]))"
            })
    void theDriverTakesNoneOfTheParameters(String sql) throws Exception {
        Twins.compare(cluster, (connection, log) -> {
            connection.setAutoCommit(false);
            PreparedStatement statement = connection.prepareStatement(sql.formatted(marks(MOST_PARAMETERS)));
            for (int i = 1; i <= MOST_PARAMETERS; i++) {
                statement.setInt(i, i);
            }
            Object result = statement.execute() ? statement.getResultSet() : statement.getUpdateCount();
            log.see("result", () -> result);
            if (result instanceof Integer) {
                statement.addBatch();
                log.see("batch", statement::executeBatch);
            }
            log.see("one more", () -> connection.prepareStatement(sql.formatted(marks(MOST_PARAMETERS + 1))));
        });
    }

    @Test
    void insertsRowsThatUseAllTheParametersAndNeedDefaults() throws SQLException {
        cluster.oracle()
                .execute(
                        "CREATE TABLE wide (k int, n int, m int, id bigserial, at timestamptz DEFAULT now())",
                        "SELECT create_distributed_table('wide', 'k')");
        String rows = String.join(",", Collections.nCopies(MOST_PARAMETERS / 3, "(?, ?, ?)"));
        cluster.oracle()
                .assertSame(
                        "INSERT INTO wide (k, n, m) VALUES " + rows,
                        IntStream.range(0, MOST_PARAMETERS).boxed().toArray());
        cluster.oracle().assertSame("SELECT count(*), sum(m), sum(id * k), count(DISTINCT at) FROM wide");
    }

    private static String marks(int count) {
        return String.join(",", Collections.nCopies(count, "?"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            SELECT sum(%s) FROM items             | (                  | n     | )
            SELECT k FROM items WHERE k = %s      | (                  | 1     | )
            SELECT sum(%s) FROM items             | abs(1 +            | n     | )
            SELECT sum(%s) FROM items             | CASE WHEN n > 1 THEN | n   | END
            SELECT sum(n) FROM %s                 | (SELECT n FROM     | items | ) t
            UPDATE items SET m = %s               | (1 +               | n     | )
            INSERT INTO items (k, n) VALUES (%s, 1) | (1 +             | 1     | )
            """)
    void nestsAThousandLevels(String statement, String open, String inner, String close) throws SQLException {
        cluster.oracle()
                .assertSame(statement.formatted((open + ' ').repeat(1000) + inner + (' ' + close).repeat(1000)));
    }

    @Test
    void readsAViewThatNestsDeeply() throws SQLException {
        cluster.oracle().execute("CREATE VIEW deep AS SELECT k, n" + " + 1".repeat(900) + " AS n FROM items");
        cluster.oracle().assertSame("SELECT sum(n) FROM deep");
    }
}
