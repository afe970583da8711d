package io.shardfold.internal.exec;

import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.exec.cache.StatementCache;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.plan.Route;
import io.shardfold.internal.plan.SoleBucket;
import io.shardfold.internal.plan.Targets;
import io.shardfold.internal.planner.Planner;
import io.shardfold.internal.planner.analysis.StatementParts;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.tree.Query;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds plans in the {@link StatementCache}, or has them made.
 *
 * <p>A plan that sends a statement as it is depends on neither its constants nor the types of its parameters, so it is
 * kept by fingerprint. Every other plan is kept by text and types.
 */
record Plans(StatementContext context) {
    /** The plan that sends a statement to one server as it is, or null if it has none. */
    private record Verbatim(@Nullable Plan plan) {}

    private record ReadsOnlyCopies(boolean does) {}

    private record Parts(Optional<StatementParts> any) {}

    private record Joined(Optional<Plan> step) {}

    private interface Planning {
        Plan with(Planner planner) throws SQLException;
    }

    Plan of(Request request) throws SQLException {
        Source sql = request.source();
        Verbatim verbatim = verbatim(request);
        // A transaction that is on one node reads reference tables there.
        Optional<Node> node =
                verbatim.plan instanceof Plan.Home ? context.affinity().nodeInUse() : Optional.empty();
        if (node.isPresent() && readsOnlyCopies(request)) {
            return new Plan.Routed(new Route(List.of(new Route.At(node.get()))), sql, false);
        }
        return verbatim.plan == null ? general(request) : forText(verbatim.plan, sql);
    }

    private Verbatim verbatim(Request request) throws SQLException {
        Source sql = request.source();
        StatementCache.Slot<Verbatim> slot = StatementCache.slot(context, Verbatim.class, sql.fingerprint());
        Verbatim verbatim = slot.get();
        if (verbatim == null) {
            verbatim = new Verbatim(planner(request).verbatim().orElse(null));
            if (!mayRouteByPosition(sql)) {
                slot.put(verbatim);
            }
        }
        return verbatim;
    }

    Optional<SoleBucket> soleBucket(Request request) throws SQLException {
        Plan plan = mayRouteByPosition(request.source()) ? null : verbatim(request).plan;
        return plan != null && plan.withoutNotes() instanceof Plan.Routed routed
                ? routed.route().soleKey().map(key -> new SoleBucket(key.value(), key.kind()::bucket, routed.writes()))
                : Optional.empty();
    }

    private boolean readsOnlyCopies(Request request) throws SQLException {
        SqlWork<ReadsOnlyCopies> examine =
                () -> new ReadsOnlyCopies(planner(request).readsOnlyCopies());
        return StatementCache.ofPrepared(context, ReadsOnlyCopies.class, request.source(), examine).does;
    }

    /** A constant that is no key can decide a route only as a position in DISTINCT ON or next to grouping sets. */
    private static boolean mayRouteByPosition(Source sql) {
        List<Token> tokens = sql.tokens();
        return tokens.stream().anyMatch(token -> token.kind() == Token.Kind.NUMBER)
                && IntStream.range(1, tokens.size())
                        .anyMatch(i -> tokens.get(i).isAny(Set.of("rollup", "cube", "sets"))
                                || (tokens.get(i - 1).is("distinct")
                                        && tokens.get(i).is("on")));
    }

    private static Plan forText(Plan plan, Source sql) {
        if (plan instanceof Plan.Routed routed) {
            return new Plan.Routed(routed.route(), sql, routed.writes());
        }
        return plan instanceof Plan.Noted noted
                ? new Plan.Noted(noted.notes(), forText(noted.plan(), sql))
                : new Plan.Home(sql);
    }

    /** The plan that does not count on the keys being on one node. */
    Plan general(Request request) throws SQLException {
        return byTextAndTypes(request, "statement", Planner::general);
    }

    /** The same for a step of another plan. */
    Plan generalStep(Request request) throws SQLException {
        return byTextAndTypes(request, "step", Planner::generalStep);
    }

    Plan withoutBets(Request request) throws SQLException {
        return byTextAndTypes(request, "no bets", Planner::withoutBets);
    }

    /** For a step on several nodes. Empty unless it locks rows in an order that a plan can keep across the nodes. */
    Optional<Plan> lockingInOrder(Request step) throws SQLException {
        return step.source().kind() == Source.Kind.QUERY
                        && step.source().tree() instanceof Query query
                        && !query.orderBy().isEmpty()
                        && !query.locks().isEmpty()
                ? Optional.of(byTextAndTypes(step, "locks", Planner::lockingInOrder))
                        .filter(Plan.LockFirst.class::isInstance)
                : Optional.empty();
    }

    Plan stagingInputs(Request write) throws SQLException {
        return byTextAndTypes(write, "inputs", Planner::stagingInputs);
    }

    Targets targets(Request step, Targets.Rights rights) throws SQLException {
        SqlWork<Targets> examine = () -> planner(step).targets(rights);
        return rights == Targets.Rights.LOCK
                ? StatementCache.ofPrepared(context, Targets.class, step.source(), examine)
                : examine.run();
    }

    Optional<StatementParts> parts(Request request) throws SQLException {
        return StatementCache.ofPrepared(
                        context,
                        Parts.class,
                        request.source(),
                        () -> new Parts(planner(request).parts()))
                .any;
    }

    /** One step in place of two on home, if the stage that the first makes is all that the second reads. */
    Optional<Plan> joinedOnHome(Source first, Plan.Stage stage, Request second) throws SQLException {
        return StatementCache.slot(
                        context,
                        Joined.class,
                        first.canonical(),
                        second.source().canonical(),
                        stage.firstParameter())
                .getOr(() -> new Joined(
                        planner(second).withOnlyInputOpened(stage, first).map(Plan.Home::new)))
                .step;
    }

    Plan insertAt(Node node, Request request) throws SQLException {
        return byTextAndTypes(request, node, planner -> planner.insertAt(node));
    }

    /** {@code purpose} tells the kinds of planning apart. */
    private Plan byTextAndTypes(Request request, Object purpose, Planning planning) throws SQLException {
        Source sql = request.source();
        List<Object> types = request.parameters().stream().map(Parameter::type).toList();
        StatementCache.Slot<Plan> slot =
                StatementCache.slot(context, Plan.class, sql.canonical(), sql.text(), sql.prepared(), types, purpose);
        Plan plan = slot.get();
        if (plan == null) {
            plan = planning.with(planner(request));
            // A temporary table can change its columns without changing the map or the scope.
            Set<String> temporary = context.scope().temporary();
            if (sql.tokens().stream().noneMatch(token -> temporary.contains(token.value()))) {
                slot.put(plan);
            }
        }
        return plan;
    }

    Planner planner(Request request) throws SQLException {
        return new Planner(
                context.map(),
                context.scope(),
                context.settings().constraintRules(),
                new Describer(context, request.parameters()),
                request.source(),
                request.parameters().size());
    }
}
