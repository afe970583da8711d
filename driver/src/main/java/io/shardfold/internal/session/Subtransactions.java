package io.shardfold.internal.session;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.Refusal;
import io.shardfold.internal.core.SqlWork;
import java.sql.SQLException;
import java.util.Objects;

/** The control that stored code has over its transaction, when the driver runs it. */
public final class Subtransactions {
    private static final String SAVEPOINT = "shardfold_block";

    private final StatementContext context;
    private final Session session;

    Subtransactions(StatementContext context) {
        this.context = context;
        this.session = context.session;
    }

    /** Like {@link StatementContext#atomically}, for work of several statements, between which constraints may be deferred. */
    public <T> T together(SqlWork<T> work) throws SQLException {
        if (!context.inTransaction()) {
            context.check.beginsOneTransaction();
        }
        return context.atomically(() -> {
            transaction().ofSeveralStatements = true;
            return work.run();
        });
    }

    /** If the work fails, it is undone on all servers and the transaction goes on. */
    public <T> T undoable(SqlWork<T> work) throws SQLException {
        try {
            return AtomicWork.inSavepoint(session, SAVEPOINT, work);
        } catch (SQLException e) {
            resume();
            throw e;
        }
    }

    /** Lets the transaction go on after an error of the driver's own that has left nothing to undo. */
    public void resume() {
        transaction().halfDone = transaction().hasFailed();
    }

    /** Whether {@link #undoable} work has failed as it could on one server, so that code may handle the error. */
    public boolean mayHandle(SQLException error) throws SQLException {
        session.activity.checkNotInterrupted();
        return !transaction().hasFailed()
                && Errors.sent(error) != null
                && !Failures.is(error, Refusal.STATE)
                && !Failures.isLostConnection(error)
                && !Failures.isDriversRetry(error)
                && !context.check.explains(error);
    }

    /** Ends the statement's own transaction in its midst, and begins another. */
    public void startNext(boolean commit, boolean chain) throws SQLException {
        Transaction ending = transaction();
        if (!commit) {
            session.transactions.rollback();
        } else if (context.check.passes(ending)) {
            session.transactions.commit(context);
        } else {
            throw MapCheck.outdated();
        }
        Transaction next = session.transactions.begin(true);
        next.ofSeveralStatements = true;
        if (chain) {
            next.modes = ending.modes;
        }
        session.links.nextStatement();
        context.check.startOver();
    }

    /** Has the work run when this constraint is no longer deferred, unless a rollback to a savepoint comes first. */
    public void defer(String schema, String constraint, boolean initiallyDeferred, StatementContext.Work<?> work) {
        transaction().defer(new DeferredWork(schema, constraint, initiallyDeferred, work));
    }

    private Transaction transaction() {
        return Objects.requireNonNull(session.transactions.current(), "no transaction");
    }
}
