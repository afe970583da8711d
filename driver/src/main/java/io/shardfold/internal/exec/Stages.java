package io.shardfold.internal.exec;

import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.exec.cache.StageHistory;
import io.shardfold.internal.exec.rows.ChunkedRows;
import io.shardfold.internal.exec.rows.StagedRows;
import io.shardfold.internal.exec.rows.StagingBudget;
import io.shardfold.internal.exec.rows.TextRows;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.plan.LargeStage;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Runs the stages of one {@link Execution}, and holds their rows until it is closed. Once it has seen how large they are,
 * it may have the rest planned anew, so that all nodes share the work.
 */
final class Stages implements AutoCloseable {
    /** A stage with fewer rows from each server is small, and takes one fetch. */
    private static final int SMALL_ROWS = 5_000;

    private static final long ALL_ROWS = 0;

    /** What is left to run, with the rows of the stages before it among its parameters. */
    record Rest(Plan plan, Request request) {}

    private final Execution execution;
    private final Queries queries;
    private final StatementContext context;
    private final @Nullable Trace trace;

    private @Nullable StagingBudget budget;

    Stages(Execution execution, Queries queries, @Nullable Trace trace) {
        this.execution = execution;
        this.queries = queries;
        this.context = queries.context();
        this.trace = trace;
    }

    /** Runs all stages that come before the plan's last step. */
    private Rest runAll(Plan plan, Request request) throws SQLException {
        if (plan.withoutNotes() instanceof Plan.Staged staged) {
            Rest rest = run(staged, request);
            return runAll(rest.plan, rest.request);
        }
        return new Rest(plan.withoutNotes(), request);
    }

    /** Runs the plan's own stages. The rest may have more. */
    Rest run(Plan.Staged plan, Request request) throws SQLException {
        if (plan.fallback() != null) {
            return runIfSmall(plan, plan.fallback(), request);
        }
        Request next = request.with(request.options().withText());
        for (Iterator<Plan.Stage> stages = plan.stages().iterator(); stages.hasNext(); ) {
            Plan.Stage stage = stages.next();
            Rest lastStep = runAll(stage.plan(), next);
            Optional<Rest> unstaged = stages.hasNext() ? Optional.empty() : withoutStaging(plan, stage, lastStep);
            if (unstaged.isPresent()) {
                return unstaged.get();
            }
            StagedRows rows = read(stage, lastStep, ALL_ROWS);
            next = next.withParameters(
                    stage.firstParameter(), isToDivide(plan, rows) ? rows.divisibleParameters() : rows.parameters());
        }
        boolean mayPay = next.hasSpilledRows() && mayReplan(plan, next);
        return (mayPay ? repartitioned(plan, next.with(restOf(plan))) : Optional.<Rest>empty())
                .orElse(new Rest(plan.rest(), next));
    }

    private Rest runIfSmall(Plan.Staged plan, Plan.Fallback fallback, Request request) throws SQLException {
        Plan.Stage stage = plan.stages().get(0);
        if (!history().wasGivenUp(fallback)) {
            Request asText = request.with(request.options().withText());
            StagedRows rows = read(stage, runAll(stage.plan(), asText), fallback.mostRows() + 1);
            if (rows.count() <= fallback.mostRows()) {
                return new Rest(plan.rest(), asText.withParameters(stage.firstParameter(), rows.parameters()));
            }
            rows.release();
            if (!execution.hasParameters()) {
                history().giveUp(fallback);
            }
        }
        Plan safe = queries.plans.withoutBets(request.with(fallback.query()));
        noteReplacement(plan, safe, "Given up: the plan has not worked out as hoped, so another runs");
        return new Rest(safe, request);
    }

    /** Rows that every node has given have no order to lose, and the statement has a snapshot of every node. */
    private boolean isToDivide(Plan.Staged plan, StagedRows rows) throws SQLException {
        if (rows.bytes() <= context.settings().repartitionBytes()
                || plan.restSql() == null
                || plan.rest().writes()) {
            return false;
        }
        List<Node> nodes = context.map().nodesWithRows();
        return nodes.size() > 1 && rows.cameFromEach(nodes);
    }

    /** One step may become several, which must then see the tables as it would have. */
    private boolean mayReplan(Plan.Staged plan, Request request) throws SQLException {
        return plan.restSql() != null
                && !plan.rest().writes()
                && (execution.snapshots.areOpen()
                        || !context.readsInSnapshots()
                        || plan.rest()
                                .accept(new ReadingSteps(queries, request))
                                .isEmpty());
    }

    private static Source restOf(Plan.Staged plan) {
        return Source.canonical(Objects.requireNonNull(plan.restSql()));
    }

    private Optional<Rest> repartitioned(Plan.Staged plan, Request rest) throws SQLException {
        List<LargeStage> large = ChunkedRows.divisibleAmong(rest.parameters());
        Optional<Plan> other;
        try {
            other = large.isEmpty()
                    ? Optional.empty()
                    : queries.plans
                            .planner(rest)
                            .repartitioned(large, context.settings().repartitionBytes() == 0);
        } catch (SQLFeatureNotSupportedException refusal) {
            // The plan that we have is right, if slower.
            return Optional.empty();
        }
        other.ifPresent(found -> noteReplacement(
                plan, found, "Repartitioned: the staged rows are many, so the nodes share the work on them"));
        return other.map(found -> new Rest(found, rest));
    }

