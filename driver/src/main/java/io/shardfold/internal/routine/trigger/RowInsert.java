package io.shardfold.internal.routine.trigger;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.rows.TextRows;
import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.Trigger;
import io.shardfold.internal.routine.value.Evaluator;
import io.shardfold.internal.routine.value.Rewrite;
import io.shardfold.internal.routine.value.Table;
import io.shardfold.internal.routine.value.Type;
import io.shardfold.internal.routine.value.Value;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.lex.Lexer;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.parse.TokenCursor;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.common.ColumnDefaults;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** An INSERT whose rows the driver completes with their defaults, and passes through their triggers. */
final class RowInsert extends RowWrite {
    private record Bound(long partition, String condition) {}

    private static final String BOUNDS = """
            SELECT CAST(CAST(relid AS oid) AS int8), coalesce(pg_catalog.pg_get_partition_constraintdef(relid), 'true')
            FROM pg_catalog.pg_partition_tree(CAST(? AS oid)) WHERE isleaf""";

    private final Write.Insert insert;
    private final List<String> given;

    RowInsert(Tools tools, Request request, Relation table) throws SQLException {
        super(tools, request, table);
        this.insert = (Write.Insert) write;
        this.given = namedColumns(insert, table.columnNames());
    }

    private static List<String> namedColumns(Write.Insert insert, List<String> all) throws SQLException {
        for (Write.Target column : insert.columns()) {
            if (column.partial()) {
                throw partialColumn(column);
            }
        }
        return insert.columns().isEmpty()
                ? all
                : insert.columns().stream().map(Write.Target::column).toList();
    }

    private static String sourceOf(Write.Insert insert, Source statement) {
        Query source = Objects.requireNonNull(insert.source());
        String query = source.span().in(statement.canonical());
        Query.With with = insert.with();
        return with == null
                ? query
                : with.span().in(statement.canonical())
                        + (source.with() == null ? " " + query : " SELECT * FROM (" + query + ") shardfold_source");
    }

    /** For a target whose rows need nothing else: the statement with the rows of its source in that query's place. */
    static Request withSourceRead(Tools tools, Request request) throws SQLException {
        Write.Insert insert = (Write.Insert) request.source().tree();
        Evaluator sql = tools.sql();
        if (insert.source() == null) {
            return request;
        }
        sql.describe(request);
        Type target = sql.types.named(Quote.qualified(insert.target().name()));
        List<String> names = namedColumns(
                insert, target.fields().stream().map(Type.Field::name).toList());
        Table rows = sql.run(request.with(Source.canonical(sourceOf(insert, request.source()))));
        Rewrite text = new Rewrite(request);
        List<Type.Field> columns = rows.rowType().fields();
        text.replace(
                insert.sourceSpan(),
                "SELECT %s FROM (%s) shardfold_source (%s)"
                        .formatted(
                                SqlText.list(
                                        columns.size(),
                                        i -> columns.get(i).type().name().equals("text")
                                                ? "CAST(c%d AS %s)"
                                                        .formatted(
                                                                i,
                                                                target.fields()
                                                                        .get(target.indexOf(names.get(i)))
                                                                        .type()
                                                                        .name())
                                                : "c" + i),
                                text.select(rows),
                                SqlText.list(columns.size(), i -> "c" + i)));
        if (insert.with() != null) {
            text.replace(insert.with().span(), "");
        }
        return text.request(insert);
    }

    @Override
    void writeAll() throws SQLException {
        Query source = insert.source();
        if (source == null) {
            add(sql.run(query("SELECT " + completed(List.of()))).rows());
        } else if (source.body() instanceof Query.Values values
                && source.with() == null
                && source.orderBy().isEmpty()
                && source.limit() == null) {
            addValues(values.rows());
        } else {
            List<Value> waiting = new ArrayList<>();
            calls.forEachRow(query(sourceOf(insert, request.source())), row -> {
                waiting.add(row);
                if (interleaved) {
                    addSelected(waiting);
                }
            });
            addSelected(waiting);
        }
    }

    private Request query(String text) {
        return request.with(Source.canonical(text));
    }

