package io.shardfold.internal.routine.trigger;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.rows.TextRows;
import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Trigger;
import io.shardfold.internal.planner.CodePlacement;
import io.shardfold.internal.routine.value.Rewrite;
import io.shardfold.internal.routine.value.Type;
import io.shardfold.internal.routine.value.Value;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.common.ColumnDefaults;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** An UPDATE or a DELETE. One query locks the rows and computes their new values, and each is then changed by its address. */
final class RowUpdate extends RowWrite {
    /** A row, with the condition that finds it again. */
    private record Located(Change change, Value table, Value address) {}

    private final boolean returnsJoined;
    private final List<Column> assigned = new ArrayList<>();
    private final Set<List<Value>> seen = new HashSet<>();

    RowUpdate(Tools tools, Request request, Relation table) throws SQLException {
        this(tools, request, table, true);
    }

    /** {@code returnsJoined} says whether RETURNING can see the tables of FROM or USING. */
    RowUpdate(Tools tools, Request request, Relation table, boolean returnsJoined) throws SQLException {
        super(tools, request, table);
        this.returnsJoined =
                returnsJoined && write.returning() != null && !write.joined().isEmpty();
    }

    @Override
    void writeAll() throws SQLException {
        List<Located> waiting = new ArrayList<>();
        calls.forEachRow(request.with(Source.canonical(query())), row -> {
            locate(row.fields()).ifPresent(waiting::add);
            if (interleaved) {
                change(waiting);
            }
        });
        change(waiting);
    }

    private String query() throws SQLException {
        boolean isView = table.view() != null;
        StringJoiner items = new StringJoiner(", ");
        table.columnNames().forEach(column -> items.add(label() + "." + Quote.name(column)));
        items.add(
                isView
                        ? "NULL, NULL, NULL"
                        : "%1$s.tableoid, %1$s.ctid, shardfold.table_name(%1$s.tableoid)".formatted(label()));
        for (Write.Assignment assignment : write.assignments()) {
            int width = assignment.targets().size();
            for (int i = 0; i < width; i++) {
                Write.Target target = assignment.targets().get(i);
                if (target.partial()) {
                    throw partialColumn(target);
                }
                Column column = table.column(target.column()).orElseThrow();
                String value;
                if (assignment.multiple() && assignment.value() instanceof Expr.Subquery subquery) {
                    value = "(SELECT c%d FROM (%s) shardfold_row (%s))"
                            .formatted(i, text(subquery.query().span()), SqlText.list(width, n -> "c" + n));
                } else {
                    Expr own = assignment.values().get(i);
                    value = own instanceof Expr.Default ? ColumnDefaults.sql(column) : "(" + text(own.span()) + ")";
                }
                assigned.add(column);
                items.add(TextRows.cast(value, column));
            }
        }
        Expr where = write.where();
        return "%sSELECT %s FROM %s%s%s%s"
                .formatted(
                        with(),
                        items,
                        text(write.target().span()),
                        joined(", "),
                        where == null ? "" : " WHERE " + text(where.span()),
                        isView
                                ? ""
                                : (write instanceof Write.Delete ? " FOR UPDATE OF " : " FOR NO KEY UPDATE OF ")
                                        + label());
    }

    private String joined(String before) {
        return write.joined().isEmpty() ? "" : before + SqlText.list(write.joined(), from -> text(from.span()));
    }

    /** Empty for a row that has come before, as one does that joins several others. */
    private Optional<Located> locate(List<Value> values) throws SQLException {
        int width = table.columns().size();
        List<@Nullable String> texts =
                values.stream().<@Nullable String>map(Value::text).collect(Collectors.toCollection(ArrayList::new));
        Value before = Value.row(rowType, texts.subList(0, width));
        for (int i = 0; i < assigned.size(); i++) {
            texts.set(table.columns().indexOf(assigned.get(i)), texts.get(width + 3 + i));
        }
        IntStream.range(0, width)
                .filter(i -> table.columns().get(i).isComputed())
                .forEach(i -> texts.set(i, null));
        Change change = write instanceof Write.Delete
                ? new Change(table, Trigger.Operation.DELETE, before, Value.nullOf(rowType), null)
                : new Change(
                        table, Trigger.Operation.UPDATE, before, Value.row(rowType, texts.subList(0, width)), null);
        String partition = texts.get(width + 2);
        if (partition == null) {
            return Optional.of(new Located(change, values.get(width), values.get(width + 1)));
        }
        Relation part = sql.context
                .map()
                .resolve(Source.canonical(partition).cursor().qualifiedName(), NameScope.QUALIFIED)
                .filter(found -> found.root() == table.root())
                .orElse(table);
        return seen.add(List.of(before, values.get(width), values.get(width + 1)))
                ? Optional.of(new Located(change.in(part, sql), values.get(width), values.get(width + 1)))
                : Optional.empty();
    }

