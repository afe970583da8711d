package io.shardfold.internal.core.threads;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.SqlWork;
import java.sql.SQLException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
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
        // Unlike a CompletableFuture, it needs no memory to report that there is none.
        FutureTask<T> task = new FutureTask<>(work::run);
        new DeepStack(task).start();
        boolean interrupted = false;
        try {
            while (true) {
                try {
                    return task.get();
                } catch (InterruptedException e) {
                    interrupted = true;
                }
            }
        } catch (ExecutionException e) {
            throw Errors.unwrapped(e);
        } finally {
            if (interrupted) {
                currentThread().interrupt();
            }
        }
    }
}
