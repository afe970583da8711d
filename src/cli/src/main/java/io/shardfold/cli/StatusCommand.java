package io.shardfold.cli;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.LongSummaryStatistics;
import picocli.CommandLine.Command;

/** {@code shardfold status}. */
@Command(
        name = "status",
        description = {
            "Shows each node with its rows and size, the skew, and transactions in doubt.",
            "Exits with 1 if a node cannot be reached."
        })
final class StatusCommand extends DatabaseCommand {
    private static final String NODES = """
            SELECT node_id AS node, host, port, database, state, buckets, row_estimate AS rows, bytes, in_doubt
            FROM shardfold_node_sizes() ORDER BY node_id""";
    private static final BigDecimal WORTH_REBALANCING = new BigDecimal("1.2");

    @Override
    public Integer call() throws SQLException {
        try (Connection connection = connectToCluster()) {
            Grid nodes = Grid.query(connection, NODES);
            Grid tables =
                    Grid.query(connection, "SELECT table_schema, table_name, kind, shard_key FROM shardfold.tables");
            BigDecimal skew = skew(nodes.where("state", "active"));
            long inDoubt = nodes.numbers("in_doubt").sum();
            if (json) {
                out().println(Json.object(
                        "nodes", nodes.objects(), "tables", tables.objects(), "skew", skew, "in_doubt", inDoubt));
            } else {
                out().println(nodes.withSizes("bytes").text() + "\n\n" + tables.text() + "\n");
                out().println("Skew: the largest active node holds " + skew + " times the mean."
                        + (skew.compareTo(WORTH_REBALANCING) > 0 ? " See shardfold rebalance --dry-run." : ""));
                out().println("Transactions in doubt: " + inDoubt);
            }
            return nodes.where("state", "unreachable").rows().isEmpty() ? Main.OK : Main.FAILED;
        }
    }

    private static BigDecimal skew(Grid nodes) {
        LongSummaryStatistics bytes = nodes.numbers("bytes").summaryStatistics();
        double ratio = bytes.getSum() == 0 ? 1 : bytes.getMax() / bytes.getAverage();
        return BigDecimal.valueOf(ratio).setScale(2, RoundingMode.HALF_UP);
    }
}
