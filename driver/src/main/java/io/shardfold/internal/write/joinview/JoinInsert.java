package io.shardfold.internal.write.joinview;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.exec.rows.TextRows;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation.Event;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.Writes;
import io.shardfold.internal.write.common.WriteContext;
import io.shardfold.internal.write.joinview.InsertSource.Cell;
import io.shardfold.internal.write.joinview.JoinView.Term;
import io.shardfold.internal.write.joinview.Member.Field;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * INSERT becomes an ordinary INSERT into each table that it concerns, parents first. Each returns its join columns for
 * those after it, so an expression or a default, such as a parent's serial id, is evaluated once.
 *
 * <p>Where no unique key shows a side, a table that was given no column also gets a row, unless it has one to join.
 */
final class JoinInsert {
    private final JoinView view;
    private final Write.Insert insert;
    private final WriteContext context;
    private final Writes writes;
    private final InsertSource source;
    private final int count;

    /** The value of a column in each row. Columns that the join makes equal all have it. */
    private final Map<Field, List<Cell>> values = new HashMap<>();

    private final Map<Member, List<@Nullable String>> inserted = new LinkedHashMap<>();
    private List<@Nullable String> keys = List.of();

    JoinInsert(JoinView view, Write.Insert insert, WriteContext context, Writes writes, InsertSource source) {
        this.view = view;
        this.insert = insert;
        this.context = context;
        this.writes = writes;
        this.source = source;
        this.count = source.rows().size();
    }

    /** The columns of the view that rows of this width give values for. */
    private List<String> columns(int width) throws SQLException {
        List<String> named = insert.columns().stream().map(Write.Target::column).toList();
        List<String> names = named.isEmpty() ? view.relation().columnNames() : named;
        if (insert.columns().stream().anyMatch(Write.Target::partial)) {
            throw ViewErrors.unsupported(
                    view.relation(), "inserting into a subscript or a field", "Give the whole value.");
        }
        if (width > names.size()) {
            throw Errors.server("42601", "INSERT has more expressions than target columns");
        }
        if (width < named.size()) {
            throw Errors.server("42601", "INSERT has more target columns than expressions");
        }
        for (String name : named) {
            if (named.indexOf(name) != named.lastIndexOf(name)) {
                throw Errors.server("42701", "column \"" + name + "\" specified more than once");
            }
        }
        return names.subList(0, width);
    }

    InsertedRows run() throws SQLException {
        List<String> columns = columns(source.width());
        for (String column : columns) {
            view.writtenColumn(column, Event.INSERT);
        }
        ViewPrivileges.require(context, view, insert, columns);
        for (int i = 0; i < columns.size(); i++) {
            int position = i;
            give(
                    columns.get(i),
                    source.rows().stream().map(row -> row.get(position)).toList());
        }
        List<Member> chosen = chosenMembers();
        addViewDefaults();
        for (Member member : count == 0 ? List.<Member>of() : view.shape().parentsFirst()) {
            if (chosen.contains(member)) {
                insertInto(member);
            }
        }
        if (count > 0 && view.shape().manySide().equals(view.sharded())) {
            for (Member member : view.sharded()) {
                if (!chosen.contains(member)) {
                    addMissingPartners(member);
                }
            }
        }
        return new InsertedRows(view, inserted, keys);
    }

    private void give(String name, List<Cell> cells) throws SQLException {
        Term term = view.writtenColumn(name, Event.INSERT);
        Field field = Objects.requireNonNull(term.field());
        if (shardedHolders(field) == 0) {
            throw ViewErrors.referenceColumn(view.relation(), Event.INSERT, name, field.member());
        }
        String fallback = term.defaultSql();
        List<Cell> given = cells.stream()
                .map(cell -> cell.equals(Cell.DEFAULT) && fallback != null ? Cell.ofSql(fallback) : cell)
                .toList();
        List<Cell> earlier = values.get(field);
        if (earlier != null && !identities(earlier).equals(identities(given))) {
            throw Errors.server(
                    "44000",
                    "new row of view \"%s\" has two values for a join column".formatted(view.name()),
                    "Leave out column \"%s\", or give it the same constant as the column that it joins."
                            .formatted(name));
        }
        share(field, given);
    }

    private void addViewDefaults() {
        for (Term term : view.columns().values()) {
            Field field = term.field();
            String sql = term.defaultSql();
            if (field != null && sql != null && !values.containsKey(field)) {
                share(field, Stream.generate(() -> Cell.ofSql(sql)).limit(count).toList());
            }
        }
    }

    private void share(Field field, List<Cell> cells) {
        view.shape().equalTo(field).forEach(equal -> values.put(equal, cells));
    }

