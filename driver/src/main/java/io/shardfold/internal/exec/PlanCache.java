package io.shardfold.internal.exec;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.plan.Planner;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.tx.Session;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * The plans that were made with one map. Connections share them, and they go when the map does.
 *
 * <p>A plan that sends a statement as it is depends on neither its constants nor the types of its parameters, so it is
 * kept by fingerprint. Every other plan is kept by text and types, and only for a while, since it reflects the sizes of
 * tables.
 */
final class PlanCache {
    private static final long MAX_CHARACTERS = 4_000_000;
    private static final int ENTRY_WEIGHT = 200;

    private static final Cache<ShardMap, PlanCache> BY_MAP = Caffeine.newBuilder()
            .weakKeys()
            .maximumSize(64)
            .executor(Runnable::run)
            .build();

    /** {@code details} is whatever else the plan depends on. */
    private record Key(String text, NameScope scope, boolean useConstraints, List<Object> details) {}

    private final Cache<Key, Optional<Plan>> verbatim = bounded().build();
    private final Cache<Key, Plan> general =
            bounded().expireAfterWrite(Duration.ofMinutes(5)).build();
    private final TableSizes sizes = new TableSizes();

    final StageHistory history = new StageHistory();

    static PlanCache of(ShardMap map) {
        return BY_MAP.get(map, unused -> new PlanCache());
    }

    private static Caffeine<Key, Object> bounded() {
        return Caffeine.newBuilder()
                .executor(Runnable::run)
                .maximumWeight(MAX_CHARACTERS)
                .weigher((Key key, Object plan) -> key.text.length() + ENTRY_WEIGHT);
    }

    /** The plan that sends the request to one server as it is, if it has one. */
    @SuppressWarnings("OptionalAssignedToNull")
    Optional<Plan> verbatim(Session session, Request request) throws SQLException {
        Source sql = request.source();
        Key key = key(session, sql.fingerprint(), List.of());
        Optional<Plan> plan = verbatim.getIfPresent(key);
        if (plan == null) {
            plan = planner(session, request).verbatim();
            if (!mayRouteByPosition(sql)) {
                verbatim.put(key, plan);
            }
        }
        return plan.isEmpty() ? plan : Optional.of(forText(plan.get(), sql));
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

    Plan general(Session session, Request request) throws SQLException {
        return general(session, request, "statement", Planner::general);
    }

    Plan generalStep(Session session, Request request) throws SQLException {
        return general(session, request, "step", Planner::generalStep);
    }

    Plan insertAt(Session session, Request request, Node node) throws SQLException {
        return general(session, request, node, planner -> planner.insertAt(node));
    }

    private interface Planning {
        Plan with(Planner planner) throws SQLException;
    }

    /** {@code purpose} tells the kinds of planning apart. */
    private Plan general(Session session, Request request, Object purpose, Planning planning) throws SQLException {
        List<Object> details = new ArrayList<>();
        request.parameters().forEach(parameter -> details.add(parameter.type()));
        details.add(purpose);
        details.add(request.source().prepared());
        Key key = key(session, request.source().text() + '\0' + request.source().canonical(), details);
        Plan plan = general.getIfPresent(key);
        if (plan == null) {
            plan = planning.with(planner(session, request));
            // A temporary table can change its columns without changing the map or the scope.
            if (request.source().tokens().stream()
                    .noneMatch(token -> key.scope.temporary().contains(token.value()))) {
                general.put(key, plan);
            }
        }
        return plan;
    }

    private static Key key(Session session, String text, List<Object> details) throws SQLException {
        return new Key(text, session.scope(), session.settings().constraintRules(), details);
    }

    private Planner planner(Session session, Request request) throws SQLException {
        return new Planner(
                session.map(),
                session.scope(),
                session.settings().constraintRules(),
                new Describer(session, request.parameters(), sizes),
                request.source(),
                request.parameters().size());
    }
}
