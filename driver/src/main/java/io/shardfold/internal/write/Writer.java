package io.shardfold.internal.write;

import io.shardfold.internal.capture.Capture;
import io.shardfold.internal.capture.Effects;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.exec.Draws;
import io.shardfold.internal.exec.Queries;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.Statements;
import io.shardfold.internal.exec.TextRows;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.plan.OneClock;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.plan.Route;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.tx.Access;
import io.shardfold.internal.tx.Session;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The ways in which a plan reaches the servers of one session. */
record Writer(Session session, Queries queries) {

    /** Runs a statement on one server as it is. */
    Result on(Node node, Request request) throws SQLException {
        return queries.send(session.use(node, Access.WRITE), request);
    }

    /** Runs a statement wherever the query planner sends it. */
    Result planned(Request request) throws SQLException {
        return queries.run(queries.plan(request), request);
    }

    /** Plans and runs a write as a step of another plan, which answers for what must follow from it. */
    Result runAfresh(Request request) throws SQLException {
        return WritePlanner.prepare(request.source(), session.map(), session.scope())
                .plan()
                .run(this, request);
    }

    /**
     * The servers on which an entry of a batch can be run as it is, or none if it takes more than that. A row that is
     * known only by a unique key is looked for on all nodes, since earlier entries may yet change where it is.
     */
    List<Node> verbatimOn(Request request) throws SQLException {
        Plan plan = queries.plan(request);
        if (plan.last() instanceof Plan.Routed routed
                && routed.route().keys().stream().anyMatch(Route.UniqueRow.class::isInstance)) {
            boolean plain = routed.route().keys().size() == 1
                    && ((Route.UniqueRow) routed.route().keys().get(0)).plain()
                    && routed.sql().canonical().equals(request.source().canonical());
            return plain ? session.map().nodesWithRows() : List.of();
        }
        return queries.verbatimOn(plan, request).orElse(List.of());
    }

    /**
     * Runs each node's statement, all at once.
     *
     * @param owners the node of each row that was sent, to give returned rows their order; may be empty
     */
    Result send(Map<Node, Request> statements, List<Node> owners) throws SQLException {
        List<Node> nodes = List.copyOf(statements.keySet());
        List<Result> results =
                executeOnEach(nodes, Access.WRITE, node -> unstreamed(Objects.requireNonNull(statements.get(node))));
        return Results.interleaved(
                results, owners.stream().mapToInt(nodes::indexOf).toArray());
    }

    /** Each node's INSERT with what it reads elsewhere staged. None has run yet, so none sees the rows of another. */
    Map<Node, Request> staged(Map<Node, Request> inserts) throws SQLException {
        Map<Node, Request> staged = new LinkedHashMap<>();
        for (Map.Entry<Node, Request> insert : inserts.entrySet()) {
            queries.run(
                    queries.planOn(insert.getKey(), insert.getValue()), insert.getValue(), (node, connection, last) -> {
                        staged.put(node, last);
                        return Result.ofCount(0);
                    });
        }
        return staged;
    }

    /** The rows of each node. With no rows, the first node gets an empty share. */
    <T> Map<Node, List<T>> sharesOf(List<T> rows, List<Node> owners) throws SQLException {
        return rows.isEmpty() ? Map.of(session.map().owner(0), rows) : TextRows.byNode(rows, owners);
    }

    /** The rows of a query of ours that may need any server. */
    List<@Nullable String[]> read(Request query) throws SQLException {
        try (TextRows rows = stream(query)) {
            return rows.rest(session.settings());
        }
    }

    /** The same, a part at a time. They must be read before the transaction ends. */
    TextRows stream(Request query) throws SQLException {
        // A reference row that one of its functions adds must reach the nodes before the rows that refer to it.
        Effects.Need need = Effects.of(session.map()).ofCalls(query.source());
        Request asText = query.with(ResultOptions.asText(need == Effects.Need.NOTHING ? TextRows.FETCH_SIZE : 0));
        return TextRows.exact(Capture.around(session, need, () -> planned(asText)), session);
    }

    /** The rows that a query gives on each of some nodes. */
    Map<Node, List<@Nullable String[]>> readOnEach(
            List<Node> nodes, Access access, String sql, List<Parameter> parameters) throws SQLException {
        Request request = new Request(Source.canonical(sql), parameters, ResultOptions.asText(0));
        Iterator<Result> results = executeOnEach(nodes, access, node -> request).iterator();
        Map<Node, List<@Nullable String[]>> rows = new LinkedHashMap<>();
        for (Node node : nodes) {
            rows.put(node, TextRows.readAll(results.next(), session));
        }
        return rows;
    }

    private List<Result> executeOnEach(List<Node> nodes, Access access, Function<Node, Request> requests)
            throws SQLException {
        return session.onEach(nodes, access, (node, connection) -> queries.send(connection, requests.apply(node)));
    }

    /** The rows of a query that home can answer without joining the transaction. */
    List<@Nullable String[]> askHome(Request query) throws SQLException {
        return TextRows.readAll(queries.askHome(query.with(ResultOptions.asText(0))), session);
    }

    /** The same for a query that computes values for new rows, and so may draw from sequences. */
    List<@Nullable String[]> drawFromHome(Request query) throws SQLException {
        Draws draws = Draws.of(session, query.source());
        if (!draws.any()) {
            return askHome(query);
        }
        List<@Nullable String[]> rows = askHome(query.with(draws.withReport()));
        if (rows.isEmpty()) {
            return rows;
        }
        int width = rows.get(0).length - 1;
        draws.makeDurable(Objects.requireNonNull(rows.get(0)[width]));
        return rows.stream()
                .<@Nullable String[]>map(row -> Arrays.copyOf(row, width))
                .toList();
    }

    /** Throws the error that PostgreSQL finds in the statement without running it, if any. */
    void validate(Request request) throws SQLException {
        queries.validate(request);
    }

    int columnCount(Request query) throws SQLException {
        try (PreparedStatement described = Statements.toDescribe(session.describer(), query)) {
            return described.getMetaData().getColumnCount();
        }
    }

    /** The value of a boolean select item. */
    boolean holdsOnHome(String test, Object... parameters) throws SQLException {
        return Rows.test(session.describer(), "SELECT " + test, parameters);
    }

    /** Going past a view must not do what the view's own privileges forbid. */
    void requirePrivilege(BoundWrite bound, String privilege) throws SQLException {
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
            ViewRules.refuseOtherPolicies(session.map(), view, session.scope().role());
        }
    }

    /** The statement with the transaction's start time in place of each reading of the clock. */
    static Request withOneClock(Session session, Request request) throws SQLException {
        Optional<String> pinned =
                OneClock.pin(request.source(), request.parameters().size() + 1);
        if (pinned.isEmpty()) {
            return request;
        }
        List<Parameter> parameters = new ArrayList<>(request.parameters());
        parameters.add(new Parameter.Untyped(session.now()));
        return new Request(Source.canonical(pinned.get()), parameters, request.options());
    }

    /** A write that commits before it returns must have fetched its rows by then. */
    static Request unstreamed(Request request) {
        return request.options().fetchSize() == 0
                ? request
                : request.with(request.options().withFetchSize(0));
    }
}
