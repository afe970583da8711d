package io.shardfold.internal.tx;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.SqlWork;
import java.sql.BatchUpdateException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.locks.ReentrantLock;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGProperty;

/**
 * What surrounds each statement of a session: it can be interrupted, its failure fails the transaction, and its result
 * is kept only if the map that it was planned with still held when it ran.
 *
 * <p>That check comes after the work, because a client can freeze, or wait for a lock, between planning and running.
 */
final class StatementRunner {
    /** A change to the session or its transaction. */
    interface Control {
        void run() throws SQLException;
    }

    private static final int MOST_ATTEMPTS = 10;

    /** What a statement meets on a server that has moved on: a guard, a missing object, or our own check. */
    private static final Pattern SIGN_OF_OLD_MAP = Pattern.compile("P0004|23514|0A001|40001|42...");

    private static final String AUTOSAVE = "shardfold_autosave";

    private final Cluster cluster;
    private final Links links;
    private final Activity activity;
    private final MapView maps;
    private final Transactions transactions;
    private final Enlister enlister;
    private final boolean autosave;

    /** pgjdbc lets threads share a connection, one call at a time. No other session takes this lock. */
    private final ReentrantLock turn = new ReentrantLock();

    // About the running attempt. The lease is null once the statement looks after the map itself.
    private @Nullable Lease planned;
    private boolean committed;
    private boolean torn;

    StatementRunner(
            Endpoint endpoint,
            Cluster cluster,
            Links links,
            Activity activity,
            MapView maps,
            Transactions transactions,
            Enlister enlister) {
        this.cluster = cluster;
        this.links = links;
        this.activity = activity;
        this.maps = maps;
        this.transactions = transactions;
        this.enlister = enlister;
        this.autosave = endpoint.has(PGProperty.AUTOSAVE, "always");
    }

    <T extends @Nullable Object> T statement(int timeoutSeconds, boolean mayRepeat, SqlWork<T> work)
            throws SQLException {
        return turn.isHeldByCurrentThread() ? work.run() : command(timeoutSeconds, () -> attempts(mayRepeat, work));
    }

    void control(Control control) throws SQLException {
        command(0, () -> {
            control.run();
            return true;
        });
    }

