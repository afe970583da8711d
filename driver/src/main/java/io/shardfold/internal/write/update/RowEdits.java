package io.shardfold.internal.write.update;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.effects.foreignkeys.CrossingKeys;
import io.shardfold.internal.effects.foreignkeys.Rekeying;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.rows.HeldRows;
import io.shardfold.internal.exec.rows.TextRows;
import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.planner.CodePlacement;
import io.shardfold.internal.schema.Guards;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.write.common.BaseClauses;
import io.shardfold.internal.write.common.BoundWrite;
import io.shardfold.internal.write.common.ColumnDefaults;
import io.shardfold.internal.write.common.InsertColumns;
import io.shardfold.internal.write.common.InterleavedResults;
import io.shardfold.internal.write.common.WriteContext;
import io.shardfold.internal.write.insert.InsertTemplate;
import io.shardfold.internal.write.insert.RowInsert;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Changes rows that the client has read and locked. Each is {@link RowLocator}, and its new values follow. A row whose
 * new key belongs to another node is deleted and inserted there, which is right only if nothing can tell: see
 * {@link ReferringRows} and {@link RowMoveRules}.
 */
public final class RowEdits {
    private static final int OLD_KEY = RowLocator.WIDTH - 1;

    private final WriteContext context;
    private final BoundWrite bound;
    private final BaseClauses baseClauses;

    public RowEdits(WriteContext context, BoundWrite bound, BaseClauses baseClauses) {
        this.context = context;
        this.bound = bound;
        this.baseClauses = baseClauses;
    }

    /** Inserts rows that have values for some columns. The others get their defaults. */
    public Result insert(List<Column> columns, HeldRows rows) throws SQLException {
        InsertTemplate template =
                new InsertTemplate(bound, InsertColumns.whole(columns).withKey(bound.router()), baseClauses);
        List<Integer> drawn = IntStream.range(columns.size(), template.columns().size())
                .boxed()
                .toList();
        HeldRows filled =
                drawn.isEmpty() ? rows : rows.derived(template.columns().size());
        if (!drawn.isEmpty()) {
            rows.forEachBatch(
                    batch -> filled.addAll(ColumnDefaults.fill(context.statement(), batch, template.columns(), drawn)));
        }
        return new RowInsert(template, List.of()).insert(context, filled);
    }

    public Result delete(HeldRows rows) throws SQLException {
        return send(rows, RowLocator.WIDTH, from -> deleteSql(from) + baseClauses.returning(false));
    }

    public Result update(List<Column> columns, HeldRows rows) throws SQLException {
        int key = columns.indexOf(bound.key());
        if (key < 0) {
            return updateInPlace(columns, rows);
        }
        HeldRows staying = rows.derived();
        HeldRows leaving = rows.derived();
        rows.forEachBatch(batch -> {
            List<Node> before = bound.router().owners(context.statement(), batch, OLD_KEY);
            List<Node> after = bound.router().owners(context.statement(), batch, RowLocator.WIDTH + key);
            for (int i = 0; i < batch.size(); i++) {
                (before.get(i).equals(after.get(i)) ? staying : leaving).add(batch.get(i));
            }
        });
        Map<Node, HeldRows> leavers = byNode(leaving);
        ReferringRows referrers = new ReferringRows(context, bound.base());
        Rekeying rekeying = new Rekeying(context.map())
                .update(bound.base(), columns.stream().map(Column::name).toList());
        if (!leaving.isEmpty() && rekeying.cascadesIntoShardKeys() && referrers.mayExist(leavers)) {
            return rekeying.around(context.statement(), () -> updateInPlace(columns, rows));
        }
        referrers.requireNoneWidened(byNode(staying.filter(row -> changesKey(row, key))));
        if (leaving.isEmpty()) {
            return updateInPlace(columns, staying);
        }
        if (baseClauses.rereadsTable()) {
            throw Errors.refusal(
                    "RETURNING reads %s, and would see it while its rows move between nodes"
                            .formatted(bound.base().name()),
                    "Read the table in a statement of its own.");
        }
        boolean firesTriggers = RowMoveRules.check(context, bound.base(), columns);
        referrers.requireNone(leavers);
        context.statement().movingRows().allow(bound.base());

        // First out and last in, so that a row can take the key that another gives up.
        List<Column> stored = bound.base().givenColumns();
        HeldRows moved = firesTriggers || CrossingKeys.of(context.map()).referTo(bound.base())
                ? updateAndTakeOut(stored, columns, leaving)
                : takeOut(stored, columns, leaving);
        List<Result> results = new ArrayList<>();
        if (!staying.isEmpty()) {
            results.add(updateInPlace(columns, staying));
        }
        results.add(arrive(stored, moved));
        return InterleavedResults.inSequence(results);
    }

    /** Inserts rows that have moved. The driver's triggers have seen their UPDATE, and must not learn of an INSERT. */
    private Result arrive(List<Column> stored, HeldRows moved) throws SQLException {
        List<Node> nodes = CodePlacement.of(context.map()).mayFire(bound.base())
                ? List.copyOf(bound.router()
                        .byNode(context.statement(), moved, stored.indexOf(bound.key()))
                        .keySet())
                : List.of();
        sayArriving(nodes, "on");
        Result result = insert(stored, moved);
        sayArriving(nodes, "");
        return result;
    }

