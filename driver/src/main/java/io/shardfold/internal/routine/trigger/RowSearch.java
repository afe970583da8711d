package io.shardfold.internal.routine.trigger;

import io.shardfold.internal.core.Refusal;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Trigger;
import io.shardfold.internal.planner.normalize.RowAddresses;
import io.shardfold.internal.routine.value.Type;
import io.shardfold.internal.routine.value.Value;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.common.Assignments;
import io.shardfold.internal.write.common.BoundWrite;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The query that finds the rows of an UPDATE or a DELETE, locks them, and computes what they are to become. */
final class RowSearch {
    /** A change, with the partition and the place in it that its row has on its server. */
    record Located(Change change, Value partition, Value place) {}

    private final RowWrite statement;
    private final BoundWrite bound;
    private final Relation table;
    private final Assignments assignments;

    /** The assignments to an element or a field. */
    private final List<Write.Assignment> partial = new ArrayList<>();

    /** False for a view, and for a DELETE whose rows the role cannot lock. */
    final boolean locks;

    RowSearch(RowWrite statement) throws SQLException {
        this.statement = statement;
        this.bound = statement.bound;
        this.table = statement.table;
        this.assignments = new Assignments(bound, bound.write().assignments());
        for (Write.Assignment assignment : bound.write().assignments()) {
            for (Write.Target target : assignment.targets()) {
                if (target.partial() && assignment.multiple()) {
                    throw RowWrite.partialColumn(target);
                } else if (target.partial()) {
                    partial.add(assignment);
                }
            }
        }
        Refusal.throwIfPresent(assignments.whyNotStore().filter(refusal -> !refusal.equals(Assignments.PARTIAL)));
        this.locks = table.view() == null
                && (bound.write() instanceof Write.Update || WriteRights.canLockToDelete(statement.sql.context, table));
    }

    /** A row of it has the stored columns, the row's address, the whole columns' new values, and then the parts'. */
    Request query() throws SQLException {
        String label = bound.label();
        List<String> stored = new ArrayList<>(
                table.columnNames().stream().map(bound::qualified).toList());
        stored.addAll(
                table.view() == null
                        ? List.of(label + ".tableoid", label + ".ctid")
                        : List.of("CAST(NULL AS oid)", "CAST(NULL AS tid)"));
        String from = bound.baseAsLabel();
        if (!bound.layers().isEmpty()) {
            List<String> own = stored;
            List<String> carried = IntStream.range(0, own.size())
                    .mapToObj(i -> i == own.size() - 1 ? RowAddresses.PLAIN : "shardfold_stored_" + i)
                    .toList();
            String rows = "SELECT *, %s FROM %s"
                    .formatted(SqlText.list(own.size(), i -> own.get(i) + " AS " + carried.get(i)), from);
            from = "(%s) %s".formatted(bound.shown(rows, carried), label);
            stored = carried.stream().map(name -> label + "." + name).toList();
        }
        List<String> items = new ArrayList<>(stored);
        items.add(
                namesPartition()
                        ? "shardfold.table_name(%s)".formatted(stored.get(stored.size() - 2))
                        : "CAST(NULL AS text)");
        List<String> values = assignments.values();
        IntStream.range(0, values.size())
                .forEach(i -> items.add(
                        RowWrite.assigned(values.get(i), assignments.columns().get(i))));
        for (Write.Assignment assignment : partial) {
            assignment.targets().get(0).subscripts().forEach(subscript -> items.add(bound.text(subscript)));
            items.add(bound.text(assignment.value()));
        }
        return statement.query("%sSELECT %s FROM %s%s WHERE %s%s"
                .formatted(bound.with(), String.join(", ", items), from, statement.joined(", "), condition(), lock()));
    }

    /** The map has home's OIDs, so only a node must say which partition it means. */
    private boolean namesPartition() {
        return table.key() != null && RowWrite.partitions(bound.map(), table).count() > 1;
    }

    private String condition() throws SQLException {
        Expr where = bound.write().where();
        String own = where == null ? "true" : bound.text(where);
        return locks || table.policies() == null
                ? own
                : WriteRights.deletable(statement.sql.context, table, bound.label()) + " AND " + own;
    }

    private String lock() {
        return !locks
                ? ""
                : (bound.write() instanceof Write.Delete ? " FOR UPDATE OF " : " FOR NO KEY UPDATE OF ")
                        + bound.label();
    }

    Located locate(Value row) throws SQLException {
        int width = table.columns().size();
        Type type = statement.rowType;
        Value before = Value.row(type, row.texts().subList(0, width));
        Iterator<Value> rest = row.fields().listIterator(width);
        Value partition = rest.next();
        Value place = rest.next();
        String name = rest.next().text();
        Change change = bound.write() instanceof Write.Delete
                ? new Change(table, Trigger.Operation.DELETE, before, Value.nullOf(type), null)
                : new Change(table, Trigger.Operation.UPDATE, before, changed(before, rest), null);
        Optional<Relation> found = name != null
                ? bound.map().resolve(Source.canonical(name).cursor().qualifiedName(), NameScope.QUALIFIED)
                : Optional.ofNullable(table.key() == null ? partition.text() : null)
                        .flatMap(oid -> bound.map().relation(Long.parseLong(oid)));
        Relation part = found.filter(other -> other.root() == table.root()).orElse(table);
        return new Located(change.in(part, statement.sql), partition, place);
    }

    private Value changed(Value before, Iterator<Value> values) throws SQLException {
        List<@Nullable String> texts = before.texts();
        assignments
                .columns()
                .forEach(column ->
                        texts.set(table.columns().indexOf(column), values.next().text()));
        for (Write.Assignment assignment : partial) {
            Write.Target target = assignment.targets().get(0);
            Splice path = bound.splice();
            target.subscripts()
                    .forEach(subscript ->
                            path.replace(subscript.span(), values.next().literal()));
            int nameEnd = bound.tokens(target.span()).findFirst().orElseThrow().end();
            int position =
                    table.columns().indexOf(bound.baseColumn(target.column()).orElseThrow());
            Value whole = new Value(before.type().fields().get(position).type(), texts.get(position));
            texts.set(
                    position,
                    statement
                            .sql
                            .withPart(
                                    whole,
                                    path.text(new Span(nameEnd, target.span().end())),
                                    values.next())
                            .text());
        }
        IntStream.range(0, texts.size())
                .filter(i -> table.columns().get(i).isComputed())
                .forEach(i -> texts.set(i, null));
        return Value.row(before.type(), texts);
    }
}
