package io.shardfold.internal.exec.builtins;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.code.Reach;
import io.shardfold.internal.sql.ClockCalls;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.lex.Lexer;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Walk;
import io.shardfold.internal.sql.tree.Write;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.stream.Collectors;

/** Spells out the defaults that read the clock, in a write on home whose transaction has its time from a node. */
public final class ClockDefaults {
    private final Relation table;
    private final Splice text;

    private ClockDefaults(Relation table, Splice text) {
        this.table = table;
        this.text = text;
    }

    static String spelledOut(ShardMap map, NameScope scope, Source source) throws SQLException {
        if (map.code().firstWith(Reach.Trait.CLOCK, source.uses()).isEmpty()) {
            return source.canonical();
        }
        Splice text = new Splice(source.canonical());
        for (Write write : Walk.all(source.tree(), Write.class)) {
            Relation table = map.resolve(write.target().name(), scope).orElse(null);
            if (table != null) {
                new ClockDefaults(table, text).spellOut(write);
            }
        }
        return text.text();
    }

    /** For a statement that has no room for more values than those of the given columns. */
    public static void requireNone(Relation table, Collection<String> given) throws SQLException {
        List<Column> omitted = omitted(table, given);
        if (!omitted.isEmpty()) {
            throw Errors.refusal(
                    "the default of %s.%s would read home's clock, but this transaction has its time from a node"
                            .formatted(table.name(), omitted.get(0).name()),
                    "Give the column a value, or begin the transaction with SELECT now().");
        }
    }

    private void spellOut(Write write) throws SQLException {
        for (AssignedValues.Given given : AssignedValues.of(write, table)) {
            if (given.value() instanceof Expr.Default && readsClock(given.column())) {
                text.replace(given.value().span(), value(given.column()));
            }
        }
        if (write instanceof Write.Insert insert) {
            widen(insert);
        } else if (write instanceof Write.Merge merge) {
            for (Write.When when : merge.clauses()) {
                if (when.action() == Write.When.Action.INSERT) {
                    widen(when);
                }
            }
        }
    }

    private void widen(Write.Insert insert) throws SQLException {
        List<List<Expr>> rows = AssignedValues.rows(insert);
        Query source = insert.source();
        List<String> given =
                given(insert.columns(), rows.isEmpty() ? 0 : rows.get(0).size());
        List<Column> omitted = omitted(table, given);
        // A query of unknown width is taken to fill the table, as one with a star nearly always does.
        if (omitted.isEmpty() || (source != null && given.isEmpty())) {
            return;
        }
        String names = Quote.names(omitted.stream().map(Column::name).toList());
        String values = values(omitted);
        if (source == null) {
            text.replace(insert.sourceSpan(), "(%s) VALUES (%s)".formatted(names, values));
            return;
        }
        if (insert.columns().isEmpty()) {
            text.insert(insert.target().span().end(), " (%s, %s) ".formatted(Quote.names(given), names));
        } else {
            text.insert(last(insert.columns()).span().end(), ", " + names);
        }
        if (source.body() instanceof Query.Values list) {
            list.rows().forEach(row -> text.insert(row.span().end() - 1, ", " + values));
        } else if (source.body() instanceof Query.Select select) {
            text.insert(last(select.items()).span().end(), ", " + values + " ");
        } else {
            text.insert(insert.sourceSpan().start(), " SELECT *, %s FROM (".formatted(values));
            text.insert(insert.sourceSpan().end(), ") shardfold_rows ");
        }
    }

    private void widen(Write.When insert) throws SQLException {
        List<String> given = given(insert.columns(), insert.values().size());
        List<Column> omitted = omitted(table, given);
        if (insert.columns().isEmpty() || omitted.isEmpty()) {
            requireNone(table, given);
            return;
        }
        text.insert(
                last(insert.columns()).span().end(),
                ", " + Quote.names(omitted.stream().map(Column::name).toList()));
        text.insert(insert.span().end() - 1, ", " + values(omitted));
    }

    private List<String> given(List<Write.Target> listed, int width) {
        return listed.isEmpty()
                ? table.columnNames().stream().limit(width).toList()
                : listed.stream().map(Write.Target::column).toList();
    }

    private static List<Column> omitted(Relation table, Collection<String> given) {
        return table.columns().stream()
                .filter(column -> !given.contains(column.name()) && readsClock(column))
                .toList();
    }

    private static boolean readsClock(Column column) {
        return column.defaultSql() != null && ClockCalls.areIn(Lexer.lex(column.defaultSql()));
    }

    private static String values(List<Column> columns) {
        return columns.stream().map(ClockDefaults::value).collect(Collectors.joining(", "));
    }

    private static String value(Column column) {
        return "(" + column.defaultSql() + ")";
    }

    private static <T> T last(List<T> list) {
        return list.get(list.size() - 1);
    }
}
