package io.shardfold.internal.core;

import java.sql.SQLException;

/** Work that talks to a database and gives no result. */
@FunctionalInterface
public interface SqlAction {
    void run() throws SQLException;

    /** For a caller that wants a result. */
    default SqlWork<Boolean> asWork() {
        return () -> {
            run();
            return true;
        };
    }

    /** Runs the cleanup whatever happens to the action, and keeps a failure of it from hiding the action's own. */
    static void withCleanup(SqlAction action, SqlAction cleanup) throws SQLException {
        try {
            action.run();
        } catch (SQLException | RuntimeException e) {
            try {
                cleanup.run();
            } catch (SQLException second) {
                e.addSuppressed(second);
            }
            throw e;
        }
        cleanup.run();
    }
}
