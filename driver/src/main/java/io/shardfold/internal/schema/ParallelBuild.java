package io.shardfold.internal.schema;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.schema.blueprint.NodeBlueprint;
import io.shardfold.internal.schema.blueprint.ObjectKind;
import io.shardfold.internal.schema.blueprint.PlacedTable;
import io.shardfold.internal.schema.blueprint.SchemaObject;
import io.shardfold.internal.session.StatementContext;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * Runs a {@link NodeBuilder} on each node at once, in two phases with room to load rows between them: first the tables,
 * then what is cheaper or only safe after the rows, such as indexes and triggers.
 */
final class ParallelBuild {
    private final StatementContext context;
    private final Map<Node, NodeBuilder> builders;
    private final List<SchemaObject> objects;
    private final int beforeRows;

    ParallelBuild(StatementContext context, Map<Node, NodeBuilder> builders, List<SchemaObject> objects) {
        this.context = context;
        this.builders = builders;
        this.objects = objects;
        this.beforeRows = IntStream.range(0, objects.size())
                        .filter(i -> objects.get(i).kind().compareTo(ObjectKind.COLUMN) <= 0)
                        .max()
                        .orElse(-1)
                + 1;
    }

    static ParallelBuild of(StatementContext context, List<NodeShare> shares, NodeBlueprint blueprint) {
        Map<Node, NodeBuilder> builders = new LinkedHashMap<>();
        shares.forEach(share -> builders.put(share.node(), new NodeBuilder(share, blueprint)));
        return new ParallelBuild(context, builders, blueprint.objects());
    }

    /** The same build for a later blueprint, which may differ in its foreign keys. */
    ParallelBuild following(NodeBlueprint later) {
        return new ParallelBuild(context, builders, later.objects());
    }

    /** The same build without the objects that a later blueprint lacks. */
    ParallelBuild limitedTo(NodeBlueprint later) {
        return only(object -> later.object(object.id()).isPresent());
    }

    ParallelBuild only(Predicate<SchemaObject> wanted) {
        return new ParallelBuild(
                context, builders, objects.stream().filter(wanted).toList());
    }

    void buildTables() throws SQLException {
        build(objects.subList(0, beforeRows));
    }

    void buildRest() throws SQLException {
        build(objects.subList(beforeRows, objects.size()));
        builders.values().forEach(builder -> builder.warnings().forEach(context::warn));
    }

    /** The nodes on which this table was just made. */
    List<Node> nodesNewTo(PlacedTable table) {
        return builders.entrySet().stream()
                .filter(entry -> entry.getValue().hasMade(table))
                .map(Map.Entry::getKey)
                .toList();
    }

    private void build(List<SchemaObject> phase) throws SQLException {
        if (phase.isEmpty()) {
            return;
        }
        context.onEach(List.copyOf(builders.keySet()), Access.WRITE, (node, connection) -> {
            Objects.requireNonNull(builders.get(node)).build(connection, phase);
            return node;
        });
    }
}
