package io.shardfold.internal.plan;

import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.plan.bind.Binder;
import io.shardfold.internal.plan.bind.Block;
import io.shardfold.internal.plan.bind.Output;
import io.shardfold.internal.plan.bind.Range;
import io.shardfold.internal.plan.keys.Anchors;
import io.shardfold.internal.plan.keys.KeyFlow;
import io.shardfold.internal.sql.Expr;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Tree;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The table that a write to a relation ends in.
 *
 * @param table the relation itself if it is a table, else the one table under its simple views
 * @param columns for each column of the relation that can be written, the table's column
 * @param views the views on the way, outermost first
 */
public record Target(Relation table, Map<String, String> columns, List<Relation> views) {
    /** Empty if a view on the way reads anything but exactly one relation. Whether it is updatable is not checked. */
    public static Optional<Target> of(Relation relation, ShardMap map) throws SQLException {
        Map<String, String> columns = new LinkedHashMap<>();
        if (relation.view() == null) {
            relation.columnNames().forEach(name -> columns.put(name, name));
            return Optional.of(new Target(relation, columns, List.of()));
        }
        Block body = bindView(relation, map);
        Relation under = body.input() instanceof Range range ? range.relation() : null;
        Optional<Target> inner = under == null ? Optional.empty() : of(under, map);
        if (under == null || inner.isEmpty()) {
            return Optional.empty();
        }
        for (int i = 0; i < body.outputs().size(); i++) {
            Output output = body.outputs().get(i);
            int position = output.expr() instanceof Expr.Name
                    ? body.ranges().get(0).vars().indexOf(output.var())
                    : -1;
            String column = position < 0
                    ? null
                    : inner.get().columns.get(under.columns().get(position).name());
            if (column != null) {
                columns.put(relation.columns().get(i).name(), column);
            }
        }
        List<Relation> views =
                Stream.concat(Stream.of(relation), inner.get().views.stream()).toList();
        return Optional.of(new Target(inner.get().table, columns, views));
    }

    /**
     * The column whose value says which node a row belongs to: a table's shard key, or the column of a view of any
     * shape that carries one.
     */
    public static Optional<Relation.Key> keyOf(Relation relation, ShardMap map) throws SQLException {
        if (relation.view() == null) {
            return Optional.ofNullable(relation.key());
        }
        Block body = bindView(relation, map);
        return new Anchors(KeyFlow.of(body, false))
                .of(body).stream()
                        .flatMap(anchor -> anchor.keys().stream())
                        .filter(position -> body.outputs().get(position).kind() != null)
                        .min(Comparator.naturalOrder())
                        .map(position -> new Relation.Key(
                                relation.columns().get(position).name(),
                                position,
                                Objects.requireNonNull(
                                        body.outputs().get(position).kind())));
    }

    /** Whether each node can compute its share of a view from its own rows, as writing to it on the nodes needs. */
    public static boolean isSelfContained(Relation view, ShardMap map) throws SQLException {
        Block body = bindView(view, map);
        KeyFlow flow = KeyFlow.of(body, true);
        return Obstacles.isSelfContained(body, flow, new Anchors(flow));
    }

    /** The bound query of a view. Its spans are offsets into the view's SQL. */
    public static Block bindView(Relation view, ShardMap map) throws SQLException {
        Tree query = Source.canonical(Objects.requireNonNull(view.view()).sql()).tree();
        return Binder.bind(query, map, new NameScope(List.of(), "", Set.of()));
    }
}
