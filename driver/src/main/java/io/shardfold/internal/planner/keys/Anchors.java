package io.shardfold.internal.planner.keys;

import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Condition;
import io.shardfold.internal.planner.bind.Input;
import io.shardfold.internal.planner.bind.Output;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.Var;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Finds the {@link Anchor anchors} of a block, from its tables up.
 *
 * <p>An anchor survives filters, inner joins and the preserved side of an outer join. The padded side is no anchor,
 * since each node would pad the rows that only another can match. A step that needs all rows of a group (GROUP BY,
 * DISTINCT, a window, a set operation) keeps it only if the group is on one node. LIMIT needs all rows, and ends it.
 */
public final class Anchors {
    /** Pairs of anchors multiply at each set operation, so only the most promising are kept. */
    private static final int MOST_PAIRS = 4;

    private final KeyFlow flow;
    private final Map<Block, List<Anchor<Integer>>> known = new HashMap<>();

    public Anchors(KeyFlow flow) {
        this.flow = flow;
    }

    public KeyFlow flow() {
        return flow;
    }

    /** The anchors of a block's result. */
    public List<Anchor<Integer>> of(Block block) {
        List<Anchor<Integer>> anchors = known.get(block);
        if (anchors == null) {
            anchors = block.select() == null
                    ? ofBranches(block)
                    : ofInput(block).stream()
                            .filter(anchor -> obstacle(block, anchor).isEmpty())
                            .map(anchor -> outputs(block, anchor))
                            .toList();
            boolean sorts = !block.sortKeys().isEmpty();
            anchors = block.limit() != null || block.isRecursive()
                    ? List.of()
                    : anchors.stream()
                            .map(anchor -> anchor.withOrder(sorts || anchor.ordered()))
                            .toList();
            known.put(block, anchors);
        }
        return anchors;
    }

    /** The anchors of the rows that pass a block's FROM and WHERE. */
    public List<Anchor<Var>> ofInput(Block block) {
        Input input = block.input();
        return input == null
                ? List.of()
                : of(input).stream()
                        .map(anchor -> extend(anchor, block.where(), List.of(), input))
                        .toList();
    }

    public List<Anchor<Var>> of(Input input) {
        if (input instanceof Range range) {
            return of(range);
        }
        Input.Join join = (Input.Join) input;
        if (join.kind() == From.Join.Kind.FULL) {
            return ofFullJoin(join);
        }
        List<Anchor<Var>> sides = new ArrayList<>();
        if (join.kind() != From.Join.Kind.RIGHT) {
            sides.addAll(of(join.left()));
        }
        if (join.kind() != From.Join.Kind.LEFT) {
            sides.addAll(of(join.right()));
        }
        List<Condition> holding = join.kind() == From.Join.Kind.INNER ? join.conditions() : List.of();
        return sides.stream()
                .map(anchor -> extend(anchor, holding, join.merged(), join).withOrder(false))
                .toList();
    }

    private List<Anchor<Var>> of(Range range) {
        Var key = range.key();
        Block body = range.body();
        if (key != null) {
            return List.of(new Anchor<>(List.of(range), Set.of(key), uniquesOf(range), false));
        }
        return body == null
                ? List.of()
                : of(body).stream()
                        .map(anchor ->
                                anchor.renamed(position -> List.of(range.vars().get(position))))
                        .toList();
    }

    /** A column that equals a key is a key, and a table whose shard key is one brings its unique keys. */
    private Anchor<Var> extend(Anchor<Var> anchor, List<Condition> conditions, List<Input.Merged> merged, Input input) {
        Set<Var> keys = flow.equalities().closure(anchor.keys(), conditions);
        merged.stream()
                .filter(column -> keys.contains(column.left()) && keys.contains(column.right()))
                .forEach(column -> keys.add(column.var()));
        Map<Set<Var>, String> uniques = new LinkedHashMap<>(anchor.uniques());
        input.ranges().stream()
                .filter(range -> keys.contains(range.key()))
                .forEach(range -> uniques.putAll(uniquesOf(range)));
        // One column that equals a unique column tells the row, and so the node, just as well.
        for (Condition.Equality equality : flow.equalities().of(conditions)) {
            String constraint = uniques.get(Set.of(equality.left()));
            if (constraint != null) {
                uniques.putIfAbsent(Set.of(equality.right()), constraint);
            }
        }
        return new Anchor<>(anchor.tables(), keys, uniques, anchor.ordered());
    }

    private Map<Set<Var>, String> uniquesOf(Range table) {
        Map<Set<Var>, String> uniques = new LinkedHashMap<>();
        if (flow.equalities().useConstraints()) {
            Uniqueness.declared(table).forEach((columns, constraint) -> {
                if (columns.stream().allMatch(Nulls::isNeverInRange)) {
                    uniques.put(columns, constraint);
                }
            });
        }
        return uniques;
    }

