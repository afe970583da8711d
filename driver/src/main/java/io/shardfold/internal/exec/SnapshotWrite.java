package io.shardfold.internal.exec;

import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.plan.Route;
import io.shardfold.internal.plan.Targets;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Runs the steps of an {@link Execution} that change or lock rows, so that the statement sees one snapshot of the cluster.
 * A lone step does by starting on all its servers at one moment. One that comes after others, or must wait for a row,
 * needs a {@link WriteSnapshot}: a {@link RowPinner} keeps it to that snapshot's rows, and if its other inputs have changed
 * since, they are staged.
 */
final class SnapshotWrite {
    /** Sends a step to its servers. */
    interface Sender {
        Result send(Request step) throws SQLException;
    }

    private final Execution execution;
    private final Queries queries;
    private final StatementContext context;

    SnapshotWrite(Execution execution, Queries queries) {
        this.execution = execution;
        this.queries = queries;
        this.context = queries.context();
    }

    /** Home's plans do not say whether a query locks rows. */
    static boolean changesRows(Plan plan) throws SQLException {
        return plan.writes()
                || (plan.last() instanceof Plan.Home home
                        && home.sql().kind() == Source.Kind.QUERY
                        && !EnvelopedQuery.takesPin(home.sql()));
    }

    /** Runs a plan of several steps. Empty, with nothing done, if it has a snapshot already or needs none. */
    Optional<Result> inSteps(Plan plan, Request request, ServerCall last) throws SQLException {
        if (queries.snapshots().areOfWrite()
                || !context.readsInSnapshots()
                || plan.withoutNotes() instanceof Plan.Reroute) {
            return Optional.empty();
        }
        List<Node> servers = onlyLastStepWrites(plan)
                ? serversOfSteps(plan, request)
                : queries.snapshots().serversOfParts(request);
        return servers.isEmpty() ? Optional.empty() : Optional.of(inSnapshot(servers, plan, request, last));
    }

    private static boolean onlyLastStepWrites(Plan plan) {
        return plan.withoutNotes() instanceof Plan.Staged staged
                ? staged.stages().stream().noneMatch(stage -> stage.plan().writes())
                        && onlyLastStepWrites(staged.rest())
                : plan.withoutNotes() instanceof Plan.Step;
    }

    /** None, unless both the stages and the last step read tables. */
    private List<Node> serversOfSteps(Plan plan, Request request) throws SQLException {
        ReadingSteps reading = new ReadingSteps(queries, request);
        List<Node> servers = reading.servers(plan);
        Plan.Step write = (Plan.Step) plan.last();
        return servers.isEmpty()
                        || !queries.plans
                                .targets(request.with(write.sql()), Targets.Rights.LOCK)
                                .needSnapshot()
                ? List.of()
                : Stream.concat(servers.stream(), reading.serversOf(write).stream())
                        .toList();
    }

    private Result inSnapshot(List<Node> servers, Plan plan, Request request, ServerCall last) throws SQLException {
        boolean hasEffectsEarly = hasWritingParts(plan)
                || (!(plan instanceof Plan.Step)
                        && context.map()
                                .possiblyCalledBy(request.source().uses())
                                .anyMatch(routine -> routine.isVolatile() && !routine.builtIn()));
        return queries.snapshots().forWrite(servers, hasEffectsEarly, () -> {
            try (Execution round = execution.inSharedSnapshots()) {
                return round.run(plan, request, last);
            }
        });
    }

    private static boolean hasWritingParts(Plan plan) {
        return plan.withoutNotes() instanceof Plan.Staged staged
                ? staged.stages().stream().anyMatch(stage -> hasWritingParts(stage.plan()))
                        || hasWritingParts(staged.rest())
                : plan.withoutNotes() instanceof Plan.Delegated;
    }

    /** A claim tells where a row is now, and not where the statement's snapshot has it. */
    boolean mayHaveLeftItsNode(Route route) throws SQLException {
        if (queries.snapshots().areOfWrite()) {
            for (Route.Key key : route.keys()) {
                if (key instanceof Route.UniqueRow row && context.movingRows().mustFollow(row.table())) {
                    return true;
                }
            }
        }
        return false;
    }

    /** Runs a step on several nodes. Call it inside a transaction. */
    Result onEach(Plan.Fanout plan, List<Node> nodes, Request request, ServerCall last) throws SQLException {
        Sender inOrder = step ->
                Execution.merged(execution.lockOrder(plan, nodes, step, last).run(), plan.merge());
        if (queries.snapshots().areOfWrite()) {
            return step(plan, nodes, request, last, inOrder);
        }
        boolean rowsMove = !RowPinner.moving(context, plan.targets()).isEmpty();
        Optional<List<Result>> results = rowsMove
                ? Optional.empty()
                : execution.inGates(plan, nodes, request, last).atOnce();
        if (results.isPresent()) {
            return Execution.merged(results.get(), plan.merge());
        }
        Optional<Plan> sorted = queries.plans.lockingInOrder(request);
        if (sorted.isPresent()) {
            return execution.start(sorted.get(), request, last);
        }
        return rowsMove || context.readsInSnapshots() ? inSnapshot(nodes, plan, request, last) : inOrder.send(request);
    }

    /** Runs a step, kept to the statement's snapshot if there is one. */
    Result step(Plan.Step plan, List<Node> servers, Request request, ServerCall last, Sender sender)
            throws SQLException {
        WriteSnapshot snapshot = queries.snapshots().ofWrite();
        if (snapshot == null || !changesRows(plan)) {
            return sender.send(request);
        }
        Targets targets = queries.plans.targets(request, Targets.Rights.LOCK);
        if (targets.reading() == Targets.Reading.AS_QUERY) {
            return sender.send(execution.snapshots.forQuery(request));
        }
        if (targets.reading() == Targets.Reading.UNCHECKED_TABLES && context.readsInSnapshots()) {
            return withInputsStaged(snapshot, request, last);
        }
        List<Plan.Split> splits = plan instanceof Plan.Fanout fanout ? fanout.splits() : List.of();
        Source kept = new RowPinner(execution, queries, servers, splits, request).pin(targets, snapshot);
        if (!RowPinner.mayReportChanges(kept)) {
            return sender.send(request.with(kept));
        }
        try {
            return context.subtransactions().undoable(() -> sender.send(request.with(kept)));
        } catch (SQLException e) {
            if (!Failures.is(e, RowPinner.CHANGED)) {
                throw e;
            }
            if (targets.reading() == Targets.Reading.CHECKED_TABLES) {
                return withInputsStaged(snapshot, request, last);
            }
            throw WriteSnapshot.outdated();
        }
    }

    private Result withInputsStaged(WriteSnapshot snapshot, Request write, ServerCall last) throws SQLException {
        Plan plan = queries.plans.stagingInputs(write);
        snapshot.extendTo(new ReadingSteps(queries, write).serversOfInputs(plan));
        return execution.run(plan, write, last);
    }
}
