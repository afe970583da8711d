package io.shardfold.internal.session;

import io.shardfold.internal.pg.Savepoints;
import io.shardfold.internal.sql.Source;
import java.sql.SQLException;
import java.sql.Savepoint;
import org.postgresql.util.PSQLException;
import org.postgresql.util.PSQLState;

/** The methods of {@link Connection} that begin, shape and end a session's transactions. */
public final class TransactionControl {
    private interface Action {
        void run(StatementContext context) throws SQLException;
    }

    private final Session session;
    private int unnamedSavepoints;

    TransactionControl(Session session) {
        this.session = session;
    }

    /** Whether the next statement will be part of a transaction block. */
    public boolean inTransaction() {
        return session.transactions.inTransaction();
    }

    /** Whether a transaction has begun. With autocommit off, that happens with its first statement. */
    public boolean isUnderWay() {
        return session.transactions.current() != null || !session.links.home().isIdle();
    }

    /** Whether the transaction has failed, and accepts nothing but a rollback. */
    public boolean failed() {
        return session.transactions.hasFailed();
    }

    public boolean getAutoCommit() {
        return session.transactions.autoCommit();
    }

    public void setAutoCommit(boolean on) throws SQLException {
        run(context -> session.transactions.setAutoCommit(on, context));
    }

    public void commit() throws SQLException {
        requireManualCommit("Cannot commit when autoCommit is enabled.");
        run(session.transactions::commit);
    }

    public void rollback() throws SQLException {
        requireManualCommit("Cannot rollback when autoCommit is enabled.");
        run(context -> session.transactions.rollback());
    }

    public Savepoint setSavepoint() throws SQLException {
        return establish(Savepoints.numbered(unnamedSavepoints++));
    }

    public Savepoint setSavepoint(String name) throws SQLException {
        return establish(Savepoints.named(name));
    }

    private Savepoint establish(Savepoint savepoint) throws SQLException {
        requireManualCommit("Cannot establish a savepoint in auto-commit mode.");
        run(context -> session.commands.savepoint(nameOf(savepoint)));
        return savepoint;
    }

    public void rollback(Savepoint savepoint) throws SQLException {
        String name = nameOf(savepoint);
        run(context -> session.commands.rollbackTo(name));
    }

    public void releaseSavepoint(Savepoint savepoint) throws SQLException {
        String name = nameOf(savepoint);
        run(context -> session.commands.release(name));
        Savepoints.invalidate(savepoint);
    }

    private static String nameOf(Savepoint savepoint) throws SQLException {
        return Source.canonical(Savepoints.sqlName(savepoint)).cursor().name();
    }

    public int getTransactionIsolation() throws SQLException {
        return session.command(0, context -> session.transactions.modes().jdbcLevel());
    }

    public void setTransactionIsolation(int level) throws SQLException {
        run(context -> session.transactions.setIsolation(level));
    }

    public boolean isReadOnly() {
        return session.transactions.readOnly();
    }

    public void setReadOnly(boolean on) throws SQLException {
        run(context -> session.transactions.setReadOnly(on));
    }

    private void requireManualCommit(String complaint) throws SQLException {
        if (getAutoCommit()) {
            throw new PSQLException(complaint, PSQLState.NO_ACTIVE_SQL_TRANSACTION);
        }
    }

    private void run(Action action) throws SQLException {
        session.command(0, context -> {
            action.run(context);
            return true;
        });
    }
}
