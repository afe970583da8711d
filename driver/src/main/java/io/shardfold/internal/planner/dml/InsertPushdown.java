package io.shardfold.internal.planner.dml;

import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.code.Uses;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.plan.Route;
import io.shardfold.internal.planner.analysis.BoundStatement;
import io.shardfold.internal.planner.analysis.Obstacles;
import io.shardfold.internal.planner.analysis.WriteTargets;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Condition;
import io.shardfold.internal.planner.bind.Input;
import io.shardfold.internal.planner.bind.Output;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.Var;
import io.shardfold.internal.planner.keys.Anchor;
import io.shardfold.internal.planner.keys.ConstantKeys;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Write;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Plans an INSERT ... SELECT, or a MERGE that inserts. It can run on the nodes if the new row's shard key is a key of
 * the anchor, since each row is then made on the node where it belongs.
 */
public final class InsertPushdown {
    private InsertPushdown() {}

    static Optional<Plan> plan(BoundStatement statement) throws SQLException {
        Range target = statement.target();
        Relation.Key key = WriteTargets.keyOf(target.knownRelation(), statement.context.map)
                .orElse(null);
        List<Var> written = key == null ? List.of() : List.of(target.vars().get(key.position()));
        Node chosen = statement.context.insertsAt;
        if (chosen != null) {
            List<Var> keys = new ArrayList<>(written);
            statement.anchors.of(target).stream().limit(1).forEach(anchor -> keys.addAll(anchor.shardKeys()));
            return WritePushdown.finish(
                    statement, Obstacles.onNodes(statement, keys), new Route(List.of(new Route.At(chosen))));
        }
        int position = key == null ? -1 : keyInSource(statement, key);
        if (key == null || position < 0) {
            return reroute(statement);
        }
        Block source = statement.top.branches().get(0);
        if (!source.sortKeys().isEmpty() && ((Write) statement.top.tree()).returning() != null) {
            return Optional.of(new Plan.Reroute(statement.sql, "it returns its rows in the order of its query"));
        }
        List<Range> read = new ArrayList<>(statement.top.shardedTables());
        read.remove(target);
        Output value = source.outputs().get(position);
        boolean sameKind = value.kind() == key.kind() && isStoredAsItIs(value.var(), target, key);
        List<Anchor<Integer>> anchors = statement.anchors.of(source).stream()
                .filter(anchor -> sameKind && anchor.keys().contains(position))
                .toList();
        return onNodes(statement, anchors, written, read);
    }

    /** The key of all new rows, if the source selects it as a constant and the target is a table. */
    public static Optional<Set<Route.Key>> constantKey(BoundStatement statement) {
        Relation.Key key = statement.target().isSharded()
                ? statement.target().knownRelation().key()
                : null;
        int position = key == null ? -1 : keyInSource(statement, key);
        if (key == null || position < 0) {
            return Optional.empty();
        }
        Block source = statement.top.branches().get(0);
        Expr value = source.outputs().get(position).expr();
        return value == null || source.hasGroupingSets() || !isStoredAsItIs(null, statement.target(), key)
                ? Optional.empty()
                : ConstantKeys.value(value, key.kind(), statement.sql)
                        .map(found -> Set.of(new Route.ShardKey(key.kind(), found, false)));
    }

    /** Which output of an INSERT's source is the key; -1 if none is, or if the nodes cannot complete its rows. */
    private static int keyInSource(BoundStatement statement, Relation.Key key) {
        List<Write.Target> columns = ((Write.Insert) statement.top.tree()).columns();
        int width = statement.top.branches().isEmpty()
                ? 0
                : statement.top.branches().get(0).outputs().size();
        int position = position(key, columns);
        return position < width && !omitsDefaultFromHome(statement.context.map, statement.target(), columns, width)
                ? position
                : -1;
    }

