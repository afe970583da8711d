package io.shardfold.internal.cluster.commit;

import io.shardfold.internal.cluster.snapshot.Gate;
import io.shardfold.internal.connection.ServicePools;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.threads.Parallel;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;

/**
 * Claims that have committed ahead of their rows, as {@code node-provisional-claims.sql} describes them. Whoever meets one
 * can decide it, so {@link #sweep} only keeps their number small.
 */
public final class ProvisionalClaims {

    /** Those who have waited longer for their row might not find the receipt that has voided their claim. */
    public static final Duration TRUSTED = Duration.ofHours(1);

    /**
     * It does not wait, since no deadlock detector would know whom it holds up. It commits inside the {@link Gate}, so no
     * snapshot of the cluster has the row without the claim.
     */
    private static final String AT_ONCE = """
            pg_catalog.concat(pg_catalog.set_config('lock_timeout', '%d', true), %s, %s, %s) IS NOT NULL""";

    private static final String MAKE = "SELECT shardfold.claim_ahead(?, ?, ?, ?, ?) WHERE "
            + AT_ONCE.formatted(
                    5, "pg_catalog.pg_advisory_xact_lock_shared(?)", Gate.ENTER_AS_COMMIT, Durability.DEMAND);

    private static final String BRIEFLY =
            " WHERE " + AT_ONCE.formatted(100, "''", Gate.ENTER_AS_COMMIT, Durability.DEMAND);

    /** A move that is decided, but still prepared here, has claims that we cannot see. */
    private static final String IS_RECEIVING = """
            SELECT EXISTS (SELECT FROM pg_catalog.pg_locks
                WHERE pid IS NULL AND relation = 'shardfold.provisional_claim'::regclass)""";

    private static final String OPEN = """
            SELECT ticket, key_id, decider, made < now() - ? * interval '1 s' FROM shardfold.provisional_claims()""";

    private static final String VERSION = "SELECT map_version FROM shardfold.catalog";

    /** Most claims without a receipt belong to a transaction that is still running. */
    public static final Duration PATIENCE = Duration.ofSeconds(10);

    private record Open(String ticket, long key, int decider, boolean overdue) {}

    private final ServicePools pools;
    private final Parallel parallel;

    public ProvisionalClaims(ServicePools pools, Parallel parallel) {
        this.pools = pools;
        this.parallel = parallel;
    }

    /**
     * Commits a claim on a connection that is in no transaction.
     *
     * @return false if the value is taken, or if the claim cannot be relied on. It may exist all the same.
     */
    public static boolean make(Connection keeper, long key, UUID digest, int holder, UUID ticket, Node decider)
            throws SQLException {
        try (PreparedStatement statement = keeper.prepareStatement(MAKE)) {
            statement.setLong(1, key);
            statement.setObject(2, digest);
            statement.setInt(3, holder);
            statement.setObject(4, ticket);
            statement.setInt(5, decider.id());
            statement.setLong(6, key);
            ResultSet made = statement.executeQuery();
            return made.next() && made.getBoolean(1) && Durability.isConfirmed(statement.getWarnings());
        } catch (SQLException e) {
            if (Failures.isLostConnection(e)) {
                throw e;
            }
            Rows.run(keeper, Gate.CLEAR);
            return false;
        }
    }

    /** Whether a claim stands. It waits for the row's transaction, and a "no" holds once the caller's commits. */
    public static boolean decide(Connection decider, long key, String ticket) throws SQLException {
        return Rows.test(decider, "SELECT shardfold.decide_claim(?, ?::uuid)", key, ticket);
    }

    /** The tickets for which this node has committed a row. */
    public static List<String> standing(Connection node) throws SQLException {
        return Rows.texts(node, "SELECT shardfold.standing_tickets()");
    }

    /**
     * Closes the claims that have a receipt, or have lacked one for so long. The receipts are read first, so each one's
     * claim is found if it is still open, unless it was moving. Only then may they go.
     */
    public void sweep(Duration patience) throws SQLException {
        String version = pools.with(Node.HOME, home -> Rows.text(home, VERSION));
        List<Node> nodes = pools.with(Node.HOME, Node::all);
        List<List<String>> receipts =
                parallel.map(nodes, node -> pools.with(node, ProvisionalClaims::standing), () -> {});
        Set<String> standing = receipts.stream().flatMap(List::stream).collect(Collectors.toSet());
        List<Boolean> complete = parallel.map(nodes, node -> close(node, nodes, standing, patience), () -> {});
        if (standing.isEmpty()
                || complete.contains(false)
                || !version.equals(pools.with(Node.HOME, home -> Rows.text(home, VERSION)))) {
            return;
        }
        parallel.forEach(nodes, node -> {
            try (Connection decider = pools.borrow(node)) {
                Object own = receipts.get(nodes.indexOf(node)).toArray(String[]::new);
                Rows.run(decider, "SELECT shardfold.forget_receipts(?::uuid[])", own);
            }
        });
    }

    /** Returns whether the node is now sure to have no open claim with one of these tickets. */
    private boolean close(Node keeper, List<Node> nodes, Set<String> standing, Duration patience) throws SQLException {
        boolean receiving = !standing.isEmpty() && pools.with(keeper, server -> Rows.test(server, IS_RECEIVING));
        List<String> confirmed = new ArrayList<>();
        List<String> voided = new ArrayList<>();
        for (Open claim : pools.with(keeper, server -> Rows.records(server, OPEN, Open.class, patience.toSeconds()))) {
            Optional<Node> decider =
                    nodes.stream().filter(node -> node.id() == claim.decider).findAny();
            // If its node is gone, keeping the claim is the safe side.
            if (standing.contains(claim.ticket) || (claim.overdue && decider.isEmpty())) {
                confirmed.add(claim.ticket);
            } else if (claim.overdue && isVoid(claim, decider.orElseThrow())) {
                voided.add(claim.ticket);
            }
        }
        if (confirmed.isEmpty() && voided.isEmpty() && standing.isEmpty()) {
            return true;
        }
        try (Connection server = pools.borrow(keeper)) {
            try {
                Rows.run(
                        server,
                        "SELECT shardfold.close_claims(?::uuid[], ?::uuid[])" + BRIEFLY,
                        confirmed.toArray(String[]::new),
                        voided.toArray(String[]::new));
            } catch (SQLException e) {
                Rows.run(server, Gate.CLEAR);
                throw e;
            }
            // This covers what other clients have closed, too.
            Durability.flush(keeper, server);
        }
        return !receiving;
    }

    /** False also while its transaction is running. */
    private boolean isVoid(Open claim, Node decider) {
        try (Connection server = pools.borrow(decider)) {
            String sql = "SELECT shardfold.decide_claim(?, ?::uuid) WHERE set_config('lock_timeout', '1', true) <> ''";
            if (Rows.test(server, sql, claim.key, claim.ticket)) {
                return false;
            }
            Durability.flush(decider, server);
            return true;
        } catch (SQLException e) {
            Failures.tolerate("decide a claim on " + decider, e);
            return false;
        }
    }
}
