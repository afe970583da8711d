package io.shardfold.internal.engine;

import io.shardfold.internal.admin.Admin;
import io.shardfold.internal.capture.Capture;
import io.shardfold.internal.capture.Effects;
import io.shardfold.internal.constraints.ConstraintChecks;
import io.shardfold.internal.constraints.ConstraintDdl;
import io.shardfold.internal.copy.Copy;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.ddl.Ddl;
import io.shardfold.internal.exec.Queries;
import io.shardfold.internal.exec.RecentStatements;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.SequenceDraws;
import io.shardfold.internal.exec.Shortcut;
import io.shardfold.internal.exec.Shortcuts;
import io.shardfold.internal.exec.SizeFunctions;
import io.shardfold.internal.exec.Statements;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.schema.Guards;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.tree.Tree;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.tx.Access;
import io.shardfold.internal.tx.Session;
import io.shardfold.internal.view.JoinViews;
import io.shardfold.internal.write.Batch;
import io.shardfold.internal.write.BatchResult;
import io.shardfold.internal.write.Writes;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.postgresql.copy.CopyManager;

/** Hands a statement to the part of the driver that runs its kind, and remembers how the latest one ran. */
final class Dispatcher implements Queries.Writer {
    private final Session session;
    private final Queries queries;
    private final Writes writes;
    private final JoinViews joinViews;
    private final Shortcuts shortcuts;

    /** The writes that are known to hide no DDL and to name no join view. */
    private final RecentStatements<Boolean> plainWrites = new RecentStatements<>();

    private final RecentStatements<SideEffects> sideEffects = new RecentStatements<>();

    /** The map of the latest statement. */
    private ShardMap map = ShardMap.EMPTY;

    /** The plan of the latest statement, if that was a query. */
    private @Nullable Plan planned;

    Dispatcher(Session session) {
        this.session = session;
        this.queries = new Queries(session);
        this.writes = new Writes(session, queries);
        this.joinViews = new JoinViews(session, queries, writes);
        this.shortcuts = new Shortcuts(session, this::shortcut);
        queries.delegateWritesTo(this);
    }

    Result run(ParsedStatement step, Request request) throws SQLException {
        planned = null;
        map = session.map();
        if (step.callsAdmin()) {
            return Admin.run(session, request);
        }
        if (map.nodes().isEmpty()) {
            return passThrough(request);
        }
        if (step.checksConstraints()) {
            return run(request.with(ConstraintChecks.expand(session, request.source(), request.parameters())));
        }
        Result result = queries.time().announce(request.source()).isPlain(request.source())
                ? shortcuts.run(request, map)
                : null;
        return result != null ? result : queries.onBehalfOf(step.source(), () -> run(request));
    }

    /** Also runs the statements that are part of another: the query of a COPY, or a WITH entry that writes. */
    @Override
    public Result run(Request written) throws SQLException {
        if (session.map().nodes().isEmpty()) {
            return passThrough(written);
        }
        Request request = forOneCluster(written);
        return switch (request.source().kind()) {
            case QUERY, CALL -> query(request);
            case INSERT, UPDATE, DELETE, MERGE -> write(request);
            case EXPLAIN -> queries.explain(request);
            case COPY -> Copy.onServer(session, queries, request);
            case UTILITY -> utility(request);
            case SESSION, EMPTY -> throw new IllegalArgumentException("not part of a statement: " + request.source());
        };
    }

    @Override
    public Result reroute(Request request) throws SQLException {
        return writes.reroute(request);
    }

    @Override
    public Optional<Plan> explain(Request request) throws SQLException {
        return joinViews.handles(request.source()) ? Optional.empty() : writes.explain(request);
    }

    /** Prepares a statement for what each server would answer for itself: the time, and the size of a table. */
    private Request forOneCluster(Request request) throws SQLException {
        return request.with(SizeFunctions.in(
                session, queries.time().announce(request.source()).source()));
    }

    /** Only a statement that needs nothing beside its plan has one. */
    private Optional<Shortcut> shortcut(Request request) throws SQLException {
        Source source = request.source();
        if (SizeFunctions.mayBeIn(session.map(), source)) {
            return Optional.empty();
        }
        if (source.kind().isWrite()) {
            return isPlainWrite(source) ? writes.shortcut(request) : Optional.empty();
        }
        Optional<Shortcut> found = queries.shortcut(request);
        return found.isEmpty() || found.get().access() == Access.READ || callsNeedNothing(source)
                ? found
                : Optional.empty();
    }

    private boolean isPlainWrite(Source write) throws SQLException {
        return !(Ddl.mayBeHiddenIn(session.map(), write) || joinViews.handles(write));
    }

    private boolean callsNeedNothing(Source source) throws SQLException {
        return Effects.of(session.map()).ofCalls(source) == Effects.Need.NOTHING;
    }

    private Result passThrough(Request request) throws SQLException {
        Result result = Statements.execute(session.use(Node.HOME, Access.READ), request, session.notices());
        session.settingsMayHaveChanged(request.source(), request.parameters());
        return result;
    }

    private Result query(Request request) throws SQLException {
        Plan plan = queries.plan(request);
        Result result;
        if (plan instanceof Plan.Routed || plan instanceof Plan.Fanout) {
            boolean plain = !plan.writes() || callsNeedNothing(request.source());
            result = plain ? queries.run(plan, request) : withEffects(plan, request);
        } else if (plan.last() instanceof Plan.Home && request.source().kind() == Source.Kind.CALL) {
            result = utility(request);
        } else {
            result = withEffects(plan, request);
        }
        planned = plan instanceof Plan.Noted noted ? noted.plan() : plan;
        return result;
    }

