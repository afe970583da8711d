package io.shardfold.cli.advise;

import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.Quote;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * How evenly the rows would spread.
 *
 * @param fullestNode the rows of the fullest node over the mean
 * @param largestKeyShare the share of all rows that the most frequent key has, which no rebalancing can split
 */
record Skew(double fullestNode, @Nullable String largestKey, double largestKeyShare) {
    /** Larger tables are sampled down to about this size. */
    private static final double SAMPLE_BYTES = 100e6;

    static Skew estimate(Connection database, Schema schema, TableLayout layout, int nodes) throws SQLException {
        Map<String, Long> rowsByKey = new HashMap<>();
        long[] rowsByNode = new long[nodes];
        for (Map.Entry<String, Schema.Column> sharded : layout.keys().entrySet()) {
            Schema.Table table = schema.table(sharded.getKey());
            Schema.Column key = sharded.getValue();
            if (table.column(key.name()).isEmpty()) {
                continue;
            }
            double share = Math.min(1, SAMPLE_BYTES / Math.max(1, table.bytes()));
            String sql = "SELECT %s, count(*) FROM %s TABLESAMPLE SYSTEM (%s) REPEATABLE (1) GROUP BY 1"
                    .formatted(Quote.name(key.name()), table.name(), 100 * share);
            try (Statement statement = database.createStatement();
                    ResultSet group = statement.executeQuery(sql)) {
                while (group.next()) {
                    long rows = Math.round(group.getLong(2) / share);
                    int bucket = Objects.requireNonNull(key.keyKind()).bucket(group.getString(1));
                    rowsByNode[Math.max(0, bucket) * nodes / KeyKind.BUCKETS] += rows;
                    rowsByKey.merge(Objects.toString(group.getString(1), "NULL"), rows, Long::sum);
                }
            }
        }
        double total = (double) LongStream.of(rowsByNode).sum();
        return rowsByKey.entrySet().stream()
                .max(Map.Entry.comparingByValue())
                .map(largest -> new Skew(
                        LongStream.of(rowsByNode).max().orElseThrow() * nodes / total,
                        largest.getKey(),
                        largest.getValue() / total))
                .orElse(new Skew(1, null, 0));
    }
}
