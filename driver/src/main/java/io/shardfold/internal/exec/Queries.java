package io.shardfold.internal.exec;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.exec.builtins.SharedTime;
import io.shardfold.internal.exec.cache.StatementCache;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.plan.SoleBucket;
import io.shardfold.internal.planner.analysis.ColumnType;
import io.shardfold.internal.planner.stage.StagedTable;
import io.shardfold.internal.session.Brackets;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.session.Trailer;
import io.shardfold.internal.sql.Source;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Plans and runs the queries that one statement of the application is made of. It lives as long as that statement, and
 * its methods for single servers may be called on several threads at once.
 */
public final class Queries {
    /** Runs the parts of a statement that are statements of any kind themselves, such as a WITH entry that writes. */
    public interface Dispatch {
        Result run(Queries queries, Request request) throws SQLException;

        /** Runs an INSERT or MERGE by routing each of its new rows. */
        Result reroute(Queries queries, Request write) throws SQLException;

        /** Where a write would go; empty if that is the query planner's plan for it. */
        Optional<Plan> explain(Queries queries, Request write) throws SQLException;

        /** Where the stored code that a statement calls or fires would run, and why: a line for each. */
        default List<String> explainCode(Queries queries, Request request) throws SQLException {
            return List.of();
        }

        /** Whether the statement has calls that the driver must make before there can be a plan. */
        default boolean makesCalls(Queries queries, Request request) throws SQLException {
            return false;
        }

        /** Runs work that adds rows to a table with several INSERTs, which to its triggers are one statement. */
        default long loading(Queries queries, Relation table, SqlWork<Long> work) throws SQLException {
            return work.run();
        }
    }

    final Plans plans;
    final Router router;
    final Dispatch dispatch;

    /** Runs a step of a plan in the usual way. */
    final ServerCall execute = executeWithin(Brackets.NONE);

    private final StatementContext context;
    private final SharedTime time;
    private final SharedSnapshots snapshots;
    private final boolean partsStayPrepared;
    private XmlQueries xml = XmlQueries.BUILT_IN;
    private long schemaEdition = Statements.ONCE;
    private @Nullable Plan answering;
    private @Nullable Trace trace;
    private Map<Source, RowTaker> returnedRows = Map.of();

    /**
     * Only if the application's statement is prepared may the texts that are made of it stay prepared on a server, which
     * reads constants such as {@code 'today'}, or a time in the session's zone, just once.
     */
    public Queries(StatementContext context, Source written, Dispatch dispatch) {
        this.context = context;
        this.dispatch = dispatch;
        this.plans = new Plans(context);
        this.router = new Router(context);
        this.time = new SharedTime(context);
        this.snapshots = new SharedSnapshots(this, context);
        this.partsStayPrepared = written.prepared()
                && (written.kind() == Source.Kind.QUERY || written.kind().isWrite());
    }

    public StatementContext context() {
        return context;
    }

    /** Runs a part of the statement as if the application had sent it. */
    public Result dispatch(Request part) throws SQLException {
        return dispatch.run(this, part);
    }

    public Dispatch dispatcher() {
        return dispatch;
    }

    public SharedSnapshots snapshots() {
        return snapshots;
    }

    /** Whether the planner has a plan for it that runs each function on the node of its key, whatever the keys are. */
    public boolean placesItsCalls(Request request) throws SQLException {
        if (request.source().kind().isWrite()) {
            return false;
        }
        try {
            Plan plan = plan(request);
            return !(plan instanceof Plan.Home)
                    && (verbatimOn(plan, request).isPresent() || !(plans.general(request) instanceof Plan.Home));
        } catch (SQLFeatureNotSupportedException refusal) {
            return false;
        }
    }

    public Request withViewsOpened(Request request, Predicate<Routine> called) throws SQLException {
        return request.with(plans.planner(request).withViewsOpened(called));
    }

    /** Has the plans that are run from now on note what they do. */
    void traceWith(@Nullable Trace notes) {
        trace = notes;
    }

    /** Reads and closes some rows, and gives their count. */
    interface RowTaker {
        Result take(Result rows) throws SQLException;
    }

    void passReturnedRows(Source write, RowTaker taker) {
        returnedRows = Map.of(write, taker);
    }

    /** Whether the rows of RETURNING go to the application, and not to a later step. */
    public boolean returnsToCaller() {
        return returnedRows.isEmpty();
    }

    /** For a write that returns its rows in many parts. Where a later step takes them, each goes there at once. */
    public Result returned(Source write, Result part) throws SQLException {
        RowTaker taker = returnedRows.get(write);
        return taker == null ? part : taker.take(part);
    }

    /** Notes the plan whose rows the application gets. */
    public void answersWith(Plan plan) {
        answering = plan.withoutNotes();
    }

    /** Whether those rows may have come from another select list than the user's. */
    public boolean rewrote() {
        if (answering instanceof Plan.Routed) {
            // If its keys were on several nodes, it was planned anew.
            return context.nodesReached() > 1;
        }
        boolean concatenated = answering instanceof Plan.Fanout fanout && fanout.merge() == null;
        return answering != null && !(answering instanceof Plan.Home || concatenated);
    }

    /** Whether rows passed between steps on their way, other than to be merged on home. */
    public boolean staged() {
        return answering instanceof Plan.Staged staged
                && !(staged.stages().size() == 1 && staged.rest() instanceof Plan.Home);
    }

    public SharedTime time() {
        return time;
    }

    public boolean partsStayPrepared() {
        return partsStayPrepared;
    }

    /** Runs a part of the application's statement on one server, without a plan. */
    public Result send(Connection server, Request part) throws SQLException {
        return send(server, part, Brackets.NONE);
    }

