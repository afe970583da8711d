package io.shardfold.internal.cluster.lease;

import io.shardfold.internal.connection.AdvisoryLock;
import io.shardfold.internal.connection.Link;
import io.shardfold.internal.connection.ServicePools;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.threads.Deadline;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;

/**
 * Commits a new map so that no client goes on using the old one.
 *
 * <ol>
 *   <li>Take {@link AdvisoryLock#MAP_CHANGE}. From now until the commit, nobody gets or renews a lease.
 *   <li>Tell the clients. Each drops its map, then gives back its lease.
 *   <li>Wait until every lease is given back or has run out, as that of a frozen client does. One that has run
 *       out is {@linkplain NodeLeases revoked on the nodes}.
 *   <li>Commit.
 * </ol>
 */
public final class MapChange {
    /** Every client waits for us from step 1 on, so home ends our transaction if we freeze. */
    private static final Duration LONGEST_SILENCE = Duration.ofSeconds(20);

    /** Deferred triggers run first, because they may wait for a client that would then be waiting for us. */
    private static final String ANNOUNCE =
            """
            SET CONSTRAINTS ALL IMMEDIATE;
            SET LOCAL lock_timeout = 0;
            SET LOCAL idle_in_transaction_session_timeout = %d;
            SELECT shardfold.bump_map_version();
            SELECT %s""".formatted(LONGEST_SILENCE.toMillis(), AdvisoryLock.MAP_CHANGE.call("pg_advisory_xact_lock"));

    private static final Duration LONGEST_WARNING = Duration.ofSeconds(1);
    private static final String WARN = "SELECT extract(epoch FROM pg_catalog.clock_timestamp())::numeric::text FROM "
            + AdvisoryLock.CHANGE_COMING.call("pg_advisory_xact_lock");

    private static final String NO_LEASES =
            "SELECT NOT EXISTS (SELECT FROM shardfold.lease WHERE expires > clock_timestamp()";

    private final Link home;
    private final ServicePools pools;
    private boolean spreading;

    public MapChange(Link home, ServicePools pools) {
        this.home = home;
        this.pools = pools;
    }

    /** Steps 1 to 3, for a change that works on these servers. */
    public void announce(List<Node> involved) throws SQLException {
        home.execute(ANNOUNCE);
        spreading = Rows.test(home.connection(), "SELECT " + AdvisoryLock.MAP_SPREADING.call("pg_try_advisory_lock"));
        notifyAndAwait(
                NO_LEASES + ")", "SELECT " + AdvisoryLock.PASS_THROUGH.call("pg_try_advisory_xact_lock"), Lease.LENGTH);
        NodeLeases.revokeLapsed(pools, home.connection(), involved, true);
    }

    /** Called once the transaction has ended on all servers, whichever way. */
    public void finish() {
        if (spreading && !home.isClosed()) {
            try {
                home.setAutoCommit(true);
                home.execute("SELECT " + AdvisoryLock.MAP_SPREADING.call("pg_advisory_unlock"));
            } catch (SQLException e) {
                Failures.tolerate("tell clients that the nodes have the new map", e);
            }
        }
    }

    /**
     * Sets {@link Lease#changeComing} until our transaction ends, and gives clients a moment to renew their leases. One
     * that misses it risks only a statement that fails with 40001. The caller must hold the schema lock.
     */
    public void warnClients() throws SQLException {
        if (pools.with(Node.HOME, aside -> Rows.test(aside, "SELECT " + LeaseProtocol.NO_CHANGE_COMING))) {
            String now = Rows.text(home.connection(), WARN);
            String renewed =
                    NO_LEASES + " AND extract(epoch FROM expires) < %s + %d)".formatted(now, Lease.LENGTH.toSeconds());
            notifyAndAwait(renewed, "SELECT true", LONGEST_WARNING);
        }
    }

    /** Until our transaction ends, clients start none. Returns when their statements that could not be run again have ended. */
    public void holdClients(Duration patience) throws SQLException {
        drain(AdvisoryLock.CLIENTS_HELD, patience);
    }

    /** The same without the hold: until our transaction ends, clients start only statements that they can undo. */
    public void warnOfMove(Duration patience) throws SQLException {
        drain(AdvisoryLock.ROWS_MOVING, patience);
    }

    private void drain(AdvisoryLock sign, Duration patience) throws SQLException {
        home.execute("SELECT " + sign.call("pg_advisory_xact_lock"));
        if (!notifyAndAwait(NO_LEASES + " AND NOT drained)", "SELECT true", patience)) {
            throw Errors.server(
                    Failures.LOCK_TIMEOUT,
                    "a client has not ended a statement that could not be run again, or does not answer");
        }
        NodeLeases.revokeLapsed(pools, home.connection(), List.of(), false);
    }

    /**
     * False if the time ran out. On another connection, since ours would notify only at its commit, and may have an old
     * snapshot.
     */
    private boolean notifyAndAwait(String answered, String answeredWithoutCatalog, Duration longest)
            throws SQLException {
        Deadline deadline = Deadline.in(longest);
        try (Connection aside = pools.borrow(Node.HOME)) {
            Rows.run(aside, "NOTIFY " + Lease.CHANNEL);
            String ended = Rows.test(aside, LeaseProtocol.HAS_LEASE_TABLE) ? answered : answeredWithoutCatalog;
            for (int round = 1; !Rows.test(aside, ended); round++) {
                if (deadline.hasPassed()) {
                    return false;
                }
                Deadline.pause(Math.min(round, 50));
            }
            return true;
        }
    }
}
