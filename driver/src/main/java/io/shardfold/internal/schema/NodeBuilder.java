package io.shardfold.internal.schema;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.schema.blueprint.NodeBlueprint;
import io.shardfold.internal.schema.blueprint.NodeClocks;
import io.shardfold.internal.schema.blueprint.ObjectKind;
import io.shardfold.internal.schema.blueprint.ObjectReader;
import io.shardfold.internal.schema.blueprint.PlacedTable;
import io.shardfold.internal.schema.blueprint.SchemaObject;
import io.shardfold.internal.schema.blueprint.SchemaObject.FullName;
import io.shardfold.internal.schema.blueprint.SchemaObject.ObjectId;
import io.shardfold.internal.schema.blueprint.SchemaObject.Property;
import io.shardfold.internal.schema.blueprint.SchemaSql;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Brings one node in line with a blueprint: makes what it lacks and alters what differs. It drops nothing. */
final class NodeBuilder {
    /** A body is checked when it runs. It may name a local table, or something that is made after it. */
    static final Map<String, String> BUILDING = Map.of("check_function_bodies", "off");

    private final NodeShare share;
    private final NodeBlueprint blueprint;

    private final Map<FullName, SchemaObject> held = new LinkedHashMap<>();
    private final Set<ObjectId> made = new HashSet<>();
    private final Set<ObjectId> leftOut = new HashSet<>();
    private final List<SQLWarning> warnings = new ArrayList<>();
    private final Set<ObjectId> changed;
    private final Map<ObjectId, String> overrides;
    private @Nullable Set<ObjectId> essential;

    NodeBuilder(NodeShare share, NodeBlueprint blueprint) {
        this(share, blueprint, Set.of(), Map.of());
    }

    /**
     * @param changed the objects that a user's statement changed, which fails if the node cannot follow
     * @param overrides the statement that makes or alters an object, where its own would be wrong for the rows
     */
    NodeBuilder(NodeShare share, NodeBlueprint blueprint, Set<ObjectId> changed, Map<ObjectId, String> overrides) {
        this.share = share;
        this.blueprint = blueprint;

        this.changed = changed;
        this.overrides = overrides;
    }

    /** Reads all that the node has. */
    void survey(Connection node) throws SQLException {
        hold(read(node, object -> true));
    }

    private void hold(Map<FullName, SchemaObject> objects) {
        held.clear();
        made.clear();
        held.putAll(objects);
    }

    /** Objects must come in the blueprint's order. */
    void build(Connection node, List<SchemaObject> objects) throws SQLException {
        hold(read(node, namedLike(objects)));
        List<SchemaObject> revoked = objects.stream()
                .filter(object -> changed.contains(object.id())
                        && surplusGrant(object, held).isPresent())
                .toList();
        SchemaSql.with(node, BUILDING, () -> {
            for (SchemaObject object : objects) {
                build(node, object);
            }
            return objects;
        });
        if (!revoked.isEmpty()) {
            requireRevoked(node, revoked);
        }
    }

    /** REVOKE takes away only what the same role granted, and passes over the rest. A node's grantor may not be home's. */
    private void requireRevoked(Connection node, List<SchemaObject> objects) throws SQLException {
        Map<FullName, SchemaObject> now = read(node, namedLike(objects));
        for (SchemaObject object : objects) {
            Optional<Property> grant = surplusGrant(object, now);
            if (grant.isPresent()) {
                throw Errors.refusal(
                        "a privilege on %s cannot be revoked on %s, where another role granted it"
                                .formatted(object, share.node()),
                        "As that role, usually the owner, first run this with run_command_on_workers: "
                                + grant.get().undo());
            }
        }
    }

    private static Optional<Property> surplusGrant(SchemaObject object, Map<FullName, SchemaObject> onNode) {
        return Optional.ofNullable(onNode.get(object.fullName())).stream()
                .filter(actual -> actual.kind() != ObjectKind.DATABASE)
                .flatMap(actual -> actual.properties().stream())
                .filter(property -> property.set().startsWith("GRANT ")
                        && !object.properties().contains(property))
                .findFirst();
    }

    private static Predicate<SchemaObject> namedLike(List<SchemaObject> objects) {
        Set<String> targets = objects.stream().map(SchemaObject::target).collect(Collectors.toSet());
        return object -> targets.contains(object.target());
    }

