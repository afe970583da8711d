package io.shardfold.internal.metadata;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.TransactionState;

/** The SQL that brackets our own work on a borrowed connection: a savepoint if a transaction is open, else a new one. */
record TransactionOrSavepoint(String begin, String keep, String undo) {
    private static final TransactionOrSavepoint TRANSACTION =
            new TransactionOrSavepoint("BEGIN ISOLATION LEVEL READ COMMITTED", "COMMIT", "ROLLBACK");
    private static final TransactionOrSavepoint SAVEPOINT = new TransactionOrSavepoint(
            "SAVEPOINT shardfold_catalog",
            "RELEASE shardfold_catalog",
            "ROLLBACK TO shardfold_catalog; RELEASE shardfold_catalog");

    static TransactionOrSavepoint of(Connection connection) throws SQLException {
        boolean idle = connection.unwrap(BaseConnection.class).getTransactionState() == TransactionState.IDLE;
        return idle && connection.getAutoCommit() ? TRANSACTION : SAVEPOINT;
    }

    boolean isOwnTransaction() {
        return equals(TRANSACTION);
    }

    /** Undoes the work after it has failed, and returns the failure. */
    SQLException abandon(Connection connection, SQLException failure) {
        try (Statement statement = connection.createStatement()) {
            statement.execute(undo);
        } catch (SQLException e) {
            failure.addSuppressed(e);
        }
        return failure;
    }
}
