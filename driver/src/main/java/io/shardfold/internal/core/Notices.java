package io.shardfold.internal.core;

import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.IdentityHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The warnings of a session's servers and of the driver, as one chain. An application may read it from another thread
 * while its statement runs, to follow a procedure's progress.
 */
public final class Notices {
    /** pgjdbc's running statements, each with its first warning if that is in the chain. pgjdbc links the later ones. */
    private final IdentityHashMap<Statement, @Nullable SQLWarning> running = new IdentityHashMap<>(2);

    private @Nullable SQLWarning first;

    public synchronized void add(@Nullable SQLWarning warning) {
        if (first == null) {
            first = warning;
        } else if (warning != null) {
            first.setNextWarning(warning);
        }
    }

    /** Includes the warnings of a statement that is about to run, as they come. {@link #finished} must follow. */
    public synchronized void watch(Statement statement) throws SQLException {
        statement.clearWarnings();
        running.put(statement, null);
    }

    public synchronized void finished(Statement statement) throws SQLException {
        link(statement, running.remove(statement));
    }

    public synchronized @Nullable SQLWarning soFar() throws SQLException {
        for (Map.Entry<Statement, @Nullable SQLWarning> entry : running.entrySet()) {
            entry.setValue(link(entry.getKey(), entry.getValue()));
        }
        return first;
    }

    private @Nullable SQLWarning link(Statement statement, @Nullable SQLWarning linked) throws SQLException {
        if (linked != null || statement.isClosed()) {
            return linked;
        }
        SQLWarning own = statement.getWarnings();
        add(own);
        return own;
    }

    public synchronized void clear() throws SQLException {
        for (Map.Entry<Statement, @Nullable SQLWarning> entry : running.entrySet()) {
            entry.getKey().clearWarnings();
            entry.setValue(null);
        }
        first = null;
    }

    /** The warnings since the last call. */
    public synchronized @Nullable SQLWarning take() {
        SQLWarning all = first;
        first = null;
        return all;
    }
}
