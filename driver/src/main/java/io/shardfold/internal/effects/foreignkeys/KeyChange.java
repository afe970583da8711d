package io.shardfold.internal.effects.foreignkeys;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.schema.blueprint.HomeDefinitions;
import io.shardfold.internal.schema.blueprint.PlacedForeignKey;
import io.shardfold.internal.session.StatementContext;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Follows what DDL does to crossing keys between its construction and {@link #finish}. The caller holds the schema lock. */
public final class KeyChange {
    private final StatementContext context;
    private final HomeDefinitions before;

    /** @param before home's definitions as they are now */
    public KeyChange(StatementContext context, HomeDefinitions before) {
        this.context = context;
        this.before = before;
    }

    /**
     * Brings the ends up to date with the map, and validates the keys that need it. Home has seen only empty shells.
     *
     * @param nodesChanged whether the nodes' own definitions have changed
     * @param settled the definitions for which the ends were last known to be right, if any are
     * @throws SQLException 23503 if a row lacks its parent
     */
    public void finish(boolean nodesChanged, Optional<HomeDefinitions> settled) throws SQLException {
        if (!before.hasCrossingKey() && CrossingKeys.of(context.map()).isEmpty()) {
            return;
        }
        HomeDefinitions after = HomeDefinitions.read(context.use(Node.HOME, Access.WRITE));
        if (!touchesCrossingKey(before, after)
                && settled.filter(old -> !touchesCrossingKey(old, after)).isPresent()) {
            return;
        }
        Set<Long> changed = after.changedSince(before);
        Map<Long, PlacedForeignKey> old = byOid(before.foreignKeys(changed));
        Map<Long, PlacedForeignKey> now = byOid(after.foreignKeys(changed));
        new KeyReconciler(context).run(nodesChanged || !crossing(old).equals(crossing(now)));
        for (CrossingKey key : CrossingKeys.of(context.map()).all()) {
            PlacedForeignKey was = old.get(key.definition().oid());
            PlacedForeignKey is = now.get(key.definition().oid());
            if (is != null && is.validated() && (was == null || !vouchesFor(was, is))) {
                validate(key);
            }
        }
    }

    /** Whether the rows, which met a key as it was, are still sure to have their parents. A new partition has none. */
    private boolean vouchesFor(PlacedForeignKey was, PlacedForeignKey is) {
        Set<Long> parts = Set.copyOf(was.child().partitions());
        return was.validated()
                && Set.copyOf(is.parent().partitions()).containsAll(was.parent().partitions())
                && is.child().partitions().stream().noneMatch(part -> !parts.contains(part) && before.has(part));
    }

    private static boolean touchesCrossingKey(HomeDefinitions earlier, HomeDefinitions later) {
        Set<Long> changed = later.changedSince(earlier);
        return Stream.of(earlier, later)
                .flatMap(definitions -> definitions.foreignKeys(changed).stream())
                .anyMatch(PlacedForeignKey::crosses);
    }

    private static Map<Long, PlacedForeignKey> byOid(List<PlacedForeignKey> keys) {
        return keys.stream().collect(Collectors.toMap(PlacedForeignKey::oid, key -> key));
    }

    /** The names of the keys that cross, which their ends go by. */
    private static Map<Long, List<String>> crossing(Map<Long, PlacedForeignKey> keys) {
        return keys.values().stream()
                .filter(PlacedForeignKey::crosses)
                .collect(Collectors.toMap(
                        PlacedForeignKey::oid, key -> List.of(key.child().sqlName(), key.name())));
    }

    private void validate(CrossingKey key) throws SQLException {
        List<Node> servers =
                key.isOnNodes(CrossingKey.Side.CHILD) ? context.map().nodesWithRows() : List.of(Node.HOME);
        String query = "SELECT * FROM shardfold.existing_references(?, ?::regclass)";
        EventFeed.check(
                context,
                context.onEach(
                        servers,
                        Access.WRITE,
                        (node, server) -> new EventFeed(
                                server, query, key.label(), key.child().sqlName())));
    }
}
