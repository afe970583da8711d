package io.shardfold.internal.write.joinview;

import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Write;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;

/**
 * A query with the parameters and the result columns of a write through a join view. Home can describe this, where it
 * would reject the write. The parameters keep their order, since pgjdbc numbers them as they come.
 */
final class DescribableQuery {
    private DescribableQuery() {}

    static String of(Relation view, Source source, Write write) throws SQLException {
        UserClauses user = new UserClauses(view, source, write);
        String from = " FROM " + user.of(write.target().span()) + user.joined();
        String label = Quote.name(write.target().label());
        List<String> typed = new ArrayList<>();
        BiConsumer<String, Expr> assign = (column, value) -> typed.add(
                value instanceof Expr.Placeholder
                        ? "COALESCE(%s.%s, %s)".formatted(label, Quote.name(column), user.of(value))
                        : value instanceof Expr.Default ? "NULL" : user.of(value));
        for (Write.Assignment assignment : write.assignments()) {
            if (assignment.value() instanceof Expr.Subquery subquery && assignment.multiple()) {
                typed.add("EXISTS " + user.of(subquery.span()));
            } else {
                pair(columns(assignment.targets()), assignment.values(), assign);
            }
        }
        if (write instanceof Write.Insert insert && insert.source() != null) {
            List<String> columns = insert.columns().isEmpty() ? view.columnNames() : columns(insert.columns());
            if (insert.source().body() instanceof Query.Values values) {
                values.rows().forEach(row -> pair(columns, row.operands(), assign));
            } else {
                typed.add("EXISTS (" + user.of(insert.source().span()) + ')');
            }
        }
        String parameters = "shardfold_parameters AS (SELECT %s%s WHERE %s)"
                .formatted(String.join(", ", typed), from, user.where());
        return user.with(List.of(parameters)) + " SELECT " + (write.returning() == null ? "" : user.returning()) + from;
    }

    private static void pair(List<String> columns, List<Expr> values, BiConsumer<String, Expr> assign) {
        for (int i = 0; i < Math.min(columns.size(), values.size()); i++) {
            assign.accept(columns.get(i), values.get(i));
        }
    }

    private static List<String> columns(List<Write.Target> targets) {
        return targets.stream().map(Write.Target::column).toList();
    }
}
