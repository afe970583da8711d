package io.shardfold.internal.move;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.connection.AdvisoryLock;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.schema.NodeShare;
import io.shardfold.internal.schema.SchemaSync;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Hands a batch of buckets from one node to another, in one transaction on both and on home. Until that commits no client
 * sees anything of it, so a failure at any point needs no repair beyond the recovery of any other commit.
 *
 * <p>It locks rows, not tables. Readers go on until the commit, and so do the writers of all other buckets. The source's
 * side is in {@code all-buckets.sql}.
 *
 * <ol>
 *   <li>{@link #announce}: have the source's guards send the writers of these buckets through a fence, and wait for the
 *       transactions that may have written them without.
 *   <li>Have clients run their statements so that they can repeat them under the new map.
 *   <li>Close the fence. From now on a statement that adds or changes a row of these buckets is turned back, and a DELETE
 *       waits for its row.
 *   <li>Stream the rows out of the source and into the target, and commit with the new map.
 * </ol>
 */
final class BucketHandover {
    private static final String NOTE = """
            INSERT INTO shardfold.handover (node_id) VALUES (?), (?) ON CONFLICT (node_id) DO UPDATE SET id = excluded.id""";

    private static final String GUARDED = """
            SELECT conrelid::regclass::text FROM pg_constraint
            WHERE conname IN ('shardfold_bucket', 'shardfold_claim_bucket') AND coninhcount = 0""";

    /**
     * The {@link MoveIndexes} have no statistics, so the planner would take a list of buckets for most of the table. In their
     * order, a key's rows arrive together, which the target's indexes take faster.
     */
    private static final String PREFER_INDEXES = "SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off";

    /** @param pausedSince the {@link System#nanoTime} at which clients began to wait */
    record Done(long pausedSince, long rows) {}

    private final StatementContext context;
    private final BucketMove move;
    private final List<MovableTable> tables;
    private final Connection home;
    private final Connection source;
    private final Connection target;
    private long rowsMoved;

    /** Takes the DDL lock, so that the tables stay as they are read here. */
    BucketHandover(StatementContext context, BucketMove move) throws SQLException {
        SchemaSync.keepUnchanged(context);
        this.context = context;
        this.move = move;
        this.home = context.use(Node.HOME, Access.WRITE);
        this.source = context.use(move.source(), Access.WRITE);
        this.target = context.use(move.target(), Access.WRITE);
        SchemaSync.awaitEarlierChange(source);
        SchemaSync.awaitEarlierChange(target);
        this.tables = MovableTable.byBucket(home, source);
    }

    /** Step 1, outside a transaction. */
    static void announce(StatementContext context, BucketMove move, Attempt attempt) throws SQLException {
        List<String> guarded = context.maintenance().run(() -> {
            Connection source = context.use(move.source(), Access.WRITE);
            Rows.run(source, attempt.limitWaits());
            Rows.run(source, "CALL shardfold.announce_leaving(?)", (Object)
                    move.buckets().toArray(Integer[]::new));
            return Rows.texts(source, GUARDED);
        });
        TableUsers users = new TableUsers(context, move.source(), guarded);
        context.maintenance().perform(users::awaitWriters);
        if (attempt.holdsClients()) {
            // Holding everybody is no use while a long transaction is in the way.
            context.maintenance().perform(users::awaitAll);
            context.maintenance().perform(new TableUsers(context, move.target(), guarded)::awaitAll);
        }
    }

    /** The other steps, in a transaction that is the mover's own. */
    Done online(Attempt attempt) throws SQLException {
        if (attempt.number() > 1) {
            // This stops no client. It does stop autovacuum, which may have been in the way, and yields only to a long
            // wait.
            lock("SHARE UPDATE EXCLUSIVE");
        }
        attempt.warnClients(context);
        long start = System.nanoTime();
        if (attempt.holdsClients()) {
            String lock = MovableTable.lockSql(MovableTable.roots(tables), "ACCESS EXCLUSIVE");
            attempt.lock(Map.of(source, lock, target, lock));
        }
        onBoth(attempt.limitWaits() + "; " + PREFER_INDEXES);
        switchOwner();
        Rows.run(home, NOTE, move.source().id(), move.target().id());
        onBoth(Attempt.READY_TO_COMMIT + "; SELECT " + AdvisoryLock.HANDOVER.call("pg_advisory_xact_lock"));
        return new Done(start, rowsMoved);
    }

    /** Runs in the caller's transaction, which must hold clients, and keeps the tables locked until it ends. */
    void offline() throws SQLException {
        lock("ACCESS EXCLUSIVE");
        switchOwner();
    }

    private void switchOwner() throws SQLException {
        BucketOwners.assign(home, move.buckets(), move.target());
        context.maintenance().schemaChanged();
        List<NodeShare> shares = NodeShare.read(home);
        shareOf(move.target(), shares).own(target);
        RawRows.inserting(target, tables, () -> RawRows.deleting(source, tables, this::moveRows));
        shareOf(move.source(), shares).own(source);
    }

    /** Parents must arrive first and leave last, so they are locked as they are read. Other rows are deleted as they are. */
    private void moveRows() throws SQLException {
        Rows.run(source, "SELECT " + AdvisoryLock.FENCE.call("pg_advisory_xact_lock"));
        Set<String> referredTo =
                tables.stream().flatMap(table -> table.parents().stream()).collect(Collectors.toSet());
        List<MovableTable> parents = new ArrayList<>();
        for (MovableTable table : tables) {
            String rows = table.rowsIn(move.buckets());
            try (RowPipe pipe = new RowPipe(
                    table.name(), table.columns(), List.of(target), count -> context.checkNotInterrupted())) {
                boolean isParent = referredTo.contains(table.name()) || referredTo.contains(table.root());
                if (isParent) {
                    parents.add(table);
                }
                long sent = pipe.send(
                        source,
                        isParent
                                ? table.select(rows) + " FOR UPDATE"
                                : "DELETE %s RETURNING %s".formatted(rows, table.exactValues("")));
                rowsMoved += table.schema().equals("shardfold") ? 0 : sent;
                pipe.finish();
            }
        }
        TableTransfer.delete(source, parents, table -> table.rowsIn(move.buckets()));
    }

    private static NodeShare shareOf(Node node, List<NodeShare> shares) {
        return shares.stream()
                .filter(share -> share.node().id() == node.id())
                .findAny()
                .orElseThrow();
    }

    private void lock(String mode) throws SQLException {
        MovableTable.lock(source, tables, mode);
        MovableTable.lock(target, tables, mode);
    }

    private void onBoth(String sql) throws SQLException {
        Rows.run(source, sql);
        Rows.run(target, sql);
    }
}
