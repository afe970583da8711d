package io.shardfold.internal.pg;

import java.io.IOException;
import java.lang.reflect.Field;
import java.net.SocketTimeoutException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.BaseStatement;
import org.postgresql.core.CachedQuery;
import org.postgresql.core.NativeQuery;
import org.postgresql.core.PGStream;
import org.postgresql.core.Query;
import org.postgresql.core.QueryExecutor;
import org.postgresql.core.QueryExecutorBase;
import org.postgresql.core.SqlCommand;
import org.postgresql.core.TransactionState;
import org.postgresql.core.v3.QueryExecutorImpl;
import org.postgresql.jdbc.PreferQueryMode;

/** The state of one physical connection, and ways to use or end it that pgjdbc's public API lacks. */
public final class Wire {
    private static final Optional<Field> LOCK = field(QueryExecutorBase.class, "lock");
    private static final Optional<Field> STREAM = field(QueryExecutorBase.class, "pgStream");
    private static final Optional<Field> COPY = field(QueryExecutorImpl.class, "lockedFor");

    /** What {@link #unasked} gives in place of a message's type. */
    private static final int NOTHING = -1;

    private static final int ERROR = 'E';

    private Wire() {}

    /** Whether a thread is in an exchange with the server. If pgjdbc does not tell, one may be. */
    public static boolean isBusy(Connection connection) {
        return read(LOCK, connection, ReentrantLock.class)
                .map(ReentrantLock::isLocked)
                .orElse(true);
    }

    public static boolean isClosed(Connection connection) {
        return executor(connection).isClosed();
    }

    /** Whether the server is in no transaction. */
    public static boolean isIdle(Connection connection) {
        return executor(connection).getTransactionState() == TransactionState.IDLE;
    }

    /** Whether the server's transaction has met an error. */
    public static boolean hasFailed(Connection connection) {
        return executor(connection).getTransactionState() == TransactionState.FAILED;
    }

    /** Asks the server to cancel its statement. Unlike pgjdbc's own method, this works after a hang-up too. */
    public static void cancel(Connection connection) throws SQLException {
        executor(connection).sendQueryCancel();
    }

    /**
     * Sends statements in one message of the simple protocol, which is the least work for a text that will not come
     * again. Returns their notices.
     */
    public static @Nullable SQLWarning executeOnce(Connection connection, String sql) throws SQLException {
        QueryExecutor executor = executor(connection);
        PreferQueryMode mode = executor.getPreferQueryMode();
        // In its default mode, an older pgjdbc ignores the flag.
        executor.setPreferQueryMode(PreferQueryMode.SIMPLE);
        Query whole = executor.wrap(List.of(new NativeQuery(sql, SqlCommand.BLANK)));
        try (BaseStatement statement = (BaseStatement) connection.createStatement()) {
            statement.executeWithFlags(new CachedQuery(sql, whole, false), QueryExecutor.QUERY_EXECUTE_AS_SIMPLE);
            return statement.getWarnings();
        } finally {
            executor.setPreferQueryMode(mode);
        }
    }

    /** The warnings that belong to no statement. A closed connection has none. */
    public static @Nullable SQLWarning takeWarnings(Connection connection) {
        try {
            SQLWarning warnings = isClosed(connection) ? null : connection.getWarnings();
            if (warnings != null) {
                connection.clearWarnings();
            }
            return warnings;
        } catch (SQLException closed) {
            return null;
        }
    }

    /** Fails the thread that waits on the connection. The server rolls back whatever is not prepared. */
    public static void hangUp(Connection connection) {
        Optional<PGStream> stream = read(STREAM, connection, PGStream.class);
        if (stream.isPresent() && !isClosed(connection)) {
            try {
                // Otherwise closing a TLS socket waits for a write that is stuck on it.
                stream.get().getSocket().setSoLinger(true, 0);
            } catch (IOException | UnsupportedOperationException e) {
                // It is closed all the same, only later.
            }
        }
        executor(connection).abort();
    }

    /** Sends SQL that begins no transaction by itself. Any thread may call this, and waits for the exchange in progress. */
    public static void send(Connection connection, String sql) throws SQLException {
        physical(connection).execSQLUpdate(sql);
    }

    /** Sends an empty query. It hangs up if the answer takes so long, unless that is 0. */
    public static void ping(Connection connection, int millis) throws SQLException {
        int usual = connection.getNetworkTimeout();
        if (millis == 0 || (usual > 0 && usual <= millis)) {
            send(connection, "");
            return;
        }
        connection.setNetworkTimeout(Runnable::run, millis);
        try {
            send(connection, "");
        } finally {
            if (!isClosed(connection)) {
                connection.setNetworkTimeout(Runnable::run, usual);
            }
        }
    }

    /**
     * Whether the server has sent something unasked, as it does when it ends a session. The message stays unread.
     *
     * @param listen whether to spend a millisecond, without which a closed socket and all that is encrypted go unnoticed
     */
    public static boolean hasSpoken(Connection connection, boolean listen) {
        return unasked(connection, listen) != NOTHING;
    }

    /** Whether the server has ended the session. Unlike a query, this leaves the server's idle timers running. */
    public static boolean hasLeft(Connection connection) {
        return unasked(connection, true) == ERROR;
    }

    /** The type of the next message, if no exchange or COPY is in progress. A broken socket counts as an error. */
    private static int unasked(Connection connection, boolean listen) {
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

    private static QueryExecutor executor(Connection connection) {
        return physical(connection).getQueryExecutor();
    }

    /** Only a pool's connection needs unwrapping, which fails once a connection is closed. */
    private static BaseConnection physical(Connection connection) {
        try {
            return connection instanceof BaseConnection own ? own : connection.unwrap(BaseConnection.class);
        } catch (SQLException e) {
            throw new IllegalStateException("the connection is back in its pool", e);
        }
    }

    private static Optional<Field> field(Class<?> owner, String name) {
        try {
            return Optional.of(owner.getDeclaredField(name)).filter(Field::trySetAccessible);
        } catch (NoSuchFieldException e) {
            return Optional.empty();
        }
    }

    private static <T> Optional<T> read(Optional<Field> field, Connection connection, Class<T> type) {
        try {
            Object value = field.isPresent() ? field.get().get(executor(connection)) : null;
            return Optional.ofNullable(value).filter(type::isInstance).map(type::cast);
        } catch (IllegalAccessException e) {
            return Optional.empty();
        }
    }
}
