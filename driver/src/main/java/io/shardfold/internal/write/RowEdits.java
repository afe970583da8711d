package io.shardfold.internal.write;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.sql.Source;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Changes rows that the client has read and locked. Each is {@link Located}, and its new values follow. A row whose
 * new key belongs to another node is deleted and inserted there, which is right only if nothing can tell: no row may
 * refer to it, and its table may have no triggers or policies.
 */
final class RowEdits {
    private final Writer writer;
    private final Request request;
    private final WriteTarget target;
    private final BaseWrite baseWrite;
    private final KeyRouter router;

    RowEdits(Writer writer, Request request, WriteTarget target, BaseWrite baseWrite) {
        this.writer = writer;
        this.request = request;
        this.target = target;
        this.baseWrite = baseWrite;
        this.router = KeyRouter.of(target.base());
    }

    Result delete(List<@Nullable String[]> rows) throws SQLException {
        return send(rows, Located.WIDTH, from -> "DELETE FROM %s USING %s WHERE %s%s"
                .formatted(
                        target.baseAsLabel(),
                        from,
                        Located.join(target.base(), target.label()),
                        baseWrite.returning(false)));
    }

    Result update(List<Column> columns, List<@Nullable String[]> rows) throws SQLException {
        int key = columns.indexOf(router.column());
        if (key < 0) {
            return updateInPlace(columns, rows);
        }
        List<Node> before = owners(rows, Located.WIDTH - 1);
        List<Node> after = owners(rows, Located.WIDTH + key);
        List<@Nullable String[]> staying = new ArrayList<>();
        List<@Nullable String[]> rekeyed = new ArrayList<>();
        List<@Nullable String[]> leaving = new ArrayList<>();
        for (int i = 0; i < rows.size(); i++) {
            @Nullable String[] row = rows.get(i);
            boolean stays = before.get(i).equals(after.get(i));
            (stays ? staying : leaving).add(row);
            if (stays && changesKey(row, key)) {
                rekeyed.add(row);
            }
        }
        Referrers referrers = new Referrers(writer, target.base());
        referrers.requireNoneWidened(byNode(rekeyed));
        if (leaving.isEmpty()) {
            return updateInPlace(columns, staying);
        }
        requireMovable(columns);
        referrers.requireNone(byNode(leaving));

        // First out and last in, so that a row can take the key that another gives up.
        List<Column> stored = target.base().columns().stream()
                .filter(column -> column.generation() != Column.Generation.COMPUTED)
                .toList();
        List<@Nullable String[]> moved = takeOut(stored, columns, leaving);
        List<Result> results = new ArrayList<>();
        if (!staying.isEmpty()) {
            results.add(updateInPlace(columns, staying));
        }
        InsertForm form = new InsertForm(target, InsertColumns.whole(stored), baseWrite);
        results.add(new RowInsert(form, router, List.of()).insert(writer, request, moved));
        return Results.inSequence(results);
    }

    /** A DELETE and an INSERT would escape the UPDATE's triggers, policies and column privileges. */
    private void requireMovable(List<Column> assigned) throws SQLException {
        Relation table = target.base();
        String moves = "changing the shard key moves a row of " + table.name() + " to another node, ";
        if (!table.triggers().isEmpty()) {
            throw Errors.refusal(
                    moves + "where its triggers would not see an UPDATE",
                    "Delete the row and insert it with its new key, or disable the table's triggers for the change.");
        }
        if (table.policies() != null && writer.holdsOnHome("row_security_active(?::oid)", table.oid())) {
            throw Errors.refusal(
                    moves + "where its row-level security policies would not see an UPDATE",
                    "Delete the row and insert it with its new key, or make the change as the table's owner.");
        }
        String[] names = assigned.stream().map(Column::name).toArray(String[]::new);
        if (!writer.holdsOnHome(
                "bool_and(has_column_privilege(?::oid, name, 'UPDATE')) FROM unnest(?::text[]) name",
                table.oid(),
                names)) {
            throw Errors.server("42501", "permission denied for table " + table.name());
        }
    }

