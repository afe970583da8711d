package io.shardfold.internal.schema.blueprint;

import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.schema.blueprint.SchemaObject.ObjectAddress;
import io.shardfold.internal.schema.blueprint.SchemaObject.ObjectId;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What every node should hold: the sharded and reference tables, and all of home's other objects that do not depend on
 * a local table. A query sent to a node may name any of them.
 */
public final class NodeBlueprint {
    /** What only home does for a reference table. The rows that these change are copied like any others. */
    private static final Set<ObjectKind> ON_HOME_ONLY =
            EnumSet.of(ObjectKind.TRIGGER, ObjectKind.RULE, ObjectKind.FOREIGN_KEY);

    private final Map<Long, PlacedTable> tables = new LinkedHashMap<>();
    private final List<PlacedForeignKey> foreignKeys;
    private final Dependencies dependencies;
    private final List<SchemaObject> ordered;
    private final Map<ObjectId, SchemaObject> objects = new LinkedHashMap<>();
    private final Map<SchemaObject, ObjectAddress> blocked = new LinkedHashMap<>();

    NodeBlueprint(
            List<PlacedTable> placed,
            List<PlacedForeignKey> foreignKeys,
            List<SchemaObject> onHome,
            List<SchemaObject> wideIndexes,
            List<Dependencies.Dependency> edges) {
        placed.forEach(table -> tables.put(table.oid(), table));
        this.foreignKeys = foreignKeys;
        List<SchemaObject> all = asOnNodes(onHome, wideIndexes, tables, foreignKeys);
        this.dependencies = new Dependencies(all, edges);
        List<SchemaObject> wanted = wanted(all);
        // These follow their parent at once: a domain takes no new constraint while a column has it inside a composite.
        Map<ObjectAddress, List<SchemaObject>> members = wanted.stream()
                .filter(object -> object.kind().isMember() || object.kind().belongsToType())
                .collect(Collectors.groupingBy(SchemaObject::parentAddress));
        Set<ObjectId> seen = new HashSet<>();
        wanted.forEach(object -> addAfterItsNeeds(object, members, seen));
        this.ordered = List.copyOf(objects.values());
    }

    /** It is the same blueprint as last time if no definition has changed. */
    public static NodeBlueprint read(Connection home) throws SQLException {
        return HomeDefinitions.read(home).whole();
    }

    /** Each object comes after all that it needs. */
    public List<SchemaObject> objects() {
        return ordered;
    }

    public Optional<SchemaObject> object(ObjectId id) {
        return Optional.ofNullable(objects.get(id));
    }

    public Collection<PlacedTable> tables() {
        return tables.values();
    }

    public Optional<PlacedTable> table(long oid) {
        return Optional.ofNullable(tables.get(oid));
    }

    public List<PlacedForeignKey> foreignKeys() {
        return foreignKeys;
    }

    public Dependencies dependencies() {
        return dependencies;
    }

    /** The tables, their parts, and all that those need. A node can do without the rest until a query names it. */
    public Set<ObjectId> essentials() {
        return dependencies.closure(objects.values().stream()
                .filter(object -> object.kind() == ObjectKind.TABLE
                        || (!object.kind().belongsToType() && tables.containsKey(object.parent())))
                .toList());
    }

    /** Refuses a blueprint that nodes cannot follow faithfully. What was already so in {@code before} is let be. */
    public void check(Connection home, @Nullable NodeBlueprint before) throws SQLException {
        Obstacle.refuseFirst(obstacles(home, before));
    }

    public List<Obstacle> obstacles(Connection home, @Nullable NodeBlueprint before) throws SQLException {
        List<Obstacle> obstacles = new ArrayList<>();
        for (PlacedTable table : tables.values()) {
            if (before == null || !table.equals(before.tables.get(table.oid()))) {
                table.refusal().ifPresent(refusal -> obstacles.add(new Obstacle(table.oid(), refusal)));
            }
        }
        for (Map.Entry<SchemaObject, ObjectAddress> entry : blocked.entrySet()) {
            if (before == null || !before.blocked.containsKey(entry.getKey())) {
                ObjectAddress needed = entry.getValue();
                String obstacle = Rows.text(
                        home,
                        "SELECT pg_catalog.pg_describe_object(?::regclass, ?::oid, 0)",
                        needed.catalog(),
                        needed.oid());
                SchemaObject object = entry.getKey();
                obstacles.add(new Obstacle(
                        object.isPart() ? object.parent() : object.id().oid(),
                        "%s depends on %s, which the nodes do not have".formatted(object, obstacle),
                        "Make a local table that it needs a reference table first, or remove the dependency."));
            }
        }
        return obstacles;
    }

    /** Leaves out what stays on home, widens foreign keys, and has code read the transaction's one clock. */
    private static List<SchemaObject> asOnNodes(
            List<SchemaObject> all,
            List<SchemaObject> wideIndexes,
            Map<Long, PlacedTable> tables,
            List<PlacedForeignKey> foreignKeys) {
        Map<ObjectId, SchemaObject> result = new LinkedHashMap<>();
        NodeClocks clocks = new NodeClocks(all);
        for (SchemaObject object : all) {
            PlacedTable table = tables.get(object.parent());
            if (table == null || table.isSharded() || !ON_HOME_ONLY.contains(object.kind())) {
                result.put(object.id(), clocks.onNode(object));
            }
        }
        for (PlacedForeignKey foreignKey : foreignKeys) {
            if (foreignKey.staysOnHome()) {
                result.remove(foreignKey.id());
            } else if (foreignKey.isWidened()) {
                result.computeIfPresent(
                        foreignKey.id(), (id, key) -> key.withDefinition(foreignKey.widenedDefinition()));
            }
        }
        wideIndexes.forEach(index -> result.put(index.id(), index));
        return result.values().stream()
                .sorted(Comparator.comparing(SchemaObject::kind))
                .toList();
    }

    /** A view or function that needs a local table is left out. A table, or a part of anything, cannot be. */
    private List<SchemaObject> wanted(List<SchemaObject> all) {
        Map<ObjectId, ObjectAddress> obstacles = dependencies.obstacles();
        List<SchemaObject> wanted = new ArrayList<>();
        for (SchemaObject object : all) {
            if (object.isPart()
                    && dependencies
                            .parent(object)
                            .filter(parent -> !obstacles.containsKey(parent.id()))
                            .isEmpty()) {
                continue;
            }
            ObjectAddress obstacle = obstacles.get(object.id());
            if (obstacle != null && (object.isPart() || object.kind() == ObjectKind.TABLE)) {
                blocked.put(object, obstacle);
            } else if (obstacle == null && !dependencies.isOwnedByLocalTable(object)) {
                wanted.add(object);
            }
        }
        return wanted;
    }

    private void addAfterItsNeeds(
            SchemaObject object, Map<ObjectAddress, List<SchemaObject>> members, Set<ObjectId> seen) {
        if (!seen.add(object.id())) {
            return;
        }
        dependencies.of(object).forEach(needed -> addAfterItsNeeds(needed, members, seen));
        objects.put(object.id(), object);
        object.address()
                .map(members::get)
                .ifPresent(all -> all.forEach(member -> addAfterItsNeeds(member, members, seen)));
    }
}
