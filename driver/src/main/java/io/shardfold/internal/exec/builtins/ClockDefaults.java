package io.shardfold.internal.exec.builtins;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.SqlFile;
import io.shardfold.internal.metadata.code.Reach;
import io.shardfold.internal.metadata.code.Uses;
import io.shardfold.internal.sql.ClockCalls;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.lex.Lexer;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Walk;
import io.shardfold.internal.sql.tree.Write;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Spells out the defaults that read the clock, in a write on home that must not use home's own time. */
public final class ClockDefaults {
    private static final String TEMPORARY_COLUMNS = SqlFile.read(ClockDefaults.class, "temporary-columns.sql");

    private final Connection home;
    private final Source statement;
    private final Splice text;
    private final String table;
    private final List<Column> columns;
    private final Predicate<Column> wanted;

    private ClockDefaults(
            Connection home,
            Source statement,
            Splice text,
            String table,
            List<Column> columns,
            Predicate<Column> wanted) {
        this.home = home;
        this.statement = statement;
        this.text = text;
        this.table = table;
        this.columns = columns;
        this.wanted = wanted;
    }

    static String spelledOut(Connection home, ShardMap map, NameScope scope, Source source) throws SQLException {
        if (map.code().firstWith(Reach.Trait.CLOCK, source.uses()).isEmpty()
                && !writesTemporary(scope, source.uses())) {
            return source.canonical();
        }
        return spelledOut(home, map, scope, source, ClockDefaults::readsClock);
    }

    /** The same for the defaults that read {@code statement_timestamp()}, themselves or through a function. */
    static String ofStatementSpelledOut(Connection home, ShardMap map, NameScope scope, Source source)
            throws SQLException {
        return spelledOut(
                home,
                map,
                scope,
                source,
                column -> column.defaultSql() != null
                        && map.code().reachOf(Uses.of(column.defaultSql())).has(Reach.Trait.STATEMENT_CLOCK));
    }

    private static String spelledOut(
            Connection home, ShardMap map, NameScope scope, Source source, Predicate<Column> wanted)
            throws SQLException {
        Splice text = new Splice(source.canonical());
        for (Write write : Walk.all(source.tree(), Write.class)) {
            List<String> name = write.target().name();
            String table = name.get(name.size() - 1);
            Relation known = map.resolve(name, scope).orElse(null);
            List<Column> columns = known == null ? temporaryColumns(home, table) : known.columns();
            new ClockDefaults(home, source, text, table, columns, wanted).spellOut(write);
        }
        return text.text();
    }

    /** The map does not know the defaults of such a table, so any may read the clock. */
    static boolean writesTemporary(NameScope scope, Uses uses) {
        return uses.relations().stream()
                .anyMatch(name ->
                        name.access() == Uses.Access.WRITE && scope.temporary().contains(name.name()));
    }

    private static List<Column> temporaryColumns(Connection home, String table) throws SQLException {
        return Rows.query(
                home,
                TEMPORARY_COLUMNS,
                row -> new Column(
                        row.getString(1),
                        row.getString(2),
                        row.getString(2),
                        null,
                        false,
                        row.getString(3),
                        Column.Generation.NONE),
                table);
    }

    /** For a statement that has no room for more values than those of the given columns. */
    public static void requireNone(Relation table, Collection<String> given) throws SQLException {
        refuseAny(table.name(), omitted(table.columns(), given, ClockDefaults::readsClock));
    }

    private static void refuseAny(String table, List<Column> omitted) throws SQLException {
        if (!omitted.isEmpty()) {
            throw Errors.refusal(
                    "the default of %s.%s would read home's clock, but this transaction has its time from a node"
                            .formatted(table, omitted.get(0).name()),
                    "Give the column a value, or begin the transaction with SELECT now().");
        }
    }

    private void spellOut(Write write) throws SQLException {
        for (AssignedValues.Given given : AssignedValues.of(write, columns)) {
            if (given.value() instanceof Expr.Default && wanted.test(given.column())) {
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
        Query source = insert.source();
        List<String> given = given(insert.columns(), insert.columns().isEmpty() ? width(insert) : 0);
        List<Column> omitted = omitted(columns, given, wanted);
        if (omitted.isEmpty()) {
            return;
        }
        if (source != null && given.isEmpty()) {
            refuseAny(table, omitted);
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

    /** How many values each new row has, if that matters; 0 if not even home can tell. */
    private int width(Write.Insert insert) throws SQLException {
        List<List<Expr>> rows = AssignedValues.rows(insert);
        if (!rows.isEmpty()) {
            return rows.get(0).size();
        }
        if (insert.source() == null || columns.stream().noneMatch(wanted)) {
            return 0;
        }
        String sql = statement.canonical();
        Query.With with = statement.tree().with();
        String query = "%s SELECT * FROM (%s) q"
                .formatted(
                        with == null ? "" : with.span().in(sql),
                        insert.sourceSpan().in(sql));
        return TrialDescription.of(home, Source.canonical(query), described -> described
                        .getMetaData()
                        .getColumnCount())
                .orElse(0);
    }

    private void widen(Write.When insert) throws SQLException {
        List<String> given = given(insert.columns(), insert.values().size());
        List<Column> omitted = omitted(columns, given, wanted);
        if (insert.columns().isEmpty() || omitted.isEmpty()) {
            refuseAny(table, omitted);
            return;
        }
        text.insert(
                last(insert.columns()).span().end(),
                ", " + Quote.names(omitted.stream().map(Column::name).toList()));
        text.insert(insert.span().end() - 1, ", " + values(omitted));
    }

    private List<String> given(List<Write.Target> listed, int width) {
        return listed.isEmpty()
                ? columns.stream().map(Column::name).limit(width).toList()
                : listed.stream().map(Write.Target::column).toList();
    }

    private static List<Column> omitted(List<Column> columns, Collection<String> given, Predicate<Column> wanted) {
        return columns.stream()
                .filter(column -> !given.contains(column.name()) && wanted.test(column))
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