    /** Each source row must be on one node, where its match is and where the row that it inserts belongs. */
    static Optional<Plan> planMerge(BoundStatement statement) throws SQLException {
        Input.Join join = (Input.Join) Objects.requireNonNull(statement.top.input());
        Var key = statement.target().key();
        if (key == null) {
            return reroute(statement);
        }
        List<Var> joined = Condition.bothWays(join.conditions()).stream()
                .filter(equality -> equality.hashesAlike() && equality.left().equals(key))
                .map(Condition.Equality::right)
                .toList();
        List<Write.When> clauses = ((Write.Merge) statement.top.tree()).clauses();
        List<Anchor<Var>> anchors = statement.anchors.of(join.right()).stream()
                .filter(anchor -> !Collections.disjoint(joined, anchor.keys()))
                .filter(anchor -> clauses.stream()
                        .allMatch(clause ->
                                clause.action() != Write.When.Action.INSERT || carriesKey(statement, clause, anchor)))
                .toList();
        return onNodes(statement, anchors, List.of(key), statement.top.shardedTables());
    }

    /** Runs it on the nodes that have rows of {@code read}, from the first of these anchors that allows it. */
    private static Optional<Plan> onNodes(
            BoundStatement statement, List<? extends Anchor<?>> anchors, List<Var> written, List<Range> read)
            throws SQLException {
        for (Anchor<?> anchor : anchors) {
            Obstacles obstacles = Obstacles.onNodes(
                    statement,
                    Stream.concat(anchor.shardKeys().stream(), written.stream()).toList());
            if (obstacles.stuck.isEmpty() && !obstacles.views.contains(statement.target())) {
                return WritePushdown.finish(statement, obstacles, statement.route(read));
            }
        }
        return reroute(statement);
    }

    private static Optional<Plan> reroute(BoundStatement statement) {
        return Optional.of(
                new Plan.Reroute(statement.sql, "its key or a default does not come from rows on that node"));
    }

    private static boolean carriesKey(BoundStatement statement, Write.When clause, Anchor<Var> anchor) {
        Relation.Key key =
                Objects.requireNonNull(statement.target().knownRelation().key());
        int position = position(key, clause.columns());
        List<Expr> values = clause.values();
        Var value = position >= 0 && position < values.size() ? statement.top.var(values.get(position)) : null;
        return value != null
                && value.kind() == key.kind()
                && isStoredAsItIs(value, statement.target(), key)
                && anchor.keys().contains(value)
                && values.stream().noneMatch(Expr.Default.class::isInstance)
                && !omitsDefaultFromHome(statement.context.map, statement.target(), clause.columns(), values.size());
    }

    /** A key that the target rounds may belong to another node than the one where it was read. */
    private static boolean isStoredAsItIs(@Nullable Var value, Range target, Relation.Key key) {
        Column column = target.knownRelation().columns().get(key.position());
        return !column.rounds() || (value != null && column.type().equals(value.type()));
    }

    public static int position(Relation.Key key, List<Write.Target> columns) {
        return columns.isEmpty()
                ? key.position()
                : columns.stream().map(Write.Target::column).toList().indexOf(key.column());
    }

    /** A node would draw such a default, a sequence's for one, from a source of its own. */
    public static boolean omitsDefaultFromHome(ShardMap map, Range target, List<Write.Target> columns, int width) {
        Relation relation = target.knownRelation();
        List<String> given = columns.isEmpty()
                ? relation.columnNames().stream().limit(width).toList()
                : columns.stream().map(Write.Target::column).toList();
        List<Relation> layers = new ArrayList<>(List.of(relation));
        Block body = target.body();
        if (body != null) {
            body.allRanges().stream()
                    .map(Range::relation)
                    .filter(Objects::nonNull)
                    .forEach(layers::add);
        }
        return layers.stream()
                .flatMap(layer -> layer.columns().stream()
                        .filter(column -> !layer.equals(relation) || !given.contains(column.name())))
                .map(Column::defaultSql)
                .filter(Objects::nonNull)
                .anyMatch(sql -> map.code().reachOf(Uses.of(sql)).leavesNode());
    }
}
