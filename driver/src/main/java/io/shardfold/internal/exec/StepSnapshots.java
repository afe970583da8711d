package io.shardfold.internal.exec;

import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.session.Snapshots;
import io.shardfold.internal.session.StatementContext;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The snapshots in which the steps of one {@link Execution} read: those that it is given, or else its own. */
final class StepSnapshots {
    /** More take so long to send that commits should not wait for it. */
    private static final int MOST_PARAMETERS_IN_GATES = 1_000;

    private final Queries queries;
    private final StatementContext context;
    private @Nullable Snapshots open;

    /** The step with which its own snapshots may end. */
    private @Nullable Plan lastStep;

    StepSnapshots(Queries queries, @Nullable Snapshots given) {
        this.queries = queries;
        this.context = queries.context();
        this.open = given;
    }

    boolean areOpen() {
        return open != null;
    }

    /** Runs the steps of a plan so that they see one state of the cluster. */
    <T> T aroundPlan(Plan plan, Request request, SqlWork<T> steps) throws SQLException {
        ReadingSteps reading = new ReadingSteps(queries, request);
        if (open != null || plan.accept(reading).size() < 2) {
            return steps.run();
        }
        // What a volatile function has done must be undone if a later step fails.
        boolean mayEndEarly =
                context.map().possiblyCalledBy(request.source().uses()).noneMatch(Routine::isVolatile)
                        && (!(plan.last() instanceof Plan.Routed routed)
                                || !routed.route().looksUpRow());
        lastStep = mayEndEarly ? plan.last() : null;
        return around(
                reading.servers(plan),
                startsAtOnce(plan, request) ? Snapshots.Steps.FIRST_AT_ONCE : Snapshots.Steps.ANY,
                steps);
    }

    /** Notes that another step will run in place of one of the plan's, on the same server. */
    @SuppressWarnings("ReferenceEquality") // A stage may have an equal plan.
    void replaceStep(Plan planned, Plan other) {
        if (planned == lastStep) {
            lastStep = other;
        }
    }

    /** Runs one step on several nodes so that it sees one state of the cluster. */
    <T> T aroundStep(List<Node> nodes, Request request, SqlWork<T> step) throws SQLException {
        return open != null
                ? step.run()
                : around(nodes, isQuickToSend(request) ? Snapshots.Steps.ONE : Snapshots.Steps.ANY, step);
    }

    private <T> T around(List<Node> servers, Snapshots.Steps order, SqlWork<T> steps) throws SQLException {
        return context.inOneState(servers, order, opened -> {
            open = opened;
            try {
                return steps.run();
            } finally {
                open = null;
            }
        });
    }

    /** Runs one step, and meanwhile frees the other servers as far as it can. */
    @SuppressWarnings("ReferenceEquality") // A stage may have an equal plan.
    <T> T during(Plan step, List<Node> servers, Request request, SqlWork<T> work) throws SQLException {
        return open == null || step.writes()
                ? work.run()
                : open.during(servers, step == lastStep && isQuickToSend(request), work);
    }

    /** The request for one server of a step, which reads in the snapshot there if it can. */
    Request forStep(Plan step, Node server, Request request) throws SQLException {
        boolean reads = open != null
                && !step.writes()
                && !(step instanceof Plan.Fanout fanout && !fanout.readsTables())
                && (!server.isHome() || EnvelopedQuery.takesPin(request.source()));
        return reads ? forQuery(request) : request;
    }

    Request forQuery(Request query) {
        return open == null ? query : query.in(open);
    }

    /** Whether its first step needs nothing that could keep it waiting inside the gates. */
    private static boolean startsAtOnce(Plan whole, Request request) {
        Plan plan = whole.withoutNotes();
        if (plan instanceof Plan.Staged staged) {
            return startsAtOnce(staged.stages().get(0).plan(), request);
        }
        boolean knowsItsServers = plan instanceof Plan.Home
                || (plan instanceof Plan.Fanout all
                        && all.readsTables()
                        && all.route().isAll())
                || (plan instanceof Plan.Routed one
                        && Router.bucket(one.route(), one.sql(), request.parameters()) != KeyKind.UNKNOWN);
        return knowsItsServers && !plan.writes() && isQuickToSend(request);
    }

    private static boolean isQuickToSend(Request request) {
        return request.parameters().size() <= MOST_PARAMETERS_IN_GATES && !request.hasSpilledRows();
    }
}