    /** Both sides are split by the columns that the join compares, so a row's match is on its node or nowhere. */
    private List<Anchor<Var>> ofFullJoin(Input.Join join) {
        List<Condition.Equality> equalities = flow.equalities().of(join.conditions());
        List<Anchor<Var>> anchors = new ArrayList<>();
        List<Anchor<Var>> rights = of(join.right());
        for (Anchor<Var> left : of(join.left())) {
            for (Anchor<Var> right : rights) {
                if (equalities.stream()
                        .anyMatch(pair -> left.keys().contains(pair.left())
                                && right.keys().contains(pair.right()))) {
                    Set<Var> keys = join.merged().stream()
                            .filter(column -> left.keys().contains(column.left())
                                    && right.keys().contains(column.right()))
                            .map(Input.Merged::var)
                            .collect(Collectors.toSet());
                    anchors.add(new Anchor<>(both(left, right), keys, Map.of(), false));
                }
            }
        }
        return best(anchors, join.ranges().get(0).block());
    }

    /** The anchors of a set operation or of a query in parentheses, before its own ORDER BY and LIMIT. */
    public List<Anchor<Integer>> ofBranches(Block block) {
        Query.SetOperation operation = block.setOperation();
        if (operation == null) {
            return block.tree() instanceof Query && !block.branches().isEmpty()
                    ? of(block.branches().get(0))
                    : List.of();
        }
        boolean appends = operation.all() && operation.operator().equals("UNION");
        List<Anchor<Integer>> anchors = new ArrayList<>();
        for (Anchor<Integer> left : of(block.branches().get(0))) {
            for (Anchor<Integer> right : of(block.branches().get(1))) {
                Set<Integer> keys = left.keys().stream()
                        .filter(position -> right.keys().contains(position)
                                && block.outputs().get(position).kind() != null)
                        .collect(Collectors.toSet());
                if (appends || !keys.isEmpty()) {
                    anchors.add(new Anchor<>(
                            both(left, right), keys, Map.of(), appends && (left.ordered() || right.ordered())));
                }
            }
        }
        return best(anchors, block);
    }

    private static List<Range> both(Anchor<?> left, Anchor<?> right) {
        return Stream.concat(left.tables().stream(), right.tables().stream()).toList();
    }

    private <C> List<Anchor<C>> best(List<Anchor<C>> anchors, Block block) {
        if (anchors.size() <= MOST_PAIRS) {
            return anchors;
        }
        IdentityHashMap<Anchor<C>, Integer> reach = new IdentityHashMap<>();
        anchors.forEach(anchor ->
                reach.put(anchor, flow.reached(block, anchor.shardKeys()).size()));
        return anchors.stream()
                .sorted(Comparator.comparing(anchor -> -reach.getOrDefault(anchor, 0)))
                .limit(MOST_PAIRS)
                .toList();
    }

    /** Why the steps of a SELECT after WHERE, up to DISTINCT, need rows of other nodes. */
    public Optional<String> obstacle(Block block, Anchor<Var> anchor) {
        Optional<String> earlier = groupingObstacle(block, anchor);
        return earlier.isPresent()
                        || block.distinct() == null
                        || together(grouped(block, anchor), block.distinctColumns())
                ? earlier
                : Optional.of("its DISTINCT lacks the shard key");
    }

    /** Why its GROUP BY or one of its windows does. */
    public Optional<String> groupingObstacle(Block block, Anchor<Var> anchor) {
        if (block.isAggregated() && !together(anchor, Block.Key.columns(block.groupKeys()))) {
            return Optional.of(
                    block.groupKeys().isEmpty() ? "it aggregates over all rows" : "it does not group by the shard key");
        }
        Anchor<Var> grouped = grouped(block, anchor);
        return block.partitions().stream().allMatch(partition -> together(grouped, partition))
                ? Optional.empty()
                : Optional.of("a window is not partitioned by the shard key");
    }

    /** Whether all rows that agree on these columns are on one node. */
    public boolean together(Anchor<Var> anchor, Collection<Var> columns) {
        if (!Collections.disjoint(anchor.keys(), columns)) {
            return true;
        }
        Optional<Set<Var>> unique =
                anchor.uniques().keySet().stream().filter(columns::containsAll).findFirst();
        unique.map(anchor.uniques()::get)
                .map("unique key %s keeps each group on one node"::formatted)
                .ifPresent(flow.equalities().notes()::add);
        return unique.isPresent();
    }

    /** A grouping set blanks the columns that it leaves out, and a blanked column says nothing about the node. */
    private static Anchor<Var> grouped(Block block, Anchor<Var> anchor) {
        List<Var> kept = Block.Key.columns(block.groupKeys());
        return block.hasGroupingSets() ? anchor.renamed(var -> kept.contains(var) ? List.of(var) : List.of()) : anchor;
    }

    private static Anchor<Integer> outputs(Block block, Anchor<Var> anchor) {
        List<Output> outputs = block.outputs();
        return grouped(block, anchor)
                .renamed(var -> IntStream.range(0, outputs.size())
                        .filter(i -> var.equals(outputs.get(i).var()))
                        .boxed()
                        .toList())
                .withOrder(anchor.ordered() && !block.isAggregated());
    }
}
