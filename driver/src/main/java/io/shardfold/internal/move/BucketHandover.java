package io.shardfold.internal.move;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.schema.NodeShare;
import io.shardfold.internal.schema.SchemaSync;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Hands a batch of buckets from one node to another, in one transaction on both and on home. Until that commits no
 * client sees anything of it, so a failure at any point needs no repair beyond the recovery of any other commit.
 *
 * <p>A node's tables hold exactly its own rows, since statements reach it as they were written. So the rows must
 * appear on the target and vanish from the source at one instant, and clients wait while the source deletes them.
 * That is why a move goes in batches: the pause depends on the batch, not on the tables.
 */
final class BucketHandover {
    private static final int BACKGROUND_ROUNDS = 3;
    private static final String LOCK_NOT_AVAILABLE = "55P03";

    private final StatementContext context;
    private final BucketMove move;
    private final List<MovableTable> tables;
    private final Connection home;
    private final Connection source;
    private final Connection target;

    /** For each bucket that the target has rows of, the state of the source that they were copied from. */
    private Map<Integer, String> copied = Map.of();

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

    /**
     * Runs while clients work, in a transaction that is the mover's own.
     *
     * @param patience how long clients may be held while the transactions that they have open come to an end
     * @return the {@link System#nanoTime} at which clients began to wait
     */
    long online(Duration patience) throws SQLException {
        // This stops no client, but does stop autovacuum, which gives way only to a longer wait than those of step 2.
        lock("SHARE UPDATE EXCLUSIVE");
        preferIndexes(source);
        preferIndexes(target);
        // 1. Copy, and copy again what changed meanwhile. Not if that would alter the target's tables: their locks
        //    would stop its clients just as step 3 does, and without the care of step 2.
        if (!RawRows.needsLocks(target, tables)) {
            copyInBackground();
        }
        // 2. Let no new transaction start. Otherwise there would always be one that holds one node and waits for the
        //    other, and both locks would never be had.
        long start = System.nanoTime();
        context.maintenance().holdClients(patience);
        lockWithin(patience, start);
        switchOwner();
        return start;
    }

    /** Runs in the caller's transaction, which must hold clients, and keeps the locks until it ends. */
    void offline() throws SQLException {
        lock("ACCESS EXCLUSIVE");
        switchOwner();
    }

    /**
     * 3. Both nodes stay locked until they have committed, because home shows the new map before they do, and a reader
     * who got in between would miss the rows.
     */
    private void switchOwner() throws SQLException {
        RawRows.writing(source, tables, () -> {
            catchUp(source);
            TableTransfer.delete(source, tables, table -> table.rowsIn(move.buckets()));
        });
        BucketOwners.assign(home, move.buckets(), move.target());
        context.maintenance().schemaChanged();
        for (NodeShare share : NodeShare.read(home)) {
            if (share.node().id() == move.source().id()
                    || share.node().id() == move.target().id()) {
                share.own(share.node().id() == move.source().id() ? source : target);
            }
        }
    }

    /** Each round reads all tables in one snapshot, so that no row arrives without the row that it refers to. */
    private void copyInBackground() throws SQLException {
        context.side().run(move.source(), context.scope(), reader -> {
            reader.setAutoCommit(false);
            reader.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
            boolean changed = true;
            for (int round = 0; changed && round < BACKGROUND_ROUNDS; round++) {
                preferIndexes(reader);
                changed = RawRows.reading(reader, tables, () -> catchUp(reader));
                reader.commit();
            }
        });
    }

    /** Replaces on the target each bucket that is no longer as it was copied, and says whether there was one. */
    private boolean catchUp(Connection reader) throws SQLException {
        Map<Integer, String> now = fingerprints(reader);
        List<Integer> changed = move.buckets().stream()
                .filter(bucket -> !Objects.equals(now.get(bucket), copied.get(bucket)))
                .toList();
        if (changed.isEmpty()) {
            return false;
        }
        RawRows.writing(target, tables, () -> {
            if (!copied.isEmpty()) {
                TableTransfer.delete(target, tables, table -> table.rowsIn(changed));
            }
            for (MovableTable table : tables) {
                RowPipe.copy(table, reader, table.rowsIn(changed), target);
            }
        });
        copied = now;
        return true;
    }

    /**
     * Every write adds or removes a row version, which its place and its transaction identify. So changes are found
     * without a trigger, and cost the writers nothing.
     */
    private Map<Integer, String> fingerprints(Connection reader) throws SQLException {
        Map<Integer, String> fingerprints = new HashMap<>();
        for (MovableTable table : tables) {
            String query = "SELECT %s, count(*) || ':' || sum(hashtidextended(ctid, xmin::text::int8)) %s GROUP BY 1"
                    .formatted(table.bucketSql(), table.rowsIn(move.buckets()));
            Rows.query(reader, query, row -> Map.entry(row.getInt(1), table.name() + row.getString(2)))
                    .forEach(bucket -> fingerprints.merge(bucket.getKey(), bucket.getValue(), String::concat));
        }
        return fingerprints;
    }

    /** Lets go after each short wait, since the transaction in the way may itself be waiting for a lock taken here. */
    private void lockWithin(Duration patience, long since) throws SQLException {
        long deadline = since + patience.toNanos();
        executeOnBoth("SET LOCAL lock_timeout = '20ms'; SAVEPOINT shardfold_move");
        while (true) {
            try {
                lock("ACCESS EXCLUSIVE");
                executeOnBoth("RELEASE shardfold_move; SET LOCAL lock_timeout = " + patience.toMillis());
                return;
            } catch (SQLException e) {
                if (!LOCK_NOT_AVAILABLE.equals(e.getSQLState()) || System.nanoTime() - deadline > 0) {
                    throw e;
                }
                executeOnBoth("ROLLBACK TO shardfold_move");
            }
        }
    }

    private void lock(String mode) throws SQLException {
        MovableTable.lock(source, tables, mode);
        MovableTable.lock(target, tables, mode);
    }

    private void executeOnBoth(String sql) throws SQLException {
        Rows.run(source, sql);
        Rows.run(target, sql);
    }

    /** The {@link MoveIndexes} have no statistics, so the planner would take a list of buckets for most of the table. */
    private static void preferIndexes(Connection server) throws SQLException {
        Rows.run(server, "SET LOCAL enable_seqscan = off; SET LOCAL max_parallel_workers_per_gather = 0");
    }
}
