package io.shardfold.internal.exec;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.plan.ColumnType;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.plan.StagedTable;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.tx.Session;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Plans and runs the statements of one connection. */
public final class Queries {
    /** Runs a write that a plan hands back. */
    public interface Writer {
        Result run(Request request) throws SQLException;

        /** Where a write would go, if the writer decides that itself. */
        default Optional<Plan> explain(Request request) throws SQLException {
            return Optional.empty();
        }

        /** Runs an INSERT or MERGE by routing each of its new rows. */
        default Result reroute(Request request) throws SQLException {
            throw new IllegalStateException("this writer cannot route rows");
        }
    }

    private final Session session;
    private final Router router;
    private final SharedTime time;
    private final Step execute;
    private final RecentStatements<Plan> recent = new RecentStatements<>();
    private final TextEditions editions = new TextEditions();
    private long textEdition = Statements.ONCE;
    private boolean partsStayPrepared;
    private Writer writer = request -> run(plan(request), request);
    private ShardMap map = ShardMap.EMPTY;

    private PlanCache cache = PlanCache.of(map);

    public Queries(Session session) {
        this.session = session;
        this.router = new Router(session);
        this.time = new SharedTime(session);
        this.execute = (server, connection, request) -> Statements.execute(
                connection, asSent(time.forServer(connection, request)), textEdition, session.notices());
    }

    /**
     * Runs a statement of the application. Only if that is prepared may the texts that are made of it stay prepared on a
     * server, which reads constants such as {@code 'today'}, or a time in the session's zone, just once.
     */
    public <T> T onBehalfOf(Source written, SqlWork<T> work) throws SQLException {
        partsStayPrepared = written.prepared()
                && (written.kind() == Source.Kind.QUERY || written.kind().isWrite());
        try {
            return work.run();
        } finally {
            partsStayPrepared = false;
        }
    }

    public SharedTime time() {
        return time;
    }

    public boolean partsStayPrepared() {
        return partsStayPrepared;
    }

    /** Runs a part of the application's statement on one server, without a plan. Threads may call this at once. */
    public Result send(Connection server, Request part) throws SQLException {
        return Statements.execute(server, asSent(time.forServer(server, part)), session.notices());
    }

    /** A part of a plain statement runs as that would: analysed each time, and with its rows as text. */
    private Request asSent(Request part) {
        return partsStayPrepared || !part.source().prepared()
                ? part
                : part.with(part.options().withText());
    }

    /** Says who runs the WITH entries that write, and the write under EXPLAIN ANALYZE. */
    public void delegateWritesTo(Writer newWriter) {
        writer = newWriter;
    }

    /** The plan for a query or a CALL, or for a write: where it runs, and what must be staged for it. */
    public Plan plan(Request request) throws SQLException {
        Plan plan = recent.get(request.source(), session.map(), session.scope());
        if (plan != null) {
            return plan;
        }
        Optional<Plan> verbatim = cache().verbatim(session, request);
        if (verbatim.isEmpty()) {
            return cache().general(session, request);
        }
        recent.put(request.source(), verbatim.get());
        return verbatim.get();
    }

    /** The shortcut for a statement that needs nothing beside its plan. */
    public Optional<Shortcut> shortcut(Request request) throws SQLException {
        return cache().verbatim(session, request).flatMap(plan -> Shortcut.of(plan, request.source()));
    }

    /** The plan for an INSERT whose rows are known to belong on this node. */
    public Plan planOn(Node node, Request request) throws SQLException {
        return cache().insertAt(session, request, node);
    }

    @SuppressWarnings("ReferenceEquality")
    PlanCache cache() throws SQLException {
        ShardMap current = session.map();
        if (current != map) {
            map = current;
            cache = PlanCache.of(map);
        }
        return cache;
    }

    public Result run(Plan plan, Request request) throws SQLException {
        return run(plan, request, execute);
    }

    /** Runs a plan with another way to run its last step. Stages run as always. */
    public Result run(Plan plan, Request request, Step last) throws SQLException {
        return execution(request.source(), null).start(plan, request, last);
    }

    Execution execution(Source written, @Nullable Trace trace) throws SQLException {
        followEdition();
        return new Execution(this, written, trace);
    }

    /** Runs a query for which home need not join the transaction. */
    public Result askHome(Request query) throws SQLException {
        followEdition();
        return execute.run(Node.HOME, session.describer(), query);
    }

    /** A temporary table can change its columns without changing the map or the scope. */
    private void followEdition() throws SQLException {
        NameScope scope = session.scope();
        long number = editions.numberFor(session.map(), scope);
        textEdition = partsStayPrepared && scope.temporary().isEmpty() ? number : Statements.ONCE;
    }

    /** The servers whose rows, one after another, answer the request's own text; empty if it needs more than that. */
    public Optional<List<Node>> verbatimOn(Plan plan, Request request) throws SQLException {
        if (plan instanceof Plan.Noted noted) {
            return verbatimOn(noted.plan(), request);
        }
        String text = request.source().canonical();
        if (plan instanceof Plan.Home home && home.sql().canonical().equals(text)) {
            return Optional.of(List.of(Node.HOME));
        }
        if (plan instanceof Plan.Routed routed && routed.sql().canonical().equals(text)) {
            Node node = router.one(routed.route(), routed.sql(), request.parameters());
            return node != null ? Optional.of(List.of(node)) : verbatimOn(cache().general(session, request), request);
        }
        if (plan instanceof Plan.Fanout fanout
                && fanout.merge() == null
                && fanout.sql().canonical().equals(text)) {
            return Optional.of(router.nodes(fanout.route(), fanout.sql(), request.parameters()));
        }
        return Optional.empty();
    }

    /** Has home check a statement without running it. Its errors are PostgreSQL's own, about the request's text. */
    public void validate(Request request) throws SQLException {
        new Describer(session, request.parameters(), new TableSizes()).validate(request.source());
    }

    /** Runs a query, and gives one for home that yields the same rows in the same order, for a cursor to hold. */
    public Request hold(Request query) throws SQLException {
        List<ColumnType> columns =
                new Describer(session, query.parameters(), new TableSizes()).describe(query.source());
        if (!columns.stream().allMatch(ColumnType::canTravel)) {
            throw Errors.refusal(
                    "a cursor over sharded tables cannot hold an anonymous record", "Select its fields as columns.");
        }
        Plan.Stage stage = new Plan.Stage("a cursor holds it", plan(query), 1, columns.size(), false);
        List<Parameter> rows =
                execution(query.source(), null).read(stage, query).parameters();
        return new Request(Source.canonical(new StagedTable(columns, 1).select()), rows, query.options());
    }

    /** Runs an EXPLAIN. */
    public Result explain(Request request) throws SQLException {
        return new Explain(this, request).run();
    }

    Session session() {
        return session;
    }

    Router router() {
        return router;
    }

    Step execute() {
        return execute;
    }

    Writer writer() {
        return writer;
    }
}
