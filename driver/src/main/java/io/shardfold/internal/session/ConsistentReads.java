package io.shardfold.internal.session;

import io.shardfold.internal.cluster.Cluster;
import io.shardfold.internal.connection.Activity;
import io.shardfold.internal.connection.Link;
import io.shardfold.internal.connection.Links;
import io.shardfold.internal.connection.settings.Modes;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.SqlWork;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Keeps a statement that reads several servers from seeing half of a commit, where that has been asked for. */
final class ConsistentReads {
    private final boolean underReadCommitted;
    private final Cluster cluster;
    private final Links links;
    private final Activity activity;
    private final Transactions transactions;
    private final AtomicWork atomic;
    private boolean behindBarrier;

    ConsistentReads(Session session, AtomicWork atomic) {
        this.underReadCommitted = session.settings.consistentReads();
        this.cluster = session.cluster;
        this.links = session.links;
        this.activity = session.activity;
        this.transactions = session.transactions;
        this.atomic = atomic;
    }

    <T extends @Nullable Object> T run(SqlWork<T> reads) throws SQLException {
        Transaction transaction = transactions.needed();
        Modes modes = transactions.modes();
        if (transaction == null && (modes.keepsSnapshot() || underReadCommitted)) {
            // A transaction holds the barrier only while it opens its snapshots, however long the query takes.
            return atomic.run(modes.keepsSnapshot() ? modes.isolation() : Modes.REPEATABLE_READ, reads);
        }
        return modes.keepsSnapshot() || !underReadCommitted || behindBarrier ? reads.run() : behindBarrier(reads);
    }

    /** Under READ COMMITTED each query opens a snapshot of its own, so the barrier must stand while they run. */
    private <T extends @Nullable Object> T behindBarrier(SqlWork<T> reads) throws SQLException {
        behindBarrier = true;
        try {
            return cluster.barrier().around(cluster.keeper().knownNodes(), activity, uncovered -> {
                T result = reads.run();
                for (Link link : links.used()) {
                    SQLException reason = uncovered.get(link.node());
                    if (reason != null) {
                        Failures.discard(result);
                        throw reason;
                    }
                }
                return result;
            });
        } finally {
            behindBarrier = false;
        }
    }
}
