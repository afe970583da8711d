package io.shardfold.internal.move;

import io.shardfold.internal.tx.Session;
import java.sql.SQLException;

/** Work that talks to a database and has no result. */
@FunctionalInterface
public interface Task {
    void run() throws SQLException;

    /** Runs the cleanup whatever happens to the task, and keeps a failure of it from hiding the task's own. */
    static void withCleanup(Task task, Task cleanup) throws SQLException {
        try {
            task.run();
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

    /** Runs a task in the open transaction, or else in one of its own under READ COMMITTED. */
    static void inTransaction(Session session, Task task) throws SQLException {
        session.maintain(() -> {
            task.run();
            return task;
        });
    }
}
