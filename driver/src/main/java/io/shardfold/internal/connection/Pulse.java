package io.shardfold.internal.connection;

import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.metadata.Rows;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Tells a server that is silent from one that is busy, by sending it empty queries on a connection of its own.
 *
 * <p>It counts ticks and reads no clock, so a pause of this JVM is not held against the server.
 */
final class Pulse implements AutoCloseable {
    private final SqlWork<Connection> connect;
    private final int reconnectAfterMillis;
    private final AtomicBoolean asking = new AtomicBoolean();
    private final AtomicLong quietMillis = new AtomicLong();
    private volatile @Nullable Connection connection;
    private volatile boolean awaitsAnswer;
    private volatile boolean closed;

    /** After so long without an answer it connects anew, since another server may have the address by then. */
    Pulse(SqlWork<Connection> connect, int reconnectAfterMillis) {
        this.reconnectAfterMillis = reconnectAfterMillis;
        this.connect = connect;
    }

    /** For how long a question has gone unanswered. */
    long quietMillis() {
        return quietMillis.get();
    }

    boolean hasAnswered() {
        return !awaitsAnswer;
    }

    void tick(Duration length) {
        if (awaitsAnswer) {
            quietMillis.addAndGet(length.toMillis());
        }
    }

    /** Logging in takes several round trips, and a new process. */
    boolean isLoggingIn() {
        return connection == null;
    }

    /** Another login has succeeded, so ours is about to, or was lost on the way. */
    void loginSeen() {
        if (isLoggingIn()) {
            quietMillis.set(0);
        }
    }

    /** Returns with the answer, or at once if another thread is waiting for one. */
    void ask() {
        if (!asking.compareAndSet(false, true)) {
            return;
        }
        boolean silent = false;
        try {
            awaitsAnswer = true;
            silent = !exchange();
        } catch (RuntimeException | Error e) {
            Failures.tolerate("ask whether a server answers", e);
        } finally {
            if (!silent) {
                awaitsAnswer = false;
                quietMillis.set(0);
            }
            asking.set(false);
        }
    }

    /** Whether the server answered. A refusal is an answer too, since nobody has to wait for it. */
    private boolean exchange() {
        Connection open = connection;
        boolean usable = false;
        try {
            if (open == null) {
                open = connect.run();
                open.setNetworkTimeout(Runnable::run, reconnectAfterMillis);
                connection = open;
            }
            if (!closed) {
                Rows.run(open, "");
                usable = true;
            }
            return true;
        } catch (SQLException e) {
            return !Failures.isNetworkTimeout(e);
        } finally {
            if (!usable) {
                connection = null;
                Failures.discard(open);
            }
        }
    }

    @Override
    public void close() {
        closed = true;
        Failures.discard(connection);
    }
}