    private static Map<FullName, SchemaObject> read(Connection node, Predicate<SchemaObject> wanted)
            throws SQLException {
        Map<FullName, SchemaObject> objects = new LinkedHashMap<>();
        ObjectReader.read(node, wanted).forEach(object -> objects.put(object.fullName(), object));
        return objects;
    }

    /** What {@link #build} would run for this object. */
    List<String> statements(SchemaObject object) {
        SchemaObject actual = held.get(object.fullName());
        List<Property> present = new ArrayList<>(actual == null ? List.of() : actual.properties());
        List<String> statements = new ArrayList<>();
        // A node's database may have settings of its own. Those that home gave up are among the removals.
        present.stream()
                .filter(property -> object.kind() != ObjectKind.DATABASE
                        && !object.properties().contains(property))
                .map(Property::undo)
                .filter(Objects::nonNull)
                .forEach(statements::add);
        if (overrides.containsKey(object.id())) {
            statements.add(overrides.get(object.id()));
        } else if (actual == null) {
            statements.addAll(creation(object));
        } else if (object.alteration() != null
                && !object.alteration().equals(actual.alteration())
                && !wasJustMadeWithItsParent(object)) {
            statements.add(object.alteration());
            // A trigger that is replaced is enabled again.
            present.removeIf(property -> object.kind() == ObjectKind.TRIGGER);
        } else {
            statements.addAll(NodeClocks.replaceOldCheck(object, actual));
        }
        object.properties().stream()
                .filter(property -> !present.contains(property))
                .map(Property::set)
                .forEach(statements::add);
        return statements;
    }

    Optional<SchemaObject> held(SchemaObject object) {
        return Optional.ofNullable(held.get(object.fullName()));
    }

    Collection<SchemaObject> held() {
        return held.values();
    }

    boolean hasMade(PlacedTable table) {
        return made.contains(new ObjectId(ObjectKind.TABLE, table.oid(), 0));
    }

    List<SQLWarning> warnings() {
        return warnings;
    }

    private void build(Connection node, SchemaObject object) throws SQLException {
        List<String> statements = statements(object);
        if (statements.isEmpty() || hasParentIn(leftOut, object)) {
            return;
        }
        boolean missing = !held.containsKey(object.fullName());
        // A part is never optional: a view without its INSTEAD OF trigger would be written in another way.
        boolean required = changed.contains(object.id())
                || object.isPart()
                || object.kind() == ObjectKind.TABLE
                || (missing && isEssential(object));
        Optional<SQLException> failure = Optional.empty();
        if (required) {
            insist(node, statements);
        } else {
            failure = SchemaSql.attempt(node, statements);
        }
        if (missing) {
            (failure.isEmpty() ? made : leftOut).add(object.id());
        }
        failure.ifPresent(error -> warnings.add(new SQLWarning(
                "could not copy %s to %s: %s".formatted(object, share.node(), error.getMessage()), "01000")));
    }

    private boolean isEssential(SchemaObject object) {
        if (essential == null) {
            essential = blueprint.essentials();
        }
        return essential.contains(object.id());
    }

    private void insist(Connection node, List<String> statements) throws SQLException {
        try {
            SchemaSql.execute(node, statements);
        } catch (SQLException e) {
            Optional<String> missingRole = Optional.ofNullable(Errors.sent(e))
                    .filter(sent -> "get_role_oid".equals(sent.getRoutine()))
                    .map(sent -> sent.getMessage());
            throw missingRole.isEmpty()
                    ? e
                    : Errors.refusal(
                            "%s on %s".formatted(missingRole.get(), share.node()),
                            "Create the role on that server. If the node shares its server with another database of the cluster, commit a new role before you use it.");
        }
    }

    private List<String> creation(SchemaObject object) {
        String definition = object.definition();
        if (definition == null || wasJustMadeWithItsParent(object)) {
            return List.of();
        }
        return object.kind() == ObjectKind.TABLE
                ? List.of(
                        definition,
                        blueprint.table(object.id().oid()).orElseThrow().guard(object.target()))
                : List.of(definition);
    }

    private boolean wasJustMadeWithItsParent(SchemaObject object) {
        return object.kind().isMember() && hasParentIn(made, object);
    }

    private boolean hasParentIn(Set<ObjectId> ids, SchemaObject object) {
        return object.isPart()
                && blueprint
                        .dependencies()
                        .parent(object)
                        .filter(parent -> ids.contains(parent.id()))
                        .isPresent();
    }
}