    /** Whether the new value at a position among the new values differs from the row's key. */
    static boolean changesKey(@Nullable String[] row, int position) {
        return !Objects.equals(row[Located.WIDTH - 1], row[Located.WIDTH + position]);
    }

    private Result updateInPlace(List<Column> columns, List<@Nullable String[]> rows) throws SQLException {
        writer.requireExactText(columns.stream());
        String assignments = IntStream.range(0, columns.size())
                .mapToObj(i -> Quote.name(columns.get(i).name()) + " = " + newValue(columns, i))
                .collect(Collectors.joining(", "));
        return send(rows, Located.WIDTH + columns.size(), from -> "UPDATE %s SET %s FROM %s WHERE %s%s"
                .formatted(
                        target.baseAsLabel(),
                        assignments,
                        from,
                        Located.join(target.base(), target.label()),
                        baseWrite.returning(true)));
    }

    private static String newValue(List<Column> columns, int position) {
        Column column = columns.get(position);
        return column.generation() == Column.Generation.COMPUTED
                ? "DEFAULT"
                : TextRows.cast(TextRows.column(Located.WIDTH + position), column);
    }

    /** Deletes the rows, and gives them as they are to be. */
    private List<@Nullable String[]> takeOut(List<Column> stored, List<Column> assigned, List<@Nullable String[]> rows)
            throws SQLException {
        String values = stored.stream()
                .map(column -> assigned.contains(column)
                        ? TextRows.column(Located.WIDTH + assigned.indexOf(column))
                        : target.label() + "." + Quote.name(column.name()))
                .collect(Collectors.joining(", "));
        Request asText = request.with(ResultOptions.asText(0));
        Map<Node, Request> statements = statements(
                asText, rows, Located.WIDTH + assigned.size(), from -> "DELETE FROM %s USING %s WHERE %s RETURNING %s"
                        .formatted(target.baseAsLabel(), from, Located.join(target.base(), target.label()), values));
        List<@Nullable String[]> taken = TextRows.readAll(
                writer.send(statements, List.of()), writer.session().settings());
        if (taken.size() != rows.size()) {
            throw Errors.refusal(
                    "a trigger or rule kept a row of %s from moving to the node of its new shard key"
                            .formatted(target.base().name()),
                    "Delete the row and insert it with its new key.");
        }
        return taken;
    }

    private Result send(List<@Nullable String[]> rows, int width, UnaryOperator<String> sqlForRows)
            throws SQLException {
        if (baseWrite.demands().central()) {
            // One statement for all nodes, so that what it stages is read before any row changes.
            return baseWrite.asUserExpects(
                    writer.planned(Writer.unstreamed(statement(request, rows, width, sqlForRows))));
        }
        return baseWrite.asUserExpects(writer.send(statements(request, rows, width, sqlForRows), List.of()));
    }

    private Map<Node, Request> statements(
            Request model, List<@Nullable String[]> rows, int width, UnaryOperator<String> sqlForRows)
            throws SQLException {
        Map<Node, Request> statements = new LinkedHashMap<>();
        for (Map.Entry<Node, List<@Nullable String[]>> share :
                writer.sharesOf(rows, owners(rows, Located.WIDTH - 1)).entrySet()) {
            statements.put(share.getKey(), statement(model, share.getValue(), width, sqlForRows));
        }
        return statements;
    }

    private Request statement(Request model, List<@Nullable String[]> rows, int width, UnaryOperator<String> sqlForRows)
            throws SQLException {
        List<Parameter> parameters = new ArrayList<>(model.parameters());
        Source source = Source.canonical(sqlForRows.apply(TextRows.unnest(rows, width, parameters)));
        return Writer.withOneClock(writer.session(), new Request(source, parameters, model.options()));
    }

    private Map<Node, List<@Nullable String[]>> byNode(List<@Nullable String[]> rows) throws SQLException {
        return TextRows.byNode(rows, owners(rows, Located.WIDTH - 1));
    }

    private List<Node> owners(List<@Nullable String[]> rows, int position) throws SQLException {
        return router.owners(
                writer.session(), rows.stream().map(row -> row[position]).toList());
    }
}
