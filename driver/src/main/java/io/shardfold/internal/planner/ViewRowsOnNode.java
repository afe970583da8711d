package io.shardfold.internal.planner;

import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.plan.Route;
import io.shardfold.internal.planner.bind.Binder;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.Var;
import io.shardfold.internal.planner.keys.Anchors;
import io.shardfold.internal.planner.keys.ConstantKeys;
import io.shardfold.internal.planner.keys.KeyFlow;
import io.shardfold.internal.sql.Source;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Which of the rows that a node makes of a view, from its own rows alone, are rows of the view. All are for
 * {@code SELECT k, sum(x) FROM t GROUP BY k}, and none for {@code SELECT sum(x) FROM t}.
 *
 * @param tables all tables under the view
 * @param possible whether any are
 * @param buckets those that the node must own, as it must for the 5 of {@code SELECT sum(x) FROM t WHERE k = 5}
 * @param column if there is one, only the rows whose value in it belongs to the node, as with a reference table's id
 *     when a sharded table is left joined to it
 */
public record ViewRowsOnNode(
        List<Relation> tables,
        boolean possible,
        Set<Integer> buckets,
        @Nullable Var column) {

    /** Whether all rows are, on every node. */
    public boolean isAlwaysRight() {
        return possible && buckets.isEmpty() && column == null;
    }

    public static ViewRowsOnNode of(Relation view, ShardMap map) throws SQLException {
        Source sql = Source.canonical("SELECT * FROM " + view.sqlName());
        Block top = Binder.bind(sql.tree(), map, NameScope.QUALIFIED);
        KeyFlow flow = new KeyFlow(top, true);
        List<Relation> tables = top.allRanges().stream()
                .filter(range -> !range.isView())
                .map(Range::relation)
                .filter(Objects::nonNull)
                .distinct()
                .toList();
        List<Range> sharded = top.shardedTables();
        ConstantKeys constants = new ConstantKeys(sql, map, top, flow);

        // The ways in which the planner sends a view to a node: from an anchor, by constants alone, or by a column.
        List<Start> starts = new ArrayList<>();
        new Anchors(flow).of(top).forEach(anchor -> starts.add(new Start(anchor.shardKeys(), null)));
        starts.add(new Start(List.of(), null));
        top.ranges().get(0).vars().stream()
                .filter(var -> var.kind() != null)
                .forEach(var -> starts.add(new Start(List.of(var), var)));
        ViewRowsOnNode best = new ViewRowsOnNode(tables, false, Set.of(), null);
        for (Start start : starts) {
            Set<Range> reached = flow.reached(top, start.bounded());
            Optional<Set<Integer>> buckets = constants
                    .of(sharded.stream()
                            .filter(table -> !reached.contains(table))
                            .toList())
                    .flatMap(keys -> buckets(keys, sql));
            if (buckets.isPresent()) {
                ViewRowsOnNode answer = new ViewRowsOnNode(tables, true, buckets.get(), start.column());
                best = !best.possible() || answer.isAlwaysRight() ? answer : best;
            }
        }
        return best;
    }

    private record Start(List<Var> bounded, @Nullable Var column) {}

    private static Optional<Set<Integer>> buckets(Set<Route.Key> keys, Source sql) {
        Set<Integer> buckets = new TreeSet<>();
        for (Route.Key key : keys) {
            buckets.add(
                    key instanceof Route.ShardKey one && !one.many()
                            ? one.kind().bucket(one.value().in(sql, List.of()))
                            : KeyKind.UNKNOWN);
        }
        return buckets.contains(KeyKind.UNKNOWN) ? Optional.empty() : Optional.of(buckets);
    }
}