    /** Empties the list. */
    private void change(List<Located> rows) throws SQLException {
        IdentityHashMap<Value, Located> byOldRow = new IdentityHashMap<>();
        rows.forEach(row -> byOldRow.put(row.change.before(), row));
        List<Change> proposed = rows.stream().map(Located::change).toList();
        rows.clear();
        for (Change change : announce(proposed, Set.copyOf(write.assignedColumns()))) {
            Located row = Objects.requireNonNull(byOldRow.get(change.before()));
            Rewrite text = new Rewrite(request);
            Change whole = change.in(table, sql);
            StringJoiner address = new StringJoiner(" AND ")
                    .add("%1$s.tableoid = %2$s AND %1$s.ctid = %3$s"
                            .formatted(label(), text.bind(row.table), text.bind(row.address)));
            Relation.Key key = table.key();
            if (key != null) {
                Value value = whole.before().fields().get(key.position());
                address.add(label() + "." + Quote.name(key.column())
                        + (value.isNull() ? " IS NULL" : " = " + bind(text, value, key.position())));
            }
            if (!send(statement(text, whole, address.toString()))
                    && interleaved
                    && write instanceof Write.Update
                    && table.policies() == null
                    && hasOnlyDriverTriggers()) {
                throw Errors.server(
                        "27000",
                        "tuple to be updated was already modified by an operation triggered by the current command",
                        "Consider using an AFTER trigger instead of a BEFORE trigger to propagate changes to other rows.");
            }
        }
    }

    /** One that a server fires may skip a row. */
    private boolean hasOnlyDriverTriggers() throws SQLException {
        CodePlacement placement = CodePlacement.of(sql.context.map());
        return placement.triggersOf(table).stream()
                .noneMatch(trigger -> trigger.timing() == Trigger.Timing.BEFORE
                        && placement.whyDriverFires(trigger).isEmpty());
    }

    private String bind(Rewrite text, Value value, int column) {
        return text.bind(new Value(Type.plain(table.columns().get(column).plainType()), value.text()));
    }

    /** It sets the statement's own columns, and those that a trigger has changed. */
    private Request statement(Rewrite text, Change change, String condition) {
        String head = "DELETE FROM " + text(write.target().span());
        if (write instanceof Write.Update) {
            Set<String> changed = change.changedColumns();
            List<Value> values = change.after().fields();
            head = "UPDATE %s SET %s"
                    .formatted(
                            text(write.target().span()),
                            IntStream.range(0, values.size())
                                    .filter(i -> assigned.contains(
                                                    table.columns().get(i))
                                            || changed.contains(
                                                    table.columns().get(i).name()))
                                    .mapToObj(i ->
                                            Quote.name(table.columns().get(i).name()) + " = "
                                                    + (table.columns().get(i).isComputed()
                                                            ? "DEFAULT"
                                                            : bind(text, values.get(i), i)))
                                    .collect(Collectors.joining(", ")));
        }
        Expr where = write.where();
        return text.request(
                !returnsJoined
                        ? head + " WHERE " + condition + returning()
                        : with() + head + joined(write instanceof Write.Update ? " FROM " : " USING ") + " WHERE "
                                + condition + (where == null ? "" : " AND (" + text(where.span()) + ")") + returning());
    }

    @Override
    Request forNoRows() throws SQLException {
        return statement(new Rewrite(request), Change.ofStatement(sql, table, Trigger.Operation.UPDATE), "false");
    }
}
