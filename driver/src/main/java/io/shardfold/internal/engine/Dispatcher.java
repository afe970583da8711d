package io.shardfold.internal.engine;

import io.shardfold.internal.admin.Admin;
import io.shardfold.internal.admin.BackendSignals;
import io.shardfold.internal.connection.Access;
import io.shardfold.internal.constraints.ConstraintChecks;
import io.shardfold.internal.constraints.ConstraintDdl;
import io.shardfold.internal.copy.CopyRun;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.ddl.Ddl;
import io.shardfold.internal.ddl.UncheckedWrites;
import io.shardfold.internal.effects.Capture;
import io.shardfold.internal.effects.Effects;
import io.shardfold.internal.exec.Queries;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.Statements;
import io.shardfold.internal.exec.builtins.SequenceDraws;
import io.shardfold.internal.exec.builtins.SizeFunctions;
import io.shardfold.internal.exec.cache.StatementCache;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.plan.SoleBucket;
import io.shardfold.internal.routine.StoredCode;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.tree.Tree;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.Writes;
import io.shardfold.internal.write.batch.Batch;
import io.shardfold.internal.write.batch.BatchResult;
import io.shardfold.internal.write.joinview.JoinViews;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Hands a statement to the part of the driver that runs its kind. */
enum Dispatcher implements StoredCode.Plain {
    INSTANCE;

    /** Whether a write is known to hide no DDL and to name no join view or cursor, as nearly all do. */
    private record PlainWrite(boolean is) {}

    /** What a statement of the application, or a question about one, works with. */
    static Queries queriesFor(StatementContext context, Source written) {
        context.statementClock().isOf(written);
        return new Queries(context, written, new StoredCode(INSTANCE, written));
    }

    /** Runs a whole statement of the application. */
    static Result start(Queries queries, ParsedStatement step, Request request) throws SQLException {
        StatementContext context = queries.context();
        context.willRun(request.source());
        if (step.callsAdmin()) {
            // An admin function must not need the map, which a damaged or outdated catalog does not give.
            return BackendSignals.isCalledIn(request.source())
                            && !context.map().nodes().isEmpty()
                    ? BackendSignals.around(context, request, signaling -> Admin.run(context, signaling))
                    : Admin.run(context, request);
        }
        UncheckedWrites.doubtKeysAtRisk(context, request.source());
        return queries.dispatch(
                step.checksConstraints() && !context.map().nodes().isEmpty()
                        ? request.with(ConstraintChecks.expand(context, request.source(), request.parameters()))
                        : request);
    }

    @Override
    public Result start(Queries queries, Request request) throws SQLException {
        return start(queries, ParsedStatement.of(request.source()), request);
    }

    @Override
    public Result run(Queries queries, Request written) throws SQLException {
        StatementContext context = queries.context();
        if (context.map().nodes().isEmpty()) {
            Result result = Statements.execute(context.use(Node.HOME, Access.READ), written, context.notices());
            context.settingsMayHaveChanged(written.source(), written.parameters());
            return result;
        }
        if (BackendSignals.mayBeIn(context.map(), written.source())) {
            return BackendSignals.around(context, written, signaling -> run(queries, signaling));
        }
        Request request = forOneCluster(queries, written);
        if (request.options().passedOn()) {
            queries.followSchema();
        }
        return switch (request.source().kind()) {
            case QUERY, CALL -> query(queries, request);
            case INSERT, UPDATE, DELETE, MERGE -> write(queries, request);
            case EXPLAIN -> queries.explain(request);
            case COPY -> CopyRun.onServer(queries, request);
            case UTILITY -> utility(queries, request);
            case SESSION, EMPTY -> throw new IllegalArgumentException("not part of a statement: " + request.source());
        };
    }

    @Override
    public Optional<Request> withCursorRow(Queries queries, Request write) throws SQLException {
        return CurrentOf.resolve(queries, write);
    }

