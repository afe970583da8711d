package io.shardfold.query;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Outcome;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import io.shardfold.harness.Tpch;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import org.junit.jupiter.api.Test;

/** TPC-H gives the same answers after it is sharded, even with every large table on a key of its own. */
@ShardfoldTest
class TpchTest {
    @Test
    void answersStayTheSame(TestCluster cluster) throws SQLException {
        Tpch.load(cluster.home(), 0.01);
        List<Outcome> before = new ArrayList<>();
        try (Connection plain = cluster.home().connect()) {
            for (int number = 1; number <= Tpch.QUERIES; number++) {
                before.add(Outcome.of(plain, Tpch.query(number)));
            }
        }
        assertThat(before).noneMatch(Outcome.Failure.class::isInstance);
        Tpch.dropForeignKeys(cluster.home());
        cluster.execute(
                "SELECT create_reference_table('nation')",
                "SELECT create_distributed_table('customer', 'c_custkey')",
                "SELECT create_distributed_table('supplier', 's_suppkey')",
                "SELECT create_distributed_table('part', 'p_partkey')",
                "SELECT create_distributed_table('partsupp', 'ps_partkey')",
                "SELECT create_distributed_table('orders', 'o_orderkey')",
                "SELECT create_distributed_table('lineitem', 'l_orderkey')",
                "ANALYZE");
        Properties divideAll = new Properties();
        divideAll.setProperty("shardfold.repartitionBytes", "0");
        try (Connection sharded = cluster.connect();
                Connection repartitioning = cluster.connect(divideAll)) {
            for (int number = 1; number <= Tpch.QUERIES; number++) {
                for (Connection connection : List.of(sharded, repartitioning)) {
                    assertThat(Outcome.of(connection, Tpch.query(number)).differenceFrom(before.get(number - 1)))
                            .as("query %d", number)
                            .isEmpty();
                }
            }
        }
    }
}
