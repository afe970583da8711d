package io.shardfold.internal.session;

import io.shardfold.internal.cluster.lease.Lease;
import io.shardfold.internal.connection.Activity;
import io.shardfold.internal.connection.Link;
import io.shardfold.internal.connection.Links;
import io.shardfold.internal.connection.Watchdog;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.SqlWork;
import java.sql.BatchUpdateException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * Runs one statement of a session, and sees to all that surrounds its work.
 *
 * <ul>
 *   <li>It can be cancelled, time out, or be chosen to end a deadlock.
 *   <li>If it fails on one server, the transaction fails on all.
 *   <li>If it was planned with a map that has since changed, or found a connection dead, it is run again with a new
 *       {@link StatementContext}, provided that the first attempt has left nothing behind.
 * </ul>
 */
final class StatementRunner {
    private static final int MOST_ATTEMPTS = 10;
    private static final int MOST_OVERTAKEN = 2;
    private static final String SAVEPOINT = "shardfold_statement";

    private final Session session;
    private final Links links;
    private final Activity activity;
    private final Transactions transactions;
    private final @Nullable StandbyPicker standbys;

    /** That of the latest attempt. */
    private @Nullable StatementContext latest;

    /** No mover waits for a write that starts while rows are moving. It gets a transaction, to be checked before it commits. */
    private boolean amidMove;

    StatementRunner(Session session) {
        this.session = session;
        this.links = session.links;
        this.activity = session.activity;
        this.transactions = session.transactions;
        this.standbys = session.enlister.standbys;
    }

    <T extends @Nullable Object> T statement(int timeoutSeconds, Repetition repetition, StatementContext.Work<T> work)
            throws SQLException {
        return inTurn(timeoutSeconds, () -> attempts(repetition, work));
    }

    <T extends @Nullable Object> T command(int timeoutSeconds, StatementContext.Work<T> work) throws SQLException {
        return inTurn(timeoutSeconds, () -> work.run(nextAttempt(null)));
    }

    private StatementContext nextAttempt(@Nullable Lease planned) {
        latest = new StatementContext(session, planned);
        return latest;
    }

    private <T extends @Nullable Object> T run(StatementContext context, StatementContext.Work<T> work)
            throws SQLException {
        if (session.state.mayHaveTemporaryViews()) {
            context.scope(); // Reading it shows whether they have changed, and with them the session's map.
        }
        return work.run(context);
    }

    private <T extends @Nullable Object> T inTurn(int timeoutSeconds, SqlWork<T> work) throws SQLException {
        session.turn.lock();
        Future<?> timeout = null;
        try {
            long number = activity.begin(timeoutSeconds);
            if (links.isClosed()) {
                throw Failures.connectionClosed();
            }
            if (timeoutSeconds > 0) {
                timeout = session.cluster.after(
                        Duration.ofSeconds(timeoutSeconds), () -> activity.interrupt(number, Activity.Reason.CANCEL));
            }
            links.nextStatement();
            session.state.nextStatement(transactions.inTransaction());
            session.idle.beforeStatement();
            if (standbys != null) {
                standbys.dismissLost();
            }
            T result = work.run();
            settle();
            transactions.restoreHome();
            return result;
        } catch (SQLException e) {
            throw failed(e);
        } finally {
            if (timeout != null) {
                timeout.cancel(false);
            }
            if (!session.statementResources.isEmpty()) {
                session.statementResources.forEach(Failures::discard);
                session.statementResources.clear();
            }
            activity.end();
            links.endStatement();
            session.giveBackIfFree();
            session.turn.unlock();
        }
    }

    /** Reads at once what has been changed on home, so that the session can outlive its connection there. */
    private void settle() {
        if (transactions.current() != null) {
            return;
        }
        session.state.nextStatement(false);
        Link home = links.home();
        if (session.state.isUnsettled() && !session.maps.isPassThrough() && !home.isClosed() && home.isIdle()) {
            try {
                session.state.settle(transactions::homeToAsk);
            } catch (SQLException e) {
                Failures.tolerate("read the session's settings", e);
            }
        }
    }

