package io.shardfold.internal.exec;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.exec.builtins.SequenceDraws;
import io.shardfold.internal.exec.cache.RowLocationCache;
import io.shardfold.internal.exec.rows.OrderedMerge;
import io.shardfold.internal.exec.rows.StagedRows;
import io.shardfold.internal.exec.rows.StagedShares;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.plan.Route;
import io.shardfold.internal.session.LockOrder;
import io.shardfold.internal.session.Snapshots;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.session.WriteGate;
import io.shardfold.internal.sql.Source;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One run of a plan. */
final class Execution implements AutoCloseable {
    private final Queries queries;
    private final StatementContext context;
    private final Source written;
    private final @Nullable Trace trace;
    private final Stages stages;
    private final SnapshotWrite write;

    final StepSnapshots snapshots;

    /** {@code written} is the user's own text, the only one that an error's position may point into. */
    Execution(Queries queries, Source written, @Nullable Trace trace, @Nullable Snapshots given) {
        this.snapshots = new StepSnapshots(queries, given);
        this.queries = queries;
        this.context = queries.context();
        this.written = written;
        this.trace = trace;
        this.stages = new Stages(this, queries, trace);
        this.write = new SnapshotWrite(this, queries);
    }

    /** Runs a whole plan. One of several steps is atomic if it writes, and otherwise sees one state of the cluster. */
    Result start(Plan plan, Request request, ServerCall last) throws SQLException {
        if (plan.withoutNotes() instanceof Plan.Step) {
            return run(plan, request, last);
        }
        SqlWork<Result> together = () -> snapshots.aroundPlan(plan, request, () -> run(plan, request, last));
        if (!SnapshotWrite.changesRows(plan)) {
            return context.acrossServers(together);
        }
        return context.atomically(() -> {
            Optional<Result> result = write.inSteps(plan, request, last);
            return result.isPresent() ? result.get() : together.run();
        });
    }

    /** Whether its next run may be for quite other rows. */
    boolean hasParameters() {
        return written.parameterCount() > 0;
    }

    /** For one round of a {@link WriteSnapshot}. */
    Execution inSharedSnapshots() throws SQLException {
        return queries.execution(written, trace);
    }

    /** For rows that are locked, and must be seen as they are now. */
    private Execution withFreshSnapshots() {
        return new Execution(queries, written, trace, null);
    }

    Result run(Plan plan, Request request) throws SQLException {
        return run(plan, request, queries.execute);
    }

    /** {@code last} runs the step that gives the result. */
    Result run(Plan whole, Request request, ServerCall last) throws SQLException {
        if (!context.inTransaction() && request.hasSpilledRows()) {
            return context.withCursors(() -> run(whole, request, last));
        }
        return whole.accept(new Plan.Visitor<>() {
            @Override
            public Result home(Plan.Home plan) throws SQLException {
                Node server = plan.writes() ? Node.HOME : context.standIn().serverFor(plan.sql(), !snapshots.areOpen());
                if (!server.isHome()) {
                    return context.standIn()
                            .onNode(() -> step(
                                    plan, server, context.use(server, Access.READ), request.with(plan.sql()), last));
                }
                Access access = plan.writes() ? Access.WRITE : Access.READ;
                SqlWork<Result> step = () -> onServer(plan, Node.HOME, access, request.with(plan.sql()), last);
                return plan.writes()
                        ? step.run()
                        : SequenceDraws.of(context, plan.sql()).query(request, step);
            }

            @Override
            public Result routed(Plan.Routed plan) throws SQLException {
                return onOneNode(plan, request.with(plan.sql()), last);
            }

            @Override
            public Result fanout(Plan.Fanout plan) throws SQLException {
                return onEachNode(plan, request.with(plan.sql()), last);
            }

            @Override
            public Result staged(Plan.Staged plan) throws SQLException {
                Optional<Result> all = last.equals(queries.execute) ? fromOneNode(plan, request) : Optional.empty();
                if (all.isPresent()) {
                    return all.get();
                }
                Stages.Rest rest = stages.run(plan, request);
                return run(rest.plan(), rest.request(), last);
            }

            @Override
            public Result delegated(Plan.Delegated plan) throws SQLException {
                try {
                    return queries.dispatch(request.with(plan.sql()));
                } catch (SQLException e) {
                    throw Errors.withoutPosition(e);
                }
            }

            @Override
            public Result reroute(Plan.Reroute plan) throws SQLException {
                return queries.dispatch.reroute(queries, request.with(plan.sql()));
            }

            @Override
            public Result lockFirst(Plan.LockFirst plan) throws SQLException {
                boolean inSnapshot = queries.snapshots().areOfWrite();
                Request locked = new RowLocker(
                                inSnapshot ? Execution.this : withFreshSnapshots(), queries, plan, request)
                        .lock();
                if (inSnapshot && plan.readsMore()) {
                    return run(plan.rest(), locked, last);
                }
                try (Execution fresh = withFreshSnapshots()) {
                    return fresh.start(plan.rest(), locked, last);
                }
            }

            @Override
            public Result noted(Plan.Noted plan) throws SQLException {
                return run(plan.plan(), request, last);
            }
        });
    }

