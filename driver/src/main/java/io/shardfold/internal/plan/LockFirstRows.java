package io.shardfold.internal.plan;

import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.plan.bind.Block;
import io.shardfold.internal.plan.bind.Output;
import io.shardfold.internal.plan.bind.Range;
import io.shardfold.internal.plan.bind.Term;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.Collectors;

/**
 * {@code FOR UPDATE} with LIMIT must lock only the rows that it returns, and with SKIP LOCKED must go on to the next
 * ones, wherever they are. So the rows are first found without a lock, and then locked by identity.
 */
final class LockFirstRows {
    private LockFirstRows() {}

    static Optional<Plan> apply(Draft draft) throws SQLException {
        Block top = draft.top;
        Query query = (Query) top.tree();
        Query.Select select = top.select();
        Query.Limit limit = query.limit();
        List<Range> tables = top.ranges().stream().filter(Range::isSharded).toList();
        if (select == null
                || limit == null
                || limit.withTies()
                || query.locks().isEmpty()
                || tables.isEmpty()
                || top.isUncertain()
                || top.joins().stream()
                        .anyMatch(join -> join.syntax() != null && join.syntax().alias() != null)) {
            return Optional.empty();
        }
        Optional<Range> first =
                tables.stream().filter(table -> !table.isPaddedIn(top.input())).findFirst();
        Optional<String> order = order(draft, query);
        if (first.isEmpty() || order.isEmpty()) {
            return Optional.empty();
        }
        String address = Quote.name(first.get().label()) + ".ctid";
        // Partitions repeat each other's addresses.
        String identity = "concat(%s, %s, %s.tableoid)"
                .formatted(
                        Quote.name(
                                first.get().label(),
                                Objects.requireNonNull(first.get().key()).name()),
                        top.ranges().stream()
                                .filter(range -> range.kind() == Range.Kind.TABLE)
                                .map(table -> Quote.name(table.label()) + ".ctid")
                                .collect(Collectors.joining(", ")),
                        Quote.name(first.get().label()));
        int parameter = draft.freeParameter;
        String listed = "%s = ANY (CAST($%d AS tid[])) AND %s = ANY (CAST($%d AS text[]))"
                .formatted(address, parameter, identity, parameter + 1);
        String rows = new Remainder(draft).over(List.of(address, identity));
        Expr where = select.where();
        String rowsWhere = where == null
                ? rows + " WHERE "
                : rows.substring(0, rows.length() - draft.text(where.span()).length()) + "(" + draft.text(where.span())
                        + ") AND ";
        String locks = query.locks().stream()
                .map(lock -> " " + draft.text(lock.span()))
                .collect(Collectors.joining());

        Splice rest = draft.splice();
        query.locks().forEach(lock -> rest.remove(lock.span()));
        if (where == null) {
            rest.insert(select.from().get(select.from().size() - 1).span().end(), " WHERE " + listed + " ");
        } else {
            rest.replace(where.span(), " ((" + draft.text(where.span()) + ") AND " + listed + ") ");
        }
        Planner planner = draft.planner;
        int free = parameter + 3;
        return Optional.of(new Plan.LockFirst(
                parameter,
                planner.plan(Ctes.ofTop(draft) + "SELECT " + MergeRows.rowsThrough(draft, limit), free),
                planner.plan(
                        rowsWhere
                                + "%s <> ALL (CAST($%d AS text[]))%s LIMIT CAST($%d AS bigint)"
                                        .formatted(identity, parameter + 1, order.get(), parameter + 2),
                        free),
                planner.plan(rowsWhere + listed + locks, free),
                planner.plan(rest.text(), free)));
    }

    /** ORDER BY for another select list, so with expressions in place of the names and numbers of outputs. */
    private static Optional<String> order(Draft draft, Query query) {
        StringJoiner order = new StringJoiner(", ", " ORDER BY ", "").setEmptyValue("");
        for (int i = 0; i < query.orderBy().size(); i++) {
            Term term = draft.top.sortKeys().get(i);
            List<Output> outputs = draft.top.outputs();
            String value = term.expr() != null
                    ? draft.text(term.expr().span())
                    : term.output() < outputs.size()
                            ? outputs.get(term.output()).sql()
                            : null;
            if (value == null || term.expr() instanceof Expr.Literal) {
                return Optional.empty();
            }
            order.add(draft.splice()
                    .replace(term.written().span(), " (" + value + ") ")
                    .text(query.orderBy().get(i).span()));
        }
        return Optional.of(order.toString());
    }
}
