package io.shardfold.internal.cluster;

import static io.shardfold.internal.core.threads.Background.daemons;

import com.github.benmanes.caffeine.cache.Caffeine;
import io.shardfold.internal.cluster.commit.ProvisionalClaims;
import io.shardfold.internal.cluster.commit.Recovery;
import io.shardfold.internal.cluster.deadlock.DeadlockDetector;
import io.shardfold.internal.cluster.lease.Handovers;
import io.shardfold.internal.cluster.lease.LeaseKeeper;
import io.shardfold.internal.cluster.lease.NodeLeases;
import io.shardfold.internal.cluster.snapshot.Barrier;
import io.shardfold.internal.connection.Activity;
import io.shardfold.internal.connection.Endpoint;
import io.shardfold.internal.connection.LinkPool;
import io.shardfold.internal.connection.ServicePools;
import io.shardfold.internal.connection.SessionNames;
import io.shardfold.internal.connection.Watchdog;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.threads.Background;
import io.shardfold.internal.core.threads.Deadline;
import io.shardfold.internal.core.threads.Parallel;
import io.shardfold.internal.metadata.Node;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;

/**
 * What the sessions of one database and role share in a JVM: the lease on the map, threads, the driver's own
 * connections, and the background work. It starts with the first session and stops soon after the last.
 */
public final class Cluster {
    /** Spares an application without a pool a new map for each connection, and is shorter than DROP DATABASE waits. */
    private static final Duration LINGER = Duration.ofSeconds(1);

    /** Without home, the next session could not read the map again. */
    private static final Duration LINGER_WITHOUT_HOME = Duration.ofMinutes(10);

    private static final int TICKS_PER_RECOVERY = 10;

    private record PoolKey(Node node, boolean polls) {}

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
    private final Watchdog watchdog;
    private final ServicePools pools;
    private final LeaseKeeper keeper;
    private final Barrier barrier;
    private final SessionNames names;
    private final Map<PoolKey, LinkPool> linkPools = new ConcurrentHashMap<>();
    private final Map<Class<?>, Object> shared = new ConcurrentHashMap<>();
    private final Runnable recovery = chore("recover transactions", this::recover);
    private final Thread keeperThread;

    /** A lease that a JVM takes with it makes the next change of the map wait until it has run out. */
    private final Thread exitHook = daemons("shardfold-exit").newThread(this::stopAtExit);

    /** Guarded by {@link #RUNNING}. */
    private Deadline lastLeft = Deadline.in(Duration.ZERO);

    private volatile boolean retired;
    private volatile boolean stopped;

    private Cluster(Endpoint endpoint) {
        this.identity = endpoint.identity();
        this.watchdog = new Watchdog(endpoint, workers);
        this.pools = new ServicePools(endpoint, watchdog, timer, daemons("shardfold-pool"));
        this.keeper =
                new LeaseKeeper(endpoint, new NodeLeases(pools, parallel), new Handovers(pools), () -> sessions.stream()
                        .anyMatch(Activity::mayCommitUnchecked));
        this.keeperThread = Background.enduring("shardfold-lease", keeper);
        this.barrier = new Barrier(pools, parallel);
        this.names = new SessionNames(pools, parallel);
    }

    /** The one that a session with this endpoint would join, if that is running. */
    public static Optional<Cluster> find(Endpoint endpoint) {
        synchronized (RUNNING) {
            return Optional.ofNullable(RUNNING.get(endpoint.identity()));
        }
    }

    /** Whether it is no use asking home just now, while the map may be kept without it. */
    public boolean isHomeAway() {
        return keeper.canDoWithoutHome() && (keeper.hasLostHome() || watchdog.isSilent(Node.HOME));
    }

    /** The nodes that can answer in home's place, as far as we know. */
    public List<Node> standIns() {
        return keeper.knownNodes().stream()
                .filter(node -> keeper.covers(node) && !watchdog.isSilent(node))
                .toList();
    }

    public LinkPool linkPool(Node node, boolean polls) {
        return linkPools.computeIfAbsent(new PoolKey(node, polls), key -> new LinkPool());
    }

    /** The one object of a type that its sessions share. */
    public <T> T shared(Class<T> type, Supplier<T> make) {
        return type.cast(shared.computeIfAbsent(type, key -> make.get()));
    }

