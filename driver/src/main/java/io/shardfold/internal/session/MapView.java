package io.shardfold.internal.session;

import io.shardfold.internal.cluster.lease.Lease;
import io.shardfold.internal.cluster.lease.LeaseKeeper;
import io.shardfold.internal.cluster.lease.MapDifference;
import io.shardfold.internal.connection.Activity;
import io.shardfold.internal.connection.Link;
import io.shardfold.internal.connection.Links;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.threads.Deadline;
import io.shardfold.internal.metadata.MapLoader;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.ShardMap;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The map as one session sees it, and the checks that it has not acted on one that was replaced meanwhile. */
final class MapView {
    /** A mover that has frozen must not hold us for ever. The checks after each statement keep us right without it. */
    private static final Duration LONGEST_HOLD = Duration.ofSeconds(10);

    private static final String LOCKS_ANY = """
            SELECT EXISTS (
                SELECT FROM pg_catalog.pg_locks held JOIN pg_catalog.pg_class ON pg_class.oid = held.relation
                WHERE held.pid = pg_catalog.pg_backend_pid() AND relname = ANY (?::name[]))""";

    private final LeaseKeeper keeper;
    private final Links links;
    private final Activity activity;
    private final SessionState state;

    private boolean hasOwnChanges;
    private @Nullable ShardMap own;
    private long ownBasis;
    private String ownViews = "";
    private String configuration = "";
    private ShardMap latest = ShardMap.EMPTY;

    MapView(LeaseKeeper keeper, Links links, Activity activity, SessionState state) {
        this.keeper = keeper;
        this.links = links;
        this.activity = activity;
        this.state = state;
    }

    /** A lease that is valid now, on all servers that the running statement has used. */
    Lease lease() throws SQLException {
        Lease lease = keeper.lease(activity);
        if (lease.onlyOn() != null) {
            for (Link link : links.used()) {
                if (!lease.covers(link.node())) {
                    throw notCovered(link.node());
                }
            }
        }
        return lease;
    }

    /** Returns when the server is known to be as the map says. Any thread may ask. */
    void checkCovers(Node server) throws SQLException {
        if (!keeper.covers(server)) {
            throw notCovered(server);
        }
        keeper.handovers().await(server, activity);
    }

    private static SQLException notCovered(Node node) {
        return Errors.server(
                "08006",
                node + " is not available: neither it nor home has confirmed the shard map",
                "Check that their servers run and can be reached.");
    }

    /**
     * A lease under which no rows move until the running statement has ended: either the mover waits for us, or we for the
     * mover. One that holds all clients is waiting for open transactions, so those go on unprotected.
     */
    Lease leaseToKeep(boolean holdsLocks) throws SQLException {
        for (Deadline deadline = Deadline.in(LONGEST_HOLD); ; Deadline.pause(2)) {
            activity.setMayCommitUnchecked(true);
            Lease lease = lease();
            if (!lease.rowsMoving()) {
                return lease;
            }
            activity.setMayCommitUnchecked(false);
            if (deadline.hasPassed() || (holdsLocks && lease.clientsHeld())) {
                return lease;
            }
            activity.checkNotInterrupted();
        }
    }

    /** Returns when the mover has committed or given way, which it does if it needs a lock of ours. */
    void awaitEndOfMove(Lease since) throws SQLException {
        for (Lease now = lease(); now.rowsMoving() && now.version() == since.version(); now = lease()) {
            activity.checkNotInterrupted();
            Deadline.pause(2);
        }
    }

    /** Waits while clients are held. Only for a session that holds no locks, for which the mover could be waiting. */
    Lease leaseToStartWith() throws SQLException {
        Lease lease = lease();
        if (lease.clientsHeld()) {
            for (Deadline deadline = Deadline.in(LONGEST_HOLD);
                    lease.clientsHeld() && !deadline.hasPassed();
                    lease = lease()) {

                activity.checkNotInterrupted();
                Deadline.pause(2);
            }
        }
        return lease;
    }

    @SuppressWarnings("ReferenceEquality") // A map is replaced, never changed.
    ShardMap current() throws SQLException {
        Lease lease = lease();
        if (!configuration.equals(lease.configuration())) {
            configuration = lease.configuration();
            state.configurationChanged();
        }
        ShardMap shared = hasOwnChanges ? null : lease.map();
        ShardMap map = shared != null
                        && (state.temporaryViews().isEmpty() || shared.nodes().isEmpty())
                ? shared
                : own(lease);
        if (map != latest) {
            latest = map;
            state.mapChanged(map);
            links.keepOnly(map.nodesAndStandbys());
        }
        return map;
    }

    /** Read on the session's own connection, which sees its uncommitted changes and temporary views, and holds its locks. */
    private ShardMap own(Lease lease) throws SQLException {
        if (own == null || ownBasis != lease.version() || !ownViews.equals(state.temporaryViews())) {
            Link home = links.to(Node.HOME);
            if (home.isIdle() && !home.isEnlisted()) {
                home.setAutoCommit(true);
            }
            ShardMap loaded = MapLoader.load(
                    home.connection(), query -> TemporaryViews.qualify(query, state.temporaryRelations()));
            if (loaded.version() < lease.version()) {
                throw Failures.retryTransaction("the schema has changed since the transaction began");
            }
            own = loaded;
            ownBasis = lease.version();
            ownViews = state.temporaryViews();
        }
        return own;
    }

    /** The map that the running statement last saw. */
    ShardMap latest() {
        return latest;
    }

    boolean isPassThrough() {
        return keeper.knownNodes().isEmpty();
    }

    void schemaChanged() {
        hasOwnChanges = true;
        own = null;
    }

    void forgetOwn() {
        own = null;
    }

    void transactionEnded() {
        if (hasOwnChanges) {
            hasOwnChanges = false;
            own = null;
        }
    }

    /** A node that joined meanwhile has copied the schema without this transaction's changes. */
    void checkSameNodes(Lease since) throws SQLException {
        Lease now = lease();
        if (now.version() != since.version()
                && MapDifference.between(since, now)
                        .map(MapDifference::changedNodes)
                        .orElse(false)) {
            throw Failures.retryTransaction("the set of nodes changed while the transaction was changing the schema");
        }
    }

    /** Whether a node that the latest statement used has lost rows to others since it was planned. */
    boolean usedFormerOwner(Lease planned, Lease now) {
        Optional<MapDifference> difference = MapDifference.between(planned, now);
        return links.used().stream()
                .anyMatch(link -> !link.isHome()
                        && difference
                                .map(known -> known.tookBucketsFrom(link.node()) || known.changedShardKey())
                                .orElse(false));
    }

    /**
     * Whether the latest statement might have been planned differently with the newer map. In a transaction its locks
     * show which relations it used, so that a change to any other goes unnoticed.
     */
    boolean affectsStatement(Lease planned, Lease now) throws SQLException {
        MapDifference difference = MapDifference.between(planned, now).orElse(null);
        if (difference == null || usedFormerOwner(planned, now)) {
            return true;
        }
        List<Link> used = links.used();
        if (difference.changedNodes() && links.written().size() > 1) {
            return true;
        }
        Object changed = difference.changedRelations().toArray(String[]::new);
        if (((String[]) changed).length == 0) {
            return false;
        }
        for (Link link : used) {
            if (link.isEnlisted() ? Rows.test(link.connection(), LOCKS_ANY, changed) : !link.isHome()) {
                return true;
            }
        }
        return false;
    }
}
