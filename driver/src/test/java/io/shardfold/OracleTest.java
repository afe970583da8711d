package io.shardfold;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardfold.harness.Oracle;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.sql.SQLException;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The other tests trust the oracle, so these show that it can fail. They are here because it needs the driver. */
@ShardfoldTest(proxied = true)
class OracleTest {
    private static Oracle oracle;

    @BeforeAll
    static void createTable(TestCluster cluster) throws SQLException {
        oracle = cluster.oracle();
        oracle.execute(
                "CREATE TABLE numbers (n int)",
                "SELECT create_distributed_table('numbers', 'n')",
                "INSERT INTO numbers SELECT generate_series(1, 30)");
    }

    @Test
    void passesTheSameAnswerAndCatchesAnother() {
        assertThat(oracle.assertSame("SELECT sum(n) FROM numbers WHERE n > ?", 28))
                .hasToString("[59] (1 rows in all)");
        assertThatThrownBy(() -> oracle.assertSame("SELECT to_regnamespace('shardfold') IS NULL"))
                .hasMessageContaining("but one PostgreSQL gives [t]");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            nodes: 2          | reached 3 nodes
            rows: 29          | pulled 30 rows
            unsent: NUMBERS   | to a node
            fails: 22012      | should fail with 22012
            plain: SELECT 0 n | but one PostgreSQL gives [0]
            explain: Nonesuch | the plan does not match
            """)
    void everyNoteCanFail(String note, String message) {
        assertThatThrownBy(() -> oracle.runScript("-- " + note + "\nSELECT n FROM numbers;"))
                .hasMessageContaining(message);
    }
}
