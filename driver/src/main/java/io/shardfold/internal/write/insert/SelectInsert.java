package io.shardfold.internal.write.insert;

import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.Statements;
import io.shardfold.internal.exec.rows.HeldRows;
import io.shardfold.internal.exec.rows.StagingBudget;
import io.shardfold.internal.exec.rows.TextRows;
import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.common.BoundWrite;
import io.shardfold.internal.write.common.ColumnDefaults;
import io.shardfold.internal.write.common.InsertColumns;
import io.shardfold.internal.write.common.InterleavedResults;
import io.shardfold.internal.write.common.RefusedWrite;
import io.shardfold.internal.write.common.WriteContext;
import io.shardfold.internal.write.common.WritePlan;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * INSERT ... SELECT. If the rows are already where they belong, the query planner runs it there. Otherwise they stream
 * through the client, which draws their defaults and routes them.
 */
public final class SelectInsert implements WritePlan {

    /** Types whose text reads the same as any kind of key to which they can be assigned. */
    private static final Set<String> KEY_TYPES =
            Set.of("smallint", "integer", "bigint", "text", "character varying", "uuid");

    private final BoundWrite bound;
    private final Write.Insert insert;
    private final RowInsert.@Nullable ConflictResolver conflicts;
    private final Source query;

    /** {@code rows} is the text of the query. */
    SelectInsert(BoundWrite bound, Write.Insert insert, RowInsert.@Nullable ConflictResolver conflicts, String rows) {
        this.bound = bound;
        this.insert = insert;
        this.conflicts = conflicts;
        this.query = query(bound, insert, rows);
    }

    /** The rows of an INSERT as a statement of their own. */
    private static Source query(BoundWrite bound, Write.Insert insert, String rows) {
        boolean twoWiths = insert.with() != null
                && insert.source() != null
                && insert.source().with() != null;
        return Source.canonical(bound.with() + (twoWiths ? "SELECT * FROM (" + rows + ") shardfold_rows" : rows));
    }

    @Override
    public Result run(WriteContext context) throws SQLException {
        InsertColumns columns = columns(context, width(context, insert, query));
        return staysInPlace(columns) ? context.planned(context.rewritten(bound.source())) : reroute(context);
    }

    @Override
    public Result reroute(WriteContext context) throws SQLException {
        context.validate();
        if (isFetchedInParts(context)) {
            return context.queries()
                    .dispatch(context.rewritten("WITH shardfold_returned AS (" + bound.text(insert.span())
                            + ") SELECT * FROM shardfold_returned"));
        }
        return context.atomically(() -> {
            try (TextRows rows = context.stream(context.rewritten(query))) {
                return insertAll(context, rows);
            }
        });
    }

    /** Whether the application reads RETURNING with a fetch size. Its rows must then wait in a stage, which can spill. */
    private boolean isFetchedInParts(WriteContext context) {
        ResultOptions options = context.request().options();
        return insert.returning() != null
                && insert.returning().items().stream().allMatch(item -> isPlainColumn(item.expr()))
                && options.fetchSize() > 0
                && !options.text()
                && context.statement().inTransaction()
                && context.queries().returnsToCaller();
    }

    /** A stage cannot hold an anonymous record, and would give another {@code ctid}. */
    private static boolean isPlainColumn(Expr item) {
        return item instanceof Expr.Star
                || (item instanceof Expr.Name name && name.parts().stream().noneMatch(Column::isSystem));
    }

    private InsertColumns columns(WriteContext context, int width) throws SQLException {
        Optional<InsertColumns> given = InsertColumns.of(bound, insert.columns(), width);
        if (given.isEmpty()) {
            throw RefusedWrite.INVALID.error(context);
        }
        return given.get().supplying(ColumnDefaults.toSupply(bound, given.get(), true));
    }

    /** How many values each row of an INSERT's own query has. */
    public static int width(WriteContext context, BoundWrite bound, Write.Insert insert) throws SQLException {
        return width(context, insert, query(bound, insert, bound.text(insert.sourceSpan())));
    }

    private static int width(WriteContext context, Write.Insert insert, Source query) throws SQLException {
        if (!insert.columns().isEmpty()) {
            return insert.columns().size();
        }
        if (query.tree() instanceof Query tree
                && tree.body() instanceof Query.Select select
                && select.items().stream().noneMatch(item -> item.expr().expands())) {
            return select.items().size();
        }
        context.validate();
        Request request = context.rewritten(query);
        return context.statement().standIn().ask(request.source(), server -> {
            try (PreparedStatement described = Statements.toDescribe(server, request)) {
                return described.getMetaData().getColumnCount();
            }
        });
    }

