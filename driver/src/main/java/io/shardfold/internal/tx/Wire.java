package io.shardfold.internal.tx;

import java.io.IOException;
import java.lang.reflect.Field;
import java.net.SocketTimeoutException;
import java.sql.SQLException;
import java.util.Optional;
import java.util.concurrent.locks.ReentrantLock;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.PGStream;
import org.postgresql.core.QueryExecutorBase;
import org.postgresql.core.v3.QueryExecutorImpl;

/** Watches and ends a connection apart from its statements. pgjdbc has no public way for most of this. */
final class Wire {
    private static final Optional<Field> LOCK = field(QueryExecutorBase.class, "lock");
    private static final Optional<Field> STREAM = field(QueryExecutorBase.class, "pgStream");
    private static final Optional<Field> COPY = field(QueryExecutorImpl.class, "lockedFor");

    /** What {@link #unasked} gives in place of a message's type. */
    private static final int NOTHING = -1;

    private static final int ERROR = 'E';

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

    /** Sends SQL that begins no transaction by itself. Any thread may call this, and waits for the exchange in progress. */
    static void send(BaseConnection connection, String sql) throws SQLException {
        connection.execSQLUpdate(sql);
    }

    /**
     * Whether the server has sent something unasked, as it does when it ends a session. The message stays unread.
     *
     * @param listen whether to spend a millisecond, without which a closed socket and all that is encrypted go unnoticed
     */
    static boolean hasSpoken(BaseConnection connection, boolean listen) {
        return unasked(connection, listen) != NOTHING;
    }

    /** Whether the server has ended the session. Unlike a query, this leaves the server's idle timers running. */
    static boolean hasLeft(BaseConnection connection) {
        return unasked(connection, true) == ERROR;
    }

    /** The type of the next message, if no exchange or COPY is in progress. A broken socket counts as an error. */
    private static int unasked(BaseConnection connection, boolean listen) {
        ReentrantLock lock = read(LOCK, connection, ReentrantLock.class).orElse(null);
        PGStream stream = read(STREAM, connection, PGStream.class).orElse(null);
        if (lock == null || stream == null || isClosed(connection) || !lock.tryLock()) {
            return NOTHING;
        }
        try {
            boolean worthReading = listen || stream.getSocket().getInputStream().available() > 0;
            return worthReading && read(COPY, connection, Object.class).isEmpty() ? peek(stream) : NOTHING;
        } catch (IOException e) {
            return ERROR;
        } finally {
            lock.unlock();
        }
    }

    private static int peek(PGStream stream) throws IOException {
        int usualTimeout = stream.getNetworkTimeout();
        stream.setNetworkTimeout(1);
        try {
            return stream.peekChar();
        } catch (SocketTimeoutException e) {
            return NOTHING;
        } finally {
            stream.setNetworkTimeout(usualTimeout);
        }
    }

    private static Optional<Field> field(Class<?> owner, String name) {
        try {
            return Optional.of(owner.getDeclaredField(name)).filter(Field::trySetAccessible);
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