    private void addValues(List<Expr.Operation> rows) throws SQLException {
        List<String> all = rows.stream()
                .map(row -> completed(row.operands().stream()
                        .<@Nullable String>map(cell -> cell instanceof Expr.Default ? null : text(cell.span()))
                        .toList()))
                .toList();
        if (!interleaved || !with().isEmpty()) {
            add(sql.run(query(with() + "VALUES (" + String.join("), (", all) + ")"))
                    .rows());
            return;
        }
        for (String row : all) {
            add(sql.run(query("SELECT " + row)).rows());
        }
    }

    /** Empties the list. */
    private void addSelected(List<Value> rows) throws SQLException {
        if (!rows.isEmpty()) {
            int width = rows.get(0).type().fields().size();
            Rewrite text = Rewrite.empty();
            List<@Nullable String> cells = IntStream.range(0, width)
                    .<@Nullable String>mapToObj(i -> "c" + i)
                    .toList();
            Request completing = text.request("SELECT %s FROM (%s) shardfold_source%s"
                    .formatted(
                            completed(cells),
                            text.select(Table.of(rows.get(0).type(), rows)),
                            width == 0 ? "" : " (" + SqlText.list(width, i -> "c" + i) + ")"));
            rows.clear();
            add(sql.run(completing).rows());
        }
    }

    /** A select list for a whole row, given the values of the statement's columns. Null stands for DEFAULT. */
    private String completed(List<@Nullable String> cells) {
        return SqlText.list(table.columns(), column -> {
            int position = given.indexOf(column.name());
            String cell = position < 0
                            || position >= cells.size()
                            || ("USER".equals(insert.overriding()) && column.isIdentity())
                    ? null
                    : cells.get(position);
            return TextRows.cast(cell == null ? ColumnDefaults.sql(column) : "(" + cell + ")", column);
        });
    }

    private void add(List<Value> rows) throws SQLException {
        if (rows.size() > 1 && (interleaved || updatesItself())) {
            for (Value row : rows) {
                add(List.of(row));
            }
            return;
        }
        List<Value> kept = new ArrayList<>();
        for (Change change : announce(inPartitions(rows), Set.of())) {
            kept.add(change.in(table, sql).after());
        }
        if (!kept.isEmpty() && updatesItself()) {
            upsert(kept.get(0));
        } else if (!kept.isEmpty()) {
            Write.OnConflict conflict = insert.onConflict();
            send(insertOf(kept, conflict == null ? "" : text(conflict.span())));
        }
    }

    /** A row's triggers are those of the partition that it belongs in. */
    private List<Change> inPartitions(List<Value> rows) throws SQLException {
        ShardMap map = sql.context.map();
        List<Change> changes = new ArrayList<>();
        rows.forEach(row -> changes.add(new Change(
                table, Trigger.Operation.INSERT, Value.nullOf(rowType), new Value(rowType, row.text()), null)));
        List<Bound> bounds = partitions(map, table).count() == 1
                ? List.of()
                : Rows.records(sql.context.describer(), BOUNDS, Bound.class, table.oid());
        if (!bounds.isEmpty()) {
            Rewrite text = Rewrite.empty();
            String choice = bounds.stream()
                    .map(bound -> " WHEN %s THEN %d".formatted(bound.condition, bound.partition))
                    .collect(Collectors.joining());
            List<Value> partitions = sql.run(text.request("SELECT CASE%s ELSE %d END FROM (%s) shardfold_rows"
                            .formatted(
                                    choice, table.oid(), text.select(Table.of(Type.record(rowType.fields()), rows)))))
                    .rows();
            for (int i = 0; i < changes.size(); i++) {
                changes.set(
                        i,
                        changes.get(i)
                                .in(
                                        map.relation(Long.parseLong(Objects.requireNonNull(partitions
                                                        .get(i)
                                                        .texts()
                                                        .get(0))))
                                                .orElseThrow(),
                                        sql));
            }
        }
        return changes;
    }

