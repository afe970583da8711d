package io.shardfold.internal.move;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Collectors;

/**
 * The rows and bytes in each bucket. Bytes are those of the live values, not of the files: a node that has just given
 * rows away still has their space, and would look as full as before.
 */
final class BucketSizes {
    private static final int ROW_HEADER = 24;
    private static final long GUESSED_VALUE = 8;

    /** Of a larger table, this much tells a node's size to within a percent. */
    private static final long SAMPLED_BYTES = 16 << 20;

    /** Where most of a table is out of line, a few rows may decide its size, so all are counted. */
    private static final String SHARE_TO_SAMPLE = """
            SELECT CASE WHEN pg_table_size(id) > 2 * main THEN 1 ELSE greatest(0.01, least(1, ?::float8 / (main + 1))) END
            FROM CAST(? AS regclass) id, pg_relation_size(id) main""";

    private record BucketSize(int bucket, long rows, long bytes) {}

    private final long[] rows = new long[KeyKind.BUCKETS];
    private final long[] bytes = new long[KeyKind.BUCKETS];

    private BucketSizes() {}

    /** Samples every sharded table once, all nodes at the same time. */
    static BucketSizes take(StatementContext context, BucketOwners layout) throws SQLException {
        List<MovableTable> tables = MovableTable.sharded(context.use(Node.HOME, Access.READ), null);
        BucketSizes sizes = new BucketSizes();
        context.onEach(context.map().nodesWithRows(), Access.READ, (node, server) -> {
            for (MovableTable table : tables) {
                if (RawRows.hidesRows(server, table)) {
                    sizes.estimate(server, table, layout.bucketsOf(node.id()));
                } else {
                    sizes.count(server, table);
                }
            }
            return node;
        });
        return sizes;
    }

    long[] bytes() {
        return bytes.clone();
    }

    long bytes(List<Integer> buckets) {
        return buckets.stream().mapToLong(bucket -> bytes[bucket]).sum();
    }

    long rows(List<Integer> buckets) {
        return buckets.stream().mapToLong(bucket -> rows[bucket]).sum();
    }

    private void count(Connection server, MovableTable table) throws SQLException {
        // Column by column, since the size of a whole row would fetch its TOASTed values.
        String size = table.columns().stream()
                .map(column -> " + coalesce(pg_column_size(%s), 0)".formatted(Quote.name(column)))
                .collect(Collectors.joining("", ROW_HEADER + "::int8", ""));
        double share = Rows.one(server, SHARE_TO_SAMPLE, row -> row.getDouble(1), SAMPLED_BYTES, table.name());
        String query = """
                SELECT %s, (count(*) / %4$s)::int8, (sum(%2$s) / %4$s)::int8 %3$s
                TABLESAMPLE BERNOULLI (100 * %4$s) REPEATABLE (0) GROUP BY 1""".formatted(table.bucketSql(), size, table.allRows(), share);
        RawRows.reading(server, List.of(table), () -> Rows.records(server, query, BucketSize.class))
                .forEach(this::add);
    }

    /** To count past FORCE ROW LEVEL SECURITY would lock the table for the whole scan, so assume an even spread. */
    private void estimate(Connection server, MovableTable table, List<Integer> buckets) throws SQLException {
        long count =
                Rows.one(server, "SELECT pg_stat_get_live_tuples(?::regclass)", row -> row.getLong(1), table.name());
        long each = count / buckets.size();
        long width = ROW_HEADER + GUESSED_VALUE * table.columns().size();
        buckets.forEach(bucket -> add(new BucketSize(bucket, each, each * width)));
    }

    private synchronized void add(BucketSize size) {
        rows[size.bucket()] += size.rows();
        bytes[size.bucket()] += size.bytes();
    }
}