    @Override
    public Result reroute(Queries queries, Request write) throws SQLException {
        return writes(queries).reroute(write);
    }

    @Override
    public Optional<Plan> explain(Queries queries, Request write) throws SQLException {
        return joinViews(queries).handles(write.source())
                ? Optional.empty()
                : writes(queries).explain(write);
    }

    private static Writes writes(Queries queries) {
        return new Writes(queries.context(), queries);
    }

    private static JoinViews joinViews(Queries queries) {
        return new JoinViews(queries.context(), queries, writes(queries));
    }

    /** Prepares a statement for what each server would answer for itself: the time, and the size of a table. */
    private static Request forOneCluster(Queries queries, Request request) throws SQLException {
        Source timed = queries.time()
                .announce(queries.time().withCallsForParameters(request))
                .source();
        return request.with(SizeFunctions.in(queries.context(), timed));
    }

    private static Result query(Queries queries, Request request) throws SQLException {
        Plan plan = queries.plan(request);
        Result result;
        if (!plan.writes() && (plan instanceof Plan.Routed || plan instanceof Plan.Fanout)) {
            result = queries.run(plan, request);
        } else if (request.source().kind() == Source.Kind.CALL && plan.last() instanceof Plan.Home) {
            result = utility(queries, request);
        } else {
            result = withEffects(queries, plan, request);
        }
        queries.answersWith(plan);
        return result;
    }

    /** Runs a plan along with what its functions and WITH entries may change: reference tables, claimed keys, settings, and even the schema. */
    private static Result withEffects(Queries queries, Plan plan, Request request) throws SQLException {
        StatementContext context = queries.context();
        Source source = request.source();
        SideEffects effects = StatementCache.ofPrepared(
                context, SideEffects.class, source, () -> SideEffects.of(context.map(), source));
        if (effects.ofCalls() == Effects.Need.NOTHING && (plan instanceof Plan.Routed || plan instanceof Plan.Fanout)) {
            return queries.run(plan, request);
        }
        boolean onHome = plan.last() instanceof Plan.Home;
        Effects.Need need = effects.need(onHome);
        Request whole = need == Effects.Need.NOTHING
                        || request.options().fetchSize() == 0
                        || mayStreamAfterWrites(context, effects, plan)
                ? request
                : request.with(request.options().withFetchSize(0));
        // A step on home would commit a function's writes by itself, and the statement may yet have to run again.
        SqlWork<Result> steps = () -> queries.run(plan, whole);
        SqlWork<Result> run =
                plan instanceof Plan.Home || !effects.callsVolatileCode() ? steps : () -> context.atomically(steps);
        boolean mayHideDdl = onHome && effects.mayHideDdl();
        return Capture.around(context, need, mayHideDdl ? () -> Ddl.watch(context, run) : run);
    }

    /** Whether earlier steps do all the writing, and no commit will close the last step's cursor before it is read. */
    private static boolean mayStreamAfterWrites(StatementContext context, SideEffects effects, Plan plan)
            throws SQLException {
        return context.inTransaction()
                && effects.ofCalls() == Effects.Need.NOTHING
                && plan.last() instanceof Plan.Home home
                && !SideEffects.of(context.map(), home.sql()).writes();
    }

    private static boolean isPlainWrite(Queries queries, Source write) throws SQLException {
        StatementContext context = queries.context();
        SqlWork<PlainWrite> examine = () -> new PlainWrite(!Ddl.mayBeHiddenIn(context.map(), write)
                && !write.writesCursorRow()
                && !joinViews(queries).handles(write));
        return StatementCache.ofPrepared(context, PlainWrite.class, write, examine).is;
    }

    static Optional<SoleBucket> soleBucketOfWrite(Queries queries, Request write) throws SQLException {
        return isPlainWrite(queries, write.source()) ? writes(queries).soleBucket(write) : Optional.empty();
    }

