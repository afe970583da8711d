package io.shardfold.internal.copy;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Oracle;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** COPY finds the node of each kind of key. The nodes' guards would reject a row that went astray. */
@ShardfoldTest
class CopyKeysTest {
    private static final Map<String, String> KEYS = Map.of(
            "numeric", "0, -1.50, 1e20, 0.00001, 12345.678, NaN, -Infinity",
            "numeric(6, 1)", "1.26, 2.31, 3.45, 4.99, 5",
            "date", "2024-01-02, 1999-12-31, 0044-03-15 BC, 12345-01-01, infinity",
            "timestamp", "2024-01-02 03:04:05.678, 1969-07-20 20:17, 0044-03-15 12:00 BC, -infinity",
            "timestamptz", "2024-01-02 03:04+05:30, 1969-07-20 20:17, 2024-07-01, infinity",
            "bytea", "a, b, c, d, e",
            "char(4)", "a, b, c, dé");

    @Test
    void inTextAndInBinary(TestCluster cluster) throws SQLException, IOException {
        Oracle oracle = cluster.oracle();
        try (Connection sharded = cluster.connect();
                Connection plain = cluster.plain().connect()) {
            for (Map.Entry<String, String> keys : KEYS.entrySet()) {
                oracle.execute(
                        "CREATE TABLE keyed (k %s)".formatted(keys.getKey()),
                        "SELECT create_distributed_table('keyed', 'k')");
                byte[] text = keys.getValue().replace(", ", "\n").getBytes(StandardCharsets.UTF_8);
                assertSameOutcome(sharded, plain, "COPY keyed FROM STDIN", text);
                assertSameOutcome(
                        sharded,
                        plain,
                        "COPY keyed FROM STDIN BINARY",
                        Copies.out(plain, "COPY keyed TO STDOUT BINARY"));
                assertSameOutcome(
                        sharded, plain, "COPY keyed FROM STDIN CSV", "\n\\xno key".getBytes(StandardCharsets.UTF_8));
                oracle.assertSame("SELECT k::text, count(*) FROM keyed GROUP BY k");
                oracle.execute("DROP TABLE keyed");
            }
        }
    }

    private static void assertSameOutcome(Connection sharded, Connection plain, String sql, byte[] data)
            throws IOException {
        assertThat(Copies.outcome(sharded, sql, data)).isEqualTo(Copies.outcome(plain, sql, data));
    }
}
