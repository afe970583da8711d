package io.shardfold.internal.cluster.lease;

import io.shardfold.internal.connection.Activity;
import io.shardfold.internal.connection.Endpoint;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.threads.Deadline;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.ShardMap;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The thread that keeps a JVM's lease on the map, so that no statement has to ask home.
 *
 * <p>It renews the lease long before its end, and gives it up as soon as a change is announced. Unless a session
 * asks, it takes a new one only after a pause, so a migration does not make idle clients load a map for each of its
 * statements. While home does not answer, the {@linkplain NodeLeases nodes extend} the last lease.
 */
public final class LeaseKeeper implements Runnable {
    private static final Duration RENEW_EVERY = Duration.ofSeconds(1);
    private static final Duration DRAIN_BETWEEN_RENEWALS = Duration.ofMillis(50);

    /** Longer than the largest map may take to load. */
    private static final Duration LONGEST_WAIT = Duration.ofSeconds(150);

    private static final int LISTEN_MILLIS = 100;
    private static final int HELD_LISTEN_MILLIS = 20;

    private static final Duration RECONNECT_EVERY = Duration.ofMillis(200);

    /** The nodes are asked when a lease has less time left, which shows that its renewal is late. */
    private static final Duration EXTEND_BEFORE_END = Duration.ofMillis(1600);

    /** Home answers, but has no such database, role or catalog any more. */
    private static final Pattern DISOWNED = Pattern.compile("(28|3D|3F|42)...");

    /** The last lease from home, for as long as home has not been told that we have let go of it. */
    private record Tenure(Lease lease, ShardMap map, String grantedAt) {}

    private final Endpoint endpoint;
    private final NodeLeases nodeLeases;
    private final Handovers handovers;
    private final BooleanSupplier hasUncheckedStatements;
    private final UUID client = UUID.randomUUID();

    private volatile @Nullable Lease lease;
    private volatile @Nullable Lease extension;
    private volatile @Nullable Tenure tenure;
    private volatile long failures;
    private volatile int failuresInARow;
    private volatile List<Node> knownNodes = List.of();
    private volatile boolean hasSeenCatalog;
    private volatile boolean stopped;

    // Guarded by this.
    private boolean wanted = true;
    private long failedExtensions;
    private @Nullable SQLException lastFailure;

    // The keeper's own.
    private @Nullable LeaseProtocol office;
    private @Nullable Lease previous;
    private boolean drained;
    private boolean started;

    public LeaseKeeper(
            Endpoint endpoint, NodeLeases nodeLeases, Handovers handovers, BooleanSupplier hasUncheckedStatements) {
        this.handovers = handovers;
        this.nodeLeases = nodeLeases;
        this.endpoint = endpoint;
        this.hasUncheckedStatements = hasUncheckedStatements;
    }

    /** A lease that is valid now. */
    public Lease lease(Activity asking) throws SQLException {
        Lease current = validLease();
        return current != null ? current : awaitLease(asking);
    }

    private @Nullable Lease validLease() {
        Lease granted = lease;
        if (granted != null && !granted.end().hasPassed()) {
            return granted;
        }
        Lease extended = extension;
        return extended != null && !extended.end().hasPassed() ? extended : null;
    }

    /** Null while it is changing. It waits for nothing. */
    public @Nullable ShardMap latestMap() {
        Tenure held = tenure;
        return held == null ? null : held.map;
    }

    public boolean hasMap() {
        return validLease() != null;
    }

    /** False if only other nodes vouch for the map. It waits for nothing. */
    public boolean covers(Node node) {
        Lease current = extension == null ? null : validLease();
        return current == null || current.covers(node);
    }

    /** Whether there is a map with nodes, which can be kept without home. */
    public boolean canDoWithoutHome() {
        return tenure != null;
    }

    /** Whether the last attempts to reach home have failed. */
    public boolean hasLostHome() {
        return failuresInARow >= 2;
    }

