package io.shardfold.internal.tx;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Talks to several servers at once. The calling thread takes the first, so that one server costs no change of thread.
 * No method returns before every task has ended, since the caller is about to use the same connections.
 */
final class Parallel {
    /** Tasks that end this soon after a failure are not worth the connection that a cancel request takes. */
    private static final long CANCEL_EVERY_MILLIS = 50;

    interface Task<I, T extends @Nullable Object> {
        T run(I item) throws SQLException;
    }

    interface Action<I> {
        void run(I item) throws SQLException;
    }

    private final Executor threads;

    Parallel(Executor threads) {
        this.threads = threads;
    }

    /** The results in the order of the items, or the first failure, upon which the other tasks are cancelled. */
    <I, T extends @Nullable Object> List<T> map(List<I> items, Task<I, T> task, Runnable cancel) throws SQLException {
        if (items.size() == 1) {
            return Collections.singletonList(task.run(items.get(0)));
        }
        List<T> results = new ArrayList<>(Collections.nCopies(items.size(), null));
        AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();
        CountDownLatch running = new CountDownLatch(items.size());
        runAll(items.size(), index -> {
            boolean failedFirst = false;
            try {
                results.set(index, task.run(items.get(index)));
            } catch (SQLException | RuntimeException | Error e) {
                failedFirst = failure.compareAndSet(null, e);
            }
            running.countDown();
            if (failedFirst) {
                cancelUntilDone(running, cancel);
            }
        });
        Throwable thrown = failure.get();
        if (thrown == null) {
            return Collections.unmodifiableList(results);
        }
        results.forEach(Failures::discard);
        if (thrown instanceof SQLException e) {
            throw e;
        }
        if (thrown instanceof Error e) {
            throw e;
        }
        throw (RuntimeException) thrown;
    }

    /** Runs every action to its end, and returns the failures by item, in the order of the items. */
    <I> Map<I, SQLException> attempt(List<I> items, Action<I> action) {
        if (items.size() == 1) {
            try {
                action.run(items.get(0));
                return Map.of();
            } catch (SQLException e) {
                return Map.of(items.get(0), e);
            }
        }
        @Nullable SQLException[] errors = new SQLException[items.size()];
        runAll(items.size(), index -> {
            try {
                action.run(items.get(index));
            } catch (SQLException e) {
                errors[index] = e;
            }
        });
        Map<I, SQLException> failures = new LinkedHashMap<>();
        for (int i = 0; i < errors.length; i++) {
            SQLException error = errors[i];
            if (error != null) {
                failures.put(items.get(i), error);
            }
        }
        return Collections.unmodifiableMap(failures);
    }

    /** Runs every action to its end, and throws the first item's failure. */
    <I> void forEach(List<I> items, Action<I> action) throws SQLException {
        Map<I, SQLException> failures = attempt(items, action);
        if (!failures.isEmpty()) {
            throw failures.values().iterator().next();
        }
    }

    private void runAll(int count, IntConsumer task) {
        List<CompletableFuture<Void>> others = new ArrayList<>();
        try {
            for (int i = 1; i < count; i++) {
                int index = i;
                others.add(CompletableFuture.runAsync(() -> task.accept(index), this::start));
            }
            if (count > 0) {
                task.accept(0);
            }
        } finally {
            others.forEach(CompletableFuture::join);
        }
    }

    /** The threads are gone once the session has been closed, and the task then fails by itself. */
    private void start(Runnable task) {
        try {
            threads.execute(task);
        } catch (RejectedExecutionException e) {
            task.run();
        }
    }

    /** Once is not enough: a server ignores a cancel request that arrives before the statement. */
    private static void cancelUntilDone(CountDownLatch running, Runnable cancel) {
        try {
            while (!running.await(CANCEL_EVERY_MILLIS, TimeUnit.MILLISECONDS)) {
                cancel.run();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
