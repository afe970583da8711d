package io.shardfold.internal.tx;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.SqlAction;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.metadata.Node;
import java.sql.BatchUpdateException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGProperty;

/**
 * What surrounds each statement of a session. It can be interrupted, its failure fails the transaction, and it runs
 * again if it met an old map or an old connection and has left nothing behind.
 */
final class StatementRunner {
    private static final int MOST_ATTEMPTS = 10;

    private final Cluster cluster;
    private final Links links;
    private final Activity activity;
    private final MapView maps;
    private final Transactions transactions;
    private final Enlister enlister;
    private final MapCheck check;
    private final AtomicWork atomic;
    private final boolean autosave;

    /** pgjdbc lets threads share a connection, one call at a time. No other session takes this lock. */
    private final ReentrantLock turn = new ReentrantLock();

    StatementRunner(
            Endpoint endpoint,
            Cluster cluster,
            Links links,
            Activity activity,
            MapView maps,
            Transactions transactions,
            Enlister enlister,
            MapCheck check,
            AtomicWork atomic) {
        this.cluster = cluster;
        this.links = links;
        this.activity = activity;
        this.maps = maps;
        this.transactions = transactions;
        this.enlister = enlister;
        this.check = check;
        this.atomic = atomic;
        this.autosave = endpoint.has(PGProperty.AUTOSAVE, "always");
    }

    <T extends @Nullable Object> T statement(int timeoutSeconds, boolean mayRepeat, SqlWork<T> work)
            throws SQLException {
        return turn.isHeldByCurrentThread() ? work.run() : command(timeoutSeconds, () -> attempts(mayRepeat, work));
    }

    void control(SqlAction action) throws SQLException {
        command(0, action.asWork());
    }

    /** For work that needs no map, and that may be allowed in a failed transaction. */
    <T extends @Nullable Object> T command(int timeoutSeconds, SqlWork<T> work) throws SQLException {
        if (turn.isHeldByCurrentThread()) {
            return step(work);
        }
        turn.lock();
        Future<?> timeout = null;
        try {
            long number = activity.begin(timeoutSeconds);
            if (links.isClosed()) {
                throw Failures.connectionClosed();
            }
            if (timeoutSeconds > 0) {
                timeout = cluster.after(
                        Duration.ofSeconds(timeoutSeconds), () -> activity.interrupt(number, Activity.Reason.CANCEL));
            }
            enlister.nextStatement();
            check.waive();
            T result = work.run();
            transactions.restoreHome();
            return result;
        } catch (SQLException e) {
            throw failed(e);
        } finally {
            if (timeout != null) {
                timeout.cancel(false);
            }
            activity.end();
            turn.unlock();
        }
    }

    /** A step with a transaction of its own is over its deadlock when it ends, and the statement may try it again. */
    private <T extends @Nullable Object> T step(SqlWork<T> work) throws SQLException {
        try {
            return work.run();
        } catch (SQLException e) {
            throw activity.explain(e);
        } finally {
            if (transactions.current() == null) {
                activity.deadlockEnded();
            }
        }
    }

    private SQLException failed(SQLException thrown) throws SQLException {
        SQLException error = check.blameMove(activity.explain(thrown));
        // A commit in doubt has named its decider, and has hung up on the others.
        if (Failures.isLostConnection(thrown) && !Failures.is(thrown, Failures.UNKNOWN_OUTCOME)) {
            error = explainLoss(thrown);
        }
        Transaction transaction = transactions.current();
        if (transaction != null
                && (transaction.halfDone
                        || transaction.hasFailed()
                        || (Failures.abortsTransaction(error) && !autosave))) {
            transactions.fail(error);
        }
        transactions.restoreHome();
        if (links.isClosed()) {
            // The session ends with its connection to home, even if the application never closes it.
            links.close();
            cluster.leave(activity);
        }
        return error;
    }

