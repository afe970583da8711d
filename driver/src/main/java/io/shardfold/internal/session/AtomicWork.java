package io.shardfold.internal.session;

import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.SqlWork;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Makes work of several steps, or on several servers, take effect wholly or not at all. */
final class AtomicWork {
    private static final String AUTOSAVE = "shardfold_autosave";

    private final StatementContext context;
    private final Session session;
    private final Transactions transactions;

    AtomicWork(StatementContext context) {
        this.context = context;
        this.session = context.session;
        this.transactions = session.transactions;
    }

    /** The isolation level, if one is given, applies only if the work gets a transaction of its own. */
    <T extends @Nullable Object> T run(@Nullable String isolation, SqlWork<T> work) throws SQLException {
        Transaction open = transactions.needed();
        if (open == null) {
            return inOwnTransaction(isolation, true, work);
        }
        // pgjdbc's autosave undoes a failed statement on one server, and the others need the same.
        return !open.implicit && session.links.savesEachStatement()
                ? inSavepoint(session, AUTOSAVE, work)
                : inOpenTransaction(open, work);
    }

    /** What only reads can be repeated, so the statement's map is still checked when all of the statement has run. */
    <T extends @Nullable Object> T read(SqlWork<T> work) throws SQLException {
        return transactions.needed() == null ? inOwnTransaction(null, false, work) : work.run();
    }

    private <T extends @Nullable Object> T inOwnTransaction(
            @Nullable String isolation, boolean mayWrite, SqlWork<T> work) throws SQLException {
        Transaction transaction = transactions.begin(true);
        transaction.onlyReads = !mayWrite;
        if (isolation != null) {
            transaction.modes = transaction.modes.withIsolation(isolation);
        }
        T result = null;
        boolean done = false;
        try {
            result = work.run();
            transactions.checkNotFailed();
            if (!context.check.passes(transaction)) {
                throw MapCheck.outdated();
            }
            boolean mayHaveWritten = mayWrite
                    && (session.links.home().access() != null
                            || !session.links.written().isEmpty());
            transactions.commit(context);
            done = true;
            if (mayHaveWritten) {
                context.check.waive();
            }
            return result;
        } catch (SQLException e) {
            throw session.activity.explain(e);
        } finally {
            if (!done) {
                Failures.discard(result);
                transactions.rollback();
            }
            // Its locks are gone, and the statement may try it again.
            session.activity.deadlockEnded();
        }
    }

    /** Part of the work may be done, so even an error of the client's own must fail the transaction. */
    private <T extends @Nullable Object> T inOpenTransaction(Transaction transaction, SqlWork<T> work)
            throws SQLException {
        try {
            return work.run();
        } catch (SQLException e) {
            transaction.halfDone = true;
            throw session.activity.explain(e);
        } catch (RuntimeException | Error e) {
            transactions.fail(new SQLException(e));
            throw e;
        }
    }

    /** Undoes the work on all servers if it fails. If that fails too, so does the transaction. */
    static <T extends @Nullable Object> T inSavepoint(Session session, String name, SqlWork<T> work)
            throws SQLException {
        session.commands.savepoint(name);
        T result = null;
        try {
            result = work.run();
            session.commands.release(name);
            return result;
        } catch (SQLException | RuntimeException | Error e) {
            Failures.discard(result);
            session.activity.withdrawing(() -> undo(session, name, e));
            throw e;
        }
    }

    private static void undo(Session session, String name, Throwable reason) {
        try {
            session.commands.rollbackTo(name);
            session.commands.release(name);
        } catch (SQLException e) {
            reason.addSuppressed(e);
            session.transactions.fail(e);
        }
    }
}