    /** Those that are given a column of their own, or else the many side; and with each, its one-to-one partners. */
    private List<Member> chosenMembers() {
        List<Member> named = values.keySet().stream()
                .filter(field -> field.member().isSharded() && shardedHolders(field) == 1)
                .map(Field::member)
                .toList();
        List<Member> first = named.isEmpty() ? view.shape().manySide() : named;
        return view.sharded().stream()
                .filter(member -> first.stream().anyMatch(other -> view.shape().areOneToOne(member, other)))
                .toList();
    }

    private long shardedHolders(Field field) {
        return view.shape().equalTo(field).stream()
                .map(Field::member)
                .filter(Member::isSharded)
                .distinct()
                .count();
    }

    private void insertInto(Member member) throws SQLException {
        List<Field> given = member.fields().stream().filter(values::containsKey).toList();
        List<Field> joined = member.fields().stream()
                .filter(field -> field.isShardKey() || shardedHolders(field) > 1)
                .toList();
        List<List<Cell>> rows = new ArrayList<>();
        int[] rowOf = distinctRows(member, given, rows);
        String sql = "INSERT INTO %s AS %s (%s)%s VALUES %s RETURNING shardfold.faithful_text(%2$s.*), %6$s"
                .formatted(
                        member.relation().sqlName(),
                        member.alias(),
                        names(given.isEmpty() ? List.of(member.shardKey()) : given),
                        insert.overriding() == null ? "" : " OVERRIDING " + insert.overriding() + " VALUE",
                        SqlText.list(
                                rows, row -> row.isEmpty() ? "(DEFAULT)" : '(' + SqlText.list(row, Cell::sql) + ')'),
                        names(joined));
        List<@Nullable String[]> returned = context.rowsOf(write(sql));
        if (returned.size() != rows.size()) {
            throw ViewErrors.unsupported(
                    view.relation(),
                    "inserting a row that a trigger on \"" + member.relation().name() + "\" skips",
                    "Insert into the tables themselves.");
        }
        IntFunction<List<@Nullable String>> column = position -> Arrays.stream(rowOf)
                .<@Nullable String>mapToObj(row -> returned.get(row)[position])
                .toList();
        inserted.put(member, column.apply(0));
        keys = column.apply(1 + joined.indexOf(member.shardKey()));
        for (int i = 0; i < joined.size(); i++) {
            share(joined.get(i), column.apply(1 + i).stream().map(Cell::ofText).toList());
        }
    }

    /**
     * Collects the member's rows, and tells which of them each view row has. View rows that spell out the same
     * parent, unique key and all, share one row of it.
     */
    private int[] distinctRows(Member member, List<Field> given, List<List<Cell>> rows) {
        boolean parent = view.shape().isOneSide(member);
        Map<List<Object>, Integer> seen = new HashMap<>();
        int[] rowOf = new int[count];
        for (int i = 0; i < count; i++) {
            int position = i;
            List<Cell> row = given.stream().map(field -> cell(field, position)).toList();
            Integer same = parent && hasUniqueKey(member, i) ? seen.putIfAbsent(identities(row), rows.size()) : null;
            rowOf[i] = same == null ? rows.size() : same;
            if (same == null) {
                rows.add(row);
            }
        }
        return rowOf;
    }

    private boolean hasUniqueKey(Member member, int row) {
        return member.relation().uniqueKeys().stream()
                .filter(key -> !key.columns().isEmpty())
                .anyMatch(key -> key.columns().stream()
                        .allMatch(name -> cell(member.field(name), row).isDefinite()));
    }

    /** Without keys the join may or may not be one-to-one. Either way, a new row shows only if it has a partner. */
    private void addMissingPartners(Member member) throws SQLException {
        List<Field> joined = member.fields().stream()
                .filter(field -> values.containsKey(field) && shardedHolders(field) > 1)
                .toList();
        String rows = SqlText.list(
                count,
                row -> '('
                        + SqlText.list(
                                joined, field -> TextRows.cast(cell(field, row).sql(), field.column()))
                        + ')');
        List<String> same = joined.stream()
                .map(field ->
                        field.sql() + " = wanted." + Quote.name(field.column().name()))
                .toList();
        write(
                        "INSERT INTO %1$s (%2$s) SELECT DISTINCT * FROM (VALUES %3$s) AS wanted (%2$s) WHERE NOT EXISTS (SELECT FROM %4$s WHERE %5$s)"
                                .formatted(
                                        member.relation().sqlName(),
                                        names(joined),
                                        rows,
                                        member.scan(),
                                        SqlText.all(same)))
                .close();
    }

    private Result write(String sql) throws SQLException {
        return writes.run(TextRows.query(sql, context.request().parameters()));
    }

    private Cell cell(Field field, int row) {
        List<Cell> cells = values.get(field);
        return cells == null ? Cell.DEFAULT : cells.get(row);
    }

    private static List<Object> identities(List<Cell> cells) {
        return cells.stream().map(Cell::identity).toList();
    }

    private static String names(List<Field> fields) {
        return SqlText.list(fields, field -> Quote.name(field.column().name()));
    }
}
