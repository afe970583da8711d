package io.shardfold.internal.planner.normalize;

import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.planner.analysis.BoundStatement;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Condition;
import io.shardfold.internal.planner.bind.Exprs;
import io.shardfold.internal.planner.bind.Input;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.Var;
import io.shardfold.internal.planner.keys.Uniqueness;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Takes out of a statement the work that trusted constraints make redundant. The nodes cannot do that themselves: they
 * do not have a RELY key, and by the time that they see the query, it may already have been split for a DISTINCT or a
 * join that was not needed.
 */
public final class RemoveRedundantWork {
    private static final Set<String> IGNORE_NULLS_AND_ORDER = Set.of("count", "sum", "avg");

    private final BoundStatement statement;
    private final Splice text;
    private String note = "";

    private RemoveRedundantWork(BoundStatement statement) {
        this.statement = statement;
        this.text = statement.splice();
    }

    /** Makes one change and plans again, since one change can enable or undo the grounds for another. */
    public static Optional<Plan> apply(BoundStatement statement) throws SQLException {
        RemoveRedundantWork rule = new RemoveRedundantWork(statement);
        for (Block block : statement.ownBlocks()) {
            Query.Select select = block.select();
            if (statement.context.useConstraints
                    && select != null
                    && !block.isUncertain()
                    && block.locks().isEmpty()
                    && (rule.join(block)
                            || rule.distinct(block)
                            || rule.groupBy(block, select)
                            || rule.distinctAggregate(block)
                            || rule.sortKeys(block)
                            || rule.limit(block))) {
                return statement.replan(rule.text).map(plan -> new Plan.Noted(List.of(rule.note), plan));
            }
        }
        return Optional.empty();
    }

    /** Makes the edit if there is a proof, and it rests on a constraint. */
    private boolean edit(Optional<Set<String>> proof, Span span, String replacement, String what) {
        if (proof.isEmpty() || proof.get().isEmpty()) {
            return false;
        }
        text.replace(span, " " + replacement + " ");
        note = "%s makes %s redundant".formatted(String.join(" with ", proof.get()), what);
        return true;
    }

    private boolean remove(Optional<Set<String>> proof, Span span, String what) {
        return edit(proof, span, "", what);
    }

    /** A join to a table that nothing uses changes nothing if each row has one match, or in an outer join at most one. */
    private boolean join(Block block) {
        for (Input.Join join : block.joins()) {
            From.Join syntax = join.syntax();
            if (syntax == null
                    || syntax.alias() != null
                    || syntax.usingAlias() != null
                    || !join.merged().isEmpty()) {
                continue;
            }
            for (boolean right : List.of(true, false)) {
                if ((right ? join.right() : join.left()) instanceof Range range
                        && join.narrowed().contains(range)
                        && isUnused(range, join, syntax)) {
                    Optional<Set<String>> proof = join.kind() != From.Join.Kind.INNER
                            ? Uniqueness.ofMatch(join, range)
                            : Uniqueness.ofExactMatch(join, range)
                                    .filter(key -> range.showsEveryRow())
                                    .map(key -> Set.of(key.name()));
                    String other = statement.text((right ? syntax.left() : syntax.right()).span());
                    if (edit(proof, syntax.span(), other, "the join to " + range.title())) {
                        return true;
                    }
                }
            }
        }
        return false;
    }

    private boolean isUnused(Range range, Input.Join join, From.Join syntax) {
        Expr on = syntax.on();
        Block block = range.block();
        boolean inOtherUsing = block.joins().stream()
                .filter(other -> !other.equals(join))
                .flatMap(other -> Condition.bothWays(other.conditions()).stream())
                .anyMatch(equality -> range.equals(equality.left().range()));
        return range.kind() != Range.Kind.FUNCTION
                && range.cte() == null
                && !range.isStarred()
                && !inOtherUsing
                && !block.callsVolatile()
                && block.uses().stream()
                        .allMatch(use -> (on != null && on.span().contains(use.span()))
                                || (use.var() != null
                                        && use.var().range() != null
                                        && !range.equals(use.var().range())));
    }

    private boolean distinct(Block block) {
        Query.Distinct distinct = block.distinct();
        return distinct != null
                && remove(Uniqueness.ofRows(block, block.distinctColumns()), distinct.span(), "DISTINCT");
    }

    private boolean groupBy(Block block, Query.Select select) {
        Query.GroupBy groupBy = select.groupBy();
        return groupBy != null
                && block.aggregates().isEmpty()
                && select.having() == null
                && !block.hasGroupingSets()
                && !block.multipliesRows()
                && block.groupingCalls().isEmpty()
                && remove(
                        Uniqueness.ofInput(block, Block.Key.columns(block.groupKeys()), List.of()),
                        groupBy.span(),
                        "GROUP BY");
    }

    private boolean distinctAggregate(Block block) {
        for (Expr.Call call : block.aggregates()) {
            Var var = call.distinct() && IGNORE_NULLS_AND_ORDER.contains(call.function())
                    ? block.var(call.arguments().get(0))
                    : null;
            if (var != null) {
                List<Var> columns = new ArrayList<>(Block.Key.columns(block.groupKeys()));
                columns.add(var);
                Span word = statement.tokens(call.span()).stream()
                        .filter(token -> token.is("distinct"))
                        .findFirst()
                        .orElseThrow()
                        .span();
                if (remove(Uniqueness.ofInput(block, columns, List.of(var)), word, "DISTINCT in " + call.function())) {
                    return true;
                }
            }
        }
        return false;
    }

    /** Keys after those that already tell all rows apart never decide anything. */
    private boolean sortKeys(Block block) {
        List<Query.SortKey> keys = ((Query) block.tree()).orderBy();
        for (int kept = 1; kept < keys.size() && block.distinctKeys().isEmpty(); kept++) {
            Span dropped = new Span(
                    keys.get(kept - 1).span().end(),
                    keys.get(keys.size() - 1).span().end());
            boolean plain = block.aggregates().stream().noneMatch(call -> dropped.contains(call.span()))
                    && keys.subList(0, kept).stream().allMatch(key -> key.using() == null);
            List<Var> leading = Block.Key.columns(block.sortKeys().subList(0, kept));
            if (plain && remove(Uniqueness.ofRows(block, leading), dropped, "the last sort keys")) {
                return true;
            }
        }
        return false;
    }

    private boolean limit(Block block) {
        Query.Limit limit = block.limit();
        return limit != null
                && limit.offset() == null
                && Exprs.smallNumber(limit.count()) >= 1
                && remove(Uniqueness.ofRows(block, List.of()), limit.span(), "LIMIT");
    }
}
