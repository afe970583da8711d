package io.shardfold.internal.write.common;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.effects.Capture;
import io.shardfold.internal.effects.Effects;
import io.shardfold.internal.exec.Queries;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.rows.HeldRows;
import io.shardfold.internal.exec.rows.StagingBudget;
import io.shardfold.internal.exec.rows.TextRows;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.planner.analysis.PinnedReads;
import io.shardfold.internal.session.Brackets;
import io.shardfold.internal.session.LockOrder;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.view.ViewRules;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * One run of a write: the statement with its values, and the ways in which its plan reaches the session's servers.
 *
 * @param brackets what goes around the statements of {@link #on} and {@link #lockOrder}
 */
public record WriteContext(StatementContext statement, Queries queries, Request request, Brackets brackets) {
    /** Makes the statement for some of the rows. */
    public interface ShareStatement<T> {
        Request of(List<T> share) throws SQLException;
    }

    /** For another statement of the same session, such as an entry of a batch or a step of this write. */
    public WriteContext with(Request other) {
        return new WriteContext(statement, queries, other, brackets);
    }

    public WriteContext within(Brackets other) {
        return new WriteContext(statement, queries, request, other);
    }

    public ShardMap map() throws SQLException {
        return statement.map();
    }

    /** Looks up the target of a statement that is known to have a valid one. */
    public BoundWrite bind() throws SQLException {
        return BoundWrite.of(request.source(), map(), statement.scope()).orElseThrow();
    }

    /** A statement of our own with the user's parameters and options. */
    public Request rewritten(String sql) {
        return rewritten(Source.canonical(sql));
    }

    public Request rewritten(Source source) {
        return request.with(source);
    }

    /** Runs the steps of the write. If its last clauses read tables, they must see them as its first step does. */
    public Result atomically(SqlWork<Result> work) throws SQLException {
        return request.source().tree() instanceof Write write && PinnedReads.mayTrail(write, map())
                ? queries.snapshots().forWrite(work)
                : statement.atomically(work);
    }

    /** Runs a statement on one server as it is. */
    public Result on(Node node, Request step) throws SQLException {
        return queries.send(statement.use(node, Access.WRITE), step, brackets);
    }

    /** Runs a statement wherever the query planner sends it. */
    public Result planned(Request step) throws SQLException {
        return queries.run(queries.plan(step), step);
    }

    /**
     * A statement for each node that owns some of the rows. Without rows one node still gets one, to describe what it
     * returns and to fire statement triggers.
     */
    public <T> Map<Node, Request> split(List<T> rows, List<Node> owners, ShareStatement<T> step) throws SQLException {
        Map<Node, List<T>> shares = rows.isEmpty() ? Map.of(map().owner(0), rows) : TextRows.byNode(rows, owners);
        Map<Node, Request> statements = new LinkedHashMap<>();
        for (Map.Entry<Node, List<T>> share : shares.entrySet()) {
            statements.put(share.getKey(), step.of(share.getValue()));
        }
        return statements;
    }

    /** The same for rows that are already divided. {@code sql} is given the entry for FROM that reads their first columns. */
    public Map<Node, Request> split(Map<Node, HeldRows> shares, Request model, int width, UnaryOperator<String> sql)
            throws SQLException {
        Map<Node, Request> statements = new LinkedHashMap<>();
        for (Map.Entry<Node, HeldRows> share : shares.entrySet()) {
            statements.put(share.getKey(), share.getValue().statement(model, width, sql));
        }
        return shares.isEmpty() ? Map.of(map().owner(0), TextRows.statement(model, List.of(), width, sql)) : statements;
    }

    /**
     * Runs each node's statement, all at once unless one must wait for a row.
     *
     * @param owners the node of each row that was sent, to give returned rows their order; may be empty
     */
    public Result send(Access access, Map<Node, Request> statements, List<Node> owners) throws SQLException {
        List<Result> results = access == Access.WRITE
                ? lockOrder(statements).run()
                : statement.onEach(
                        List.copyOf(statements.keySet()),
                        access,
                        (node, connection) -> queries.send(connection, shareOf(node, statements)));
        return interleaved(results, statements, owners);
    }

    public LockOrder<Result> lockOrder(Map<Node, Request> statements) {
        return new LockOrder<>(
                statement,
                List.copyOf(statements.keySet()),
                List.of(statements.values().iterator().next().source()),
                (node, connection, outer) ->
                        queries.send(connection, shareOf(node, statements), outer.holding(brackets)));
    }

    private static Request shareOf(Node node, Map<Node, Request> statements) {
        return unstreamed(Objects.requireNonNull(statements.get(node)));
    }

    /** The results of these statements as one, with returned rows in the order of {@code owners}. */
    public Result interleaved(List<Result> results, Map<Node, Request> statements, List<Node> owners) {
        statement.rowsWentTo(owners);
        List<Node> nodes = List.copyOf(statements.keySet());
        return InterleavedResults.interleaved(
                results, owners.stream().mapToInt(nodes::indexOf).toArray());
    }

    /** All rows of a result whose values are text. */
    public List<@Nullable String[]> rowsOf(Result result) throws SQLException {
        return TextRows.readAll(result, statement);
    }

    /** The rows of a query of ours that may need any server. */
    public List<@Nullable String[]> read(Request query) throws SQLException {
        try (TextRows rows = stream(query)) {
            return rows.rest(statement.settings());
        }
    }

    /** The same for any number of rows, which last as long as the budget. */
    public HeldRows hold(Request query, StagingBudget budget) throws SQLException {
        return HeldRows.of(stream(query), budget);
    }

    /** The same, a part at a time. They must be read before the transaction ends. */
    public TextRows stream(Request query) throws SQLException {
        // A reference row that one of its functions adds must reach the nodes before the rows that refer to it.
        Effects.Need need = Effects.of(map()).ofCalls(query.source());
        Request asText =
                query.with(need == Effects.Need.NOTHING ? TextRows.streaming(query.source()) : ResultOptions.asText(0));
        return TextRows.exact(Capture.around(statement, need, () -> planned(asText)), statement);
    }

    /** The rows of a query that home can answer without joining the transaction. */
    public List<@Nullable String[]> askHome(Request query) throws SQLException {
        return rowsOf(queries.askHome(query.with(ResultOptions.asText(0))));
    }

    /** Throws the error that PostgreSQL finds in the statement without running it, if any. */
    public void validate() throws SQLException {
        queries.validate(request);
    }

    /** The value of a boolean select item. */
    public boolean holdsOnHome(String test, Object... parameters) throws SQLException {
        return Rows.test(statement.describer(), "SELECT " + test, parameters);
    }

    /** Going past a view must not do what the view's own privileges forbid. */
    public void requirePrivilege(BoundWrite bound, String privilege) throws SQLException {
        if (bound.layers().isEmpty()) {
            return;
        }
        String test = privilege.equals("DELETE") ? "has_table_privilege" : "has_any_column_privilege";
        Relation view = bound.relation();
        if (!holdsOnHome(test + "(?::oid, ?)", view.oid(), privilege)) {
            throw Errors.server("42501", "permission denied for view " + view.name());
        }
        // The wrong policies can only reject an INSERT, but would hide rows from a search without a word.
        if (!privilege.equals("INSERT")) {
            ViewRules.refuseOtherPolicies(map(), view, statement.scope().role());
        }
    }

    /** A write that commits before it returns must have fetched its rows by then. */
    public static Request unstreamed(Request request) {
        return request.options().fetchSize() == 0
                ? request
                : request.with(request.options().withFetchSize(0));
    }
}
