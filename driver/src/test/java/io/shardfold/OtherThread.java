package io.shardfold;

import io.shardfold.harness.Connectable;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;

/** Starts work that is expected to block, on a thread of its own. */
public final class OtherThread {
    private OtherThread() {}

    public static <T> Future<T> call(Callable<T> work) {
        FutureTask<T> task = new FutureTask<>(work);
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        thread.start();
        return task;
    }

    /** Runs statements on a new connection. */
    public static Future<?> execute(Connectable database, String... sql) {
        return call(() -> {
            database.execute(sql);
            return database;
        });
    }
}
