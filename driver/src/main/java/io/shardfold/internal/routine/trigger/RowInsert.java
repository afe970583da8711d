package io.shardfold.internal.routine.trigger;

import io.shardfold.internal.core.Result;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.rows.HeldRows;
import io.shardfold.internal.exec.rows.TextRows;
import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.Trigger;
import io.shardfold.internal.routine.call.Calls;
import io.shardfold.internal.routine.value.Evaluator;
import io.shardfold.internal.routine.value.HeldValues;
import io.shardfold.internal.routine.value.Rewrite;
import io.shardfold.internal.routine.value.Table;
import io.shardfold.internal.routine.value.Type;
import io.shardfold.internal.routine.value.Value;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Walk;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.common.ColumnDefaults;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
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
    /** The columns of the table that the statement's values are for. */
    private final List<String> given;

    private final String conflictClause;
    private final @Nullable RowUpsert upsert;
    /** The rows that have passed their triggers, and are yet to be sent. */
    private HeldValues ready;

    RowInsert(Tools tools, Request request) throws SQLException {
        super(tools, request);
        this.insert = (Write.Insert) write;
        this.given = namedColumns(insert, bound.relation().columnNames()).stream()
                .map(name -> bound.baseColumn(name).map(Column::name).orElse(""))
                .toList();
        this.conflictClause = clauses.onConflict(insert.onConflict());
        this.ready = new HeldValues(calls.budget, rowType);
        this.upsert = RowUpsert.isNeeded(this, insert) ? new RowUpsert(this, insert) : null;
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
        HeldValues rows =
                sql.hold(request.with(Source.canonical(sourceOf(insert, request.source()))), tools.calls().budget);
        Rewrite text = new Rewrite(request);
        List<Type.Field> columns = rows.type().fields();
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
                                text.select(rows, false),
                                SqlText.list(columns.size(), i -> "c" + i)));
        if (insert.with() != null) {
            text.replace(insert.with().span(), "");
        }
        return text.request(insert);
    }

    @Override
    Writing read() throws SQLException {
        Writing adding = readSource();
        return () -> {
            adding.run();
            sendReady();
        };
    }

    private Writing readSource() throws SQLException {
        Query source = insert.source();
        if (source == null) {
            return () -> add(sql.run(query("SELECT " + completed(List.of()))).rows());
        }
        if (source.body() instanceof Query.Values values
                && source.with() == null
                && source.orderBy().isEmpty()
                && source.limit() == null
                && values.rows().stream()
                        .flatMap(row -> row.operands().stream())
                        .noneMatch(Expr::expands)) {
            return () -> addValues(values.rows());
        }
        Calls.OpenRows rows = calls.open(query(sourceOf(insert, request.source())));
        return () -> inBatches(rows, this::addSelected);
    }

    private void addValues(List<Expr.Operation> rows) throws SQLException {
        List<String> all = rows.stream()
                .map(row -> completed(row.operands().stream()
                        .<@Nullable String>map(cell -> cell instanceof Expr.Default ? null : text(cell.span()))
                        .toList()))
                .toList();
        // Subqueries and STABLE functions must not see the rows before their own.
        boolean readsTables = !with().isEmpty()
                || rows.stream()
                        .anyMatch(row -> !Walk.all(row, Expr.Subquery.class).isEmpty())
                || calledIn(insert.sourceSpan()).stream().anyMatch(routine -> !routine.isVolatile());
        if (interleaved && (rows.size() == 1 || !readsTables)) {
            for (String row : all) {
                add(evaluate("SELECT " + row));
            }
        } else {
            add(evaluate("VALUES (" + String.join("), (", all) + ")"));
        }
    }

    private List<Value> evaluate(String rows) throws SQLException {
        return calls.reading(() -> sql.run(query(with() + rows))).rows();
    }

    private void addSelected(List<Value> rows) throws SQLException {
        int width = rows.get(0).type().fields().size();
        Rewrite text = Rewrite.empty();
        List<@Nullable String> cells = IntStream.range(0, width)
                .<@Nullable String>mapToObj(i -> "c" + i)
                .toList();
        add(sql.run(text.request("SELECT %s FROM (%s) shardfold_source%s"
                        .formatted(
                                completed(cells),
                                text.select(Table.of(rows.get(0).type(), rows)),
                                width == 0 ? "" : " (" + SqlText.list(width, i -> "c" + i) + ")")))
                .rows());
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
            return assigned(cell == null ? ColumnDefaults.sql(bound.forInsert(column)) : "(" + cell + ")", column);
        });
    }

    private void add(List<Value> rows) throws SQLException {
        if (rows.size() > 1 && (interleaved || upsert != null)) {
            for (Value row : rows) {
                add(List.of(row));
            }
            return;
        }
        for (Change change : announce(inPartitions(rows), Set.of())) {
            ready.add(change.in(table, sql).after());
        }
        if (interleaved || upsert != null) {
            sendReady();
        }
    }

    private void sendReady() throws SQLException {
        HeldValues rows = ready;
        ready = new HeldValues(calls.budget, rowType);
        if (upsert != null) {
            rows.forEach(upsert::write);
        } else if (rows.size() > 0) {
            send(insertOf(rows, conflictClause));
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
    Request insertOf(HeldValues rows, String onConflict) throws SQLException {
        BitSet filled = new BitSet();
        rows.forEach(row -> {
            List<@Nullable String> texts = row.texts();
            IntStream.range(0, texts.size()).filter(i -> texts.get(i) != null).forEach(filled::set);
        });
        List<Integer> positions = IntStream.range(0, table.columns().size())
                .filter(i -> {
                    Column column = table.columns().get(i);
                    return !column.isComputed()
                            && (given.contains(column.name()) || column.defaultSql() != null || filled.get(i));
                })
                .boxed()
                .toList();
        List<Column> columns = positions.stream().map(table.columns()::get).toList();
        String head = trailing.with
                + "INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE "
                        .formatted(
                                bound.intoBase(),
                                Quote.names(columns.stream().map(Column::name).toList()));
        String tail = " " + onConflict + returning();
        HeldRows cells = HeldRows.empty(calls.budget, columns.size());
        rows.forEach(row -> cells.add(
                positions.stream().<@Nullable String>map(row.texts()::get).toArray(String[]::new)));
        if (cells.size() != 1) {
            return cells.statement(
                    request,
                    columns.size(),
                    from -> head + "SELECT " + TextRows.castAll(columns) + " FROM " + from + tail);
        }
        @Nullable String[] only = cells.all().get(0);
        Rewrite text = new Rewrite(request);
        return text.request(head + "VALUES ("
                + SqlText.list(
                        columns.size(),
                        i -> text.bind(new Value(Type.plain(columns.get(i).plainType()), only[i])))
                + ")" + tail);
    }

    @Override
    Result ofNoRows() throws SQLException {
        return resultOf(insertOf(new HeldValues(calls.budget, rowType), ""));
    }
}