    /** Hanging up is one way to cancel a statement, but not a write that the server may yet commit by itself. */
    private SQLException explainLoss(SQLException thrown) {
        if (links.isClosed()) {
            return cluster.watchdog().explain(Node.HOME, thrown);
        }
        SQLException named = links.lost()
                .map(link -> cluster.watchdog().explain(link.node(), thrown))
                .orElse(thrown);
        if (!activity.isCancelled() || enlister.looseWrites() > 0) {
            return named;
        }
        SQLException cancelled = Errors.server(
                Errors.CANCELED,
                "canceling statement due to user request",
                Map.of('D', String.valueOf(named.getMessage())));
        cancelled.initCause(named);
        return Failures.replace(thrown, cancelled);
    }

    private <T extends @Nullable Object> T attempts(boolean mayRepeat, SqlWork<T> work) throws SQLException {
        transactions.checkNotFailed();
        Transaction transaction = transactions.needed();
        if (transaction != null) {
            atomic.sweepAutosaves(transaction);
        }
        boolean first = transaction == null
                || (transaction.participants.isEmpty() && links.home().isIdle());
        // No mover waits for a write that has tired of its hold. In a transaction, it is checked before it commits.
        boolean outwaitedHold = false;
        for (int attempt = 1; ; attempt++) {
            boolean again = mayRepeat && attempt < MOST_ATTEMPTS;
            enlister.nextStatement();
            Lease lease = first && !outwaitedHold ? maps.leaseToStartWith() : maps.lease();
            check.begin(lease);
            T result = null;
            boolean ran = false;
            boolean keep = false;
            try {
                result = outwaitedHold ? atomic.run(null, work) : work.run();
                ran = true;
                keep = stands(result, transaction, again, first);
                if (keep) {
                    return result;
                }
            } catch (SQLException e) {
                if (ran && transaction != null) {
                    // No server has seen an error, so autosave has undone nothing.
                    transaction.halfDone = true;
                }
                rethrowUnlessCurable(e, transaction, again && first);
                outwaitedHold |= enlister.wasTurnedBack() && lease.clientsHeld();
            } finally {
                if (!keep) {
                    Failures.discard(result);
                }
            }
            if (transaction != null && first) {
                transactions.restart(transaction);
            }
        }
    }

    /**
     * False if the statement should run again.
     *
     * @param first whether the transaction had done nothing before it, and so can be started over
     */
    private boolean stands(@Nullable Object result, @Nullable Transaction transaction, boolean again, boolean first)
            throws SQLException {
        if (enlister.looseWrites() > 0) {
            return check.passesAfterCommit(result, again);
        }
        if (check.passes(transaction)) {
            return true;
        }
        boolean onlyReadNodes = links.written().isEmpty() && !links.used().contains(links.home());
        if (again && (first || onlyReadNodes)) {
            return false;
        }
        throw MapCheck.outdated();
    }

    private void rethrowUnlessCurable(SQLException error, @Nullable Transaction transaction, boolean mayStartOver)
            throws SQLException {
        boolean repeatable = mayStartOver && !check.isWaived();
        if (repeatable && (enlister.wasTurnedBack() || metDeadConnection(error))) {
            return;
        }
        if (repeatable && enlister.looseWrites() == 0 && error instanceof Watchdog.PassedOver passedOver) {
            // The snapshot was opened without a node that is needed after all.
            cluster.watchdog().awaitAnswer(passedOver, activity);
            return;
        }
        if (!check.explains(error)) {
            throw error;
        }
        if (!mayStartOver || (transaction == null && mayHaveCommittedPart(error))) {
            throw transaction == null ? error : check.restate(error);
        }
    }

    /** Under autocommit a single failed write has undone itself, but pgjdbc may commit a long batch in parts. */
    private boolean mayHaveCommittedPart(SQLException error) {
        return error instanceof BatchUpdateException
                ? enlister.looseWrites() > 0 || links.used().contains(links.home())
                : enlister.looseWrites() > 1;
    }

    /** After a node has restarted, each session learns of it from the first statement that it sends there. */
    private boolean metDeadConnection(SQLException error) {
        return Failures.isLostConnection(error)
                && !Failures.isNetworkTimeout(error)
                && !Failures.is(error, Failures.UNKNOWN_OUTCOME)
                && enlister.looseWrites() == 0
                && links.foundOneDead();
    }
}
