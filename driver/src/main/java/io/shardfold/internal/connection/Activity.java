package io.shardfold.internal.connection;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.threads.Deadline;
import io.shardfold.internal.pg.Wire;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** A session's running statement, as other threads see it: they can tell how long it has run, and interrupt it. */
public final class Activity {
    public enum Reason {
        CANCEL,
        DEADLOCK
    }

    /** No statement has this number. */
    public static final long IDLE = 0;

    /** A server that has taken this many cancel requests, and goes on, has lost the connection or its process. */
    private static final int MOST_REQUESTS = 15;

    private final Links links;
    private final Patience patience;

    /** Held while a cancel request is on its way, so that it cannot hit whatever the session sends next. */
    private final ReentrantLock cancelling = new ReentrantLock();

    private long statements;
    private boolean shielded;
    private int repeatedRequests;
    private int timeoutSeconds;
    private volatile @Nullable Deadline timeout;
    private volatile long running = IDLE;
    private volatile boolean mayCommitUnchecked;
    private volatile @Nullable Reason reason;

    public Activity(Links links, Patience patience) {
        this.links = links;
        this.patience = patience;
    }

    public int sessionId() {
        return links.sessionId();
    }

    public Links links() {
        return links;
    }

    public boolean hasReachedNode() {
        return links.nodesUsed() > 0;
    }

    /** The number of the running statement, or {@link #IDLE}. */
    public long running() {
        return running;
    }

    /** The timeout is 0 if there is none. */
    public long begin(int timeoutSeconds) {
        this.timeoutSeconds = timeoutSeconds;
        if (timeoutSeconds > 0) {
            timeout = Deadline.in(Duration.ofSeconds(timeoutSeconds));
        }
        patience.setMillis(Patience.FULL);
        running = ++statements;
        return statements;
    }

    public void end() {
        cancelling.lock();
        try {
            running = IDLE;
            reason = null;
            mayCommitUnchecked = false;
            repeatedRequests = 0;
            if (timeoutSeconds > 0) {
                timeout = null;
            }
            // The application may go on to fetch the statement's rows.
            patience.setMillis(timeoutSeconds > 0 ? timeoutSeconds * 1000L : Patience.FULL);
        } finally {
            cancelling.unlock();
        }
    }

    /** Whether the statement could not be undone if rows moved: a write under autocommit, or one amid a transaction. */
    public boolean mayCommitUnchecked() {
        return mayCommitUnchecked;
    }

    public void setMayCommitUnchecked(boolean value) {
        mayCommitUnchecked = value;
    }

    /** Stops the statement with this number, if it is still running. With {@link #IDLE}, a fetch from a silent server. */
    public void interrupt(long statement, Reason why) {
        cancelling.lock();
        try {
            if (running != statement) {
                return;
            }
            if (why == Reason.CANCEL) {
                patience.setMillis(0);
            }
            if (statement != IDLE) {
                reason = reason == Reason.CANCEL ? reason : why;
                if (!shielded) {
                    links.cancelUsed();
                }
            }
        } finally {
            cancelling.unlock();
        }
    }

    /**
     * A server ignores a cancel request that falls between two steps of a statement, so it is sent again. This also
     * stands in for a timer that failed for lack of memory.
     */
    public void insist() {
        if ((reason == null && !isOverdue()) || !cancelling.tryLock()) {
            return;
        }
        try {
            if (reason == null && isOverdue()) {
                interrupt(running, Reason.CANCEL);
            } else if (reason != null && !shielded) {
                links.cancelUsed();
                if (reason == Reason.CANCEL && ++repeatedRequests >= MOST_REQUESTS) {
                    links.used().stream()
                            .filter(link -> !link.isHome() && Wire.isBusy(link.connection()))
                            .forEach(link -> Wire.hangUp(link.connection()));
                }
            }
        } finally {
            cancelling.unlock();
        }
    }

    private boolean isOverdue() {
        Deadline end = timeout;
        return end != null && end.hasPassed();
    }

    public boolean isCancelled() {
        return reason == Reason.CANCEL;
    }

    /** The statement has let go of its locks, and so need not be a victim any longer. */
    public void deadlockEnded() {
        if (reason == Reason.DEADLOCK) {
            cancelling.lock();
            try {
                reason = reason == Reason.DEADLOCK ? null : reason;
            } finally {
                cancelling.unlock();
            }
        }
    }

    public void checkNotInterrupted() throws SQLException {
        if (reason != null) {
            throw Errors.server(Errors.CANCELED, "canceling statement due to user request");
        }
    }

    /** For work that must run to its end: a rollback, or the second phase of a commit. */
    public void uninterrupted(Runnable work) {
        shield(true);
        try {
            work.run();
        } finally {
            shield(false);
        }
    }

    /** The same for work that gives up a node's part of a transaction, which hanging up on a silent one does too. */
    public void withdrawing(Runnable work) {
        patience.setNeedsNodes(false);
        try {
            uninterrupted(work);
        } finally {
            patience.setNeedsNodes(true);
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
    public SQLException explain(SQLException error) {
        if (reason != Reason.DEADLOCK || !Failures.is(error, Errors.CANCELED)) {
            return error;
        }
        String detail = "The transaction waited for a lock in a cycle that spans several servers.";
        return Failures.replace(error, Errors.server("40P01", "deadlock detected", Map.of('D', detail)));
    }
}
