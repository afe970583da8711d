package io.shardfold.internal.cluster.lease;

import io.shardfold.internal.connection.ServicePools;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.threads.Deadline;
import io.shardfold.internal.core.threads.Parallel;
import io.shardfold.internal.metadata.Catalog;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Lets a client keep its map while it cannot reach home.
 *
 * <p>The map cannot change while home is down, but a client cannot tell that from being cut off. So it asks each node to
 * extend its lease, and uses only the nodes that do. Home remembers every lease that was not given back. A change that
 * finds one revokes it on the nodes, and waits until their extensions have run out. As long as clients give their leases
 * back, no node hears of any.
 *
 * <p>A node that a change cannot reach takes no part in it, so what a client does there alone is still right. The next
 * change tries that node again.
 */
public final class NodeLeases {
    private static final String LAPSED = """
            SELECT client::text, holder::text, extract(epoch FROM expires)::text AS ended
            FROM shardfold.lease WHERE expires <= clock_timestamp() OR ?""";

    private record Lapsed(String client, String holder, String ended) {}

    /** A node has revoked the lease, so the map has changed or is about to. */
    static final class Revoked extends Exception {
        private static final long serialVersionUID = 1;
    }

    private final ServicePools pools;
    private final Parallel parallel;

    public NodeLeases(ServicePools pools, Parallel parallel) {
        this.pools = pools;
        this.parallel = parallel;
    }

    /**
     * Gives the nodes that have extended a client's lease by {@link Lease#LENGTH}.
     *
     * @param grantedAt when home last granted it, in seconds by home's clock
     */
    Set<Node> extend(UUID client, String grantedAt, List<Node> nodes) throws Revoked {
        Map<Node, Boolean> answers = new ConcurrentHashMap<>();
        String extend = "SELECT shardfold.extend_lease(?, ?::numeric, %d)".formatted(Lease.LENGTH.toMillis());
        parallel.attempt(
                        nodes,
                        node -> answers.put(
                                node, pools.with(node, server -> Rows.test(server, extend, client, grantedAt))))
                .forEach((node, error) -> Failures.tolerate("extend the lease on " + node, error));
        if (answers.containsValue(false)) {
            throw new Revoked();
        }
        return Set.copyOf(answers.keySet());
    }

    /**
     * Returns when no client whose lease has run out on home can use a node that answers.
     *
     * @param changing home, in the transaction of the change, which may have given a node a new address
     * @param involved the nodes that must answer
     * @param waitedOut whether every lease must have run out by now, whatever home's clock says
     */
    static void revokeLapsed(ServicePools pools, Connection changing, List<Node> involved, boolean waitedOut)
            throws SQLException {
        try (Connection aside = pools.borrow(Node.HOME)) {
            List<Lapsed> lapsed = Rows.test(aside, LeaseProtocol.HAS_LEASE_TABLE)
                    ? Rows.records(aside, LAPSED, Lapsed.class, waitedOut)
                    : List.of();
            if (lapsed.isEmpty() || Catalog.isOutdated(aside)) {
                return;
            }
            // A node that is only being added is in no client's map.
            List<Integer> known = Node.all(aside).stream().map(Node::id).toList();
            long longest = 0;
            boolean everywhere = true;
            for (Node node : Node.all(changing)) {
                try {
                    longest = known.contains(node.id()) ? Math.max(longest, revoke(pools, node, lapsed)) : longest;
                } catch (SQLException e) {
                    if (involved.contains(node) || !Failures.isLostConnection(e)) {
                        throw e;
                    }
                    Failures.tolerate("revoke leases on " + node, e);
                    everywhere = false;
                }
            }
            Deadline.pause(longest);
            for (Lapsed lease : everywhere ? lapsed : List.<Lapsed>of()) {
                Rows.run(
                        aside,
                        "SELECT shardfold.forget_lease(?::uuid, ?::name, ?::numeric)",
                        lease.client,
                        lease.holder,
                        lease.ended);
            }
        }
    }

    /** Gives the milliseconds until the last extension there has run out. */
    private static long revoke(ServicePools pools, Node node, List<Lapsed> leases) throws SQLException {
        long longest = 0;
        try (Connection server = pools.borrow(node)) {
            for (Lapsed lease : leases) {
                longest = Math.max(
                        longest,
                        Rows.one(
                                server,
                                "SELECT shardfold.revoke_lease(?::uuid, ?::name, ?::numeric)",
                                row -> row.getLong(1),
                                lease.client,
                                lease.holder,
                                lease.ended));
            }
        }
        return longest;
    }
}
