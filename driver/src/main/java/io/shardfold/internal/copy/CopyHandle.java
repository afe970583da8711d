package io.shardfold.internal.copy;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.session.Session;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.postgresql.copy.CopyOperation;
import org.postgresql.util.PSQLException;
import org.postgresql.util.PSQLState;

/**
 * A COPY as the application holds it. pgjdbc's API spreads one statement over many calls, while a session runs a
 * statement within one. So the statement gets a thread of its own, and the data passes through a short queue. As with
 * pgjdbc, other statements on the connection wait until the COPY has ended.
 */
abstract class CopyHandle implements CopyOperation {
    private static final byte[] END = {};
    private static final int QUEUED_BYTES = 1 << 18;

    /** How often a waiting statement looks whether its connection has been closed. */
    private static final long POLL_MILLIS = 500;

    private final Session session;
    private final Deque<byte[]> queue = new ArrayDeque<>();
    private long queuedBytes;
    private boolean started;
    private boolean binary;
    private int columns;
    private boolean cancelled;
    private boolean done;
    private long count = -1;
    private @Nullable Throwable failure;

    /** False once the application has been told how the statement ended. */
    private volatile boolean active = true;

    CopyHandle(Session session) {
        this.session = session;
    }

    /** Starts the statement, and returns when the servers have accepted it. */
    final synchronized void launch(SqlWork<Long> statement) throws SQLException {
        Thread thread = new Thread(() -> run(statement), "shardfold-copy");
        thread.setDaemon(true);
        thread.start();
        await(() -> started || done);
        if (!started) {
            outcome();
        }
    }

    private void run(SqlWork<Long> statement) {
        try {
            end(statement.run(), null);
        } catch (SQLException | RuntimeException | Error e) {
            end(-1, e);
        }
    }

    private synchronized void end(long rows, @Nullable Throwable thrown) {
        count = rows;
        failure = thrown;
        done = true;
        notifyAll();
    }

    /** Says that the servers have accepted the statement. It comes before any data. */
    final synchronized void start(boolean inBinary, int fields) {
        binary = inBinary;
        columns = fields;
        started = true;
        notifyAll();
    }

    /** Hands bytes to the other thread, or drops them if the statement is over. Null says that no more will come. */
    final synchronized void put(byte @Nullable [] bytes) throws SQLException {
        await(() -> queuedBytes < QUEUED_BYTES || done || cancelled);
        checkNotCancelled();
        if (!done) {
            queue.add(bytes == null ? END : bytes);
            queuedBytes += bytes == null ? 0 : bytes.length;
            notifyAll();
        }
    }

    /** The next bytes from the other thread, or null if no more will come. */
    final synchronized byte @Nullable [] take() throws SQLException {
        await(() -> !queue.isEmpty() || done || cancelled);
        checkNotCancelled();
        if (queue.isEmpty() || queue.element().length == 0) {
            return null;
        }
        queuedBytes -= queue.element().length;
        notifyAll();
        return queue.remove();
    }

    final synchronized boolean isDone() {
        return done;
    }

    final synchronized boolean isReady() {
        return done || !queue.isEmpty();
    }

    /** Waits for the statement to end, and returns its count or throws its error. */
    final synchronized long outcome() throws SQLException {
        await(() -> done);
        active = false;
        if (failure instanceof SQLException error) {
            throw error;
        }
        if (failure != null) {
            throw new PSQLException("COPY failed unexpectedly: " + failure, PSQLState.UNEXPECTED_ERROR, failure);
        }
        return count;
    }

    final void checkActive() throws SQLException {
        if (!active) {
            throw new PSQLException("Tried to use an inactive copy operation", PSQLState.OBJECT_NOT_IN_STATE);
        }
    }

    private void checkNotCancelled() throws SQLException {
        if (cancelled) {
            throw Errors.server(Errors.CANCELED, "COPY was cancelled");
        }
    }

    /** Like a read from a socket, this does not end at an interrupt. */
    private void await(BooleanSupplier condition) {
        boolean interrupted = false;
        while (!condition.getAsBoolean()) {
            try {
                wait(POLL_MILLIS);
            } catch (InterruptedException e) {
                interrupted = true;
            }
            cancelled |= session.isClosed();
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public final void cancelCopy() throws SQLException {
        checkActive();
        // The statement may be waiting for a server and not for us. This comes first, so as not to hit its rollback.
        session.cancel();
        synchronized (this) {
            cancelled = true;
            notifyAll();
            await(() -> done);
            active = false;
        }
    }

    @Override
    public final boolean isActive() {
        return active;
    }

    @Override
    public final synchronized long getHandledRowCount() {
        return count;
    }

    @Override
    public final synchronized int getFieldCount() {
        return columns;
    }

    @Override
    public final synchronized int getFormat() {
        return binary ? 1 : 0;
    }

    @Override
    public final int getFieldFormat(int field) {
        return getFormat();
    }
}
