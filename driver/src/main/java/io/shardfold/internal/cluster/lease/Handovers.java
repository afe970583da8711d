package io.shardfold.internal.cluster.lease;

import io.shardfold.internal.connection.Activity;
import io.shardfold.internal.connection.AdvisoryLock;
import io.shardfold.internal.connection.ServicePools;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.threads.Deadline;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Keeps statements off a node until it has committed the moves of buckets that the map shows. Home commits a move first,
 * and if the mover then dies, the nodes have their old rows until recovery finishes it. No table is locked meanwhile.
 */
public final class Handovers {
    /** A commit whose client has died or frozen is finished by recovery well within this time. */
    private static final Duration PATIENCE = Duration.ofSeconds(20);

    private static final String HAS_COMMITTED =
            "SELECT " + AdvisoryLock.HANDOVER.call("pg_try_advisory_xact_lock_shared");

    private record Handover(int node, String id) {}

    private final ServicePools pools;

    /** By the node's id, its latest move if it is not yet known to have committed that. */
    private final Map<Integer, String> unconfirmed = new ConcurrentHashMap<>();

    /** The keeper's own. */
    private Set<Handover> seen = Set.of();

    public Handovers(ServicePools pools) {
        this.pools = pools;
    }

    /** To be called before a new map is used. */
    void follow(Connection home) throws SQLException {
        List<Handover> latest = Rows.records(home, "SELECT node_id, id FROM shardfold.handover", Handover.class);
        latest.stream().filter(each -> !seen.contains(each)).forEach(each -> unconfirmed.put(each.node, each.id));
        seen = Set.copyOf(latest);
    }

    /** It asks the node once after each move; a standby cannot tell. Any thread may call this. */
    public void await(Node node, Activity asking) throws SQLException {
        String id = unconfirmed.isEmpty() || node.standby() ? null : unconfirmed.get(node.id());
        if (id == null) {
            return;
        }
        Deadline deadline = Deadline.in(PATIENCE);
        while (!pools.with(node, server -> Rows.test(server, HAS_COMMITTED))) {
            if (deadline.hasPassed()) {
                throw Failures.retryTransaction("a move of buckets is still unfinished on " + node);
            }
            asking.checkNotInterrupted();
            Deadline.pause(10);
        }
        unconfirmed.remove(node.id(), id);
    }
}
