package io.shardfold.internal.admin;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.SqlAction;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.move.BucketMove;
import io.shardfold.internal.move.BucketOwners;
import io.shardfold.internal.move.MovableTable;
import io.shardfold.internal.move.MoverLock;
import io.shardfold.internal.move.Rebalancer;
import io.shardfold.internal.move.Rebalancer.Goal;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.write.common.KeyRouter;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The functions that change which node owns a bucket, and those that show where the data is. */
final class BucketFunctions {
    private static final String SIZE = """
            SELECT coalesce(sum(pg_stat_get_live_tuples(t)), 0), coalesce(sum(pg_total_relation_size(t)), 0),
                   (SELECT count(*) FROM pg_prepared_xacts WHERE database = current_database() AND starts_with(gid, 'shardfold:'))
            FROM unnest(?) name, to_regclass(name) t""";

    private record NodeSize(long rows, long bytes, int inDoubt) {}

    private final StatementContext context;

    BucketFunctions(StatementContext context) {
        this.context = context;
    }

    void rebalance(AdminCall call) throws SQLException {
        move(call, 0, Goal.EVEN_SIZES, () -> NodeFunctions.requireAny(home()));
    }

    void drain(AdminCall call) throws SQLException {
        move(call, 3, Goal.EVICT_ONLY, () -> reserve(NodeAddress.of(call, 0).find(home()), null));
    }

    /**
     * The key's bucket stays where it is, and all others leave its node. Moving the large bucket instead would hold
     * its clients for as long as it takes to delete it, whereas small ones go in short batches.
     */
    void isolate(AdminCall call) throws SQLException {
        move(call, 2, Goal.EVICT_ONLY, () -> {
            NamedRelation table = NamedRelation.read(home(), call.oid(0, "table_name"));
            table.requireSharded();
            KeyRouter key = KeyRouter.of(context.map().relation(table.oid()).orElseThrow());
            // The cast rejects a value that the key could not hold, in PostgreSQL's words.
            int bucket = Rows.one(
                    home(),
                    "SELECT " + key.kind().bucketSql("?::text::" + key.column().plainType()),
                    row -> row.getInt(1),
                    call.optional(1).orElse(null));
            reserve(context.map().owner(bucket), bucket);
        });
    }

    void undrain(AdminCall call) throws SQLException {
        MoverLock.untilCommit(home());
        Node node = NodeAddress.of(call, 0).find(home());
        Rows.run(home(), "DELETE FROM shardfold.reserved_node WHERE node_id = ?", node.id());
    }

    List<List<?>> plan() throws SQLException {
        NodeFunctions.requireAny(context.use(Node.HOME, Access.READ));
        List<List<?>> rows = new ArrayList<>();
        for (BucketMove move : new Rebalancer(context, Goal.EVEN_SIZES).preview()) {
            rows.add(List.of(
                    move.source().id(), move.target().id(), move.buckets().size(), move.rows(), move.bytes()));
        }
        return rows;
    }

    /** From the nodes' statistics, over connections of its own, so that a node that is down fails nothing. */
    List<List<?>> sizes() throws SQLException {
        Connection home = context.use(Node.HOME, Access.READ);
        BucketOwners layout = BucketOwners.read(home);
        Object tables = MovableTable.names(MovableTable.sharded(home, null));
        List<List<?>> rows = new ArrayList<>();
        for (Node node : Node.all(home)) {
            List<@Nullable Object> row = new ArrayList<>(List.of(node.id(), node.host(), node.port(), node.database()));
            int buckets = layout.bucketsOf(node.id()).size();
            try (Connection server = context.side().connectUnlessSilent(node)) {
                // This transaction may hold locks on the node, and would wait for itself.
                Rows.run(server, "SET lock_timeout = '10s'");
                NodeSize size =
                        Rows.records(server, SIZE, NodeSize.class, tables).get(0);
                Collections.addAll(row, state(layout, node), buckets, size.rows(), size.bytes(), size.inDoubt());
            } catch (SQLException e) {
                Collections.addAll(row, "unreachable", buckets, null, null, null);
            }
            rows.add(row);
        }
        return rows;
    }

    private static String state(BucketOwners layout, Node node) {
        Integer kept = layout.reserved().get(node.id());
        if (kept == null) {
            return "active";
        }
        return kept == BucketOwners.NO_BUCKET ? "drained" : "isolated";
    }

    /** What is prepared is committed before any bucket moves, so a later run of any kind finishes the job. */
    private void move(AdminCall call, int batchArgument, Goal goal, SqlAction prepare) throws SQLException {
        int batchRows = call.integer(batchArgument, "batch_rows");
        if (batchRows < 1) {
            throw Errors.server("22023", "batch_rows must be at least 1");
        }
        context.maintenance().perform(this::requireRights);
        MoverLock.during(context, () -> {
            context.maintenance().perform(prepare);
            new Rebalancer(context, goal).run(call.function().sqlName(), batchRows);
        });
    }

    private void requireRights() throws SQLException {
        if (!Rows.test(home(), "SELECT pg_catalog.has_table_privilege('shardfold.bucket_range', 'INSERT')")) {
            throw Errors.server(
                    "42501", "permission denied to move buckets", "Use the role that owns schema shardfold.");
        }
    }

    private void reserve(Node node, @Nullable Integer keptBucket) throws SQLException {
        NodeFunctions.requireOtherOpenNode(BucketOwners.read(home()), node);
        Rows.run(home(), """
                INSERT INTO shardfold.reserved_node (node_id, bucket) VALUES (?, ?::int)
                ON CONFLICT (node_id) DO UPDATE SET bucket = excluded.bucket
                """, node.id(), keptBucket);
    }

    private Connection home() throws SQLException {
        return context.use(Node.HOME, Access.WRITE);
    }
}
