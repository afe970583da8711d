package io.shardfold.internal.effects.foreignkeys;

import io.shardfold.internal.core.Failures;
import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.ShardMap;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The crossing keys of one map, and which writes they concern. */
public final class CrossingKeys {
    private final Map<String, CrossingKey> byLabel = new LinkedHashMap<>();

    /** By the root of each table that has an end. */
    private final Map<Long, List<CrossingKey>> byTable = new HashMap<>();

    private final List<CrossingKey> deferrable;

    private CrossingKeys(ShardMap map) {
        map.relations().stream()
                .flatMap(child -> child.foreignKeys().stream()
                        .filter(key -> key.crosses() && !key.definition().inherited())
                        .map(key -> new CrossingKey(
                                child, key, map.relation(key.parent()).orElseThrow())))
                .sorted(Comparator.comparingLong(key -> key.definition().oid()))
                .forEach(this::add);
        this.deferrable =
                all().stream().filter(key -> key.definition().deferrable()).toList();
    }

    private void add(CrossingKey key) {
        byLabel.put(key.label(), key);
        Stream.of(key.child().root(), key.parent().root()).distinct().forEach(root -> byTable.computeIfAbsent(
                        root, unused -> new ArrayList<>())
                .add(key));
    }

    public static CrossingKeys of(ShardMap map) {
        return map.derived(CrossingKeys.class, CrossingKeys::new);
    }

    public boolean isEmpty() {
        return byLabel.isEmpty();
    }

    /** Whether the table is at either end of one. */
    public boolean concern(Relation table) {
        return byTable.containsKey(table.root());
    }

    public boolean referTo(Relation table) {
        return at(CrossingKey.Side.PARENT, table).findAny().isPresent();
    }

    /** Whether an UPDATE that assigns these columns can change a reference, or what one refers to. */
    public boolean mayChange(Relation table, Collection<String> assigned) {
        return mayChange(CrossingKey.Side.CHILD, table, assigned)
                || mayChange(CrossingKey.Side.PARENT, table, assigned);
    }

    /** Whether one write of the table can decide what a crossing key makes of the next, so that each must be settled in turn. */
    public boolean orderWrites(Relation table, Collection<String> assigned, boolean addsOrRemoves) {
        boolean refersToItself =
                at(CrossingKey.Side.PARENT, table).anyMatch(key -> key.child().root() == table.root());
        return (refersToItself && addsOrRemoves)
                || (!assigned.isEmpty() && mayChange(CrossingKey.Side.PARENT, table, assigned));
    }

    private boolean mayChange(CrossingKey.Side side, Relation table, Collection<String> assigned) {
        return at(side, table)
                .flatMap(key -> key.columns(side).stream())
                .anyMatch(name -> assigned.contains(name)
                        || table.column(name).filter(Column::isComputed).isPresent());
    }

    private Stream<CrossingKey> at(CrossingKey.Side side, Relation table) {
        return byTable.getOrDefault(table.root(), List.of()).stream()
                .filter(key -> key.table(side).root() == table.root());
    }

    /** In the order in which they were made. */
    Collection<CrossingKey> all() {
        return byLabel.values();
    }

    List<CrossingKey> deferrable() {
        return deferrable;
    }

    boolean haveEndOnHome() {
        return all().stream()
                .anyMatch(key -> !key.isOnNodes(CrossingKey.Side.CHILD) || !key.isOnNodes(CrossingKey.Side.PARENT));
    }

    /** The key that a server has named, which a map from before its creation lacks. */
    CrossingKey labeled(String label) throws SQLException {
        CrossingKey key = byLabel.get(label);
        if (key == null) {
            throw Failures.retryTransaction("foreign key %s changed while the statement was running".formatted(label));
        }
        return key;
    }
}
