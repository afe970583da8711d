package io.shardfold.internal.admin;

import io.shardfold.internal.connection.SessionNames;
import io.shardfold.internal.connection.Watchdog;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.threads.Deadline;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.code.BuiltIns;
import io.shardfold.internal.metadata.code.CodeGraph;
import io.shardfold.internal.metadata.code.Reach;
import io.shardfold.internal.metadata.code.Uses;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Makes {@code pg_cancel_backend} and {@code pg_terminate_backend} reach all processes of a session, where home knows only
 * its own. The other half of this is {@code home-activity.sql}.
 *
 * <p>Home signals first, and so checks the caller's rights. Each other server checks them again.
 */
public final class BackendSignals {
    private static final String ON_NODE = "SELECT %s FROM (%s) names WHERE session = %s";

    /** A shared connection shows its own tag until it is told its session. */
    private static final String MADE_UP = """
            SELECT session, session = tag AND state IS DISTINCT FROM 'idle'
            FROM (%s) names JOIN pg_stat_activity USING (pid) WHERE session >= %d""".formatted(SessionNames.QUERY, SessionNames.FIRST_MADE_UP);

    private static final Duration TIME_TO_BE_NAMED = Watchdog.TICK.multipliedBy(3);

    /** A session's id, and for a termination how long to wait for it. */
    private static final Pattern NOTICE = Pattern.compile("(\\d{1,10})(?: (\\d{1,18}))?");

    private record MadeUpId(int id, boolean mayHideSession) {}

    /** Runs the statement that it is given. */
    public interface Statement {
        Result run(Request request) throws SQLException;
    }

    private BackendSignals() {}

    /** Whether a statement may signal a process, itself or through stored code. */
    public static boolean mayBeIn(ShardMap map, Source source) {
        return (isCalledIn(source) || storedCode(map.code(), source).isPresent()) && source.runsItsExpressions();
    }

    public static boolean isCalledIn(Source source) {
        for (Uses.Call call : source.uses().calls()) {
            if (isSignal(call)) {
                return true;
            }
        }
        return false;
    }

    private static boolean isSignal(Uses.Call call) {
        return BuiltIns.SIGNALS.contains(call.function())
                && (call.schema() == null || call.schema().equals("pg_catalog"));
    }

    private static Optional<String> storedCode(CodeGraph graph, Source source) {
        for (String body : source.blockCode()) {
            if (graph.reachOf(Uses.of(body)).has(Reach.Trait.SIGNALS)) {
                return Optional.of("the DO block");
            }
        }
        return graph.firstWith(Reach.Trait.SIGNALS, source.uses());
    }

    /** Runs a statement in which they {@link #mayBeIn may be}, and passes on the signals that it has sent. */
    public static Result around(StatementContext context, Request request, Statement statement) throws SQLException {
        ShardMap map = context.map();
        Source source = request.source();
        Optional<String> hidden =
                source.cursor().at("declare") ? Optional.of("the cursor") : storedCode(map.code(), source);
        if (hidden.isPresent()) {
            throw Errors.refusal(
                    hidden.get()
                            + " calls pg_cancel_backend or pg_terminate_backend, which there would not reach the nodes",
                    "Call it in the statement itself. The role pg_signal_backend may signal other roles' sessions.");
        }
        EveryServer servers = new EveryServer(context);
        String withoutProcess = sessionsWithoutProcess(servers, map);
        Splice text = new Splice(source.canonical());
        source.uses().calls().stream()
                .filter(BackendSignals::isSignal)
                .forEach(call -> text.replace(
                        call.opening(), " shardfold.%s('%s', ".formatted(call.function(), withoutProcess)));
        context.notices().takeBackendSignals();
        Result result;
        try {
            // No call is made until its row is fetched.
            result = statement.run(request.with(source.withText(text.text()))
                    .with(request.options().withFetchSize(0)));
        } catch (SQLException e) {
            try {
                passOn(context, servers, map);
            } catch (SQLException another) {
                e.addSuppressed(another);
            }
            throw Errors.withoutPosition(e);
        }
        try {
            passOn(context, servers, map);
            return result;
        } catch (SQLException e) {
            result.close();
            throw e;
        }
    }

    /**
     * The ids, as an array, of the sessions that work on nodes and have no process on home. It first gives those that have
     * just borrowed a connection the time to show that.
     */
    private static String sessionsWithoutProcess(EveryServer servers, ShardMap map) throws SQLException {
        EveryServer.Work<MadeUpId> read = (server, connection) -> Rows.records(connection, MADE_UP, MadeUpId.class);
        List<MadeUpId> ids = servers.run(map.nodesAndStandbys(), read);
        if (ids.stream().anyMatch(MadeUpId::mayHideSession)) {
            Deadline.pause(TIME_TO_BE_NAMED.toMillis());
            ids = servers.run(map.nodesAndStandbys(), read);
        }
        return ids.stream().map(each -> String.valueOf(each.id)).distinct().collect(Collectors.joining(",", "{", "}"));
    }

    private static void passOn(StatementContext context, EveryServer servers, ShardMap map) throws SQLException {
        List<String> signals = context.notices().takeBackendSignals().stream()
                .map(NOTICE::matcher)
                .filter(Matcher::matches)
                .map(notice -> ON_NODE.formatted(
                        notice.group(2) == null
                                ? "pg_cancel_backend(pid)"
                                : "pg_terminate_backend(pid, " + notice.group(2) + ")",
                        SessionNames.QUERY,
                        notice.group(1)))
                .toList();
        if (!signals.isEmpty()) {
            servers.run(map.nodesAndStandbys(), (server, connection) -> {
                Rows.runAll(connection, signals);
                return List.of();
            });
        }
    }
}