    private SQLException failed(SQLException thrown) throws SQLException {
        SQLException error = activity.explain(standbys == null ? thrown : standbys.explain(thrown));
        if (links.lost().isEmpty()
                && !links.isClosed()
                && links.home().isClosed()
                && links.used().contains(links.home())) {
            session.home.survives(thrown);
        }
        // A commit in doubt has named its decider, and has hung up on the others.
        if (Failures.isLostConnection(thrown) && !Failures.is(thrown, Failures.UNKNOWN_OUTCOME)) {
            error = explainLoss(thrown);
        }
        Transaction transaction = transactions.current();
        if (transaction != null
                && (transaction.halfDone
                        || transaction.hasFailed()
                        || (Failures.abortsTransaction(error) && !session.links.savesEachStatement()))) {
            transactions.fail(error);
        }
        transactions.restoreHome();
        if (links.isClosed()) {
            // A session that ends with its connection to home does so even if the application never closes it.
            session.close();
        }
        return error;
    }

    /** Hanging up is one way to cancel a statement, but not a write that the server may yet commit by itself. */
    private SQLException explainLoss(SQLException thrown) {
        Watchdog watchdog = session.cluster.watchdog();
        if (links.isClosed()) {
            return links.home().isClosed() ? session.home.explain(thrown) : thrown;
        }
        SQLException named = links.lost()
                .map(link -> watchdog.explain(link.node(), thrown))
                .orElseGet(() -> hasLostHome() ? session.home.explain(thrown) : thrown);
        if (!activity.isCancelled() || (latest != null && latest.check.looseWrites() > 0)) {
            return named;
        }
        SQLException cancelled = Errors.server(
                Errors.CANCELED,
                "canceling statement due to user request",
                Map.of('D', String.valueOf(named.getMessage())));
        cancelled.initCause(named);
        return Failures.replace(thrown, cancelled);
    }

    /** The driver's own connections to home may be the ones that failed. */
    private boolean hasLostHome() {
        Link home = links.home();
        return session.home.isAway()
                || (home.isClosed() && (home.isEnlisted() || links.used().contains(home)));
    }

    private <T extends @Nullable Object> T attempts(Repetition repetition, StatementContext.Work<T> work)
            throws SQLException {
        transactions.checkNotFailed();
        Transaction transaction = transactions.needed();
        if (transaction != null) {
            session.commands.sweepAutosaves(transaction);
        }
        // Whether starting the statement over can include its transaction, which has done nothing else.
        boolean first = transaction == null
                || (transaction.participants.isEmpty() && links.home().isIdle());
        boolean isCheapToRepeat = repetition == Repetition.ALWAYS;
        if (transaction != null && !first && repetition != Repetition.NEVER && mustBeUndoable(transaction)) {
            return undoableAttempts(transaction, isCheapToRepeat, work);
        }
        if (standbys != null) {
            standbys.allow(isCheapToRepeat);
        }
        int overtaken = 0;
        for (int attempt = 1; ; attempt++) {
            Lease lease = leaseFor(!isCheapToRepeat || overtaken >= MOST_OVERTAKEN, first);
            StatementContext context = nextAttempt(lease);
            MapCheck check = context.check;
            T result = null;
            boolean ran = false;
            boolean keep = false;
            try {
                result = amidMove ? context.atomically(() -> run(context, work)) : run(context, work);
                ran = true;
                keep = stands(check, result, transaction, mayRepeat(check, repetition, transaction, attempt), first);
                if (keep) {
                    return result;
                }
            } catch (SQLException e) {
                if (ran && transaction != null) {
                    // No server has seen an error, so autosave has undone nothing.
                    transaction.halfDone = true;
                }
                if (Failures.isLostConnection(e)) {
                    Termination.check(session, e);
                }
                boolean again = mayRepeat(check, repetition, transaction, attempt);
                if (standbys == null || !again || !standbys.givesWay(e, first)) {
                    rethrowUnlessCurable(check, e, transaction, again && first);
                }
                amidMove |= check.wasTurnedBack() && lease.rowsMoving();
            } finally {
                if (!keep) {
                    Failures.discard(result);
                }
            }
            overtaken += check.wasTurnedBack() ? 0 : 1;
            if (transaction != null && first) {
                transactions.restart(transaction);
            }
            activity.setMayCommitUnchecked(false);
            links.nextStatement();
        }
    }

    private static boolean mayRepeat(
            MapCheck check, Repetition repetition, @Nullable Transaction transaction, int attempt) {
        return attempt < MOST_ATTEMPTS
                && switch (repetition) {
                    case ALWAYS -> true;
                    case IN_ONE_TRANSACTION -> transaction != null || check.isInOneTransaction();
                    case NEVER -> false;
                };
    }

