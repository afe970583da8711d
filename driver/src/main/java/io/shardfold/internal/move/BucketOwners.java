package io.shardfold.internal.move;

import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * Who owns each bucket, as home's catalog has it at this moment.
 *
 * @param owners the id of the node of each bucket
 * @param open the nodes that may be given buckets
 * @param reserved the other nodes, each with the bucket that it keeps, or {@link #NO_BUCKET} if it is drained
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record BucketOwners(int[] owners, List<Integer> open, Map<Integer, Integer> reserved) {
    public static final int NO_BUCKET = -1;

    public static BucketOwners read(Connection home) throws SQLException {
        int[] owners = new int[KeyKind.BUCKETS];
        record BucketRange(int first, int last, int node) {}
        Rows.records(home, "SELECT first_bucket, last_bucket, node_id FROM shardfold.bucket_range", BucketRange.class)
                .forEach(range -> Arrays.fill(owners, range.first(), range.last() + 1, range.node()));
        Map<Integer, Integer> reserved = new TreeMap<>();
        record Reservation(int node, int bucket) {}
        Rows.records(
                        home,
                        "SELECT node_id, coalesce(bucket, ?) FROM shardfold.reserved_node",
                        Reservation.class,
                        NO_BUCKET)
                .forEach(kept -> reserved.put(kept.node(), kept.bucket()));
        List<Integer> nodes = Rows.query(home, "SELECT id FROM shardfold.node ORDER BY id", row -> row.getInt(1));
        return new BucketOwners(
                owners, nodes.stream().filter(id -> !reserved.containsKey(id)).toList(), reserved);
    }

    /** Gives each open node one equal range. No row is moved, so no table may be sharded. */
    public static void spread(Connection home) throws SQLException {
        List<Integer> open = read(home).open();
        int[] owners = new int[open.isEmpty() ? 0 : KeyKind.BUCKETS];
        Arrays.setAll(owners, bucket -> open.get(bucket * open.size() / owners.length));
        write(home, owners);
    }

    static void assign(Connection home, List<Integer> buckets, Node owner) throws SQLException {
        int[] owners = read(home).owners();
        buckets.forEach(bucket -> owners[bucket] = owner.id());
        write(home, owners);
    }

    private static void write(Connection home, int[] owners) throws SQLException {
        Rows.run(home, "DELETE FROM shardfold.bucket_range");
        // Within one run of a node's buckets, a bucket's number less its rank among them is constant.
        Rows.run(home, """
                INSERT INTO shardfold.bucket_range (first_bucket, last_bucket, node_id)
                SELECT min(n) - 1, max(n) - 1, node
                FROM (SELECT node, n, n - row_number() OVER (PARTITION BY node ORDER BY n) AS run
                      FROM unnest(?::int[]) WITH ORDINALITY u (node, n)) buckets
                GROUP BY node, run
                """, (Object) owners);
    }

    public List<Integer> bucketsOf(int node) {
        return IntStream.range(0, owners.length)
                .filter(bucket -> owners[bucket] == node)
                .boxed()
                .toList();
    }

    /** The buckets that are still on a reserved node and have to leave it. */
    List<Integer> evicted() {
        return reserved.entrySet().stream()
                .flatMap(node -> bucketsOf(node.getKey()).stream().filter(bucket -> !bucket.equals(node.getValue())))
                .toList();
    }
}
