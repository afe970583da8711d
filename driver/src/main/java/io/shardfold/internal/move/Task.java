package io.shardfold.internal.move;

import io.shardfold.internal.tx.Session;
import java.sql.SQLException;

/** Work that talks to a database and has no result. */
@FunctionalInterface
public interface Task {
    void run() throws SQLException;

    /** A task for try-with-resources, which keeps its failure from hiding an earlier one. */
    @FunctionalInterface
    interface Last extends AutoCloseable {
        @Override
        void close() throws SQLException;
    }

    /** Runs a task in the open transaction, or else in one of its own under READ COMMITTED. */
    static void inTransaction(Session session, Task task) throws SQLException {
        session.maintain(() -> {
            task.run();
            return task;
        });
    }
}
