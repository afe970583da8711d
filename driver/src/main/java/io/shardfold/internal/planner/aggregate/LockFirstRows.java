package io.shardfold.internal.planner.aggregate;

import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.planner.analysis.BoundStatement;
import io.shardfold.internal.planner.analysis.PlanningContext;
import io.shardfold.internal.planner.analysis.TextEdits;
import io.shardfold.internal.planner.analysis.WithClauses;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Output;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.Collectors;

/**
 * {@code FOR UPDATE} with LIMIT must lock only the rows that it returns, and with SKIP LOCKED must go on to the next
 * ones, wherever they are. So the rows are first found without a lock, and then locked by identity.
 */
final class LockFirstRows {
    private LockFirstRows() {}

    static Optional<Plan> apply(BoundStatement statement) throws SQLException {
        Block top = statement.top;
        Query query = (Query) top.tree();
        Query.Select select = top.select();
        Query.Limit limit = query.limit();
        List<Range> unpadded = top.ranges().stream()
                .filter(table -> table.isSharded() && !table.isPaddedIn(top.input()))
                .toList();
        if (select == null
                || limit == null
                || limit.withTies()
                || query.locks().isEmpty()
                || unpadded.isEmpty()
                || top.isUncertain()
                || top.hasAliasedJoin()) {
            return Optional.empty();
        }
        Optional<String> order = order(statement, query);
        if (order.isEmpty()) {
            return Optional.empty();
        }
        Range first = unpadded.get(0);
        String label = Quote.name(first.label());
        String addresses = top.ranges().stream()
                .filter(range -> range.kind() == Range.Kind.TABLE)
                .map(table -> Quote.name(table.label()) + ".ctid")
                .collect(Collectors.joining(", "));
        // Partitions repeat each other's addresses.
        String identity = "concat(%s, %s, %s.tableoid)".formatted(first.keySql(), addresses, label);
        int parameter = statement.freeParameter;
        String listed = "%s.ctid = ANY (CAST($%d AS tid[])) AND %s = ANY (CAST($%d AS text[]))"
                .formatted(label, parameter, identity, parameter + 1);
        String unlisted = "%s <> ALL (CAST($%d AS text[]))%s LIMIT CAST($%d AS bigint)"
                .formatted(identity, parameter + 1, order.get(), parameter + 2);
        Expr where = select.where();
        String with = WithClauses.ofTop(statement);
        String rowsWhere =
                with + "SELECT " + label + ".ctid, " + identity + " FROM " + statement.text(select.fromSpan())
                        + " WHERE " + (where == null ? "" : "(" + statement.text(where) + ") AND ");
        Splice rest = statement.splice();
        query.locks().forEach(lock -> rest.remove(lock.span()));
        TextEdits.addCondition(where, select.fromSpan().end(), listed, rest);
        PlanningContext.Replanner planner = statement.context.replanner;
        int free = parameter + 3;
        return Optional.of(new Plan.LockFirst(
                parameter,
                planner.plan(with + "SELECT " + SortAndLimit.rowsThrough(statement, limit), free),
                planner.plan(rowsWhere + unlisted, free),
                planner.plan(rowsWhere + listed + statement.locks(), free),
                planner.plan(rest.text(), free)));
    }

    /** ORDER BY for another select list, so with expressions in place of the names and numbers of outputs. */
    private static Optional<String> order(BoundStatement statement, Query query) {
        StringJoiner order = new StringJoiner(", ", " ORDER BY ", "").setEmptyValue("");
        for (int i = 0; i < query.orderBy().size(); i++) {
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
                    .text(query.orderBy().get(i).span()));
        }
        return Optional.of(order.toString());
    }
}
