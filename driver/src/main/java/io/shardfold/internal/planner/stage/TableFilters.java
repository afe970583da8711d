package io.shardfold.internal.planner.stage;

import io.shardfold.internal.planner.analysis.BoundStatement;
import io.shardfold.internal.planner.analysis.Obstacles;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Condition;
import io.shardfold.internal.planner.bind.Exprs;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.Var;
import io.shardfold.internal.planner.keys.Filter;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.tree.Expr;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * What narrows the rows of one range before they are staged.
 *
 * @param conditions those that name only the range, and that its servers can evaluate. They can move into its stage.
 * @param shared those that name other ranges too, and so stay where they are
 */
record TableFilters(Range range, List<Expr> conditions, List<Expr> shared) {
    static TableFilters of(Range range) {
        Map<Boolean, List<Expr>> byOwn = Filter.allOf(range.block()).stream()
                .filter(filter -> filter.appliesEarlyTo(range) && range.kind() != Range.Kind.FUNCTION)
                .flatMap(filter -> filter.conditions().stream())
                .map(Condition::expr)
                .filter(Objects::nonNull)
                .collect(Collectors.partitioningBy(condition -> isOwn(range, condition)));
        return new TableFilters(range, byOwn.getOrDefault(true, List.of()), byOwn.getOrDefault(false, List.of()));
    }

    /** Them, and what the rest implies for the range, as a WHERE clause with a space before it; nothing if there are none. */
    String where(BoundStatement statement) {
        List<String> all = new ArrayList<>(statement.texts(conditions));
        shared.forEach(condition -> impliedBy(condition, statement).ifPresent(all::add));
        all.addAll(ImpliedConstants.of(statement, range));
        return all.isEmpty() ? "" : " WHERE (" + String.join(") AND (", all) + ")";
    }

    /**
     * What a row of the range must meet for the condition to be true. Of {@code (a.x = 1 AND b.y = 2) OR (a.x = 3 AND
     * b.y = 4)}, that is {@code a.x = 1 OR a.x = 3}.
     */
    private Optional<String> impliedBy(Expr condition, BoundStatement statement) {
        boolean needsAll = Exprs.is(condition, "OR");
        if (!needsAll && !Exprs.is(condition, "AND")) {
            boolean usable = isOwn(range, condition)
                    && SafeConditions.isSafe(condition)
                    && !Exprs.contains(condition, Expr.Subquery.class);
            return usable ? Optional.of(statement.text(condition)) : Optional.empty();
        }
        List<String> parts = condition.operands().stream()
                .flatMap(operand -> impliedBy(operand, statement).stream())
                .toList();
        return parts.isEmpty()
                        || (needsAll && parts.size() < condition.operands().size())
                ? Optional.empty()
                : Optional.of("(" + String.join(needsAll ? ") OR (" : ") AND (", parts) + ")");
    }

    TableFilters without(Expr condition) {
        return new TableFilters(
                range,
                conditions.stream().filter(other -> !other.equals(condition)).toList(),
                shared);
    }

    boolean contain(Span span) {
        return conditions.stream().anyMatch(condition -> condition.span().contains(span));
    }

    void removeFrom(Splice text) {
        conditions.forEach(condition -> text.replace(condition.span(), " true "));
    }

    /** Whether an expression has the same value in a query that reads nothing but the range. */
    static boolean isOwn(Range range, Expr expr) {
        Block block = range.block();
        List<Expr> parts = Exprs.outsideSubqueries(expr);
        for (Expr part : parts) {
            Var var = block.var(part);
            if (part instanceof Expr.Star
                    || (part instanceof Expr.Subquery subquery && !runsAnywhere(block.blockOf(subquery)))
                    || (part instanceof Expr.Name name && (var == null || !isOwnName(range, name, var)))) {
                return false;
            }
        }
        return parts.stream().anyMatch(Expr.Name.class::isInstance)
                && block.callsIn(expr.span())
                        .noneMatch(call -> call.isVolatile()
                                || call.routine().aggregate()
                                || (call.needsHome() && !range.isLocal()));
    }

    /** Not so if the alias of a join stands between the name and the range. */
    private static boolean isOwnName(Range range, Expr.Name name, Var var) {
        List<String> parts = name.parts();
        return range.equals(var.range())
                && parts.get(parts.size() - 1).equals(var.name())
                && (parts.size() == 1 || parts.get(parts.size() - 2).equals(range.label()));
    }

    /** Whether a subquery's text gives the same rows in any statement and on any server. */
    static boolean runsAnywhere(Block subquery) {
        return !subquery.isCorrelated()
                && Obstacles.isRepeatable(subquery)
                && subquery.allRanges().stream()
                        .noneMatch(range -> range.isSharded() || range.isLocal() || range.cte() != null)
                && subquery.allCalls().noneMatch(Block.Call::needsHome);
    }
}