    /** Runs a plan along with what its functions and WITH entries may change: reference tables, claimed keys, settings, and even the schema. */
    private Result withEffects(Plan plan, Request request) throws SQLException {
        Source source = request.source();
        boolean onHome = plan.last() instanceof Plan.Home;
        SideEffects effects = sideEffects(source);
        Effects.Need need = effects.need(onHome);
        Request whole = need == Effects.Need.NOTHING
                ? request
                : request.with(request.options().withFetchSize(0));
        // A step on home would commit a function's writes by itself, and the statement may yet have to run again.
        SqlWork<Result> steps = () -> queries.run(plan, whole);
        SqlWork<Result> run =
                plan instanceof Plan.Home || !effects.callsVolatileCode() ? steps : () -> session.atomically(steps);
        boolean mayHideDdl = onHome && effects.mayHideDdl();
        Result result = Capture.around(session, need, mayHideDdl ? () -> Ddl.watch(session, run) : run);
        if (onHome) {
            session.settingsMayHaveChanged(source, request.parameters());
        }
        return result;
    }

    private SideEffects sideEffects(Source source) throws SQLException {
        SideEffects effects = sideEffects.get(source, session.map(), session.scope());
        if (effects == null) {
            effects = SideEffects.of(session.map(), source);
            sideEffects.put(source, effects);
        }
        return effects;
    }

    private Result write(Request request) throws SQLException {
        Source source = request.source();
        boolean known = plainWrites.get(source, session.map(), session.scope()) != null;
        boolean mayHideDdl = !known && Ddl.mayBeHiddenIn(session.map(), source);
        if (mayHideDdl) {
            if (writesLocalTable(request.source())) {
                Plan plan = queries.plan(request);
                if (plan.last() instanceof Plan.Home) {
                    return withEffects(plan, request);
                }
            }
            Ddl.refuseUnwatched(session.map(), request.source());
        }
        SequenceDraws draws = SequenceDraws.ofWriteOnHome(session, source);
        Result result;
        try {
            boolean joinView = !known && joinViews.handles(source);
            if (!known && !mayHideDdl && !joinView) {
                plainWrites.put(source, true);
            }
            result = joinView ? joinViews.run(request) : writes.run(request);
        } catch (SQLException e) {
            throw session.nodesReached() > 0 ? Cursors.explain(e) : e;
        }
        if (session.nodesReached() == 0) {
            session.settingsMayHaveChanged(request.source(), request.parameters());
            draws.makeDurable();
        }
        return result;
    }

    private boolean writesLocalTable(Source source) throws SQLException {
        Tree tree;
        try {
            tree = source.tree();
        } catch (SQLException syntax) {
            return false; // The usual path gets the error from home.
        }
        return tree instanceof Write write
                && session.map()
                        .resolve(write.target().name(), session.scope())
                        .map(table -> table.placement() == Relation.Placement.LOCAL)
                        .orElse(true);
    }

    /** Whether writes can be sent as one batch; if not, they must be run in turn. */
    boolean takesAsBatch(Source write) throws SQLException {
        return session.map().nodes().isEmpty() || isPlainWrite(write);
    }

    BatchResult runBatch(List<Request> written, boolean returnKeys) throws SQLException {
        planned = null;
        map = session.map();
        List<Request> entries = new ArrayList<>();
        for (Request entry : written) {
            entries.add(map.nodes().isEmpty() ? entry : forOneCluster(entry));
        }
        Source first = entries.get(0).source();
        SequenceDraws draws = SequenceDraws.ofWriteOnHome(session, first);
        BatchResult result = queries.onBehalfOf(first, () -> new Batch(writes, entries, returnKeys).run());
        if (session.nodesReached() == 0) {
            draws.makeDurable();
        }
        return result;
    }

    private Result utility(Request request) throws SQLException {
        Optional<Request> executed = NamedStatements.expand(session, request);
        if (executed.isPresent()) {
            return run(executed.get());
        }
        Request own = queries.time().forHome(Cursors.onHome(queries, request));
        Result result = SequenceDraws.of(session, own.source())
                .around(() -> ConstraintDdl.run(
                        session, own.source(), plain -> Ddl.run(session, own.with(plain), this::run)));
        session.settingsMayHaveChanged(request.source(), request.parameters());
        return result;
    }

    /** Canonical text that home can describe, with the same parameters and columns as the statement. */
    String describable(ParsedStatement step) throws SQLException {
        return step.callsAdmin() ? Admin.qualified(step.source()) : joinViews.describable(step.source());
    }

    CopyManager copyManager() throws SQLException {
        return new Copy(session, queries, this::run);
    }

    /** Gives the error of a guard, or of an admin function in the wrong place, its reason and remedy. */
    SQLException translate(SQLException error) {
        return Admin.explain(Guards.translate(error, map));
    }

    /** Whether the rows of the latest statement may have come from another select list than the user's. */
    boolean rewrote() {
        if (planned instanceof Plan.Routed) {
            // If its keys were on several nodes, it was planned anew.
            return session.nodesReached() > 1;
        }
        boolean concatenated = planned instanceof Plan.Fanout fanout && fanout.merge() == null;
        return planned != null && !(planned instanceof Plan.Home || concatenated);
    }

    /** Whether the latest statement was a query that passed rows between steps, other than to merge them on home. */
    boolean staged() {
        return planned instanceof Plan.Staged staged
                && !(staged.stages().size() == 1 && staged.rest() instanceof Plan.Home);
    }
}
