package io.shardfold.internal.tx;

import io.shardfold.internal.core.SqlWork;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGProperty;

/** Makes work of several steps, or on several servers, take effect wholly or not at all. */
final class AtomicWork {
    private static final String AUTOSAVE = "shardfold_autosave";

    private final Links links;
    private final Transactions transactions;
    private final Steps steps;
    private final MapCheck check;
    private final boolean autosave;

    AtomicWork(Endpoint endpoint, Links links, Transactions transactions, Steps steps, MapCheck check) {
        this.links = links;
        this.transactions = transactions;
        this.steps = steps;
        this.check = check;
        this.autosave = endpoint.has(PGProperty.AUTOSAVE, "always");
    }

    /** The isolation level, if one is given, applies only if the work gets a transaction of its own. */
    <T extends @Nullable Object> T run(@Nullable String isolation, SqlWork<T> work) throws SQLException {
        Transaction open = transactions.needed();
        if (open == null) {
            return inOwnTransaction(isolation, true, work);
        }
        return autosave && !open.implicit ? inSavepoint(work) : inOpenTransaction(open, work);
    }

    /** Comes before each statement of an open transaction. */
    void sweepAutosaves(Transaction transaction) throws SQLException {
        steps.sweepAutosaves(transaction);
    }

    /** What only reads can be repeated, so the statement's map is still checked when all of the statement has run. */
    <T extends @Nullable Object> T read(SqlWork<T> work) throws SQLException {
        return transactions.needed() == null ? inOwnTransaction(null, false, work) : work.run();
    }

    private <T extends @Nullable Object> T inOwnTransaction(
            @Nullable String isolation, boolean mayWrite, SqlWork<T> work) throws SQLException {
        Transaction transaction = transactions.begin(true);
        if (isolation != null) {
            transaction.modes = transaction.modes.withIsolation(isolation);
        }
        T result = null;
        boolean done = false;
        try {
            result = work.run();
            transactions.checkNotFailed();
            if (!check.passes(transaction)) {
                throw MapCheck.outdated();
            }
            boolean mayHaveWritten = mayWrite
                    && (links.home().access() != null || !links.written().isEmpty());
            transactions.commit();
            done = true;
            if (mayHaveWritten) {
                check.waive();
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
    private <T extends @Nullable Object> T inOpenTransaction(Transaction transaction, SqlWork<T> work)
            throws SQLException {
        try {
            return work.run();
        } catch (SQLException e) {
            transaction.halfDone = true;
            throw e;
        } catch (RuntimeException | Error e) {
            transactions.fail(new SQLException(e));
            throw e;
        }
    }

    /** pgjdbc's autosave undoes a failed statement on one server, and the others need the same. */
    private <T extends @Nullable Object> T inSavepoint(SqlWork<T> work) throws SQLException {
        steps.savepoint(AUTOSAVE);
        boolean done = false;
        try {
            T result = work.run();
            done = true;
            return result;
        } finally {
            if (!done) {
                steps.rollbackTo(AUTOSAVE);
            }
            steps.release(AUTOSAVE);
        }
    }
}