    public Result send(Connection server, Request part, Brackets brackets) throws SQLException {
        return execute(server, part, Statements.ONCE, brackets);
    }

    public Result send(Connection node, Request write, Trailer trailer) throws SQLException {
        return Statements.execute(node, asSent(node, write), trailer, context.notices());
    }

    ServerCall executeWithin(Brackets brackets) {
        return (node, server, step) -> execute(server, step, schemaEdition, brackets);
    }

    private Result execute(Connection server, Request step, long edition, Brackets brackets) throws SQLException {
        Result result = Statements.execute(server, asSent(server, step), edition, brackets, context.notices());
        ranOn(server, List.of(step));
        return result.cleanup().isEmpty()
                ? result
                : result.withCleanup(context.inThisTransaction(result.cleanup().get(0)));
    }

    /** Any part that has run on home may have changed a setting, which the parts that follow must already see. */
    public void ranOn(Connection server, List<Request> parts) {
        if (context.isHome(server)) {
            parts.forEach(part -> context.settingsMayHaveChanged(part.source(), part.parameters()));
        }
    }

    /** A part of a plain statement runs as that would: analysed each time, and with its rows as text. */
    private Request asSent(Connection server, Request given) throws SQLException {
        Request part = time.forServer(server, snapshots.forServer(server, xml.forServer(server, given)));
        return partsStayPrepared || !part.source().prepared()
                ? part
                : part.with(part.options().withText());
    }

    /** The plan for a query or a CALL, or for a write: where it runs, and what must be staged for it. */
    public Plan plan(Request request) throws SQLException {
        return plans.of(request);
    }

    /** Empty unless one shard key routes the statement as it was written, and all others with its fingerprint. */
    public Optional<SoleBucket> soleBucket(Request request) throws SQLException {
        return plans.soleBucket(request);
    }

    /** The plan for an INSERT whose rows are known to belong on this node. */
    public Plan planOn(Node node, Request request) throws SQLException {
        return plans.insertAt(node, request);
    }

    public Result run(Plan plan, Request request) throws SQLException {
        return run(plan, request, execute);
    }

    /** Runs a plan with another way to run its last step. Stages run as always. */
    public Result run(Plan plan, Request request, ServerCall last) throws SQLException {
        try (Execution execution = execution(request.source(), trace)) {
            return execution.start(plan, request, last);
        }
    }

    Execution execution(Source written, @Nullable Trace trace) throws SQLException {
        followSchema();
        return new Execution(this, written, trace, snapshots.open());
    }

    /** Runs a query for which home need not join the transaction, and which a node may answer in its absence. */
    public Result askHome(Request query) throws SQLException {
        followSchema();
        Node server = context.standIn().serverFor(query.source(), false);
        return server.isHome()
                ? execute.run(server, context.describer(), query)
                : context.standIn().ask(connection -> execute.run(server, connection, query));
    }

    /** Reads what the methods for single servers must know of the schema, since their threads cannot ask for it. */
    public void followSchema() throws SQLException {
        xml = XmlQueries.of(context);
        // A temporary table can change its columns without changing the map or the scope.
        if (partsStayPrepared && context.scope().temporary().isEmpty()) {
            schemaEdition = StatementCache.schemaEdition(context);
        }
    }

    /** The servers whose rows, one after another, answer the request's own text; empty if it needs more than that. */
    public Optional<List<Node>> verbatimOn(Plan noted, Request request) throws SQLException {
        Plan plan = noted.withoutNotes();
        String text = request.source().canonical();
        if (plan instanceof Plan.Home home && home.sql().canonical().equals(text)) {
            return Optional.of(List.of(Node.HOME));
        }
        if (plan instanceof Plan.Routed routed && routed.sql().canonical().equals(text)) {
            Node node = router.one(routed.route(), routed.sql(), request.parameters());
            return node != null ? Optional.of(List.of(node)) : verbatimOn(plans.general(request), request);
        }
        if (plan instanceof Plan.Fanout fanout
                && fanout.merge() == null
                && fanout.sql().canonical().equals(text)) {
            List<Node> nodes = router.nodes(fanout.route(), fanout.sql(), request.parameters());
            return nodes.size() == 1
                            || !(fanout.writes() && context.readsInSnapshots())
                                    && RowPinner.moving(context, fanout.targets())
                                            .isEmpty()
                    ? Optional.of(nodes)
                    : Optional.empty();
        }
        return Optional.empty();
    }

    /** Has home check a statement without running it. Its errors are PostgreSQL's own, about the request's text. */
    public void validate(Request request) throws SQLException {
        new Describer(context, request.parameters()).validate(request.source());
    }

    /** The columns of a query, which is not run. */
    public List<ColumnType> describe(Request query) throws SQLException {
        return new Describer(context, query.parameters()).describe(query.source());
    }

    /** Runs a query, and gives one for home that yields the same rows in the same order, for a cursor to hold. */
    public Request hold(Request query) throws SQLException {
        return hold(query, StagedTable::select);
    }

    /** The same, with another way to read the rows. */
    public Request hold(Request query, Function<StagedTable, String> reading) throws SQLException {
        List<ColumnType> columns = describe(query);
        if (!columns.stream().allMatch(ColumnType::canTravel)) {
            throw Errors.refusal(
                    "a cursor over sharded tables cannot hold an anonymous record", "Select its fields as columns.");
        }
        Plan.Stage stage = new Plan.Stage("a cursor holds it", plan(query), 1, columns.size(), false);
        List<Parameter> rows =
                execution(query.source(), null).read(stage, query).parameters();
        return new Request(Source.canonical(reading.apply(new StagedTable(columns, 1))), rows, query.options());
    }

    /** Runs an EXPLAIN. */
    public Result explain(Request request) throws SQLException {
        return new Explain(this, request).run();
    }
}
