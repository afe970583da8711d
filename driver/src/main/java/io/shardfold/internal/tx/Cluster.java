package io.shardfold.internal.tx;

import com.github.benmanes.caffeine.cache.Caffeine;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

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

    /** Weak, so that pgjdbc can still close the connections of a session that the application has lost. */
    private final Set<Activity> sessions = Collections.newSetFromMap(Caffeine.newBuilder()
            .weakKeys()
            .executor(Runnable::run)
            .<Activity, Boolean>build()
            .asMap());

    private final ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(1, daemons("shardfold-timer"));
    private final ExecutorService workers = Executors.newCachedThreadPool(daemons("shardfold-worker"));
    private final Parallel parallel = new Parallel(workers);
    private final ServicePools pools;
    private final LeaseKeeper keeper;
    private final Barrier barrier;
    private final Runnable recovery = chore("recover transactions", this::recover);
    private final Thread keeperThread;

    /** A lease that a JVM takes with it makes the next change of the map wait until it has run out. */
    private final Thread exitHook = daemons("shardfold-exit").newThread(this::stopAtExit);

    /** Guarded by {@link #RUNNING}. */
    private Deadline lingerUntil = Deadline.in(LINGER);

    private Cluster(Endpoint endpoint) {
        this.identity = endpoint.identity();
        this.pools = new ServicePools(endpoint, timer, daemons("shardfold-pool"));
        this.keeper = new LeaseKeeper(endpoint, () -> sessions.stream().anyMatch(Activity::mayCommitUnchecked));
        this.keeperThread = daemons("shardfold-lease").newThread(keeper);
        this.barrier = new Barrier(pools, parallel);
    }

    static Cluster join(Endpoint endpoint, Activity session) {
        synchronized (RUNNING) {
            Cluster cluster = RUNNING.computeIfAbsent(endpoint.identity(), key -> new Cluster(endpoint).start());
            cluster.sessions.add(session);
            return cluster;
        }
    }

    void leave(Activity session) {
        synchronized (RUNNING) {
            sessions.remove(session);
            lingerUntil = Deadline.in(LINGER);
        }
    }

    private Cluster start() {
        timer.setRemoveOnCancelPolicy(true);
        keeperThread.start();
        unlessExiting(() -> Runtime.getRuntime().addShutdownHook(exitHook));
        DeadlockDetector detector = new DeadlockDetector(pools, parallel);
        repeat(WATCH_EVERY, chore("repeat a cancel request", () -> sessions.forEach(Activity::insist)));
        repeat(WATCH_EVERY, chore("look for deadlocks", () -> detector.check(sessions, keeper.knownNodes())));
        repeat(WATCH_EVERY, chore("stop", this::stopIfUnused));
        repeat(RECOVER_EVERY, recovery);
        return this;
    }

    private void stopIfUnused() {
        if (retire(true)) {
            unlessExiting(() -> Runtime.getRuntime().removeShutdownHook(exitHook));
            keeper.stop();
            pools.close();
            timer.shutdownNow();
            workers.shutdown();
        }
    }

    private void stopAtExit() {
        if (retire(false)) {
            keeper.stop();
            try {
                keeperThread.join(LINGER.toMillis());
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** If there is no session, makes sure that none will join. */
    private boolean retire(boolean linger) {
        synchronized (RUNNING) {
            return (!linger || lingerUntil.hasPassed())
                    && !sessions.iterator().hasNext()
                    && RUNNING.remove(identity, this);
        }
    }

    private static void unlessExiting(Runnable changeToHooks) {
        try {
            changeToHooks.run();
        } catch (IllegalStateException exiting) {
            // The lease then runs out by itself.
        }
    }

    /** The timer only hands work over, so that a server that does not answer delays nothing else. */
    Future<?> after(Duration delay, Runnable task) {
        return timer.schedule(() -> workers.execute(task), delay.toNanos(), TimeUnit.NANOSECONDS);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // It ends with the timer.
    private void repeat(Duration period, Runnable task) {
        timer.scheduleWithFixedDelay(
                () -> workers.execute(task), WATCH_EVERY.toMillis(), period.toMillis(), TimeUnit.MILLISECONDS);
    }

    /** A task that does nothing while an earlier run of it is still going on, and whose failure awaits the next. */
    private static Runnable chore(String purpose, Chore chore) {
        AtomicBoolean busy = new AtomicBoolean();
        return () -> {
            if (busy.compareAndSet(false, true)) {
                try {
                    chore.run();
                } catch (SQLException | RuntimeException e) {
                    Failures.tolerate(purpose, e);
                } finally {
                    busy.set(false);
                }
            }
        };
    }

    private void recover() throws SQLException {
        if (keeper.hasSeenCatalog()) {
            new Recovery(pools, parallel).run();
        }
    }

    /** For a session that has left something prepared. The delay lets the node notice that it has hung up. */
    @SuppressWarnings("FutureReturnValueIgnored") // The regular run would do as well.
    void recoverSoon() {
        if (!timer.isShutdown()) {
            after(WATCH_EVERY, recovery);
        }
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
