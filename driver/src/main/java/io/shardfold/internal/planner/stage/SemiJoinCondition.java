package io.shardfold.internal.planner.stage;

import io.shardfold.internal.planner.analysis.BoundStatement;
import io.shardfold.internal.planner.analysis.ColumnType;
import io.shardfold.internal.planner.analysis.TextEdits;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Condition;
import io.shardfold.internal.planner.bind.Condition.Equality;
import io.shardfold.internal.planner.bind.Cte;
import io.shardfold.internal.planner.bind.Input;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.Var;
import io.shardfold.internal.planner.keys.Filter;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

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

    private static boolean holds(Range range, Range table) {
        Block body = range.body();
        return range.equals(table) || (body != null && table.block().path().contains(body));
    }

    /**
     * A join's alias would hide the target's label, and RETURNING can ask for keys that no table had. A second such
     * condition would lead a server to look up every combination of their values.
     */
    static boolean canBeAddedFor(Range target) {
        Block block = target.block();
        TableFilters filters = TableFilters.of(target);
        return block.select() != null
                && hasTextOfItsOwn(block)
                && !block.hasAliasedJoin()
                && block.returnedTarget() == null
                && (!target.isPaddedIn(block.input()) || earlyOn(target) != null)
                && block.children().stream()
                        .noneMatch(child ->
                                isKeyList(child) && filters.contain(child.tree().span()));
    }

    /** Whether it is the list of {@code x IN (staged values)}. */
    static boolean isKeyList(Block block) {
        Expr.Subquery test = block.subquery();
        return test != null && test.kind() == Expr.Subquery.Kind.ANY && block.stage() != null;
    }

    /** Not in a view, nor in a WITH entry whose other readers may need other keys. */
    static boolean hasTextOfItsOwn(Block block) {
        return !block.isInView()
                && !block.isUncertain()
                && block.path().stream().noneMatch(step -> {
                    Cte cte = step.cte();
                    return step.isRecursive() || (cte != null && cte.instances().size() > 1);
                });
    }

    /** The ON clause that tests a table's rows before any join pads it. */
    private static @Nullable Expr earlyOn(Range table) {
        for (Filter filter : Filter.allOf(table.block())) {
            From.Join syntax = filter.over() instanceof Input.Join join ? join.syntax() : null;
            if (syntax != null && syntax.on() != null && filter.appliesEarlyTo(table)) {
                return syntax.on();
            }
        }
        return null;
    }

    void addTo(Splice text) {
        Query.Select select = Objects.requireNonNull(target.block().select());
        Expr clause = target.isPaddedIn(target.block().input()) ? earlyOn(target) : select.where();
        TextEdits.addCondition(clause, select.fromSpan().end(), sql(), text);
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
