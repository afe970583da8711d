package io.shardfold.internal.view;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.ResultColumn;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.exec.Queries;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Walk;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.tx.Session;
import io.shardfold.internal.write.TextRows;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The rows that an INSERT gives, each with {@code width} cells. */
record InsertSource(List<List<Cell>> rows, int width) {
    /** A plain VALUES list stays as it is. Anything else runs now, so that it sees none of the new rows. */
    static InsertSource of(Write.Insert insert, UserText user, Request request, Session session, Queries queries)
            throws SQLException {
        Query query = insert.source();
        if (query == null) {
            return new InsertSource(List.of(List.of()), 0);
        }
        if (insert.with() == null
                && query.body() instanceof Query.Values values
                && query.span().equals(values.span())) {
            return ofValues(values, user, request, session, queries);
        }
        String sql = user.with(List.of()) + " SELECT * FROM (" + user.of(query.span()) + ") AS shardfold_source";
        return evaluate(sql, request, session, queries);
    }

    private static InsertSource ofValues(
            Query.Values values, UserText user, Request request, Session session, Queries queries) throws SQLException {
        int width = values.rows().get(0).operands().size();
        List<List<Cell>> rows = new ArrayList<>();
        for (Expr.Operation row : values.rows()) {
            if (row.operands().size() != width) {
                throw Errors.server("42601", "VALUES lists must all be the same length");
            }
            List<Cell> cells = new ArrayList<>();
            for (Expr value : row.operands()) {
                cells.add(
                        Walk.all(value, Query.class).isEmpty()
                                ? Cell.of(value, user, request.parameters())
                                : evaluate("SELECT " + user.of(value), request, session, queries)
                                        .onlyCell());
            }
            rows.add(cells);
        }
        return new InsertSource(rows, width);
    }

    private Cell onlyCell() {
        return rows.isEmpty() ? Cell.NULL : rows.get(0).get(0);
    }

    private static InsertSource evaluate(String sql, Request user, Session session, Queries queries)
            throws SQLException {
        Request request = new Request(Source.canonical(sql), user.parameters(), ResultOptions.asText(0));
        try (Result result = queries.run(queries.plan(request), request)) {
            List<ResultColumn> columns = ResultColumn.of(result);
            List<List<Cell>> rows = new ArrayList<>();
            for (@Nullable String[] row : TextRows.readAll(result, session)) {
                rows.add(IntStream.range(0, row.length)
                        .mapToObj(i -> typed(row[i], columns.get(i)))
                        .toList());
            }
            return new InsertSource(rows, columns.size());
        }
    }

    /** Text stays without a type: on its own, the query has made text of a constant that INSERT would have coerced. */
    private static Cell typed(@Nullable String value, ResultColumn column) {
        return value == null || column.isText()
                ? Cell.ofText(value)
                : new Cell(Quote.literal(value) + "::" + column.type(), value);
    }
}
