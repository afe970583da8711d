package io.shardfold.bench;

import io.shardfold.harness.TestCluster;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Whether latency grows with the number of nodes when the network is slow. */
final class NodesSection {
    private static final Duration DELAY = Duration.ofMillis(1);
    private static final Operation FAN_OUT =
            (connection, random) -> Operation.call(connection, "SELECT count(*), max(amount) FROM events");
    private static final List<Operation> OPERATIONS = List.of(
            Workload.POINT_READ.operation(),
            Workload.TENANT_TRANSACTION.operation(),
            Workload.TRANSFER.operation(),
            FAN_OUT);

    private NodesSection() {}

    static Table measure(Race race) throws SQLException {
        Table table = new Table(
                "More nodes, and a slower network",
                "Milliseconds an operation, through proxies that add 1 ms to each round trip. The nodes share three servers.",
                "Nodes",
                Workload.POINT_READ.name(),
                Workload.TENANT_TRANSACTION.name(),
                Workload.TRANSFER.name(),
                "count on all nodes");
        for (int nodes : List.of(2, 4, 8)) {
            try (TestCluster cluster =
                    TestCluster.builder().nodes(nodes).proxied().start()) {
                Contenders.load(cluster, 1000);
                cluster.home().proxy().delay(DELAY);
                cluster.nodes().forEach(node -> node.proxy().delay(DELAY));
                List<String> cells = new ArrayList<>(List.of(String.valueOf(nodes)));
                try (Connection connection = cluster.connect()) {
                    for (Operation operation : OPERATIONS) {
                        cells.add(Table.number(1000 / race.rates(operation, List.of(connection))[0]));
                    }
                }
                table.add(cells.toArray(String[]::new));
            }
        }
        return table;
    }
}