    /** Empty unless only one node has rows, as it had in earlier runs. The children of one parent are like that. */
    private Optional<Result> fromOneNode(Plan.Staged plan, Request request) throws SQLException {
        Plan.Fanout whole = plan.ifOnOneNode();
        Plan.Stage stage = plan.stages().get(0);
        if (whole == null || !stages.history().isLikelyOnOneNode(stage)) {
            return Optional.empty();
        }
        Result all = run(whole, request);
        int nodesWithRows = 0;
        for (ResultSet part : all.parts()) {
            nodesWithRows += part.isBeforeFirst() ? 1 : 0;
        }
        if (nodesWithRows <= 1) {
            return Optional.of(all);
        }
        all.close();
        stages.history().add(stage, false, true);
        return Optional.empty();
    }

    private Result onOneNode(Plan.Routed plan, Request request, ServerCall last) throws SQLException {
        Access access = plan.writes() ? Access.WRITE : Access.READ;
        List<Route.Key> keys = plan.route().keys();
        if (plan.writes() && write.mayHaveLeftItsNode(plan.route())) {
            return onSeveralNodes(plan, request, last);
        }
        if (keys.size() == 1
                && keys.get(0) instanceof Route.UniqueRow row
                && row.plain()
                && last.equals(queries.execute)) {
            Optional<List<String>> values = Router.values(row, plan.sql(), request.parameters());
            if (values.isPresent()) {
                Optional<Result> found = RowLocationCache.lookUp(
                        context, row, values.get(), node -> onServer(plan, node, access, request, last));
                return found.isPresent() ? found.get() : onSeveralNodes(plan, request, last);
            }
        }
        Node node = queries.router.one(plan.route(), plan.sql(), request.parameters());
        if (node != null) {
            if (plan.writes() && plan.route().soleKey().isPresent()) {
                context.writesOneBucket();
            }
            return onServer(plan, node, access, request, last);
        }
        return onSeveralNodes(plan, request, last);
    }

    private Result onServer(Plan.Step plan, Node server, Access access, Request request, ServerCall last)
            throws SQLException {
        List<Node> servers = List.of(server);
        SnapshotWrite.Sender sender = kept -> step(plan, server, context.use(server, access), kept, last);
        return snapshots.during(plan, servers, request, () -> write.step(plan, servers, request, last, sender));
    }

    private Result onSeveralNodes(Plan.Routed plan, Request request, ServerCall last) throws SQLException {
        Plan general = request.source().canonical().equals(written.canonical())
                ? queries.plans.general(request)
                : queries.plans.generalStep(request);
        if (trace != null) {
            trace.ran(general, plan, null);
        }
        return start(general, request, last);
    }

