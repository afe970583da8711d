package io.shardfold.internal.pg;

import io.shardfold.internal.core.SqlAction;
import io.shardfold.internal.core.SqlWork;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;
import org.postgresql.copy.CopyIn;
import org.postgresql.copy.CopyOut;
import org.postgresql.core.BaseConnection;

/**
 * A COPY on one server. Closing it frees the connection, which could not even roll back otherwise.
 *
 * <p>pgjdbc closes a connection whose socket fails in a statement, but not one whose socket fails in a COPY. A session
 * tells by that which server it has lost, so it is done here.
 */
public abstract sealed class ServerCopy implements AutoCloseable {
    final BaseConnection server;

    private ServerCopy(Connection server) throws SQLException {
        this.server = server.unwrap(BaseConnection.class);
    }

    final <T extends @Nullable Object> T call(SqlWork<T> step) throws SQLException {
        try {
            return step.run();
        } catch (SQLException e) {
            if (e.getCause() instanceof IOException) {
                server.getQueryExecutor().abort();
            }
            throw e;
        }
    }

    final void run(SqlAction step) throws SQLException {
        call(step.asWork());
    }

    /** Ends the COPY if it is still running. */
    abstract void abandon() throws SQLException;

    @Override
    public final void close() {
        try {
            if (!server.getQueryExecutor().isClosed()) {
                run(this::abandon);
            }
        } catch (SQLException cancelled) {
            // That is how it should end, and the error that cut it short is the one to report.
        }
    }

    /** COPY FROM STDIN. */
    public static final class In extends ServerCopy {
        /** A message for each row would cost both ends more than the row does. */
        private static final int MESSAGE_BYTES = 32 << 10;

        private final CopyIn copy;
        private final ByteBuffer unsent = ByteBuffer.allocate(MESSAGE_BYTES);

        public In(Connection connection, String sql) throws SQLException {
            super(connection);
            this.copy = call(() -> server.getCopyAPI().copyIn(sql));
        }

        public boolean isBinary() {
            return copy.getFormat() == 1;
        }

        public int columns() {
            return copy.getFieldCount();
        }

        public void write(byte[] bytes, int offset) throws SQLException {
            int length = bytes.length - offset;
            if (length > unsent.remaining()) {
                send();
            }
            if (length > unsent.remaining()) {
                run(() -> copy.writeToCopy(bytes, offset, length));
            } else {
                unsent.put(bytes, offset, length);
            }
        }

        private void send() throws SQLException {
            int length = unsent.position();
            unsent.clear();
            if (length > 0) {
                run(() -> copy.writeToCopy(unsent.array(), 0, length));
            }
        }

        public void flush() throws SQLException {
            send();
            run(copy::flushCopy);
        }

        /** The number of rows stored. */
        public long finish() throws SQLException {
            send();
            return call(copy::endCopy);
        }

        @Override
        void abandon() throws SQLException {
            if (copy.isActive()) {
                copy.cancelCopy();
            }
        }
    }

    /** COPY TO STDOUT. */
    public static final class Out extends ServerCopy {
        private final CopyOut copy;

        public Out(Connection connection, String sql) throws SQLException {
            super(connection);
            this.copy = call(() -> server.getCopyAPI().copyOut(sql));
        }

        public int columns() {
            return copy.getFieldCount();
        }

        /** The next message, or null at the end. */
        public byte @Nullable [] read() throws SQLException {
            return call(copy::readFromCopy);
        }

        /** The number of rows, once all have been read. */
        public long count() {
            return copy.getHandledRowCount();
        }

        /** pgjdbc's own cancelCopy leaves unread data on the connection, for the next statement to trip over. */
        @Override
        void abandon() throws SQLException {
            if (copy.isActive()) {
                server.cancelQuery();
                while (copy.readFromCopy() != null) {}
            }
        }
    }
}
