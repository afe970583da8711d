package io.shardfold.internal.schema;

import io.shardfold.internal.schema.SchemaSync.Difference;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;

/** Says how one node differs from the blueprint. */
final class Comparison {
    private final NodeBuilder builder;
    private final Map<String, List<String>> wantedColumns;
    private final Map<String, List<String>> heldColumns;

    private Comparison(Blueprint blueprint, NodeBuilder builder) {
        this.builder = builder;
        this.wantedColumns = columnsByTable(blueprint.objects());
        this.heldColumns = columnsByTable(builder.held());
    }

    static List<Difference> of(Blueprint blueprint, Target target, Connection node) throws SQLException {
        NodeBuilder builder = new NodeBuilder(target, blueprint);
        builder.survey(node, blueprint.objects());
        Comparison comparison = new Comparison(blueprint, builder);
        return blueprint.objects().stream()
                .flatMap(
                        object -> comparison
                                .problem(object)
                                .map(problem -> new Difference(target.node(), object.toString(), problem))
                                .stream())
                .toList();
    }

    private Optional<String> problem(SchemaObject object) {
        Optional<SchemaObject> held = builder.held(object);
        if (held.isEmpty()) {
            return Optional.of("is missing");
        }
        List<String> columns = heldColumns.getOrDefault(object.target(), List.of());
        if (object.kind() == Kind.TABLE && !columns.equals(wantedColumns.getOrDefault(object.target(), List.of()))) {
            return Optional.of("differs: has the columns " + String.join(", ", columns));
        }
        // These cannot be altered, so no repair would show that they differ. A widened key's index has a sub.
        boolean fixed = object.kind() == Kind.CONSTRAINT
                || (object.kind() == Kind.INDEX && object.id().sub() == 0);
        if (fixed && !Objects.equals(object.definition(), held.get().definition())) {
            return Optional.of("differs: home has " + object.definition());
        }
        List<String> repairs = builder.statements(object);
        return repairs.isEmpty() ? Optional.empty() : Optional.of("differs: needs " + String.join("; ", repairs));
    }

    private static Map<String, List<String>> columnsByTable(Collection<SchemaObject> objects) {
        return objects.stream()
                .filter(object -> object.kind() == Kind.COLUMN)
                .collect(Collectors.groupingBy(
                        SchemaObject::target, Collectors.mapping(SchemaObject::name, Collectors.toList())));
    }
}
