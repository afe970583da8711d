package io.shardfold.internal.core;

import java.sql.SQLException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** Runs work that recurses over a deeply nested statement, for which the application's thread has too little stack. */
public final class DeepStack extends Thread {
    /** Only the part that is used takes memory. */
    private static final long BYTES = 256L << 20;

    private DeepStack(Runnable work) {
        super(null, work, "shardfold-deep-statement", BYTES);
        setDaemon(true);
    }

    /** Waits for the work, as uninterruptibly as for a server, and throws what it threw. */
    public static <T extends @Nullable Object> T run(SqlWork<T> work) throws SQLException {
        if (currentThread() instanceof DeepStack) {
            return work.run();
        }
        try {
            return CompletableFuture.supplyAsync(() -> unchecked(work), task -> new DeepStack(task).start())
                    .join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof SQLException failure) {
                throw failure;
            }
            if (e.getCause() instanceof Error error) {
                throw error;
            }
            throw e.getCause() instanceof RuntimeException unchecked ? unchecked : e;
        }
    }

    private static <T extends @Nullable Object> T unchecked(SqlWork<T> work) {
        try {
            return work.run();
        } catch (SQLException e) {
            throw new CompletionException(e);
        }
    }
}
