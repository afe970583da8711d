package io.shardfold.internal.planner.stage;

import io.shardfold.internal.planner.analysis.BoundStatement;
import io.shardfold.internal.planner.analysis.ColumnType;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Condition;
import io.shardfold.internal.planner.bind.Condition.Equality;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.Var;
import io.shardfold.internal.planner.keys.Filter;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.tree.Expr;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * The condition {@code target.x IN (the staged values of source.y)}, which changes no result.
 *
 * <p>The staged rows are all there is of the source, so they bound its columns. {@code KeyFlow} says which columns of the
 * target that bounds in turn, with outer joins, NULLs, limits and collations taken into account. The condition stands
 * where it tests the target's rows before any join pads them, so it only takes away rows that are outside the bound.
 */
record SemiJoinCondition(BoundStatement statement, Range source, StagedTable rows, Range target) {
    /**
     * The columns of the source, each with a column of the target that it bounds.
     *
     * <p>If the bound passes through a third table, a server may look up keys of that table's rows before the join that
     * drops them. It finds nothing, which does no harm unless it goes on to, say, divide by their count.
     */
    static List<Equality> bounds(BoundStatement statement, Range source, Range target) {
        boolean harmless = target.block().path().stream().allMatch(SafeConditions::toleratesMissingRows);
        Predicate<Range> through = range -> harmless || holds(range, source) || holds(range, target);
        return source.vars().stream()
                .flatMap(key ->
                        statement.flow.reached(target, key, through).stream().map(column -> new Equality(key, column)))
                .toList();
    }

    /** Whether a table is the range, or in its subquery. */
    static boolean holds(Range range, Range table) {
        Block body = range.body();
        return range.equals(table) || (body != null && table.block().path().contains(body));
    }

    /** A second such condition would lead a server to look up every combination of their values. */
    static boolean canBeAddedFor(Range target) {
        TableFilters filters = TableFilters.of(target);
        return AddedConditions.hasPlaceFor(target)
                && target.block().children().stream()
                        .noneMatch(child ->
                                isKeyList(child) && filters.contain(child.tree().span()));
    }

    /** Whether a target that stays in the text, once the source and its filters have left it, can get the condition. */
    static boolean applies(BoundStatement statement, Range source, Range target) {
        return !holds(source, target)
                && !TableFilters.of(source).contain(target.syntax().span())
                && canBeAddedFor(target)
                && !bounds(statement, source, target).isEmpty();
    }

    /** Adds it for every sharded table that it applies to. Those may then have few rows too, and narrow others. */
    static void addForAll(BoundStatement statement, Range source, StagedTable rows, Splice text) {
        add(statement, source, rows, statement.top.shardedTables(), text);
    }

    static void add(BoundStatement statement, Range source, StagedTable rows, List<Range> targets, Splice text) {
        AddedConditions conditions = new AddedConditions(statement);
        targets.stream()
                .distinct()
                .filter(target -> !target.isShare() && applies(statement, source, target))
                .forEach(
                        target -> conditions.add(target, new SemiJoinCondition(statement, source, rows, target).sql()));
        conditions.applyTo(text);
    }

    /** Whether it is the list of {@code x IN (staged values)}. */
    static boolean isKeyList(Block block) {
        Expr.Subquery test = block.subquery();
        return test != null && test.kind() == Expr.Subquery.Kind.ANY && block.stage() != null;
    }

    /** Bounds hold column by column. But equalities of one clause compare with one row, so they are tested together. */
    private String sql() {
        List<Equality> bounds = bounds(statement, source, target).stream()
                .filter(bound -> position(bound.left()) >= 0)
                .toList();
        for (Filter filter : Filter.allOf(target.block())) {
            List<Equality> stated = bounds.stream()
                    .filter(Condition.bothWays(filter.conditions())::contains)
                    .toList();
            boolean eachKeyOnce = stated.stream().map(Equality::left).distinct().count() == stated.size();
            if (!stated.isEmpty() && eachKeyOnce && filter.appliesEarlyTo(target)) {
                return in(stated);
            }
        }
        return bounds.isEmpty()
                ? "true"
                : bounds.stream().map(bound -> in(List.of(bound))).collect(Collectors.joining(" AND "));
    }

    private String in(List<Equality> pairs) {
        return pairs.stream()
                        .map(pair -> target.column(pair.right().name()))
                        .collect(Collectors.joining(", ", "(", ") IN ("))
                + rows.select(pairs.stream().map(pair -> position(pair.left())).toList()) + ")";
    }

    /** -1 for a column that only the source's own filters use. */
    private int position(Var key) {
        return rows.columns().stream().map(ColumnType::name).toList().indexOf(key.name());
    }
}