    /** Whether the planner can have the statement as it is. Otherwise its rows must come to us. */
    private boolean staysInPlace(InsertColumns columns) throws SQLException {
        return conflicts == null
                && columns.supplied().isEmpty()
                && redrawn(columns).isEmpty()
                && ValuesGrid.written(insert).isEmpty()
                && !new InsertTemplate(bound, insert, columns).passesViews();
    }

    /**
     * The query of an INSERT with more values, each after a comma. They join its own select list if they can, since a
     * quoted literal in a subquery no longer takes the type of its column.
     */
    public static String widened(BoundWrite bound, Write.Insert insert, String values) {
        Query source = Objects.requireNonNull(insert.source());
        if (source.body() instanceof Query.Select select && !select.items().isEmpty()) {
            int end = select.items().get(select.items().size() - 1).span().end();
            if (!bound.text(new Span(source.span().start(), end)).equalsIgnoreCase("table")) {
                return bound.splice().insert(end, values + " ").text(insert.sourceSpan());
            }
        }
        return "SELECT *" + values + " FROM (" + bound.text(source.span()) + ") shardfold_rows";
    }

    private Result insertAll(WriteContext context, TextRows rows) throws SQLException {
        StatementContext statement = context.statement();
        List<@Nullable String> types = rows.types();
        IntStream.range(0, types.size())
                .filter(i -> "text".equals(types.get(i)) && mayBeUntyped(i))
                .forEach(i -> types.set(i, null));
        InsertTemplate template =
                new InsertTemplate(bound, insert, columns(context, types.size()).withKey(bound.router()));
        InsertColumns columns = template.columns();
        List<Integer> drawn = new ArrayList<>(redrawn(columns));
        drawn.forEach(position -> types.set(position, null));
        IntStream.range(types.size(), columns.size()).forEach(drawn::add);
        int key = columns.indexOf(bound.key().name());
        String keyType = key < types.size() ? types.set(key, null) : null;
        RowInsert sink = new RowInsert(template, types);

        // DO UPDATE must fail if two rows meet, which it can see only within one statement.
        boolean atOnce = insert.onConflict() != null
                && !insert.onConflict().assignments().isEmpty();
        SqlWork<List<@Nullable String[]>> nextChunk = () -> {
            List<@Nullable String[]> chunk = ColumnDefaults.fill(
                    statement, rows.next(statement.settings().bytesAtATime()), columns, drawn);
            if (keyType != null && !KEY_TYPES.contains(keyType)) {
                bound.router().cast(statement, chunk, key, keyType);
            }
            return chunk;
        };
        Source write = context.request().source();
        if (atOnce) {
            try (StagingBudget budget = StagingBudget.of(statement)) {
                HeldRows all = HeldRows.empty(budget, columns.size());
                do {
                    all.addCounted(nextChunk.run());
                } while (!rows.exhausted());
                return context.queries()
                        .returned(
                                write,
                                conflicts == null
                                        ? sink.insert(context, all)
                                        : conflicts.insertAtOnce(context, sink, all));
            }
        }
        List<Result> results = new ArrayList<>();
        do {
            List<@Nullable String[]> chunk = nextChunk.run();
            results.add(context.queries()
                    .returned(
                            write,
                            conflicts == null ? sink.insert(context, chunk) : conflicts.insert(context, sink, chunk)));
        } while (!rows.exhausted());
        return InterleavedResults.inSequence(results);
    }

    /** A quoted literal is text in a query of its own, while in an INSERT it is read as its column's type. */
    private boolean mayBeUntyped(int position) {
        if (!(Objects.requireNonNull(insert.source()).body() instanceof Query.Select select)) {
            return true;
        }
        List<Query.Item> items = select.items();
        boolean expands = items.stream().anyMatch(item -> item.expr().expands());
        return (expands ? items.stream() : Stream.of(items.get(position)))
                .anyMatch(item -> item.expr() instanceof Expr.Literal || item.expr() instanceof Expr.Placeholder);
    }

    /** The columns whose values OVERRIDING USER VALUE throws away. */
    private List<Integer> redrawn(InsertColumns columns) {
        return IntStream.range(0, columns.given().size())
                .filter(i ->
                        "USER".equals(insert.overriding()) && columns.get(i).isIdentity())
                .boxed()
                .toList();
    }
}