    /** It names only the columns that have a value, so that it needs no privilege for the others. */
    private Request insertOf(List<Value> rows, String onConflict) {
        List<List<@Nullable String>> texts = rows.stream().map(Value::texts).toList();
        List<Integer> positions = IntStream.range(0, table.columns().size())
                .filter(i -> {
                    Column column = table.columns().get(i);
                    return !column.isComputed()
                            && (given.contains(column.name())
                                    || column.defaultSql() != null
                                    || texts.stream().anyMatch(row -> row.get(i) != null));
                })
                .boxed()
                .toList();
        List<Column> columns = positions.stream().map(table.columns()::get).toList();
        String head = "INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE "
                .formatted(
                        text(insert.target().span()),
                        Quote.names(columns.stream().map(Column::name).toList()));
        String tail = " " + onConflict + returning();
        List<@Nullable String[]> cells = texts.stream()
                .map(row -> positions.stream().<@Nullable String>map(row::get).toArray(String[]::new))
                .toList();
        if (rows.size() != 1) {
            return TextRows.statement(
                    request,
                    cells,
                    columns.size(),
                    from -> head + "SELECT " + TextRows.castAll(columns) + " FROM " + from + tail);
        }
        Rewrite text = new Rewrite(request);
        return text.request(head + "VALUES ("
                + SqlText.list(
                        columns.size(),
                        i -> text.bind(new Value(Type.plain(columns.get(i).plainType()), cells.get(0)[i])))
                + ")" + tail);
    }

    @Override
    Request forNoRows() {
        return insertOf(List.of(), "");
    }

    /** Whether the driver must make the change of DO UPDATE, for the sake of its triggers. */
    private boolean updatesItself() throws SQLException {
        Write.OnConflict conflict = insert.onConflict();
        return conflict != null
                && !conflict.assignments().isEmpty()
                && rowTriggers(sql.context.map(), table).anyMatch(trigger -> trigger.firesOn(Trigger.Operation.UPDATE));
    }

    /** The row that was in the way may be gone by the time that it is looked for. */
    private void upsert(Value row) throws SQLException {
        Write.OnConflict conflict = Objects.requireNonNull(insert.onConflict());
        TokenCursor clause = Source.canonical(text(conflict.span())).cursor();
        clause.skipTo("do");
        Request attempt = insertOf(List.of(row), clause.textFrom(0) + " DO NOTHING");

        Rewrite text = new Rewrite(request);
        String from =
                " FROM (SELECT %s) excluded WHERE %s".formatted(text.columnsOf(row), conflicts(conflict, row, text));
        String assignments = SqlText.list(conflict.assignments(), assignment -> text(assignment.span()));
        Expr where = conflict.where();
        Request update = text.request("UPDATE %s SET %s%s%s%s"
                .formatted(
                        text(insert.target().span()),
                        assignments,
                        from,
                        where == null ? "" : " AND (" + text(where.span()) + ")",
                        returning()));
        Request lock = text.request("SELECT%s FOR UPDATE OF %s"
                .formatted(
                        from.replaceFirst(
                                "FROM",
                                Matcher.quoteReplacement(
                                        "FROM " + text(insert.target().span()) + ",")),
                        label()));
        while (!send(attempt)) {
            if (sql.run(lock).count() > 0) {
                RowUpdate change = new RowUpdate(tools(), update, table, false);
                change.writeAll();
                adopt(change);
                return;
            }
            if (table.policies() != null) {
                throw Errors.server(
                        "42501",
                        "new row violates row-level security policy (USING expression) for table \"%s\""
                                .formatted(table.name()));
            }
        }
    }

    private String conflicts(Write.OnConflict conflict, Value row, Rewrite text) throws SQLException {
        List<String> keys = conflict.constraint() == null
                ? conflict.keys().stream().map(key -> text(key.span())).toList()
                : Rows.texts(sql.context.describer(), """
                        SELECT pg_catalog.quote_ident(attname) FROM pg_catalog.pg_constraint
                        JOIN pg_catalog.pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
                        WHERE conrelid = CAST(? AS oid) AND conname = ?""", table.oid(), conflict.constraint());
        List<String> conditions = new ArrayList<>();
        for (String key : keys) {
            List<Token> tokens = Lexer.lex(key);
            int column = tokens.size() == 1 ? rowType.indexOf(tokens.get(0).value()) : -1;
            conditions.add(
                    column >= 0
                            ? "%s.%s = %s"
                                    .formatted(
                                            label(), key, text.bind(row.fields().get(column)))
                            : "(SELECT %1$s FROM (SELECT %2$s.*) %2$s) = (SELECT %1$s FROM (SELECT excluded.*) %2$s)"
                                    .formatted(key, label()));
        }
        Expr filter = conflict.keyFilter();
        if (filter != null) {
            conditions.add("(SELECT %s FROM (SELECT %2$s.*) %2$s)".formatted(text(filter.span()), label()));
        }
        return SqlText.all(conditions);
    }
}
