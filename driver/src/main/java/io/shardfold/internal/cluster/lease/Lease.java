package io.shardfold.internal.cluster.lease;

import io.shardfold.internal.core.threads.Deadline;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.ShardMap;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Home's promise that no new map commits before a given time, unless this client has first let go of the old one.
 *
 * @param map null if it could not be read without waiting for a lock
 * @param placings by a table's OID, how often its placement has changed
 * @param rowsMoving whether rows are about to change servers, so that a statement must be one that can be undone
 * @param clientsHeld whether new transactions should wait as well
 * @param changeComing whether a schema change has begun, for whose locks a statement may have to wait
 * @param configuration changes when home reloads its configuration
 * @param onlyOn null if home has granted it, or else the nodes that have {@linkplain NodeLeases extended it}
 */
public record Lease(
        long version,
        @Nullable ShardMap map,
        Map<Long, Long> placings,
        Deadline end,
        boolean rowsMoving,
        boolean clientsHeld,
        boolean changeComing,
        String configuration,
        @Nullable Set<Node> onlyOn) {
    /** Also the longest that a frozen or dead client can delay a change. */
    static final Duration LENGTH = Duration.ofSeconds(3);

    /** Where a client hears that it should renew at once. */
    static final String CHANNEL = "shardfold_map";

    /** Whether a statement may use this server under it. Home can speak for itself. */
    public boolean covers(Node server) {
        return onlyOn == null
                || server.id() == Node.HOME.id()
                || onlyOn.contains(server)
                || (server.standby() && onlyOn.stream().anyMatch(node -> node.id() == server.id()));
    }

    /** Whether a table of an earlier lease's time has had a placement in between, which neither map shows. */
    public boolean hidesPlacementSince(Lease earlier) {
        ShardMap old = earlier.map;
        return placings.entrySet().stream()
                .filter(table -> table.getValue() > earlier.placings.getOrDefault(table.getKey(), 0L) + 1)
                .anyMatch(table -> old == null
                        || old.nodes().isEmpty()
                        || old.relation(table.getKey()).isPresent());
    }

    Lease extendedOn(Set<Node> nodes, Deadline until) {
        return new Lease(version, map, placings, until, false, false, false, configuration, nodes);
    }
}
