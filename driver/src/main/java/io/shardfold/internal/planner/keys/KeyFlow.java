package io.shardfold.internal.planner.keys;

import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Condition;
import io.shardfold.internal.planner.bind.Exprs;
import io.shardfold.internal.planner.bind.Input;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.Var;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The one definition of key equivalence.
 *
 * <p>Call a column <em>bounded</em> by a set of values if the statement's result stays the same when all rows with
 * another value in it are taken away. An edge from {@code a} to {@code b} says: if {@code a} is bounded by a set, so is
 * {@code b}. When the shard key of a table is bounded by the values that one node holds, that node has all of the table
 * that matters. Routing starts from constants and pushdown from a node's share of one table, and both ask the same
 * thing: does the bound reach every sharded table?
 *
 * <p>Edges have a direction. In {@code a LEFT JOIN b ON a.k = b.k}, the rows of {@code b} with other keys match nothing,
 * so a bound on {@code a.k} reaches {@code b.k}. A bound on {@code b.k} does not reach {@code a.k}, since every row of
 * {@code a} is in the result. Likewise a bound enters {@code (SELECT k, count(*) FROM b GROUP BY k)}, but not
 * {@code (SELECT k FROM b LIMIT 5)}, where taking rows away lets others in.
 */
public final class KeyFlow {
    /** Once all of {@code from} are bounded, so is {@code to}, by the union of their sets. Each is a column or an output. */
    private record Edge(List<?> from, Object to) {}

    record OutputAt(Block block, int position) {}

    private final Map<Object, List<Edge>> edges = new HashMap<>();
    private final Equalities equalities;

    public KeyFlow(Block top, boolean useConstraints) {
        this.equalities = new Equalities(useConstraints);
        top.all().forEach(this::addBlock);
    }

    /** The constraints that were used, each in a sentence. */
    public List<String> notes() {
        return List.copyOf(equalities.notes());
    }

    Equalities equalities() {
        return equalities;
    }

    /** The sharded tables under a block that are bounded if these columns are. */
    public Set<Range> reached(Block block, Collection<Var> bounded) {
        Set<Object> all = following(bounded, to -> true);
        return block.allRanges().stream()
                .filter(range -> all.contains(range.key()))
                .collect(Collectors.toCollection(LinkedHashSet::new));
    }

    /** The positions of a block's outputs that are bounded if these columns are. */
    public List<Integer> boundedOutputs(Block block, Collection<Var> bounded) {
        Set<Object> all = following(bounded, to -> true);
        return IntStream.range(0, block.outputs().size())
                .filter(position -> all.contains(new OutputAt(block, position)))
                .boxed()
                .toList();
    }

    /** The columns of a range that are bounded if this column is, by edges that keep to the ranges that pass a test. */
    public List<Var> reached(Range range, Var bounded, Predicate<Range> through) {
        Predicate<Object> allowed = to -> !(to instanceof Var var) || var.range() == null || through.test(var.range());
        return range.vars().stream()
                .filter(following(List.of(bounded), allowed)::contains)
                .toList();
    }

    private Set<Object> following(Collection<Var> bounded, Predicate<Object> allowed) {
        Map<Object, Set<Void>> known = new HashMap<>();
        bounded.forEach(var -> spread(var, Set.of(), known, allowed));
        return known.keySet();
    }

    /** Bounds a column or an output and all that follows from it. What has a bound already keeps it. */
    <T> void spread(Object start, Set<T> bound, Map<Object, Set<T>> known, Predicate<Object> allowed) {
        Deque<Object> pending = new ArrayDeque<>();
        if (known.putIfAbsent(start, bound) == null) {
            pending.add(start);
        }
        while (!pending.isEmpty()) {
            for (Edge edge : edges.getOrDefault(pending.pop(), List.of())) {
                if (!known.containsKey(edge.to)
                        && allowed.test(edge.to)
                        && known.keySet().containsAll(edge.from)) {
                    Set<T> union = new LinkedHashSet<>();
                    edge.from.forEach(from -> union.addAll(known.getOrDefault(from, Set.of())));
                    known.put(edge.to, union);
                    pending.add(edge.to);
                }
            }
        }
    }

    private void add(List<?> from, Object to) {
        Edge edge = new Edge(from, to);
        from.forEach(source ->
                edges.computeIfAbsent(source, unused -> new ArrayList<>()).add(edge));
    }

    private void add(Object from, Object to) {
        add(List.of(from), to);
    }

