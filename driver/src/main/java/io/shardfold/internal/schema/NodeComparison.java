package io.shardfold.internal.schema;

import io.shardfold.internal.schema.SchemaSync.Difference;
import io.shardfold.internal.schema.blueprint.NodeBlueprint;
import io.shardfold.internal.schema.blueprint.ObjectKind;
import io.shardfold.internal.schema.blueprint.SchemaObject;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Lists, for {@code shardfold_verify}, how one node differs from the blueprint. It changes nothing. */
final class NodeComparison {
    private final NodeBuilder builder;
    private final Map<String, List<String>> wantedColumns;
    private final Map<String, List<String>> heldColumns;

    private NodeComparison(NodeBlueprint blueprint, NodeBuilder builder) {
        this.builder = builder;
        this.wantedColumns = columnsByTable(blueprint.objects());
        this.heldColumns = columnsByTable(builder.held());
    }

    static List<Difference> of(NodeBlueprint blueprint, NodeShare share, Connection node) throws SQLException {
        NodeBuilder builder = new NodeBuilder(share, blueprint);
        builder.survey(node);
        NodeComparison comparison = new NodeComparison(blueprint, builder);
        List<Difference> differences = new ArrayList<>();
        for (SchemaObject object : blueprint.objects()) {
            comparison
                    .problem(object)
                    .ifPresent(problem -> differences.add(new Difference(share.node(), object.toString(), problem)));
        }
        comparison
                .strays(blueprint)
                .forEach(object -> differences.add(new Difference(share.node(), object.toString(), "is not on home")));
        return differences;
    }

    /** What only the node has on one of home's tables or views, if it can change or reject rows. */
    private List<SchemaObject> strays(NodeBlueprint blueprint) {
        Set<SchemaObject.FullName> wanted =
                blueprint.objects().stream().map(SchemaObject::fullName).collect(Collectors.toSet());
        Set<Long> relations = builder.held().stream()
                .filter(object -> (object.kind() == ObjectKind.TABLE || object.kind() == ObjectKind.VIEW)
                        && wanted.contains(object.fullName()))
                .map(object -> object.id().oid())
                .collect(Collectors.toSet());
        return builder.held().stream()
                .filter(object -> relations.contains(object.parent()) && !wanted.contains(object.fullName()))
                .filter(object -> !object.name().startsWith("shardfold_") && !isOnlyForSpeed(object))
                .toList();
    }

    private static boolean isOnlyForSpeed(SchemaObject object) {
        return object.kind() == ObjectKind.STATISTICS
                || (object.kind() == ObjectKind.INDEX
                        && !String.valueOf(object.definition()).startsWith("CREATE UNIQUE"));
    }

    private Optional<String> problem(SchemaObject object) {
        Optional<SchemaObject> held = builder.held(object);
        if (held.isEmpty()) {
            return Optional.of("is missing");
        }
        List<String> columns = heldColumns.getOrDefault(object.target(), List.of());
        if (object.kind() == ObjectKind.TABLE
                && !columns.equals(wantedColumns.getOrDefault(object.target(), List.of()))) {
            return Optional.of("differs: has the columns " + String.join(", ", columns));
        }
        // These cannot be altered, so no repair would show that they differ. A widened key's index has a sub.
        boolean fixed = object.kind() == ObjectKind.CONSTRAINT
                || (object.kind() == ObjectKind.INDEX && object.id().sub() == 0);
        if (fixed && !Objects.equals(object.definition(), held.get().definition())) {
            return Optional.of("differs: home has " + object.definition());
        }
        List<String> repairs = builder.statements(object);
        return repairs.isEmpty() ? Optional.empty() : Optional.of("differs: needs " + String.join("; ", repairs));
    }

    private static Map<String, List<String>> columnsByTable(Collection<SchemaObject> objects) {
        return objects.stream()
                .filter(object -> object.kind() == ObjectKind.COLUMN)
                .collect(Collectors.groupingBy(
                        SchemaObject::target, Collectors.mapping(SchemaObject::name, Collectors.toList())));
    }
}
