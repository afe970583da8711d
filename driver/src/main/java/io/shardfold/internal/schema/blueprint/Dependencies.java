package io.shardfold.internal.schema.blueprint;

import io.shardfold.internal.schema.blueprint.SchemaObject.ObjectAddress;
import io.shardfold.internal.schema.blueprint.SchemaObject.ObjectId;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * Which of home's objects need which. {@code pg_depend} is finer than our objects: it says that a view's rule uses the
 * array type of a table's row type, which here means that the view uses the table.
 */
public final class Dependencies {

    enum DependencyType {
        USES,
        PART,
        OWNED
    }

    /** A row of {@code dependencies.sql}. */
    record Dependency(long object, ObjectAddress from, ObjectAddress to, DependencyType link) {
        private static final Set<String> CALLEES = Set.of("pg_proc", "pg_operator");
        private static final Set<String> UNASKED_CALLERS = Set.of("pg_attrdef", "pg_constraint", "pg_cast", "pg_class");

        /** Whether something that no statement names, such as a default, calls a routine or an operator. */
        boolean isUnaskedCall() {
            return CALLEES.contains(to.catalog()) && UNASKED_CALLERS.contains(from.catalog());
        }

        /** Whether it ties a trigger on either table of a foreign key to that key. */
        boolean isOfKeyTrigger() {
            return link == DependencyType.PART
                    && from.catalog().equals("pg_trigger")
                    && to.catalog().equals("pg_constraint");
        }
    }

    private final Map<ObjectAddress, SchemaObject> objects = new HashMap<>();
    private final Map<ObjectAddress, ObjectAddress> wholes = new HashMap<>();
    private final Map<ObjectId, Set<SchemaObject>> needs = new HashMap<>();
    private final Map<ObjectId, ObjectAddress> needsFromHome = new HashMap<>();
    private final Set<ObjectId> ownedByLocalTable = new HashSet<>();

    Dependencies(List<SchemaObject> all, List<Dependency> edges) {
        all.forEach(object -> object.address().ifPresent(address -> objects.put(address, object)));
        edges.stream()
                .filter(edge -> edge.link() == DependencyType.PART)
                .forEach(edge -> wholes.put(edge.from(), edge.to()));
        for (SchemaObject object : all) {
            if (object.isPart()) {
                parent(object).ifPresent(parent -> link(object, parent));
            }
        }
        edges.forEach(edge -> resolve(edge.from()).ifPresent(object -> add(object, edge)));
    }

    /** Empty if the parent is no object of ours, such as an enum that belongs to an extension. */
    public Optional<SchemaObject> parent(SchemaObject part) {
        return Optional.ofNullable(objects.get(part.parentAddress()));
    }

    /** What the object needs directly. */
    public Set<SchemaObject> of(SchemaObject object) {
        return needs.getOrDefault(object.id(), Set.of());
    }

    /** These objects and all that they need. */
    public Set<ObjectId> closure(Collection<SchemaObject> roots) {
        Set<ObjectId> found = new HashSet<>();
        Deque<SchemaObject> open = new ArrayDeque<>(roots);
        while (!open.isEmpty()) {
            SchemaObject object = open.pop();
            if (found.add(object.id())) {
                open.addAll(of(object));
            }
        }
        return found;
    }

    /** For each object that nodes cannot have, something that it needs at some depth and that only home has. */
    Map<ObjectId, ObjectAddress> obstacles() {
        Map<ObjectId, ObjectAddress> obstacles = new HashMap<>(needsFromHome);
        for (int known = -1; known < obstacles.size(); ) {
            known = obstacles.size();
            needs.forEach((id, needed) -> needed.stream()
                    .map(other -> obstacles.get(other.id()))
                    .filter(Objects::nonNull)
                    .findFirst()
                    .ifPresent(obstacle -> obstacles.putIfAbsent(id, obstacle)));
        }
        return obstacles;
    }

    /** Whether this is the sequence of a local table's serial column. */
    boolean isOwnedByLocalTable(SchemaObject object) {
        return ownedByLocalTable.contains(object.id());
    }

    private void add(SchemaObject object, Dependency edge) {
        Optional<SchemaObject> needed = resolve(edge.to());
        if (needed.isPresent()) {
            link(object, needed.get());
        } else if (edge.link() == DependencyType.OWNED) {
            ownedByLocalTable.add(object.id());
        } else if (object.kind() != ObjectKind.EXTENSION) {
            needsFromHome.putIfAbsent(object.id(), edge.to());
        }
    }

    private void link(SchemaObject object, SchemaObject needed) {
        if (!needed.id().equals(object.id())) {
            needs.computeIfAbsent(object.id(), unused -> new LinkedHashSet<>()).add(needed);
        }
    }

    private Optional<SchemaObject> resolve(ObjectAddress address) {
        ObjectAddress current = address;
        while (current != null && !objects.containsKey(current)) {
            current = wholes.get(current);
        }
        return Optional.ofNullable(current).map(objects::get);
    }
}