    private static Result write(Queries queries, Request request) throws SQLException {
        StatementContext context = queries.context();
        Source source = request.source();
        boolean plain = isPlainWrite(queries, source);
        Optional<Request> located = plain ? Optional.empty() : CurrentOf.resolve(queries, request);
        if (located.isPresent()) {
            return write(queries, located.get());
        }
        if (!plain && Ddl.mayBeHiddenIn(context.map(), source)) {
            Plan plan = writesLocalTable(context, source) ? queries.plan(request) : null;
            if (plan != null && plan.last() instanceof Plan.Home) {
                return withEffects(queries, plan, request);
            }
            Ddl.refuseUnwatched(context.map(), source);
        }
        SequenceDraws draws = SequenceDraws.ofWriteOnHome(context, source);
        Result result;
        try {
            result = !plain && joinViews(queries).handles(source)
                    ? joinViews(queries).run(request)
                    : writes(queries).run(request);
        } catch (SQLException e) {
            throw context.nodesReached() > 0 ? Cursors.explain(e) : e;
        }
        if (context.nodesReached() == 0) {
            draws.makeDurable();
        }
        return result;
    }

    private static boolean writesLocalTable(StatementContext context, Source source) throws SQLException {
        Tree tree;
        try {
            tree = source.tree();
        } catch (SQLException syntax) {
            return false; // The usual path gets the error from home.
        }
        return tree instanceof Write write
                && context.map()
                        .resolve(write.target().name(), context.scope())
                        .map(table -> table.placement() == Relation.Placement.LOCAL)
                        .orElse(true);
    }

    /** Whether writes can be sent as one batch; if not, they must be run in turn. */
    static boolean takesAsBatch(StatementContext context, Source write) throws SQLException {
        return context.map().nodes().isEmpty()
                || (isPlainWrite(queriesFor(context, write), write)
                        && !StoredCode.concerns(context, write)
                        && !BackendSignals.mayBeIn(context.map(), write));
    }

    static BatchResult runBatch(StatementContext context, List<Request> written, boolean returnKeys)
            throws SQLException {
        Source first = written.get(0).source();
        Queries queries = queriesFor(context, first);
        List<Request> entries = new ArrayList<>();
        Map<Source, Source> sent = new HashMap<>();
        for (Request given : written) {
            Request entry = given.with(queries.time().withCallsForParameters(given));
            // The entries of a prepared statement share their text.
            Source source = sent.get(entry.source());
            if (source == null) {
                context.willRun(entry.source());
                UncheckedWrites.doubtKeysAtRisk(context, entry.source());
                source = (context.map().nodes().isEmpty() ? entry : forOneCluster(queries, entry)).source();
                sent.put(entry.source(), source);
            }
            entries.add(entry.with(source));
        }
        SequenceDraws draws = SequenceDraws.ofWriteOnHome(context, first);
        BatchResult result = new Batch(writes(queries), entries, returnKeys).run();
        if (context.nodesReached() == 0) {
            draws.makeDurable();
        }
        return result;
    }

    private static Result utility(Queries queries, Request request) throws SQLException {
        StatementContext context = queries.context();
        Optional<Result> executed = NamedStatements.execute(queries, request);
        if (executed.isPresent()) {
            return executed.get();
        }
        Result result = Cursors.run(queries, request, statement -> {
            Request own = queries.time().forHome(statement);
            return SequenceDraws.of(context, own.source())
                    .around(() -> ConstraintDdl.run(
                            context, own.source(), plain -> Ddl.run(context, own.with(plain), queries::dispatch)));
        });
        context.settingsMayHaveChanged(request.source(), request.parameters());
        return result;
    }

    /** Canonical text that home can describe, with the same parameters and columns as the statement. */
    static String describable(StatementContext context, ParsedStatement step) throws SQLException {
        Source source = step.source();
        return step.callsAdmin()
                ? Admin.qualified(source)
                : joinViews(queriesFor(context, source)).describable(source);
    }
}
