package io.shardfold.internal.core.threads;

import io.shardfold.internal.core.Failures;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Talks to several servers at once. The calling thread takes the first, so that one server costs no change of thread.
 * No method returns before every task has ended, since the caller is about to use the same connections.
 */
public final class Parallel {
    /** Tasks that end this soon after a failure are not worth the connection that a cancel request takes. */
    private static final long CANCEL_EVERY_MILLIS = 50;

    public interface Task<I, T extends @Nullable Object> {
        T run(I item) throws SQLException;
    }

    public interface Action<I> {
        void run(I item) throws SQLException;
    }

    private final Executor threads;

    public Parallel(Executor threads) {
        this.threads = threads;
    }

    /** The results in the order of the items, or the first failure, upon which the other tasks are cancelled. */
    public <I, T extends @Nullable Object> List<T> map(List<I> items, Task<I, T> task, Runnable cancel)
            throws SQLException {
        if (items.size() == 1) {
            return Collections.singletonList(task.run(items.get(0)));
        }
        List<T> results = new ArrayList<>(Collections.nCopies(items.size(), null));
        AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();
        Pending running = new Pending(0);
        runAll(items.size(), index -> {
            boolean failedFirst = false;
            // In this order, a task either sees the failure or is seen by whoever cancels.
            running.add(1);
            try {
                if (failure.get() == null) {
                    results.set(index, task.run(items.get(index)));
                }
            } catch (SQLException | RuntimeException | Error e) {
                failedFirst = failure.compareAndSet(null, e);
            } finally {
                running.add(-1);
            }
            // Once is not enough: a server ignores a cancel request that arrives before the statement.
            while (failedFirst && !running.endsWithin(CANCEL_EVERY_MILLIS)) {
                cancel.run();
            }
        });
        if (failure.get() != null) {
            results.forEach(Failures::discard);
            Failures.rethrow(failure.get());
        }
        return Collections.unmodifiableList(results);
    }

    /** Runs every action to its end, and returns the failures by item, in the order of the items. */
    public <I> Map<I, SQLException> attempt(List<I> items, Action<I> action) {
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
    public <I> void forEach(List<I> items, Action<I> action) throws SQLException {
        Map<I, SQLException> failures = attempt(items, action);
        if (!failures.isEmpty()) {
            throw failures.values().iterator().next();
        }
    }

    /** Once the first task has started, nothing here needs memory, so running out of it cannot strand the caller. */
    private void runAll(int count, IntConsumer task) {
        Pending pending = new Pending(count);
        @Nullable Throwable[] thrown = new Throwable[1];
        Runnable[] jobs = new Runnable[count];
        Arrays.setAll(jobs, index -> () -> {
            try {
                task.accept(index);
            } catch (RuntimeException | Error e) {
                thrown[0] = e;
            } finally {
                pending.add(-1);
            }
        });
        for (int i = 1; i < count; i++) {
            start(jobs[i]);
        }
        if (count > 0) {
            jobs[0].run();
        }
        pending.await();
        if (thrown[0] instanceof Error e) {
            throw e;
        }
        if (thrown[0] instanceof RuntimeException e) {
            throw e;
        }
    }

    /** There is no thread to be had if memory is short, or once the session has been closed. */
    private void start(Runnable job) {
        try {
            threads.execute(job);
        } catch (RejectedExecutionException | OutOfMemoryError e) {
            job.run();
        }
    }

    /** Counts tasks. It waits on a monitor, since the locks and futures of the JDK allocate. Interrupts are put off. */
    private static final class Pending {
        private int count;

        Pending(int count) {
            this.count = count;
        }

        synchronized void add(int tasks) {
            count += tasks;
            if (count == 0) {
                notifyAll();
            }
        }

        /** Each task ends by itself, or when the {@code Watchdog} hangs up on its server. */
        void await() {
            boolean ended = false;
            while (!ended) {
                ended = endsWithin(0);
            }
        }

        /** It may return false early. No time means no limit. */
        @SuppressWarnings("WaitNotInLoop") // Its callers have one.
        synchronized boolean endsWithin(long millis) {
            boolean interrupted = Thread.interrupted();
            try {
                if (count > 0) {
                    wait(millis);
                }
            } catch (InterruptedException e) {
                interrupted = true;
            }
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
            return count == 0;
        }
    }
}
