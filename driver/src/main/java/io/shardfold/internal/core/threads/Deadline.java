package io.shardfold.internal.core.threads;

import io.shardfold.internal.core.Errors;
import java.sql.SQLException;
import java.time.Duration;

/** A moment on the JVM's monotonic clock. */
public record Deadline(long nanos) {
    public static Deadline in(Duration time) {
        return new Deadline(System.nanoTime() + time.toNanos());
    }

    public boolean hasPassed() {
        return System.nanoTime() - nanos >= 0;
    }

    public static void pause(long millis) throws SQLException {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            throw interrupted();
        }
    }

    public static SQLException interrupted() {
        Thread.currentThread().interrupt();
        return Errors.server(Errors.CANCELED, "canceling statement because its thread was interrupted");
    }

    public boolean isAfter(Deadline other) {
        return nanos - other.nanos > 0;
    }
}
