package io.shardfold.internal.write.joinview;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.ResultColumn;
import io.shardfold.internal.exec.rows.TextRows;
import io.shardfold.internal.exec.rows.XmlText;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.pg.ServerColumn;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Walk;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.common.WriteContext;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The rows of an INSERT into a join view, each with {@code width} cells that can be dealt out to its tables. */
record InsertSource(List<List<InsertSource.Cell>> rows, int width) {
    /**
     * One value of a row to insert, as SQL for a VALUES list.
     *
     * @param identity equal for two cells only if their values are sure to be
     */
    record Cell(String sql, Object identity) {
        static final Cell DEFAULT = new Cell("DEFAULT", Expr.Default.class);
        static final Cell NULL = new Cell("NULL", Void.class);

        /** Text that takes the type of its column. */
        static Cell ofText(@Nullable String value) {
            return value == null ? NULL : new Cell(Quote.literal(value), value);
        }

        /** An expression that may give another value each time. */
        static Cell ofSql(String sql) {
            return new Cell(sql, new Object());
        }

        static Cell of(Expr expr, UserClauses user, List<Parameter> parameters) {
            if (expr instanceof Expr.Default) {
                return DEFAULT;
            }
            String sql = user.of(expr.span());
            if (expr instanceof Expr.Literal literal) {
                return literal.kind() == Expr.Literal.Kind.NULL ? NULL : new Cell(sql, literal.value());
            }
            if (expr instanceof Expr.Placeholder placeholder && placeholder.number() <= parameters.size()) {
                return new Cell(
                        sql,
                        Objects.requireNonNullElse(
                                parameters.get(placeholder.number() - 1).value(), NULL.identity));
            }
            if (expr instanceof Expr.Cast cast) {
                Object inner = of(cast.operand(), user, parameters).identity;
                return new Cell(sql, inner.equals(NULL.identity) ? inner : List.of(cast.type(), inner));
            }
            return ofSql(sql);
        }

        /** Whether two rows with this in a unique column would collide. */
        boolean isDefinite() {
            return !identity.equals(DEFAULT.identity) && !identity.equals(NULL.identity);
        }
    }

    /** A plain VALUES list stays as it is. Anything else runs now, so that it sees none of the new rows. */
    static InsertSource of(Write.Insert insert, UserClauses user, WriteContext context) throws SQLException {
        Query query = insert.source();
        if (query == null) {
            return new InsertSource(List.of(List.of()), 0);
        }
        if (insert.with() == null
                && query.body() instanceof Query.Values values
                && query.span().equals(values.span())) {
            return ofValues(values, user, context);
        }
        String sql = user.with(List.of()) + " SELECT * FROM (" + user.of(query.span()) + ") AS shardfold_source";
        return evaluate(sql, context);
    }

    private static InsertSource ofValues(Query.Values values, UserClauses user, WriteContext context)
            throws SQLException {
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
                                ? Cell.of(value, user, context.request().parameters())
                                : evaluate("SELECT " + user.of(value), context).onlyCell());
            }
            rows.add(cells);
        }
        return new InsertSource(rows, width);
    }

    private Cell onlyCell() {
        return rows.isEmpty() ? Cell.NULL : rows.get(0).get(0);
    }

    private static InsertSource evaluate(String sql, WriteContext context) throws SQLException {
        try (Result result =
                context.planned(TextRows.query(sql, context.request().parameters()))) {
            List<ResultColumn> columns = ResultColumn.of(result);
            int width = new XmlText(ServerColumn.of(result.parts().get(0).getMetaData()))
                    .columns()
                    .size();
            List<List<Cell>> rows = new ArrayList<>();
            for (@Nullable String[] row : context.rowsOf(result)) {
                rows.add(IntStream.range(0, row.length)
                        .mapToObj(i -> typed(row[i], columns.get(i)))
                        .toList());
            }
            return new InsertSource(rows, width);
        }
    }

    /** Text stays without a type: on its own, the query has made text of a constant that INSERT would have coerced. */
    private static Cell typed(@Nullable String value, ResultColumn column) {
        return value == null || column.isText()
                ? Cell.ofText(value)
                : new Cell(Quote.literal(value) + "::" + column.type(), value);
    }
}
