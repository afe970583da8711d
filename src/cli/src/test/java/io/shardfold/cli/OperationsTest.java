package io.shardfold.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.sql.SQLException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

@ShardfoldTest(nodes = 2, proxied = true)
class OperationsTest {
    @BeforeEach
    void createTables(TestCluster cluster) throws SQLException {
        cluster.execute(
                "CREATE TABLE items AS SELECT n AS id FROM generate_series(1, 3000) n",
                "SELECT create_distributed_table('items', 'id')",
                "ANALYZE items");
    }

    @Test
    void aNewNodeShowsAsSkewUntilTheClusterIsRebalanced(TestCluster cluster) throws SQLException {
        cluster.addNode(cluster.newDatabase());
        assertThat(Run.on(cluster, "status").ok()).contains("items", "rebalance --dry-run", "in doubt: 0");

        assertThat(Run.on(cluster, "rebalance", "--dry-run").ok()).contains("Would move");
        assertThat(cluster.node(2).value("SELECT count(*) FROM items")).isEqualTo("0");

        assertThat(Run.on(cluster, "rebalance").ok()).contains("Moved");
        assertThat(Integer.parseInt(cluster.node(2).value("SELECT count(*) FROM items")))
                .isBetween(800, 1200);
        assertThat(Run.on(cluster, "verify").ok()).contains("No problems");
    }

    @Test
    void damageAndOutagesExitWithOne(TestCluster cluster) throws SQLException {
        cluster.node(1).execute("SET shardfold.maintenance = on", "ALTER TABLE items ADD COLUMN stray int");
        Run verify = Run.on(cluster, "verify", "--json");
        assertThat(verify.status()).isEqualTo(1);
        assertThat(verify.out()).contains("\"kind\":\"schema\"", "items");

        cluster.node(1).proxy().refuseConnections(true);
        cluster.node(1).proxy().cutAll();
        Run status = Run.on(cluster, "status", "--json");
        assertThat(status.status()).isEqualTo(1);
        assertThat(status.out()).contains("\"state\":\"unreachable\"");
    }
}