    private void sayArriving(List<Node> nodes, String value) throws SQLException {
        if (!nodes.isEmpty()) {
            context.statement()
                    .onEach(
                            nodes,
                            Access.WRITE,
                            (node, server) -> Rows.text(
                                    server, "SELECT pg_catalog.set_config('shardfold.arriving', ?, true)", value));
        }
    }

    /** Whether the new value at a position among the new values differs from the row's key. */
    static boolean changesKey(@Nullable String[] row, int position) {
        return !Objects.equals(row[OLD_KEY], row[RowLocator.WIDTH + position]);
    }

    private Result updateInPlace(List<Column> columns, HeldRows rows) throws SQLException {
        return send(
                rows,
                RowLocator.WIDTH + columns.size(),
                from -> updateSql(columns, from) + baseClauses.returning(true));
    }

    private String deleteSql(String rows) {
        return "DELETE FROM %s USING %s WHERE %s"
                .formatted(bound.baseAsLabel(), rows, RowLocator.join(bound.base(), bound.label()));
    }

    private String updateSql(List<Column> columns, String rows) {
        String assignments =
                SqlText.list(columns.size(), i -> Quote.name(columns.get(i).name()) + " = " + newValue(columns, i));
        return "UPDATE %s SET %s FROM %s WHERE %s"
                .formatted(bound.baseAsLabel(), assignments, rows, RowLocator.join(bound.base(), bound.label()));
    }

    private static String newValue(List<Column> columns, int position) {
        Column column = columns.get(position);
        return column.isComputed() ? "DEFAULT" : TextRows.read(TextRows.column(RowLocator.WIDTH + position), column);
    }

    /** Deletes the rows, and gives them as they are to be. */
    private HeldRows takeOut(List<Column> stored, List<Column> assigned, HeldRows rows) throws SQLException {
        String values = SqlText.list(
                stored,
                column -> assigned.contains(column)
                        ? TextRows.column(RowLocator.WIDTH + assigned.indexOf(column))
                        : bound.qualified(column.name()));
        Map<Node, Request> statements =
                statementsForText(assigned, rows, from -> deleteSql(from) + " RETURNING " + values);
        HeldRows taken = returned(
                rows,
                rows.areFew()
                        ? context.send(Access.WRITE, statements, List.of())
                        : Result.concat(context.statement()
                                .onEach(
                                        List.copyOf(statements.keySet()),
                                        Access.WRITE,
                                        (node, connection) -> context.queries()
                                                .send(connection, Objects.requireNonNull(statements.get(node))))));
        if (taken.size() != rows.size()) {
            throw Errors.refusal(
                    "a rule kept a row of %s from moving to the node of its new shard key"
                            .formatted(bound.base().name()),
                    "Delete the row and insert it with its new key.");
        }
        return taken;
    }

    /**
     * The same by way of an UPDATE, whose triggers may change a row or skip it, or tell the keys that cross servers. Until it is deleted the row is on the
     * wrong node, so the guard is off. It is deleted from within RETURNING, because its foreign keys would otherwise be
     * checked here, at the end of the statement, and its new parents are on the other node.
     */
    private HeldRows updateAndTakeOut(List<Column> stored, List<Column> assigned, HeldRows rows) throws SQLException {
        String values = SqlText.list(stored, column -> bound.qualified(column.name()));
        String returning = " RETURNING %s, shardfold.take_out(%s, %3$s.tableoid, %3$s.ctid)"
                .formatted(values, Quote.literal(bound.base().sqlName()), bound.label());
        Map<Node, Request> statements =
                statementsForText(assigned, rows, from -> updateSql(assigned, from) + returning);
        List<Result> results = context.statement()
                .onEach(
                        List.copyOf(statements.keySet()),
                        Access.WRITE,
                        (node, connection) -> Guards.maintenance(connection, () -> context.queries()
                                .send(connection, Objects.requireNonNull(statements.get(node)))));
        return returned(rows, Result.concat(results));
    }

    private HeldRows returned(HeldRows sent, Result result) throws SQLException {
        return sent.alongWith(TextRows.exact(result, context.statement()));
    }

    private Result send(HeldRows rows, int width, UnaryOperator<String> sqlForRows) throws SQLException {
        // What needs staging goes as one statement for all nodes, so that it is read before any row changes.
        Result result = baseClauses.needs().central()
                ? context.planned(WriteContext.unstreamed(rows.statement(context.request(), width, sqlForRows)))
                : context.send(
                        Access.WRITE, context.split(byNode(rows), context.request(), width, sqlForRows), List.of());
        return baseClauses.asUserExpects(result);
    }

    private Map<Node, Request> statementsForText(List<Column> assigned, HeldRows rows, UnaryOperator<String> sqlForRows)
            throws SQLException {
        Request model = context.request().with(ResultOptions.asText(rows.areFew() ? 0 : TextRows.FETCH_SIZE));
        int width = RowLocator.WIDTH + assigned.size();
        return context.split(byNode(rows), model, width, sqlForRows);
    }

    private Map<Node, HeldRows> byNode(HeldRows rows) throws SQLException {
        return bound.router().byNode(context.statement(), rows, OLD_KEY);
    }
}
