package io.shardfold.internal.tx;

import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * What the sessions of one database and role share in a JVM: the lease on the map, threads, the driver's own
 * connections, and the background work. It starts with the first session and stops soon after the last.
 */
final class Cluster {
    /** Spares an application without a pool a new map for each connection, and is shorter than DROP DATABASE waits. */
    private static final Duration LINGER = Duration.ofSeconds(1);

    private static final Duration WATCH_EVERY = Duration.ofMillis(200);
    private static final Duration RECOVER_EVERY = Duration.ofSeconds(2);

    private static final Map<Map<String, String>, Cluster> RUNNING = new HashMap<>();

    private final Map<String, String> identity;
    private final Set<Activity> sessions = ConcurrentHashMap.newKeySet();
    private final ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(1, daemons("shardfold-timer"));
    private final ExecutorService workers = Executors.newCachedThreadPool(daemons("shardfold-worker"));
    private final Parallel parallel = new Parallel(workers);
    private final ServicePools pools;
    private final LeaseKeeper keeper;
    private final Barrier barrier;
    private @Nullable Future<?> pendingStop;

    private Cluster(Endpoint endpoint) {
        this.identity = endpoint.identity();
        this.pools = new ServicePools(endpoint, timer, daemons("shardfold-pool"));
        this.keeper = new LeaseKeeper(endpoint, () -> sessions.stream().anyMatch(Activity::mayCommitUnchecked));
        this.barrier = new Barrier(pools, parallel);
    }

    static Cluster join(Endpoint endpoint, Activity session) {
        synchronized (RUNNING) {
            Cluster cluster = RUNNING.computeIfAbsent(endpoint.identity(), key -> new Cluster(endpoint).start());
            cluster.sessions.add(session);
            if (cluster.pendingStop != null) {
                cluster.pendingStop.cancel(false);
            }
            return cluster;
        }
    }

    void leave(Activity session) {
        synchronized (RUNNING) {
            if (sessions.remove(session) && sessions.isEmpty()) {
                pendingStop = after(LINGER, this::stopIfUnused);
            }
        }
    }

    private Cluster start() {
        timer.setRemoveOnCancelPolicy(true);
        daemons("shardfold-lease").newThread(keeper).start();
        Recovery recovery = new Recovery(pools, parallel);
        DeadlockDetector detector = new DeadlockDetector(pools, parallel);
        repeat(WATCH_EVERY, "repeat a cancel request", () -> sessions.forEach(Activity::insist));
        repeat(WATCH_EVERY, "look for deadlocks", () -> detector.check(sessions, keeper.knownNodes()));
        repeat(RECOVER_EVERY, "recover transactions", () -> {
            if (keeper.hasSeenCatalog()) {
                recovery.run();
            }
        });
        return this;
    }

    private void stopIfUnused() {
        synchronized (RUNNING) {
            if (!sessions.isEmpty() || !RUNNING.remove(identity, this)) {
                return;
            }
        }
        keeper.stop();
        pools.close();
        timer.shutdownNow();
        workers.shutdown();
    }

    /** The timer only hands work over, so that a server that does not answer delays nothing else. */
    Future<?> after(Duration delay, Runnable task) {
        return timer.schedule(() -> workers.execute(task), delay.toNanos(), TimeUnit.NANOSECONDS);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // It ends with the timer.
    private void repeat(Duration period, String purpose, Chore chore) {
        AtomicBoolean busy = new AtomicBoolean();
        Runnable once = () -> {
            try {
                chore.run();
            } catch (SQLException | RuntimeException e) {
                Failures.tolerate(purpose, e);
            } finally {
                busy.set(false);
            }
        };
        timer.scheduleWithFixedDelay(
                () -> {
                    if (busy.compareAndSet(false, true)) {
                        workers.execute(once);
                    }
                },
                WATCH_EVERY.toMillis(),
                period.toMillis(),
                TimeUnit.MILLISECONDS);
    }

    Parallel parallel() {
        return parallel;
    }

    ServicePools pools() {
        return pools;
    }

    LeaseKeeper keeper() {
        return keeper;
    }

    Barrier barrier() {
        return barrier;
    }

    /** They inherit nothing from the application's thread, which could keep its class loader alive. */
    private static ThreadFactory daemons(String name) {
        return task -> {
            Thread thread = new Thread(null, task, name, 0, false);
            thread.setDaemon(true);
            thread.setContextClassLoader(Cluster.class.getClassLoader());
            return thread;
        };
    }

    private interface Chore {
        void run() throws SQLException;
    }
}