    /** Grows whenever the connection to home fails, as others may then have too. */
    public long failures() {
        return failures;
    }

    /** The nodes that vouch for the map in home's place; none while home does. */
    public List<Node> vouchingNodes() {
        Lease current = validLease();
        Set<Node> nodes = current == null ? null : current.onlyOn();
        return nodes == null
                ? List.of()
                : knownNodes.stream().filter(nodes::contains).toList();
    }

    /** To be called several times a second, on another thread than the keeper's, which may be waiting for home. */
    @SuppressWarnings("ReferenceEquality")
    public void extendIfDue() {
        Tenure held = tenure;
        if (held == null || stopped || lasts(held.lease) || lasts(extension)) {
            return;
        }
        Deadline end = Deadline.in(Lease.LENGTH);
        Set<Node> nodes = Set.of();
        boolean revoked = false;
        try {
            nodes = nodeLeases.extend(client, held.grantedAt, held.map.nodes());
        } catch (NodeLeases.Revoked e) {
            revoked = true;
        }
        synchronized (this) {
            if (tenure == held && revoked) {
                letGo();
            } else if (tenure == held && !nodes.isEmpty()) {
                extension = held.lease.extendedOn(nodes, end);
            } else {
                failedExtensions++;
            }
            notifyAll();
        }
    }

    private static boolean lasts(@Nullable Lease lease) {
        return lease != null && lease.end().isAfter(Deadline.in(EXTEND_BEFORE_END));
    }

    private synchronized void letGo() {
        tenure = null;
        lease = null;
        extension = null;
    }

    /** One failure may be that of a connection which broke long ago, so a session gives up only after two. */
    private synchronized Lease awaitLease(Activity asking) throws SQLException {
        long failuresBefore = failures;
        long failedExtensionsBefore = failedExtensions;
        Deadline deadline = Deadline.in(LONGEST_WAIT);
        while (true) {
            Lease current = validLease();
            if (current != null) {
                return current;
            }
            boolean nodesMayHelp = tenure != null && failedExtensions == failedExtensionsBefore;
            if (lastFailure != null && failures >= failuresBefore + 2 && !nodesMayHelp) {
                throw new SQLException(
                        "Could not confirm the shard map with home: " + lastFailure.getMessage(),
                        lastFailure.getSQLState(),
                        lastFailure);
            }
            if (stopped) {
                throw Failures.connectionClosed();
            }
            if (deadline.hasPassed()) {
                throw Errors.server(
                        Failures.LOCK_TIMEOUT,
                        "a change of the shard map has not finished on home",
                        "Look in pg_stat_activity on home for a schema change or a move that is stuck in its commit.");
            }
            asking.checkNotInterrupted();
            if (!wanted) {
                wanted = true;
                notifyAll();
            }
            try {
                wait(100);
            } catch (InterruptedException e) {
                throw Deadline.interrupted();
            }
        }
    }

    public Handovers handovers() {
        return handovers;
    }

    public List<Node> knownNodes() {
        return knownNodes;
    }

    public boolean hasSeenCatalog() {
        return hasSeenCatalog;
    }

    public synchronized void stop() {
        stopped = true;
        notifyAll();
    }

    /** An {@link Error} ends it, and it can then be run again. */
    @Override
    public void run() {
        if (started) {
            fail(new SQLException("its thread met an error, such as a lack of memory, that the log shows", "53000"));
        }
        started = true;
        while (awaitDemand()) {
            try {
                if (office == null) {
                    office = LeaseProtocol.open(endpoint, client);
                }
                keep(office);
            } catch (SQLException e) {
                fail(e);
            } catch (RuntimeException e) {
                fail(new SQLException(e.toString(), "XX000", e));
            }
        }
        Failures.discard(office);
    }