    private void noteReplacement(Plan.Staged planned, Plan rest, @Nullable String why) {
        if (trace != null) {
            trace.ran(rest, planned, why);
        }
    }

    /** A way to go on with the last stage's rows where they are made, so that they need not pass through the client. */
    private Optional<Rest> withoutStaging(Plan.Staged plan, Plan.Stage stage, Rest lastStep) throws SQLException {
        Optional<Rest> rest = lastStep.plan instanceof Plan.Home home
                ? keptOnHome(plan, stage, lastStep.request.with(home.sql()))
                : keptOnNodes(plan, stage, lastStep);
        if (trace != null && rest.isPresent()) {
            trace.leftToNextStep(lastStep.plan);
        }
        return rest;
    }

    private Optional<Rest> keptOnHome(Plan.Staged plan, Plan.Stage stage, Request step) throws SQLException {
        if (plan.writes() || !(plan.rest().withoutNotes() instanceof Plan.Home rest)) {
            return Optional.empty();
        }
        Optional<Plan> both = queries.plans.joinedOnHome(step.source(), stage, step.with(rest.sql()));
        both.ifPresent(joined -> {
            execution.snapshots.replaceStep(rest, joined);
            noteReplacement(plan, joined, null);
        });
        return both.map(joined -> new Rest(joined, step));
    }

    /** If the nodes are about to make a stage's rows from their shares, they may be able to go on with them there. */
    private Optional<Rest> keptOnNodes(Plan.Staged plan, Plan.Stage stage, Rest lastStep) throws SQLException {
        // A stage that is planned as a Fanout may give partial results, which its text alone does not say.
        if (!(lastStep.plan instanceof Plan.Fanout nodes
                && !nodes.readsTables()
                && nodes.merge() == null
                && !stage.plan().last().equals(nodes)
                && mayReplan(plan, lastStep.request))) {
            return Optional.empty();
        }
        Optional<Source> text =
                queries.plans.planner(lastStep.request.with(restOf(plan))).withStageOpened(stage, nodes.sql());
        return text.isEmpty() ? Optional.empty() : repartitioned(plan, lastStep.request.with(text.get()));
    }

    StagedRows read(Plan.Stage stage, Request request) throws SQLException {
        return read(stage, runAll(stage.plan(), request), ALL_ROWS);
    }

    /**
     * Reads a stage's rows. Only a transaction lets pgjdbc fetch a few at a time, which is what keeps a huge stage from
     * filling the heap before its size is known. Ending one costs a round trip, so a stage that is likely to be small is
     * first tried without, cut off at one fetch. A query whose functions have effects has been given a transaction, except
     * under EXPLAIN ANALYZE.
     */
    private StagedRows read(Plan.Stage stage, Rest lastStep, long mostFromEachServer) throws SQLException {
        if (trace == null
                && !context.inTransaction()
                && history().isLikelySmall(stage)
                && !lastStep.request.hasSpilledRows()) {
            StagedRows rows = readAs(stage, lastStep, ResultOptions.asText(0).withMaxRows(SMALL_ROWS));
            if (rows.mostFromOneServer() < SMALL_ROWS) {
                return rows;
            }
            rows.release();
        }
        int firstFetch = history().isLikelySmall(stage) || lastStep.plan.writes() ? SMALL_ROWS : TextRows.FETCH_SIZE;
        return context.withCursors(
                () -> readAs(stage, lastStep, ResultOptions.asText(firstFetch).withMaxRows(mostFromEachServer)));
    }

    StageHistory history() throws SQLException {
        return context.map().derived(StageHistory.class, map -> new StageHistory());
    }

    /** Each node's rows are read on its own thread, unless they must be interleaved, or the step may be undone. */
    private StagedRows readAs(Plan.Stage stage, Rest lastStep, ResultOptions options) throws SQLException {
        if (budget == null) {
            budget = StagingBudget.of(context);
        }
        Plan last = lastStep.plan.last();
        boolean interleaved = last instanceof Plan.Routed
                || (last instanceof Plan.Fanout fanout && (fanout.merge() != null || fanout.writes()));
        StagedRows rows = new StagedRows(stage.columns(), budget, context.roundsFloats());
        ServerCall reading = (server, connection, step) -> {
            Result count = rows.add(server, queries.execute.run(server, connection, step));
            return trace == null ? count : trace.withBytes(count, rows.bytesFrom(server));
        };
        if (last instanceof Plan.Delegated write) {
            queries.passReturnedRows(write.sql(), part -> rows.add(Node.HOME, part));
        }
        rows.add(
                Node.HOME,
                execution.run(lastStep.plan, lastStep.request.with(options), interleaved ? queries.execute : reading));
        history().add(stage, rows.mostFromOneServer() >= SMALL_ROWS, rows.cameFromSeveralServers());
        if (trace != null) {
            trace.staged(stage, rows.count(), rows.bytes());
        }
        return rows;
    }

    @Override
    public void close() {
        Failures.discard(budget);
        budget = null;
    }
}