    private void addBlock(Block block) {
        Filter.allOf(block).forEach(this::addFilter);
        for (Input.Join join : block.joins()) {
            for (Input.Merged merged : join.merged()) {
                add(merged.var(), merged.left());
                add(merged.var(), merged.right());
                add(List.of(merged.left(), merged.right()), merged.var());
            }
        }
        for (int i = 0; i < block.outputs().size(); i++) {
            if (block.outputs().get(i).kind() != null) {
                addOutput(block, i);
            }
        }
        if (block.subquery() != null) {
            addMembership(block);
        }
    }

    private void addFilter(Filter filter) {
        for (Condition.Equality equality : equalities.of(filter.conditions())) {
            if (filter.narrows(equality.right()) && !mayBeNew(equality.left(), filter.block())) {
                add(equality.left(), equality.right());
            }
        }
        // As a conjunct, x IN (SELECT y ...) is an equality: NULL and false both drop the row.
        for (Condition condition : filter.conditions()) {
            if (condition.expr() instanceof Expr.Subquery in
                    && in.kind() == Expr.Subquery.Kind.ANY
                    && in.operator().equals("=")) {
                compared(filter.block().blockOf(in)).forEach((output, var) -> {
                    add(var, output);
                    if (filter.narrows(var)) {
                        add(output, var);
                    }
                });
            }
        }
    }

    /** In RETURNING, a column of the target has its new value, of which WHERE says nothing. The key stays on its node. */
    private static boolean mayBeNew(Var var, Block user) {
        Range target = user.returnedTarget();
        return target != null && target.equals(var.range()) && !isShardKey(var);
    }

    private static boolean isShardKey(Var var) {
        Range range = var.range();
        Var source = var.source();
        return source != null ? isShardKey(source) : range != null && var.equals(range.key());
    }

    /** Anywhere else, and for NOT IN, rows with other values matter only if one side can be NULL. */
    private void addMembership(Block inner) {
        Expr.Subquery test = Objects.requireNonNull(inner.subquery());
        if (test.operator().equals(test.kind() == Expr.Subquery.Kind.ANY ? "=" : "<>")) {
            compared(inner).forEach((output, var) -> {
                if (Nulls.isNever(var) && !var.block().hasGroupingSets() && Nulls.isNever(inner, output.position())) {
                    add(var, output);
                }
            });
        }
    }

    /** The outputs of a subquery, with the columns on its left that they are compared to. */
    private static Map<OutputAt, Var> compared(Block inner) {
        Expr left = Objects.requireNonNull(inner.subquery()).left();
        List<Expr> fields = left == null ? List.of() : Exprs.fields(left);
        Map<OutputAt, Var> pairs = new LinkedHashMap<>();
        for (int i = 0; i < fields.size() && fields.size() == inner.outputs().size(); i++) {
            Var var = Objects.requireNonNull(inner.parent()).var(fields.get(i));
            if (var != null
                    && !mayBeNew(var, inner)
                    && var.kind() != null
                    && var.kind() == inner.outputs().get(i).kind()) {
                pairs.put(new OutputAt(inner, i), var);
            }
        }
        return pairs;
    }

    private void addOutput(Block block, int position) {
        OutputAt output = new OutputAt(block, position);
        Range seenAs = block.seenAs();
        if (seenAs != null) {
            add(output, seenAs.vars().get(position));
            add(seenAs.vars().get(position), output);
        }
        boolean enters = block.limit() == null && !block.isRecursive();
        Var var = block.outputs().get(position).var();
        if (var != null) {
            if (!mayBeNew(var, block)) {
                add(var, output);
            }
            if (enters && var.block().equals(block) && keepsApart(block, var)) {
                add(output, var);
            }
        } else if (block.tree() instanceof Query && !block.branches().isEmpty()) {
            List<OutputAt> branches = block.branches().stream()
                    .map(branch -> new OutputAt(branch, position))
                    .toList();
            add(branches, output);
            if (enters) {
                branches.forEach(branch -> add(output, branch));
            }
        }
    }

    /** Whether rows with one value of the column have no effect on the block's rows with another. */
    private boolean keepsApart(Block block, Var var) {
        List<Collection<Var>> groupings = new ArrayList<>(block.partitions());
        if (block.hasGroupingSets()) {
            groupings.add(Block.Key.columns(block.groupKeys()));
        }
        if (!block.distinctKeys().isEmpty()) {
            groupings.add(block.distinctColumns());
        }
        if (groupings.isEmpty()) {
            return block.select() != null;
        }
        Set<Var> same = block.hasGroupingSets() ? Set.of(var) : equalities.closure(Set.of(var), block.where());
        return groupings.stream().noneMatch(columns -> Collections.disjoint(columns, same));
    }
}
