package io.shardfold.internal.planner.analysis;

import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Exprs;
import io.shardfold.internal.planner.bind.Output;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;

/** A query's ORDER BY and LIMIT, for another query over the same rows. */
public final class Ordering {
    private Ordering() {}

    /** ORDER BY with its first keys, and with expressions in place of the names and numbers of outputs. */
    public static Optional<String> orderBy(BoundStatement statement, int keys) {
        StringJoiner order = new StringJoiner(", ", " ORDER BY ", "").setEmptyValue("");
        for (int i = 0; i < keys; i++) {
            Block.Key term = statement.top.sortKeys().get(i);
            List<Output> outputs = statement.top.outputs();
            String value = term.expr() != null
                    ? statement.text(term.expr())
                    : term.output() < outputs.size()
                            ? outputs.get(term.output()).sql()
                            : null;
            if (value == null || term.expr() instanceof Expr.Literal) {
                return Optional.empty();
            }
            order.add(statement
                    .splice()
                    .replace(term.written().span(), " (" + value + ") ")
                    .text(((Query) statement.top.tree()).orderBy().get(i).span()));
        }
        return Optional.of(order.toString());
    }

    /** The most rows that a limit lets through, as SQL. */
    public static String count(BoundStatement statement, Query.Limit limit) {
        Expr count = limit.count();
        return count == null ? "NULL" : count.span().start() == count.span().end() ? "1" : statement.text(count);
    }

    /** The count plus the offset, which neither overflows nor hides the error for a negative offset. */
    public static String rowsThrough(BoundStatement statement, Query.Limit limit) {
        Expr offset = limit.offset();
        int plainCount = Exprs.smallNumber(limit.count());
        int plainOffset = offset == null ? 0 : Exprs.smallNumber(offset);
        if (plainCount >= 0 && plainOffset >= 0) {
            return String.valueOf(plainCount + plainOffset);
        }
        return "CAST(least(CAST(CAST(%s AS bigint) AS numeric) + greatest(CAST(%s AS bigint), 0), %d) AS bigint)"
                .formatted(count(statement, limit), offset == null ? "0" : statement.text(offset), Long.MAX_VALUE);
    }
}
