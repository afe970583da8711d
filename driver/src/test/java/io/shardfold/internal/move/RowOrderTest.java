package io.shardfold.internal.move;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;

/** The order of rows on disk, which the nodes' planners and BRIN indexes depend on. */
@ShardfoldTest(nodes = 1)
class RowOrderTest {
    /** A scan of a table that is larger than a quarter of the buffers starts where the last one stopped. */
    @Test
    void aLargeTableKeepsItsOrderAfterAnUnfinishedScan(TestCluster cluster) throws SQLException {
        cluster.execute(
                "CREATE TABLE reading (seq int, padding text) WITH (fillfactor = 10)",
                """
                INSERT INTO reading SELECT seq, repeat('x', 500)
                FROM pg_settings, generate_series(1, setting::int / 4 + 100) seq WHERE name = 'shared_buffers'""",
                "SELECT seq FROM reading OFFSET 2000 LIMIT 1");
        assertThat(cluster.home().value("SELECT seq FROM reading LIMIT 1")).isNotEqualTo("1");

        cluster.execute("SELECT create_distributed_table('reading', 'seq')");

        assertThat(cluster.node(0).value("SELECT seq FROM reading WHERE ctid = '(0,1)'"))
                .isEqualTo("1");
    }
}
