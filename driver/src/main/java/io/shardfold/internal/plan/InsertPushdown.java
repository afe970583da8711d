package io.shardfold.internal.plan;

import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.plan.bind.Block;
import io.shardfold.internal.plan.bind.Condition;
import io.shardfold.internal.plan.bind.Input;
import io.shardfold.internal.plan.bind.Range;
import io.shardfold.internal.plan.bind.Var;
import io.shardfold.internal.plan.keys.Anchor;
import io.shardfold.internal.plan.keys.Pins;
import io.shardfold.internal.sql.lex.Lexer;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Write;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Plans an INSERT ... SELECT, or a MERGE that inserts. It can run on the nodes if the new row's shard key is a key of
 * the anchor, since each row is then made on the node where it belongs.
 */
final class InsertPushdown {

    private InsertPushdown() {}

    static Plan plan(Draft draft) throws SQLException {
        Write.Insert insert = (Write.Insert) draft.top.tree();
        Range target = Objects.requireNonNull(draft.top.target());
        Optional<Relation.Key> key = Target.keyOf(Objects.requireNonNull(target.relation()), draft.planner.map);
        List<Var> written =
                key.map(found -> List.of(target.vars().get(found.position()))).orElse(List.of());
        Node chosen = draft.planner.insertsAt();
        if (chosen != null) {
            List<Var> keys = new ArrayList<>(written);
            draft.anchors.of(target).stream().limit(1).forEach(anchor -> keys.addAll(anchor.shardKeys()));
            return WritePushdown.finish(
                    draft, Obstacles.onNodes(draft, keys), new Route(List.of(new Route.At(chosen))));
        }
        if (key.isEmpty()
                || draft.top.branches().isEmpty()
                || omitsDefaultFromHome(draft.planner.map, target, insert.columns(), sourceWidth(draft))) {
            return reroute(draft);
        }
        Block source = draft.top.branches().get(0);
        int position = position(key.get(), insert.columns());
        for (Anchor<Integer> anchor : draft.anchors.of(source)) {
            if (anchor.keys().contains(position)
                    && source.outputs().get(position).kind() == key.get().kind()) {
                Obstacles obstacles = Obstacles.onNodes(
                        draft,
                        Stream.concat(anchor.shardKeys().stream(), written.stream())
                                .toList());
                if (obstacles.stuck.isEmpty() && !obstacles.views.contains(target)) {
                    List<Range> read = draft.shardedTables().stream()
                            .filter(table -> !table.equals(target))
                            .toList();
                    return WritePushdown.finish(
                            draft,
                            obstacles,
                            draft.pins()
                                    .of(read)
                                    .map(keys -> new Route(List.copyOf(keys)))
                                    .orElse(Route.ALL));
                }
            }
        }
        return reroute(draft);
    }

    /** The key of all new rows, if the source selects it as a constant and the target is a table. */
    static Optional<Set<Route.Key>> constantKey(Draft draft) {
        Write.Insert insert = (Write.Insert) draft.top.tree();
        Range target = Objects.requireNonNull(draft.top.target());
        Relation.Key key =
                target.isSharded() ? Objects.requireNonNull(target.relation()).key() : null;
        if (key == null
                || draft.top.branches().isEmpty()
                || omitsDefaultFromHome(draft.planner.map, target, insert.columns(), sourceWidth(draft))) {
            return Optional.empty();
        }
        Block source = draft.top.branches().get(0);
        int position = position(key, insert.columns());
        Expr value = position >= 0 && position < source.outputs().size()
                ? source.outputs().get(position).expr()
                : null;
        return value == null || source.hasGroupingSets()
                ? Optional.empty()
                : Pins.value(value, key.kind(), draft.sql)
                        .map(found -> Set.of(new Route.ShardKey(key.kind(), found, false)));
    }

    /** Each source row must be on one node, where its match is and where the row that it inserts belongs. */
    static Plan planMerge(Draft draft) throws SQLException {
        Write.Merge merge = (Write.Merge) draft.top.tree();
        Range target = Objects.requireNonNull(draft.top.target());
        Input.Join join = (Input.Join) Objects.requireNonNull(draft.top.input());
        Var targetKey = target.key();
        if (targetKey == null) {
            return reroute(draft);
        }
        for (Anchor<Var> anchor : draft.anchors.of(join.right())) {
            boolean joined = Condition.bothWays(join.conditions()).stream()
                    .anyMatch(equality -> equality.hashesAlike()
                            && equality.left().equals(targetKey)
                            && anchor.keys().contains(equality.right()));
            if (joined
                    && merge.clauses().stream()
                            .filter(clause -> clause.action() == Write.When.Action.INSERT)
                            .allMatch(clause -> carriesKey(draft, target, clause, anchor))) {
                Obstacles obstacles = Obstacles.onNodes(
                        draft,
                        Stream.concat(anchor.shardKeys().stream(), Stream.of(targetKey))
                                .toList());
                if (obstacles.stuck.isEmpty()) {
                    return WritePushdown.finish(draft, obstacles, draft.route());
                }
            }
        }
        return reroute(draft);
    }

    private static Plan reroute(Draft draft) {
        return new Plan.Reroute(draft.sql, "its key or a default does not come from rows on that node");
    }

    private static boolean carriesKey(Draft draft, Range target, Write.When clause, Anchor<Var> anchor) {
        Relation.Key key =
                Objects.requireNonNull(Objects.requireNonNull(target.relation()).key());
        int position = position(key, clause.columns());
        Var value = position >= 0 && position < clause.values().size()
                ? draft.top.var(clause.values().get(position))
                : null;
        return value != null
                && value.kind() == key.kind()
                && anchor.keys().contains(value)
                && clause.values().stream().noneMatch(Expr.Default.class::isInstance)
                && !omitsDefaultFromHome(
                        draft.planner.map,
                        target,
                        clause.columns(),
                        clause.values().size());
    }

    static int position(Relation.Key key, List<Write.Target> columns) {
        return columns.isEmpty()
                ? key.position()
                : columns.stream().map(Write.Target::column).toList().indexOf(key.column());
    }

    private static int sourceWidth(Draft draft) {
        return draft.top.branches().get(0).outputs().size();
    }

    /** A node would draw such a default, a sequence's for one, from a source of its own. */
    static boolean omitsDefaultFromHome(ShardMap map, Range target, List<Write.Target> columns, int width) {
        Relation relation = Objects.requireNonNull(target.relation());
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
                .flatMap(sql -> Lexer.lex(sql).stream())
                .filter(Token::isName)
                .flatMap(token -> map.routine(token.value()).stream())
                .anyMatch(routine -> routine.reach().home()
                        || routine.reach().dynamic()
                        || !routine.reach().sharded().isEmpty());
    }
}