    /** For work that needs no map, and that may be allowed in a failed transaction. */
    <T extends @Nullable Object> T command(int timeoutSeconds, SqlWork<T> work) throws SQLException {
        if (turn.isHeldByCurrentThread()) {
            return work.run();
        }
        turn.lock();
        long number = activity.begin();
        Future<?> timeout = null;
        try {
            if (links.isClosed()) {
                throw Failures.connectionClosed();
            }
            if (timeoutSeconds > 0) {
                timeout = cluster.after(
                        Duration.ofSeconds(timeoutSeconds), () -> activity.interrupt(number, Activity.Reason.CANCEL));
            }
            enlister.nextStatement();
            planned = null;
            torn = false;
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

    private SQLException failed(SQLException thrown) throws SQLException {
        SQLException error = activity.explain(thrown);
        if (Failures.isLostConnection(thrown)) {
            error = links.lost()
                    .map(link -> Failures.naming(link.node(), thrown))
                    .orElse(thrown);
        }
        if (torn || transactions.hasFailed() || (Failures.abortsTransaction(error) && !autosave)) {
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

    private <T extends @Nullable Object> T attempts(boolean mayRepeat, SqlWork<T> work) throws SQLException {
        transactions.checkNotFailed();
        Transaction transaction = transactions.needed();
        boolean untouched = transaction == null
                || (transaction.participants.isEmpty() && links.home().isIdle());
        for (int attempt = 1; ; attempt++) {
            boolean again = mayRepeat && attempt < MOST_ATTEMPTS;
            beginAttempt(transaction, untouched);
            T result;
            try {
                result = work.run();
            } catch (SQLException e) {
                if (again && untouched && !committed && mayHaveHadOldLink(e)) {
                    restart(transaction);
                } else if (!hadOldMap(e)) {
                    throw e;
                } else if (again && untouched && !committed && undidItself(e)) {
                    restart(transaction);
                } else {
                    throw transaction == null || !rowsMoved() ? e : Failures.replace(e, outdated());
                }
                continue;
            }
            try {
                if (stands(result, transaction, again, untouched)) {
                    return result;
                }
            } catch (SQLException e) {
                Failures.discard(result);
                throw e;
            }
            Failures.discard(result);
        }
    }

    private void beginAttempt(@Nullable Transaction transaction, boolean untouched) throws SQLException {
        enlister.nextStatement();
        committed = false;
        torn = false;
        activity.setMayCommitUnchecked(transaction == null);
        planned = untouched ? maps.leaseToStartWith() : maps.lease();
    }

    private void restart(@Nullable Transaction transaction) {
        if (transaction != null) {
            transactions.restart(transaction);
        }
    }

    /** False if the statement has left nothing behind and should run again. */
    private boolean stands(@Nullable Object result, @Nullable Transaction transaction, boolean again, boolean untouched)
            throws SQLException {
        Lease before = planned;
        if (before == null || committed) {
            return true;
        }
        if (enlister.looseWrites() > 0) {
            return looseWriteStands(before, result, again);
        }
        if (isCurrent(before, transaction)) {
            return true;
        }
        if (again && untouched) {
            restart(transaction);
        } else if (!again || !links.written().isEmpty() || links.used().contains(links.home())) {
            throw outdated();
        }
        return false;
    }

    private boolean isCurrent(Lease before, @Nullable Transaction transaction) throws SQLException {
        Lease now = maps.lease();
        if (transaction != null) {
            enlister.checkSerializable(transaction);
            if (transaction.snapshotLease != null && MapView.rowsMoved(transaction.snapshotLease, now)) {
                throw Failures.retryTransaction("rows have moved between servers since the transaction began");
            }
        }
        // Under autocommit a statement for home alone may have written. The guards there stop it if it must not.
        boolean onlyHome = transaction == null && links.nodesUsed() == 0;
        return now.version() == before.version() || onlyHome || !maps.affectsStatement(before, now);
    }

    /**
     * The write has committed. A guard would have stopped it from putting a row on the wrong node, but not from
     * missing rows that had left. Movers wait for such writes, so only a client that stalled gets this far.
     */
    private boolean looseWriteStands(Lease before, @Nullable Object result, boolean again) throws SQLException {
        Lease now;
        try {
            now = maps.lease();
        } catch (SQLException e) {
            throw unsure("home could not confirm that its rows had not moved");
        }
        if (now.version() == before.version() || !maps.usedFormerOwner(before, now)) {
            return true;
        }
        if (again && result instanceof Result written && written.count() == 0) {
            return false;
        }
        throw unsure("rows were moving away from its node at the time");
    }

    private static SQLException unsure(String reason) {
        return Errors.server(
                "40003",
                "the statement has committed, but may have missed rows: " + reason,
                "Check its effect before you run it again.");
    }

    private static SQLException outdated() {
        return Failures.retryTransaction("the shard map changed while the statement was running");
    }

    private boolean mayHaveHadOldLink(SQLException error) {
        return Failures.isLostConnection(error)
                && !Failures.isNetworkTimeout(error)
                && !Failures.is(error, "08007")
                && enlister.looseWrites() == 0
                && links.foundOneDead();
    }

    private boolean hadOldMap(SQLException error) throws SQLException {
        return planned != null
                && SIGN_OF_OLD_MAP.matcher(String.valueOf(error.getSQLState())).matches()
                && maps.lease().version() != planned.version();
    }

    private boolean rowsMoved() throws SQLException {
        return planned != null && MapView.rowsMoved(planned, maps.lease());
    }

    /** Under autocommit, pgjdbc may commit a long batch in parts. */
    private boolean undidItself(SQLException error) {
        return transactions.inTransaction()
                || (enlister.looseWrites() <= 1 && !(error instanceof BatchUpdateException));
    }

    /** The statement takes locks before it reads the map, so it needs no check and must not be repeated. */
    void leaveMapToStatement() {
        planned = null;
        committed = true;
    }

    /** Runs the work as one unit. If that takes a transaction of its own, the isolation level can be chosen. */
    <T extends @Nullable Object> T atomically(@Nullable String isolation, SqlWork<T> work) throws SQLException {
        Transaction open = transactions.needed();
        if (open != null) {
            return autosave && !open.implicit ? inSavepoint(work) : failingAsOne(work);
        }
        Transaction transaction = transactions.begin(true);
        if (isolation != null) {
            transaction.modes = transaction.modes.withIsolation(isolation);
        }
        T result = null;
        boolean done = false;
        try {
            result = work.run();
            if (planned != null && !isCurrent(planned, transaction)) {
                throw outdated();
            }
            transactions.checkNotFailed();
            boolean mayHaveWritten =
                    links.home().access() != null || !links.written().isEmpty();
            transactions.commit();
            done = true;
            if (mayHaveWritten) {
                leaveMapToStatement();
            }
            return result;
        } finally {
            if (!done) {
                Failures.discard(result);
                transactions.rollback();
            }
        }
    }

    /** Part of the work may be done, so even an error of the client's own must fail the transaction. */
    private <T extends @Nullable Object> T failingAsOne(SqlWork<T> work) throws SQLException {
        try {
            return work.run();
        } catch (SQLException e) {
            torn = true;
            throw e;
        } catch (RuntimeException | Error e) {
            transactions.fail(new SQLException(e));
            throw e;
        }
    }

    /** pgjdbc's autosave undoes a failed statement on one server, and the others need the same. */
    private <T extends @Nullable Object> T inSavepoint(SqlWork<T> work) throws SQLException {
        transactions.savepoint(AUTOSAVE);
        boolean done = false;
        try {
            T result = work.run();
            done = true;
            return result;
        } finally {
            if (!done) {
                transactions.rollbackTo(AUTOSAVE);
            }
            transactions.release(AUTOSAVE);
        }
    }
}