    private Result onEachNode(Plan.Fanout plan, Request request, ServerCall last) throws SQLException {
        Route route = plan.writes() && write.mayHaveLeftItsNode(plan.route()) ? Route.ALL : plan.route();
        List<Node> nodes = queries.router.nodes(route, plan.sql(), request.parameters());
        Access access = plan.writes() ? Access.WRITE : Access.READ;
        if (nodes.size() == 1) {
            return onServer(plan, nodes.get(0), access, request, last);
        }
        Plan.Merge merge = plan.merge();
        if (merge != null && !clientCanMerge(merge, request)) {
            return run(merge.onHome(), request, last);
        }
        if (plan.writes()) {
            return context.atomically(() -> write.onEach(plan, nodes, request, last));
        }
        Function<Node, Request> shares = StagedShares.of(context, request, plan.splits(), nodes);
        SqlWork<List<Result>> everywhere = () -> snapshots.during(
                plan,
                nodes,
                request,
                () -> context.onEach(
                        nodes, access, (node, connection) -> step(plan, node, connection, shares.apply(node), last)));
        if (!plan.readsTables()) {
            return merged(everywhere.run(), merge);
        }
        return merged(
                context.acrossServers(() -> {
                    Optional<List<Result>> streams = streamInTransaction(plan, nodes, request, last);
                    return streams.isPresent() ? streams.get() : snapshots.aroundStep(nodes, request, everywhere);
                }),
                merge);
    }

    /** A pin gives all its rows at once, so a query with a fetch size starts as a write does. Empty if it must wait for a table. */
    private Optional<List<Result>> streamInTransaction(
            Plan.Fanout plan, List<Node> nodes, Request request, ServerCall last) throws SQLException {
        return request.options().fetchSize() > 0
                        && !snapshots.areOpen()
                        && last.equals(queries.execute)
                        && context.needsPins()
                        && !request.hasSpilledRows()
                ? inGates(plan, nodes, request, last).onlyReading().atOnce()
                : Optional.empty();
    }

    /** Commits cannot wait while spilled rows are sent. */
    LockOrder<Result> inGates(Plan.Fanout plan, List<Node> nodes, Request step, ServerCall last) throws SQLException {
        return context.readsInSnapshots() && !step.hasSpilledRows()
                ? lockOrder(plan, nodes, step.with(WriteGate.leftBy(step.source())), last)
                        .inGates()
                : lockOrder(plan, nodes, step, last);
    }

    /** For a step that changes or locks rows. */
    LockOrder<Result> lockOrder(Plan.Fanout plan, List<Node> nodes, Request request, ServerCall last)
            throws SQLException {
        Function<Node, Request> shares = StagedShares.of(context, request, plan.splits(), nodes);
        boolean usual = last.equals(queries.execute);
        return new LockOrder<>(context, nodes, List.of(plan.sql()), (node, connection, brackets) -> {
            if (!usual) {
                return brackets.around(connection, () -> step(plan, node, connection, shares.apply(node), last));
            }
            Result result = step(plan, node, connection, shares.apply(node), queries.executeWithin(brackets));
            if (plan.reportsWrites() && !result.changedAny()) {
                context.wroteNothingOn(node);
            }
            return result;
        });
    }

    static Result merged(List<Result> results, Plan.@Nullable Merge merge) throws SQLException {
        Result all = Result.concat(results);
        if (merge == null) {
            return all;
        }
        // A step that reads its own rows reports them as a count.
        return all.hasRows()
                ? new Result(all.parts(), -1, new OrderedMerge(all.parts(), merge), all.cleanup())
                : Result.ofCount(Math.min(all.count(), merge.limit()));
    }

    private boolean clientCanMerge(Plan.Merge merge, Request request) throws SQLException {
        return request.options().type() == ResultSet.TYPE_FORWARD_ONLY
                && !(merge.keys().stream().anyMatch(key -> key.type() == Plan.MergeKey.Type.FLOAT)
                        && context.roundsFloats());
    }

    private Result step(Plan plan, Node server, Connection connection, Request given, ServerCall last)
            throws SQLException {
        Request request = snapshots.forStep(plan, server, given);
        try {
            return trace == null
                    ? last.run(server, connection, request)
                    : trace.time(plan, server, connection, request, last);
        } catch (SQLException e) {
            throw request.source().text().equals(written.text()) ? e : Errors.withoutPosition(e);
        }
    }

    StagedRows read(Plan.Stage stage, Request request) throws SQLException {
        return stages.read(stage, request);
    }

    /** Frees what its stages hold. */
    @Override
    public void close() {
        stages.close();
    }
}
