package io.shardfold.internal.write.joinview;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation.Event;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Walk;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.common.WriteContext;
import io.shardfold.internal.write.view.ViewRules;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** What PostgreSQL would demand of a role that writes a view. Our SQL does not name the view, so it has to ask. */
final class ViewPrivileges {
    private ViewPrivileges() {}

    /** Asks home whether the current role may run the statement, which writes these columns. */
    static void require(WriteContext context, JoinView view, Write write, Collection<String> written)
            throws SQLException {
        if (!context.holdsOnHome(held(view, write, written))) {
            throw Errors.server("42501", denial(view));
        }
    }

    /** The same as an expression that fails a statement, which saves a round trip. */
    static String guard(JoinView view, Write write, Collection<String> written) {
        return ViewErrors.require(held(view, write, written), "42501", denial(view), "");
    }

    private static String held(JoinView view, Write write, Collection<String> written) {
        Event event = ViewRules.eventOf(write);
        String name = Quote.literal(view.relation().sqlName());
        List<String> needs = new ArrayList<>();
        if (event == Event.DELETE) {
            needs.add("pg_catalog.has_table_privilege(" + name + ", 'DELETE')");
        } else if (written.isEmpty()) {
            needs.add("pg_catalog.has_any_column_privilege(" + name + ", 'INSERT')");
        }
        String onColumn = "pg_catalog.has_column_privilege(%s, %s, '%s')";
        written.forEach(column -> needs.add(onColumn.formatted(name, Quote.literal(column), event)));
        columnsRead(view, write)
                .forEach(column -> needs.add(onColumn.formatted(name, Quote.literal(column), "SELECT")));
        return SqlText.all(needs);
    }

    private static String denial(JoinView view) {
        return "permission denied for view " + view.name();
    }

    /** A bare name in a subquery counts if the view has such a column, which errs on the strict side. */
    private static Set<String> columnsRead(JoinView view, Write write) {
        String label = write.target().label();
        List<Query.Item> returned =
                write.returning() == null ? List.of() : write.returning().items();
        List<?> reading = write instanceof Write.Insert
                ? returned.stream().map(Query.Item::expr).toList()
                : List.of(write);
        Set<String> read = new TreeSet<>();
        for (Expr expr : reading.stream()
                .flatMap(part -> Walk.all(part, Expr.class).stream())
                .toList()) {
            if (expr instanceof Expr.Star star
                    && (star.qualifier().contains(label)
                            || returned.stream().anyMatch(item -> item.expr().equals(star)))) {
                return view.columns().keySet();
            }
            if (expr instanceof Expr.Name name) {
                List<String> parts = name.parts();
                String last = parts.get(parts.size() - 1);
                if (view.columns().containsKey(last)
                        && (parts.size() == 1 || parts.get(parts.size() - 2).equals(label))) {
                    read.add(last);
                } else if (parts.equals(List.of(label))) {
                    return view.columns().keySet();
                }
            }
        }
        return read;
    }
}
