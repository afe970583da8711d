package io.shardfold.internal.exec;

import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.plan.Route;
import io.shardfold.internal.session.Snapshots;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes a write see one snapshot of the cluster, where it cannot simply start on all its servers at one moment: it comes
 * after stages, or must wait for a row. A {@link RowPinner} keeps it to that snapshot's rows, and if its other inputs have
 * changed since, it starts over with those staged.
 */
final class SnapshotWrite {

    /** Only what functions read can change again once a write's inputs are staged. */
    private static final int MOST_RESTARTS = 50;

    private final Execution execution;
    private final Stages stages;
    private final Queries queries;
    private final StatementContext context;
    private @Nullable Source pinnedWrite;
    private int restarts;

    SnapshotWrite(Execution execution, Stages stages, Queries queries) {
        this.execution = execution;
        this.stages = stages;
        this.queries = queries;
        this.context = queries.context();
    }

    /** What to send in place of the write whose rows are pinned, once they are. */
    @Nullable
    Source pinned() {
        return pinnedWrite;
    }

    /** Runs a plan whose stages read on these servers. Empty, with nothing done, if it needs nothing from here. */
    Optional<Result> afterStages(Plan plan, List<Node> reading, Request request, ServerCall last) throws SQLException {
        if (!onlyLastStepWrites(plan) || !context.readsInSnapshots()) {
            return Optional.empty();
        }
        Plan.Targets targets = queries.plans.targets(request.with(((Plan.Step) plan.last()).sql()));
        if (mustStageInputs(targets, request)) {
            return Optional.of(withInputsStaged(request, last));
        }
        return (targets.areExact() || targets.inputs() != null) && canRunAgain(request)
                ? Optional.of(pinAndWrite(plan, reading, request, last))
                : Optional.empty();
    }

    private static boolean onlyLastStepWrites(Plan plan) {
        if (plan instanceof Plan.Noted noted) {
            return onlyLastStepWrites(noted.plan());
        }
        return plan instanceof Plan.Staged staged
                ? staged.stages().stream().noneMatch(stage -> stage.plan().writes())
                        && onlyLastStepWrites(staged.rest())
                : plan instanceof Plan.Step && plan.writes();
    }

    private boolean canRunAgain(Request request) throws SQLException {
        return context.map()
                .possiblyCalledBy(request.source().uses())
                .noneMatch(routine -> routine.isVolatile() && !routine.builtIn());
    }

    /** Whether a write that comes after its snapshots reads tables, and has no way to tell that they are unchanged. */
    private boolean mustStageInputs(Plan.Targets targets, Request request) throws SQLException {
        return restarts == 0 && targets.readsTables() && (targets.inputs() == null || !canRunAgain(request));
    }

    /** Starts a write over, with a plan that stages all that it reads. */
    private Result withInputsStaged(Request write, ServerCall last) throws SQLException {
        if (++restarts == MOST_RESTARTS) {
            throw Failures.retryTransaction("the rows that the statement's functions read keep changing");
        }
        pinnedWrite = null;
        return execution.start(queries.plans.stagingInputs(write), write, last);
    }

    /** Runs a write that a pinner has prepared. If its inputs have changed since, it is undone and starts over. */
    private Result unlessInputsChanged(RowPinner pinner, SqlWork<Result> pinned, Request write, ServerCall last)
            throws SQLException {
        if (!pinner.checksInputs()) {
            return pinned.run();
        }
        try {
            return context.subtransactions().undoable(pinned);
        } catch (SQLException e) {
            if (!Failures.is(e, RowPinner.INPUTS_CHANGED)) {
                throw e;
            }
            return withInputsStaged(write, last);
        }
    }

    /** Runs the stages, and pins the rows that the last step finds in the same snapshots. */
    private Result pinAndWrite(Plan plan, List<Node> reading, Request request, ServerCall last) throws SQLException {
        Plan.Step planned = (Plan.Step) plan.last();
        List<Node> servers = Stream.concat(
                        reading.stream(), new ReadingSteps(queries, request).serversOf(planned).stream())
                .distinct()
                .toList();
        RowPinner pinner = new RowPinner(queries);
        Optional<Request> staged;
        do {
            execution.close();
            staged = execution.inOneState(
                    servers,
                    Snapshots.Steps.ANY,
                    () -> pin(
                            pinner,
                            planned,
                            stages.runAll(plan, request).request().with(planned.sql())));
        } while (staged.isEmpty());
        Request withStages = staged.get();
        return unlessInputsChanged(pinner, () -> execution.run(planned, withStages, last), request, last);
    }

    /** Gives the request back, unless another round is needed. */
    private Optional<Request> pin(RowPinner pinner, Plan.Step write, Request request) throws SQLException {
        List<Node> servers = new ReadingSteps(queries, request).serversOf(write);
        if (write instanceof Plan.Routed routed && servers.size() > 1) {
            Plan general = queries.plans.generalStep(request);
            boolean asItIs = routed.route().keys().stream().noneMatch(Route.UniqueRow.class::isInstance)
                    && (general instanceof Plan.Noted noted ? noted.plan() : general) instanceof Plan.Fanout;
            return asItIs ? pin(pinner, (Plan.Step) general.last(), request) : Optional.of(request);
        }
        List<Plan.Split> splits = write instanceof Plan.Fanout fanout ? fanout.splits() : List.of();
        pinnedWrite = pinner.round(execution, servers, splits, request).orElse(null);
        return pinnedWrite == null ? Optional.empty() : Optional.of(request);
    }

    /** Starts on all nodes at one moment if it can. Otherwise its rows are locked first, so that it then can. */
    Result onEach(Plan.Fanout plan, List<Node> nodes, Request request, ServerCall last) throws SQLException {
        if (pinnedWrite == null) {
            Optional<List<Result>> results =
                    RowPinner.moving(context, plan.targets()).isEmpty()
                            ? execution.inGates(plan, nodes, request, last).atOnce()
                            : Optional.empty();
            if (results.isPresent()) {
                return Execution.merged(results.get(), plan.merge());
            }
            Optional<Plan> sorted = queries.plans.lockingInOrder(request);
            if (sorted.isPresent()) {
                return execution.run(sorted.get(), request, last);
            }
            if (context.readsInSnapshots() && mustStageInputs(queries.plans.targets(request), request)) {
                return withInputsStaged(request, last);
            }
        }
        RowPinner pinner = new RowPinner(queries);
        Source pinned = pinnedWrite;
        while (pinned == null) {
            pinned = pinner.round(execution.withFreshSnapshots(), nodes, plan.splits(), request)
                    .orElse(null);
        }
        pinnedWrite = null;
        Request write = request.with(pinned);
        SqlWork<Result> everywhere = () -> {
            Optional<List<Result>> results =
                    execution.inGates(plan, nodes, write, last).atOnce();
            return Execution.merged(
                    results.isPresent()
                            ? results.get()
                            : execution.lockOrder(plan, nodes, write, last).run(),
                    plan.merge());
        };
        return unlessInputsChanged(pinner, everywhere, request, last);
    }
}
