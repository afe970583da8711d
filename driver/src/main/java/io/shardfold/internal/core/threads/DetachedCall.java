package io.shardfold.internal.core.threads;

import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.SqlWork;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A call that nothing can interrupt, made on a thread of its own so that the caller can stop waiting for it. A result
 * that has not been taken when the errand is closed is closed too, however late it comes.
 */
public final class DetachedCall<T> implements AutoCloseable {
    private @Nullable T result;
    private @Nullable Throwable failure;
    private boolean ended;
    private boolean abandoned;

    private DetachedCall() {}

    /** The thread inherits the caller's class loader and security context, which logging in may need. */
    public static <T> DetachedCall<T> start(String name, SqlWork<T> call) {
        DetachedCall<T> errand = new DetachedCall<>();
        Thread thread = new Thread(() -> errand.run(call), name);
        thread.setDaemon(true);
        thread.start();
        return errand;
    }

    private void run(SqlWork<T> call) {
        try {
            T value = call.run();
            if (!end(value, null)) {
                Failures.discard(value);
            }
        } catch (Throwable e) {
            end(null, e);
        }
    }

    private synchronized boolean end(@Nullable T value, @Nullable Throwable thrown) {
        result = value;
        failure = thrown;
        ended = true;
        notifyAll();
        return !abandoned;
    }

    /** Like a read from a socket, this does not end at an interrupt. */
    public synchronized boolean endsWithin(Duration time) {
        Deadline deadline = Deadline.in(time);
        boolean interrupted = false;
        while (!ended && !deadline.hasPassed()) {
            try {
                wait(time.toMillis());
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        return ended;
    }

    /** The outcome of a call that has ended. */
    public synchronized T take() throws SQLException {
        Failures.rethrow(failure);
        T taken = Objects.requireNonNull(result);
        result = null;
        return taken;
    }

    @Override
    public synchronized void close() {
        abandoned = true;
        Failures.discard(result);
    }
}
