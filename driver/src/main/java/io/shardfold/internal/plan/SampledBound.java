package io.shardfold.internal.plan;

import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.plan.bind.Block;
import io.shardfold.internal.plan.bind.Exprs;
import io.shardfold.internal.plan.bind.Range;
import io.shardfold.internal.plan.bind.Term;
import io.shardfold.internal.plan.bind.Var;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Keeps most rows of a table out of the sort for {@code ORDER BY ... LIMIT n}, where each costs as much as reading it did.
 *
 * <p>The bound is the first sort key of the nth row of a sample. A row whose key sorts strictly after it has n rows before
 * it, so the scan may drop it. That holds for any sample, since one statement reads both with one snapshot. A sample with
 * too few rows gives NULL, which drops nothing, and no row is dropped whose own key is NULL.
 */
final class SampledBound {
    /** The seed is fixed so that rows that tie come back the same from one run to the next. */
    private static final String SAMPLE = "TABLESAMPLE pg_catalog.system (1) REPEATABLE (0)";

    /** Types that are cheap to compare, and that {@code <} and {@code >} order as ORDER BY does. */
    private static final Pattern KEY_TYPES = Pattern.compile(
            "smallint|integer|bigint|real|double precision|numeric(\\(.*\\))?|date|timestamp(\\(\\d\\))? with(out)? time zone");

    private SampledBound() {}

    /** Empty unless the query only filters, sorts and limits one table, and sorts first by a column. */
    static Optional<Source> form(Draft draft) {
        Block top = draft.top;
        Query.Limit limit = top.limit();
        int count = limit == null || limit.offset() != null ? -1 : Exprs.smallNumber(limit.count());
        if (count < 1 || top.sortKeys().isEmpty() || !givesRowsOfOneTable(top) || !canSample(draft)) {
            return Optional.empty();
        }
        Query.SortKey order = ((Query) top.tree()).orderBy().get(0);
        Term first = top.sortKeys().get(0);
        Var column = first.expr() == null || first.expr() instanceof Expr.Name ? first.var() : null;
        return column != null
                        && order.using() == null
                        && hasItsNameAlone(column, top.ranges().get(0))
                        && KEY_TYPES.matcher(String.valueOf(column.type())).matches()
                ? Optional.of(bounded(draft, column, order, count))
                : Optional.empty();
    }

    /** A list of column aliases can repeat a name, and ORDER BY can still give such a column by its position. */
    private static boolean hasItsNameAlone(Var column, Range table) {
        return table.vars().stream()
                        .filter(other -> other.name().equals(column.name()))
                        .count()
                == 1;
    }

    /** An output whose name only the server knows could be what ORDER BY means. */
    private static boolean givesRowsOfOneTable(Block top) {
        return top.select() != null
                && top.children().isEmpty()
                && top.ranges().size() == 1
                && !top.isAggregated()
                && top.windowCalls().isEmpty()
                && top.distinct() == null
                && !top.multipliesRows()
                && !top.isOpen()
                && top.outputs().stream().noneMatch(output -> output.name().isEmpty());
    }

    /**
     * Conditions and policies must pass the same rows twice, and not fail on one that an index would have passed over. With
     * another value of a parameter, an index could be far quicker than the sample.
     */
    private static boolean canSample(Draft draft) {
        Range table = draft.top.ranges().get(0);
        Relation relation = table.relation();
        Expr where = Objects.requireNonNull(draft.top.select()).where();
        return table.isSharded()
                && ((From.Table) table.syntax()).sample() == null
                && relation != null
                && relation.policies() == null
                && draft.sql.parameterCount() == 0
                && (where == null || SafeConditions.isSafe(where))
                && draft.top.calls().stream().noneMatch(call -> call.routine().isVolatile());
    }

    private static Source bounded(Draft draft, Var column, Query.SortKey order, int count) {
        Range table = draft.top.ranges().get(0);
        Expr where = Objects.requireNonNull(draft.top.select()).where();
        String key = Quote.name(table.label(), column.name());
        String bound = "SELECT %s FROM %s %s%s ORDER BY 1%s OFFSET %d LIMIT 1"
                .formatted(
                        key,
                        draft.text(table.syntax().span()),
                        SAMPLE,
                        where == null ? "" : " WHERE " + draft.text(where.span()),
                        order.order(),
                        count - 1);
        String mayBeAmongFirst =
                "(%s OPERATOR(pg_catalog.%s) (%s)) IS NOT TRUE ".formatted(key, order.descending() ? "<" : ">", bound);
        Splice text = draft.splice();
        if (where == null) {
            text.insert(table.syntax().span().end(), " WHERE " + mayBeAmongFirst);
        } else {
            text.replace(where.span(), " (" + draft.text(where.span()) + ") AND " + mayBeAmongFirst);
        }
        return Source.canonical(text.text());
    }
}