    private synchronized boolean awaitDemand() {
        Deadline pause = Deadline.in(failuresInARow > 0 && tenure != null ? RECONNECT_EVERY : RENEW_EVERY);
        while (!wanted && !stopped && !pause.hasPassed()) {
            try {
                wait(RECONNECT_EVERY.toMillis());
            } catch (InterruptedException e) {
                // Sessions depend on this thread, so only stop() ends it.
            }
        }
        return !stopped;
    }

    /** Holds a lease until a change is pending or the keeper is stopped. */
    private void keep(LeaseProtocol office) throws SQLException {
        while (!stopped && renew(office)) {
            awaitRenewal(office);
        }
        // Sessions must stop using the lease before home learns that they have.
        letGo();
        drained = false;
        office.release();
        if (!stopped) {
            office.awaitChange();
        }
        if (hasUncheckedStatements.getAsBoolean()) {
            want();
        }
    }

    /** A mover waits only for the writes of clients that have a lease. */
    private synchronized void want() {
        wanted = true;
    }

    private void awaitRenewal(LeaseProtocol office) throws SQLException {
        if (previous != null && previous.rowsMoving()) {
            // Nobody tells us if the move is rolled back, and the sessions are waiting.
            office.awaitNotice(HELD_LISTEN_MILLIS);
            return;
        }
        Deadline renewal = Deadline.in(RENEW_EVERY);
        boolean due = false;
        while (!due && !stopped) {
            due = office.awaitNotice(LISTEN_MILLIS) || renewal.hasPassed();
        }
    }

    private boolean renew(LeaseProtocol office) throws SQLException {
        // Counted from before we ask, so that the lease ends here no later than it does on home.
        Deadline end = Deadline.in(Lease.LENGTH);
        LeaseProtocol.Grant grant = office.renew(drained).orElse(null);
        if (grant == null) {
            return false;
        }
        hasSeenCatalog = office.hasCatalog();
        Tenure held = tenure;
        if (held != null && held.lease.version() != grant.version()) {
            letGo();
        }
        Lease same =
                previous != null && previous.version() == grant.version() && previous.map() != null ? previous : null;
        ShardMap map = same != null ? same.map() : office.load(handovers);
        Map<Long, Long> placings = same != null ? same.placings() : map == null ? Map.of() : office.placings();
        publish(
                new Lease(
                        grant.version(),
                        map,
                        placings,
                        end,
                        grant.rowsMoving(),
                        grant.clientsHeld(),
                        grant.changeComing(),
                        grant.configuration(),
                        null),
                grant.time());
        if (grant.rowsMoving() && !drained && drain()) {
            drained = true;
            return renew(office);
        }
        drained &= grant.rowsMoving();
        return true;
    }

    private synchronized void publish(Lease granted, String time) {
        ShardMap map = granted.map();
        tenure = map == null || map.nodes().isEmpty() ? null : new Tenure(granted, map, time);
        extension = null;
        failuresInARow = 0;
        previous = granted;
        lease = granted;
        // Recovery must learn of a new catalog even if no session asks.
        wanted = !hasSeenCatalog;
        lastFailure = null;
        if (granted.map() != null) {
            knownNodes = granted.map().nodes();
        }
        notifyAll();
    }

    private boolean drain() throws SQLException {
        Deadline deadline = Deadline.in(DRAIN_BETWEEN_RENEWALS);
        while (hasUncheckedStatements.getAsBoolean()) {
            if (deadline.hasPassed()) {
                return false;
            }
            Deadline.pause(1);
        }
        return true;
    }

    /** The database may be another one by the time we are connected again, so the map is then read anew. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // Other threads only read the counts.
    private synchronized void fail(SQLException error) {
        Failures.tolerate("renew the lease on the shard map", error);
        // Home forgets a client without a catalog when its connection ends, so that lease is void.
        if (tenure == null
                || DISOWNED.matcher(String.valueOf(error.getSQLState())).matches()) {
            letGo();
        }
        previous = null;
        drained = false;
        Failures.discard(office);
        office = null;
        wanted = ++failuresInARow == 1;
        lastFailure = error;
        failures++;
        notifyAll();
    }
}