    /** A statement that may be unable to run again, or is slower than the batches of a move, keeps the rows where they are. */
    private Lease leaseFor(boolean keepRows, boolean first) throws SQLException {
        if (keepRows) {
            return session.maps.leaseToKeep(!first);
        }
        return first && !amidMove ? session.maps.leaseToStartWith() : session.maps.lease();
    }

    /**
     * In the middle of a transaction only a savepoint can undo a statement, and that costs two round trips. So it gets one
     * just while the map is about to change. Otherwise a mover waits for it, as in {@link MapCheck#beforeLooseWrites}.
     */
    private boolean mustBeUndoable(Transaction transaction) throws SQLException {
        // A snapshot does not outlive a move, and nobody else changes the schema while this transaction does.
        if (transaction.modes.keepsSnapshot() || transaction.schemaLease != null) {
            return false;
        }
        activity.setMayCommitUnchecked(true);
        Lease lease = session.maps.lease();
        if (!lease.rowsMoving() && !lease.changeComing()) {
            return false;
        }
        activity.setMayCommitUnchecked(false);
        return true;
    }

    private <T extends @Nullable Object> T undoableAttempts(
            Transaction transaction, boolean mayLetRowsMove, StatementContext.Work<T> work) throws SQLException {
        for (int attempt = 1; ; attempt++) {
            StatementContext context = nextAttempt(leaseFor(!mayLetRowsMove || attempt > MOST_OVERTAKEN, false));
            try {
                return AtomicWork.inSavepoint(session, SAVEPOINT, () -> runAndCheck(context, transaction, work));
            } catch (SQLException e) {
                if (attempt == MOST_ATTEMPTS || transaction.hasFailed() || !context.check.explains(e)) {
                    throw e;
                }
                transaction.halfDone = false;
            }
        }
    }

    private <T extends @Nullable Object> T runAndCheck(
            StatementContext context, Transaction transaction, StatementContext.Work<T> work) throws SQLException {
        // The servers that got only the savepoint are none of the statement's.
        links.nextStatement();
        T result = run(context, work);
        boolean keep = false;
        try {
            keep = context.check.passes(transaction);
        } finally {
            if (!keep) {
                Failures.discard(result);
            }
        }
        if (!keep) {
            throw MapCheck.outdated();
        }
        return result;
    }

    /** Whether an attempt that has succeeded is still right under the present map. If not, it should run again. */
    private boolean stands(
            MapCheck check, @Nullable Object result, @Nullable Transaction transaction, boolean again, boolean first)
            throws SQLException {
        if (check.looseWrites() > 0) {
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

    /** Returns if another attempt may succeed where this one has failed. */
    private void rethrowUnlessCurable(
            MapCheck check, SQLException error, @Nullable Transaction transaction, boolean mayStartOver)
            throws SQLException {
        boolean repeatable = mayStartOver && !check.isWaived();
        if (repeatable && (check.wasTurnedBack() || metDeadConnection(check, error))) {
            return;
        }
        if (repeatable && check.looseWrites() == 0 && error instanceof Watchdog.PassedOver passedOver) {
            // The snapshot was opened without a node that is needed after all.
            session.cluster.watchdog().awaitAnswer(passedOver, activity);
            return;
        }
        if (!check.explains(error)) {
            throw error;
        }
        if (!mayStartOver || (transaction == null && !amidMove && mayHaveCommittedPart(check, error))) {
            throw transaction == null && !amidMove ? error : check.restate(error);
        }
    }

    /** Under autocommit a single failed write has undone itself, but pgjdbc may commit a long batch in parts. */
    private boolean mayHaveCommittedPart(MapCheck check, SQLException error) {
        return error instanceof BatchUpdateException
                ? check.looseWrites() > 0 || links.used().contains(links.home())
                : check.looseWrites() > 1;
    }

    /** After a node has restarted, each session learns of it from the first statement that it sends there. */
    private boolean metDeadConnection(MapCheck check, SQLException error) {
        return Failures.isLostConnection(error)
                && !Failures.isNetworkTimeout(error)
                && !Failures.is(error, Failures.UNKNOWN_OUTCOME)
                && check.looseWrites() == 0
                && links.foundOneDead();
    }
}
