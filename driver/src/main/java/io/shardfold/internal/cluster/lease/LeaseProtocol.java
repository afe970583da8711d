package io.shardfold.internal.cluster.lease;

import io.shardfold.internal.connection.AdvisoryLock;
import io.shardfold.internal.connection.Endpoint;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.metadata.Catalog;
import io.shardfold.internal.metadata.MapLoader;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.ShardMap;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;

/** A client's side of the lease protocol, on one connection to home. {@link MapChange} is the other side. */
final class LeaseProtocol implements AutoCloseable {
    static final String NO_CHANGE_COMING = AdvisoryLock.CHANGE_COMING.call("pg_try_advisory_xact_lock_shared");
    private static final String NO_CHANGE_PENDING = AdvisoryLock.MAP_CHANGE.call("pg_try_advisory_xact_lock_shared");

    /**
     * The locks are held until the lease is committed, so a change that gets one next sees the lease. Once a hold is over
     * the client is no longer drained, whatever it says.
     */
    private static final String RENEW = """
            SELECT shardfold.renew_lease(?, ?, ? AND (moving OR held)), moving OR held, held, coming, pg_conf_load_time()::text,
                extract(epoch FROM statement_timestamp())::text
            FROM (SELECT NOT %s AS moving, NOT %s AS held, NOT %s AS coming) flags WHERE %s""".formatted(
                    AdvisoryLock.ROWS_MOVING.call("pg_try_advisory_xact_lock_shared"),
                    AdvisoryLock.CLIENTS_HELD.call("pg_try_advisory_xact_lock_shared"),
                    NO_CHANGE_COMING,
                    NO_CHANGE_PENDING);

    static final String HAS_LEASE_TABLE = "SELECT to_regclass('shardfold.lease') IS NOT NULL";

    private static final Duration LOAD_TIMEOUT = Duration.ofMinutes(2);

    /** {@code time} is in seconds by home's clock. */
    record Grant(
            long version,
            boolean rowsMoving,
            boolean clientsHeld,
            boolean changeComing,
            String configuration,
            String time) {}

    private final Connection home;
    private final UUID client;
    private final boolean standby;
    private boolean hasCatalog;
    private boolean passingThrough;

    private LeaseProtocol(Connection home, UUID client) throws SQLException {
        this.home = home;
        this.client = client;
        this.standby = Rows.test(home, "SELECT pg_is_in_recovery()");
        Rows.run(home, "SET lock_timeout = '500ms'" + (standby ? "" : "; LISTEN " + Lease.CHANNEL));
    }

    static LeaseProtocol open(Endpoint endpoint, UUID client) throws SQLException {
        Connection home = endpoint.connectForService(Node.HOME);
        try {
            return new LeaseProtocol(home, client);
        } catch (SQLException e) {
            Failures.discard(home);
            throw e;
        }
    }

    /**
     * Empty while a change is pending.
     *
     * @param drained whether this client has seen that rows are moving, and its statements that could not be run again have ended
     */
    Optional<Grant> renew(boolean drained) throws SQLException {
        if (!hasCatalog) {
            Optional<Grant> grant = renewWithoutCatalog();
            if (!hasCatalog) {
                return grant;
            }
        }
        if (standby) {
            throw Errors.refusal(
                    "home is a standby server, which cannot promise that its map is current",
                    "Connect to the primary.");
        }
        return Rows.query(
                        home,
                        RENEW,
                        row -> new Grant(
                                row.getLong(1),
                                row.getBoolean(2),
                                row.getBoolean(3),
                                row.getBoolean(4),
                                row.getString(5),
                                row.getString(6)),
                        client,
                        (int) Lease.LENGTH.toMillis(),
                        drained)
                .stream()
                .findFirst();
    }

    /** Three statements, in this order: an installation that none of them notices will find our lock. */
    private Optional<Grant> renewWithoutCatalog() throws SQLException {
        if (!passingThrough) {
            Rows.run(home, "SELECT " + AdvisoryLock.PASS_THROUGH.call("pg_advisory_lock_shared"));
            passingThrough = true;
        }
        if (!Rows.test(home, "SELECT " + NO_CHANGE_PENDING)) {
            return Optional.empty();
        }
        if (Rows.test(home, HAS_LEASE_TABLE)) {
            release();
            hasCatalog = true;
        }
        return Optional.of(new Grant(ShardMap.EMPTY.version(), false, false, false, "", "0"));
    }

    /** The caller must have stopped using the lease. */
    void release() throws SQLException {
        if (passingThrough) {
            Rows.run(home, "SELECT " + AdvisoryLock.PASS_THROUGH.call("pg_advisory_unlock_shared"));
            passingThrough = false;
        } else if (hasCatalog && !standby) {
            Rows.run(home, "SELECT shardfold.release_lease(?)", client);
        }
    }

    /** Returns when the pending change has ended, or after a short while. */
    void awaitChange() throws SQLException {
        await(AdvisoryLock.MAP_CHANGE);
    }

    private void await(AdvisoryLock lock) throws SQLException {
        try {
            Rows.run(home, "SELECT " + lock.call("pg_advisory_xact_lock_shared"));
        } catch (SQLException e) {
            if (!Failures.is(e, Failures.LOCK_TIMEOUT)) {
                throw e;
            }
        }
    }

    boolean awaitNotice(int millis) throws SQLException {
        return home.unwrap(PGConnection.class).getNotifications(millis).length > 0;
    }

    /**
     * Null if a lock is in the way, or the catalog has yet to be upgraded. We must not wait for either: the session that
     * can end it may be waiting for this lease.
     */
    @Nullable
    ShardMap load(Handovers handovers) throws SQLException {
        if (!hasCatalog) {
            return ShardMap.EMPTY;
        }
        if (Catalog.isOutdated(home)) {
            return null;
        }
        // Home commits a change first, and a new table is not on the nodes until they have too.
        await(AdvisoryLock.MAP_SPREADING);
        handovers.follow(home);
        int usualTimeout = home.getNetworkTimeout();
        home.setNetworkTimeout(Runnable::run, (int) LOAD_TIMEOUT.toMillis());
        // Outside a transaction the loader would try again until it got the lock.
        home.setAutoCommit(false);
        ShardMap map = null;
        try {
            map = MapLoader.load(home);
        } catch (SQLException e) {
            if (!Failures.is(e, Failures.LOCK_TIMEOUT)) {
                throw e;
            }
        }
        home.setAutoCommit(true);
        home.setNetworkTimeout(Runnable::run, usualTimeout);
        return map;
    }

    /** The {@link Lease#placings} that go with the map which has just been loaded. */
    Map<Long, Long> placings() throws SQLException {
        record Placing(long relation, long number) {}
        return hasCatalog
                ? Rows.records(home, "SELECT relation::oid::int8, number FROM shardfold.last_placing", Placing.class)
                        .stream()
                        .collect(Collectors.toUnmodifiableMap(Placing::relation, Placing::number))
                : Map.of();
    }

    boolean hasCatalog() {
        return hasCatalog;
    }

    @Override
    public void close() {
        Failures.discard(home);
    }
}
