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
import java.util.UUID;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The thread that keeps a JVM's lease on the map, so that no statement has to ask home.
 *
 * <p>It renews the lease long before its end, and gives it up as soon as a change is announced. It takes a new one only
 * when a session asks, so a migration does not make idle clients load a map for each of its statements.
 */
public final class LeaseKeeper implements Runnable {
    private static final Duration RENEW_EVERY = Duration.ofSeconds(1);
    private static final Duration DRAIN_BETWEEN_RENEWALS = Duration.ofMillis(50);

    /** Longer than the largest map may take to load. */
    private static final Duration LONGEST_WAIT = Duration.ofSeconds(150);

    private static final int LISTEN_MILLIS = 100;
    private static final int HELD_LISTEN_MILLIS = 20;

    private final Endpoint endpoint;
    private final BooleanSupplier hasUncheckedStatements;
    private final UUID client = UUID.randomUUID();

    private volatile @Nullable Lease lease;
    private volatile List<Node> knownNodes = List.of();
    private volatile boolean hasSeenCatalog;
    private volatile boolean stopped;

    // Guarded by this.
    private boolean wanted = true;
    private long failures;
    private @Nullable SQLException lastFailure;

    // The keeper's own.
    private @Nullable LeaseProtocol office;
    private @Nullable Lease previous;
    private boolean drained;
    private boolean started;

    public LeaseKeeper(Endpoint endpoint, BooleanSupplier hasUncheckedStatements) {
        this.endpoint = endpoint;
        this.hasUncheckedStatements = hasUncheckedStatements;
    }

    /** A lease that is valid now. */
    public Lease lease(Activity asking) throws SQLException {
        Lease current = lease;
        return current != null && !current.end().hasPassed() ? current : awaitLease(asking);
    }

    /** One failure may be that of a connection which broke long ago, so a session gives up only after two. */
    private synchronized Lease awaitLease(Activity asking) throws SQLException {
        long failuresBefore = failures;
        Deadline deadline = Deadline.in(LONGEST_WAIT);
        while (true) {
            Lease current = lease;
            if (current != null && !current.end().hasPassed()) {
                return current;
            }
            if (lastFailure != null && failures >= failuresBefore + 2) {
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
        while (!wanted && !stopped) {
            try {
                wait();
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
        lease = null;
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
        if (previous != null && previous.clientsHeld()) {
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
        ShardMap map = previous != null && previous.version() == grant.version() ? previous.map() : null;
        publish(new Lease(
                grant.version(),
                map == null ? office.load() : map,
                end,
                grant.clientsHeld(),
                grant.changeComing(),
                grant.configuration()));
        if (grant.clientsHeld() && !drained && drain()) {
            drained = true;
            return renew(office);
        }
        drained &= grant.clientsHeld();
        return true;
    }

    private synchronized void publish(Lease granted) {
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

    /** The database may be another one by the time we are connected again, so we keep nothing. */
    private synchronized void fail(SQLException error) {
        Failures.tolerate("renew the lease on the shard map", error);
        // Home forgets a client without a catalog when its connection ends, so that lease is void.
        lease = null;
        previous = null;
        drained = false;
        Failures.discard(office);
        office = null;
        wanted = false;
        lastFailure = error;
        failures++;
        notifyAll();
    }
}
