package io.shardfold.internal.routine.trigger;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Refusal;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.rows.HeldRows;
import io.shardfold.internal.exec.rows.TextRows;
import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.routine.call.Calls;
import io.shardfold.internal.routine.value.Rewrite;
import io.shardfold.internal.routine.value.Type;
import io.shardfold.internal.routine.value.Value;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Write;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An UPDATE or a DELETE. A {@link RowSearch} finds the rows, which are then changed by their addresses. */
final class RowUpdate extends RowWrite {
    /** A row to write starts with its partition, its place and its shard key. Its new values follow. */
    private static final int ADDRESS = 3;

    private static final int HEAP_OF_AN_ADDRESS = 100;

    private final RowSearch search;
    private final Set<String> assigned;

    /** Whether RETURNING reads the tables of FROM or USING, which each row's statement must then join again. */
    private final boolean returnsJoined;

    /** The addresses of the rows so far, if a join may give one again. */
    private final Set<String> seen;

    private final boolean ofMerge;
    /** The rows that have passed their triggers and are yet to be sent, by the columns to set. */
    private final Map<List<Column>, HeldRows> ready = new LinkedHashMap<>();

    /** {@code mayReturnJoined} says whether RETURNING can see the tables of FROM or USING. */
    RowUpdate(Tools tools, Request request, boolean mayReturnJoined) throws SQLException {
        this(tools, request, mayReturnJoined, new HashSet<>(), false);
    }

    /** For a clause of MERGE, whose clauses may together meet each row only once. */
    RowUpdate(Tools tools, Request request, Set<String> seen) throws SQLException {
        this(tools, request, false, seen, true);
    }

    private RowUpdate(Tools tools, Request request, boolean mayReturnJoined, Set<String> seen, boolean ofMerge)
            throws SQLException {
        super(tools, request);
        this.seen = seen;
        this.ofMerge = ofMerge;
        this.search = new RowSearch(this);
        this.assigned = write.assignedColumns().stream()
                .flatMap(name -> bound.baseColumn(name).stream())
                .map(Column::name)
                .collect(Collectors.toSet());
        this.returnsJoined = mayReturnJoined && clauses.whyNotReturn().isPresent();
        boolean canJoinAgain = table.view() == null
                && bound.layers().isEmpty()
                && bound.isRepeatable(write.with())
                && Stream.concat(write.joined().stream(), Stream.ofNullable(write.where()))
                        .allMatch(bound::isRepeatable);
        if (returnsJoined && !canJoinAgain) {
            Refusal.throwIfPresent(clauses.whyNotReturn());
        }
    }

    @Override
    Writing read() throws SQLException {
        Calls.OpenRows rows = calls.open(search.query());
        return () -> {
            inBatches(rows, this::change);
            sendReady();
        };
    }

    /** A row that joins several others comes several times. */
    private boolean isNew(RowSearch.Located row) throws SQLException {
        if (row.place().isNull() || write.joined().isEmpty()) {
            return true;
        }
        if (seen.size() > sql.context.settings().mostBytesToHold() / HEAP_OF_AN_ADDRESS) {
            throw TextRows.tooManyToHold();
        }
        boolean isNew = seen.add(Arrays.toString(cells(row, row.change().in(table, sql), List.of())));
        if (!isNew && ofMerge) {
            throw Errors.server(
                    "21000",
                    "MERGE command cannot affect row a second time",
                    "Ensure that not more than one source row matches any one target row.");
        }
        return isNew;
    }

    private void change(List<Value> found) throws SQLException {
        IdentityHashMap<Value, RowSearch.Located> byOldRow = new IdentityHashMap<>();
        List<Change> proposed = new ArrayList<>();
        for (Value each : found) {
            RowSearch.Located row = search.locate(each);
            if (isNew(row)) {
                byOldRow.put(row.change().before(), row);
                proposed.add(row.change());
            }
        }
        for (Change change : announce(proposed, assigned)) {
            Change whole = change.in(table, sql);
            List<Column> columns = columnsToSet(whole.after().isNull() ? Set.of() : whole.changedColumns());
            ready.computeIfAbsent(columns, first -> HeldRows.empty(calls.budget, ADDRESS + columns.size()))
                    .add(cells(Objects.requireNonNull(byOldRow.get(change.before())), whole, columns));
        }
        if (interleaved) {
            sendReady();
        }
    }

    /** Rows go together where they can, since keys are checked at the end of each statement. */
    private void sendReady() throws SQLException {
        for (Map.Entry<List<Column>, HeldRows> group : ready.entrySet()) {
            if (group.getValue().size() > 1 && search.locks && !returnsJoined) {
                send(forAll(group.getKey(), group.getValue()));
            } else {
                group.getValue().forEachBatch(batch -> {
                    for (@Nullable String[] row : batch) {
                        sendOne(group.getKey(), row);
                    }
                });
            }
        }
        ready.clear();
    }