    /** The session shares its connections if so many others have their own. A few sessions would gain little by sharing. */
    public static Cluster join(Endpoint endpoint, Activity session, long dedicated) {
        synchronized (RUNNING) {
            Cluster cluster = RUNNING.computeIfAbsent(endpoint.identity(), key -> new Cluster(endpoint).start());
            if (cluster.sessions.stream()
                            .filter(other -> !other.links().shares())
                            .count()
                    >= dedicated) {
                session.links().share();
            }
            cluster.sessions.add(session);
            return cluster;
        }
    }

    public void leave(Activity session) {
        synchronized (RUNNING) {
            sessions.remove(session);
            lastLeft = Deadline.in(Duration.ZERO);
        }
    }

    private Cluster start() {
        timer.setRemoveOnCancelPolicy(true);
        DeadlockDetector detector = new DeadlockDetector(pools, parallel, watchdog);
        List<Runnable> chores = List.of(
                chore("watch the servers", watchdog::tick),
                chore("extend the lease on the nodes", keeper::extendIfDue),
                chore("close idle connections", () -> linkPools.values().forEach(LinkPool::tick)),
                chore("name the sessions", () -> names.publish(sessions)),
                chore("repeat a cancel request", () -> sessions.forEach(Activity::insist)),
                chore("look for deadlocks", () -> detector.check(sessions, keeper.knownNodes())),
                chore("stop", this::stopIfUnused));
        Background.enduring("shardfold-clock", () -> keepTime(chores)).start();
        keeperThread.start();
        unlessExiting(() -> Runtime.getRuntime().addShutdownHook(exitHook));
        return this;
    }

    /** Not the timer's job, since that drops a periodic task for good when one run fails. */
    private void keepTime(List<Runnable> chores) {
        for (long ticks = 0; !stopped; ticks++) {
            Background.sleep(Watchdog.TICK);
            chores.forEach(workers::execute);
            if (ticks % TICKS_PER_RECOVERY == 0) {
                workers.execute(recovery);
            }
        }
        workers.shutdown();
    }

    /** If it fails halfway, its next run goes on. */
    private void stopIfUnused() {
        if (retired || retire(true)) {
            retired = true;
            unlessExiting(() -> Runtime.getRuntime().removeShutdownHook(exitHook));
            keeper.stop();
            watchdog.close();
            pools.close();
            names.close();
            linkPools.values().forEach(LinkPool::close);
            timer.shutdownNow();
            stopped = true;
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
            Duration stay = keeper.hasLostHome() && keeper.hasMap() ? LINGER_WITHOUT_HOME : LINGER;
            return (!linger || Deadline.in(stay.negated()).isAfter(lastLeft))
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
    public Future<?> after(Duration delay, Runnable task) {
        return timer.schedule(() -> workers.execute(task), delay.toNanos(), TimeUnit.NANOSECONDS);
    }

    /** A task that does nothing while an earlier run of it is still going on, and whose failure awaits the next. */
    private static Runnable chore(String purpose, Chore chore) {
        AtomicBoolean busy = new AtomicBoolean();
        return () -> {
            if (busy.compareAndSet(false, true)) {
                try {
                    chore.run();
                } catch (SQLException | RuntimeException | Error e) {
                    Failures.tolerate(purpose, e);
                } finally {
                    busy.set(false);
                }
            }
        };
    }

    private void recover() throws SQLException {
        if (keeper.hasSeenCatalog()) {
            try {
                List<Node> vouching = keeper.vouchingNodes();
                Recovery work = new Recovery(pools, parallel);
                if (vouching.isEmpty()) {
                    work.run();
                    AbandonedLogs.remove(pools, parallel, keeper.knownNodes());
                    new ProvisionalClaims(pools, parallel).sweep(ProvisionalClaims.PATIENCE);
                } else {
                    work.runAmong(vouching);
                }
            } catch (RuntimeException e) {
                // A pool that is being closed may hand out a connection that it has emptied.
                if (!retired) {
                    throw e;
                }
            }
        }
    }

    /** For a session that has left something prepared. The delay lets the node notice that it has hung up. */
    @SuppressWarnings("FutureReturnValueIgnored") // The regular run would do as well.
    public void recoverSoon() {
        if (!timer.isShutdown()) {
            after(Watchdog.TICK, recovery);
        }
    }

    public Parallel parallel() {
        return parallel;
    }

    public Watchdog watchdog() {
        return watchdog;
    }

    public ServicePools pools() {
        return pools;
    }

    public LeaseKeeper keeper() {
        return keeper;
    }

    public Barrier barrier() {
        return barrier;
    }

    private interface Chore {
        void run() throws SQLException;
    }
}
