package io.shardfold.internal.tx;

import java.io.IOException;
import java.lang.reflect.Field;
import java.util.Optional;
import java.util.concurrent.locks.ReentrantLock;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.PGStream;
import org.postgresql.core.QueryExecutorBase;

/** What another thread can do about a connection whose server may never answer. pgjdbc has no public way for either. */
final class Wire {
    private static final Optional<Field> LOCK = field("lock");
    private static final Optional<Field> STREAM = field("pgStream");

    private Wire() {}

    /** Whether a thread is in an exchange with the server. If pgjdbc does not tell, one may be. */
    static boolean isBusy(BaseConnection connection) {
        return read(LOCK, connection, ReentrantLock.class)
                .map(ReentrantLock::isLocked)
                .orElse(true);
    }

    static boolean isClosed(BaseConnection connection) {
        return connection.getQueryExecutor().isClosed();
    }

    /** Fails the thread that waits on the connection. The server rolls back whatever is not prepared. */
    static void hangUp(BaseConnection connection) {
        Optional<PGStream> stream = read(STREAM, connection, PGStream.class);
        if (stream.isPresent() && !isClosed(connection)) {
            try {
                // Otherwise closing a TLS socket waits for a write that is stuck on it.
                stream.get().getSocket().setSoLinger(true, 0);
            } catch (IOException | UnsupportedOperationException e) {
                Failures.tolerate("have a socket close at once", e);
            }
        }
        connection.getQueryExecutor().abort();
    }

    private static Optional<Field> field(String name) {
        try {
            return Optional.of(QueryExecutorBase.class.getDeclaredField(name)).filter(Field::trySetAccessible);
        } catch (NoSuchFieldException e) {
            return Optional.empty();
        }
    }

    private static <T> Optional<T> read(Optional<Field> field, BaseConnection connection, Class<T> type) {
        try {
            Object value = field.isPresent() ? field.get().get(connection.getQueryExecutor()) : null;
            return Optional.ofNullable(value).filter(type::isInstance).map(type::cast);
        } catch (IllegalAccessException e) {
            return Optional.empty();
        }
    }
}