    /** The statement's own columns, and those that a trigger has changed. */
    private List<Column> columnsToSet(Set<String> changed) {
        return table.columns().stream()
                .filter(column -> assigned.contains(column.name()) || changed.contains(column.name()))
                .toList();
    }

    private @Nullable String[] cells(RowSearch.Located row, Change change, List<Column> columns) {
        Relation.Key key = table.key();
        List<@Nullable String> after = change.after().texts();
        @Nullable String[] cells = new String[ADDRESS + columns.size()];
        cells[0] = row.partition().text();
        cells[1] = row.place().text();
        cells[2] = key == null ? null : change.before().texts().get(key.position());
        for (int i = 0; i < columns.size(); i++) {
            cells[ADDRESS + i] = after.get(table.columns().indexOf(columns.get(i)));
        }
        return cells;
    }

    private Request forAll(List<Column> columns, HeldRows rows) throws SQLException {
        Cells cells = (position, type) -> SqlText.read(TextRows.column(position), type);
        return rows.statement(request, ADDRESS + columns.size(), from -> "%s%s%s%s WHERE %s%s"
                .formatted(
                        trailing.with,
                        head(columns, cells),
                        joinKeyword(),
                        from,
                        address(cells, "IS NOT DISTINCT FROM"),
                        returning()));
    }

    private void sendOne(List<Column> columns, @Nullable String[] row) throws SQLException {
        Rewrite text = new Rewrite(request);
        Cells cells = (position, type) -> text.bind(new Value(Type.plain(type), row[position]));
        String address = address(cells, row[ADDRESS - 1] == null ? "IS NOT DISTINCT FROM" : "=");
        String statement = statement(head(columns, cells), address);
        if (!send(text.request(statement))
                && (interleaved || !search.locks)
                && sql.run(text.request("SELECT 1 FROM %s WHERE %s".formatted(bound.baseAsLabel(), address)))
                                .count()
                        == 0) {
            throw changedMeanwhile();
        }
    }

    private SQLException changedMeanwhile() {
        if (!search.locks) {
            return Errors.server("40001", "could not serialize access due to concurrent update");
        }
        if (table.foreignKeys().stream().anyMatch(key -> key.cascades() && key.parent() == table.root())) {
            return Errors.refusal(
                    "the rows of %s are written one at a time, and a cascade or a trigger has changed one before its turn"
                            .formatted(table.name()),
                    "Leave out the rows that the cascade reaches.");
        }
        return Errors.server(
                "27000",
                "tuple to be updated was already modified by an operation triggered by the current command",
                "Consider using an AFTER trigger instead of a BEFORE trigger to propagate changes to other rows.");
    }

    /** Gives SQL for a cell of the row that is being written. */
    private interface Cells {
        String get(int position, String type);
    }

    private String address(Cells cells, String equals) {
        String place = "%1$s.tableoid = %2$s AND %1$s.ctid = %3$s"
                .formatted(label(), cells.get(0, "oid"), cells.get(1, "tid"));
        return table.key() == null
                ? place
                : "%s AND %s %s %s"
                        .formatted(
                                place,
                                bound.qualified(bound.key().name()),
                                equals,
                                cells.get(2, bound.key().plainType()));
    }

    private String head(List<Column> columns, Cells cells) {
        if (write instanceof Write.Delete) {
            return "DELETE FROM " + bound.baseAsLabel();
        }
        return "UPDATE %s SET %s"
                .formatted(
                        bound.baseAsLabel(),
                        SqlText.list(
                                columns.size(),
                                i -> Quote.name(columns.get(i).name()) + " = "
                                        + (columns.get(i).isComputed()
                                                ? "DEFAULT"
                                                : cells.get(
                                                        ADDRESS + i,
                                                        columns.get(i).plainType()))));
    }

    private String joinKeyword() {
        return write instanceof Write.Update ? " FROM " : " USING ";
    }

    private String statement(String head, String condition) {
        Expr where = write.where();
        return !returnsJoined
                ? trailing.with + head + " WHERE " + condition + returning()
                : with() + head + joined(joinKeyword()) + " WHERE " + condition
                        + (where == null ? "" : " AND " + bound.text(where)) + returningAsWritten();
    }

    @Override
    Result ofNoRows() throws SQLException {
        return resultOf(query(statement(head(columnsToSet(Set.of()), (position, type) -> "NULL"), "false")));
    }
}
