package io.shardfold.internal.tx;

import io.shardfold.internal.core.Errors;
import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** A session's running statement, as other threads see it: they can tell how long it has run, and interrupt it. */
final class Activity {
    enum Reason {
        CANCEL,
        DEADLOCK
    }

    /** No statement has this number. */
    static final long IDLE = 0;

    private final Links links;

    /** Held while a cancel request is on its way, so that it cannot hit whatever the session sends next. */
    private final ReentrantLock cancelling = new ReentrantLock();

    private long statements;
    private boolean shielded;
    private volatile long running = IDLE;
    private volatile boolean mayCommitUnchecked;
    private volatile @Nullable Reason reason;

    Activity(Links links) {
        this.links = links;
    }

    int sessionId() {
        return links.sessionId();
    }

    boolean hasReachedNode() {
        return links.nodesUsed() > 0;
    }

    /** The number of the running statement, or {@link #IDLE}. */
    long running() {
        return running;
    }

    long begin() {
        running = ++statements;
        return statements;
    }

    void end() {
        cancelling.lock();
        try {
            running = IDLE;
            reason = null;
            mayCommitUnchecked = false;
        } finally {
            cancelling.unlock();
        }
    }

    /** Whether the statement has sent a node a write under autocommit, which commits before we can check its map. */
    boolean mayCommitUnchecked() {
        return mayCommitUnchecked;
    }

    void setMayCommitUnchecked(boolean value) {
        mayCommitUnchecked = value;
    }

    /** Stops the statement with this number, if it is still running. */
    void interrupt(long statement, Reason why) {
        cancelling.lock();
        try {
            if (statement != IDLE && running == statement) {
                reason = reason == Reason.CANCEL ? reason : why;
                if (!shielded) {
                    links.cancelUsed();
                }
            }
        } finally {
            cancelling.unlock();
        }
    }

    /** A server ignores a cancel request that falls between two steps of a statement, so it is sent again. */
    void insist() {
        if (reason == null) {
            return;
        }
        cancelling.lock();
        try {
            if (reason != null && !shielded) {
                links.cancelUsed();
            }
        } finally {
            cancelling.unlock();
        }
    }

    /** The statement has let go of its locks, and so need not be a victim any longer. */
    void deadlockEnded() {
        if (reason == Reason.DEADLOCK) {
            cancelling.lock();
            try {
                reason = reason == Reason.DEADLOCK ? null : reason;
            } finally {
                cancelling.unlock();
            }
        }
    }

    void checkNotInterrupted() throws SQLException {
        if (reason != null) {
            throw Errors.server(Errors.CANCELED, "canceling statement due to user request");
        }
    }

    /** For work that must run to its end: a rollback, or the second phase of a commit. */
    void uninterrupted(Runnable work) {
        shield(true);
        try {
            work.run();
        } finally {
            shield(false);
        }
    }

    private void shield(boolean on) {
        cancelling.lock();
        try {
            shielded = on;
        } finally {
            cancelling.unlock();
        }
    }

    /** To the server, the victim of a deadlock was merely cancelled. */
    SQLException explain(SQLException error) {
        if (reason != Reason.DEADLOCK || !Failures.is(error, Errors.CANCELED)) {
            return error;
        }
        String detail = "The transaction waited for a lock in a cycle that spans several servers.";
        return Failures.replace(error, Errors.server("40P01", "deadlock detected", Map.of('D', detail)));
    }
}
