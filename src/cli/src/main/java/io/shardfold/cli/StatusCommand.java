package io.shardfold.cli;

import io.shardfold.internal.metadata.Rows;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.LongSummaryStatistics;
import java.util.Optional;
import picocli.CommandLine.Command;

/** {@code shardfold status}. */
@Command(
        name = "status",
        description = {
            "Shows each node with its rows and size, the skew, transactions in doubt, and the last backup.",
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
            Optional<Instant> backup = Rows.query(
                            connection,
                            "SELECT taken_at FROM shardfold.last_backup",
                            row -> row.getObject(1, OffsetDateTime.class).toInstant())
                    .stream()
                    .findAny();
            if (json) {
                out().println(Json.object(
                        "nodes",
                        nodes.objects(),
                        "tables",
                        tables.objects(),
                        "skew",
                        skew,
                        "in_doubt",
                        inDoubt,
                        "last_backup",
                        backup.orElse(null)));
            } else {
                out().println(nodes.withSizes("bytes").text() + "\n\n" + tables.text() + "\n");
                out().println("Skew: the largest active node holds " + skew + " times the mean."
                        + (skew.compareTo(WORTH_REBALANCING) > 0 ? " See shardfold rebalance --dry-run." : ""));
                out().println("Transactions in doubt: " + inDoubt);
                out().println("Last backup: "
                        + backup.map(Instant::toString).orElse("none. See shardfold backup --help."));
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
