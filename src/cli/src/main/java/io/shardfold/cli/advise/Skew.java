package io.shardfold.cli.advise;

import io.shardfold.cli.advise.Schema.Column;
import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * How evenly the rows would spread.
 *
 * @param fullestNode the rows of the fullest node over the mean
 * @param largestKeyShare the share of all rows that the most frequent key has, which no rebalancing can split
 */
record Skew(int nodes, double fullestNode, @Nullable String largestKey, double largestKeyShare) {
    /** Larger tables are sampled down to about this size. */
    private static final double SAMPLE_BYTES = 100e6;

    /** The database must have the catalog. */
    static Skew estimate(Connection database, Schema schema, TableLayout layout, int nodes) throws SQLException {
        String samples = layout.keys().values().stream()
                .filter(key -> schema.table(key.table()).readable())
                .map(key -> sample(schema.table(key.table()), key))
                .collect(Collectors.joining(" UNION ALL "));
        String query = """
                WITH sample (key, bucket, rows) AS (%1$s),
                    node AS (SELECT sum(rows) AS rows FROM sample GROUP BY bucket * %2$s / %3$s)
                SELECT (SELECT max(rows) * %2$s / sum(rows) FROM node), coalesce(key, 'NULL'), sum(rows) / sum(sum(rows)) OVER ()
                FROM sample GROUP BY key ORDER BY 3 DESC, 2 LIMIT 1""".formatted(samples, nodes, KeyKind.BUCKETS);
        List<Skew> found = samples.isEmpty()
                ? List.of()
                : Rows.query(
                        database, query, row -> new Skew(nodes, row.getDouble(1), row.getString(2), row.getDouble(3)));
        return found.isEmpty() ? new Skew(nodes, 1, null, 0) : found.get(0);
    }

    private static String sample(Schema.Table table, Column key) {
        double share = Math.min(1, SAMPLE_BYTES / Math.max(1, table.bytes()));
        String column = Quote.name(key.name());
        String bucket = KeyKind.named(Objects.requireNonNull(key.kind())).bucketSql(column);
        return "SELECT %1$s::text COLLATE \"C\", coalesce(%2$s, 0), count(*) / %3$s FROM %4$s TABLESAMPLE SYSTEM (100 * %3$s) REPEATABLE (1) GROUP BY %1$s"
                .formatted(column, bucket, share, table.name());
    }
}
