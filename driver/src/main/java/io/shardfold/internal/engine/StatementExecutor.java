package io.shardfold.internal.engine;

import io.shardfold.internal.admin.Admin;
import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.core.threads.DeepStack;
import io.shardfold.internal.effects.foreignkeys.WidenedKeys;
import io.shardfold.internal.exec.Queries;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.metrics.Metrics;
import io.shardfold.internal.metrics.RouteKind;
import io.shardfold.internal.schema.Guards;
import io.shardfold.internal.session.Repetition;
import io.shardfold.internal.session.Session;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.write.batch.BatchResult;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;

/** Runs one statement of the application: within the session's rules, counted, and failing only with an SQLException. */
final class StatementExecutor {
    private static final ResultOptions SCROLLABLE = ResultOptions.DEFAULT.withCursor(
            ResultSet.TYPE_SCROLL_INSENSITIVE, ResultSet.CONCUR_READ_ONLY, ResultSet.CLOSE_CURSORS_AT_COMMIT);

    private final Session session;

    StatementExecutor(Session session) {
        this.session = session;
    }

    /** Transaction control and settings, which need no map and may be allowed in a failed transaction. */
    Answer command(Source command, int timeoutSeconds) throws SQLException {
        if (command.kind() != Source.Kind.EMPTY) {
            try {
                session.control(command, timeoutSeconds);
            } catch (SQLException e) {
                throw WidenedKeys.explain(e, session);
            }
        }
        return Answer.of(Result.ofCount(0));
    }

    Answer run(ParsedStatement step, List<Parameter> parameters, ResultOptions options, int timeoutSeconds)
            throws SQLException {
        return step.isDeep()
                ? DeepStack.run(() -> runHere(step, parameters, options, timeoutSeconds))
                : runHere(step, parameters, options, timeoutSeconds);
    }

    private Answer runHere(ParsedStatement step, List<Parameter> parameters, ResultOptions options, int timeoutSeconds)
            throws SQLException {
        Source source = step.source();
        if (source.kind() == Source.Kind.SESSION || source.kind() == Source.Kind.EMPTY) {
            return command(source, timeoutSeconds);
        }
        Request request = new Request(source, parameters, options);
        long start = System.nanoTime();
        try {
            ErrorBoundary<Answer> work = context -> {
                Result direct = DirectRoute.run(context, step, request);
                if (direct != null) {
                    return new Answer(direct, request, false, false);
                }
                Queries queries = Dispatcher.queriesFor(context, source);
                return new Answer(
                        Dispatcher.start(queries, step, request), request, queries.rewrote(), queries.staged());
            };
            Answer answer = session.statement(timeoutSeconds, step.repetition(), work);
            count(step, answer.staged(), start);
            return answer;
        } catch (SQLException e) {
            SQLException explained = explain(e);
            Metrics.failed(source, explained);
            throw explained;
        }
    }

    /** Runs a write whose rows are its generated keys. The server reports no count beside rows, so they are counted. */
    Answer runForKeys(ParsedStatement write, List<Parameter> parameters, int timeoutSeconds) throws SQLException {
        Result keys = run(write, parameters, SCROLLABLE, timeoutSeconds).result();
        long count = 0;
        for (ResultSet part : keys.parts()) {
            count += part.last() ? part.getRow() : 0;
            part.beforeFirst();
        }
        return Answer.of(keys.count() >= 0 ? keys : new Result(keys.parts(), count, keys.order()));
    }

    /** Runs writes as one batch. Its error is left as it is, since it says which entry failed. */
    BatchResult runBatch(ParsedStatement first, List<Request> entries, boolean returnKeys, int timeoutSeconds)
            throws SQLException {
        long start = System.nanoTime();
        try {
            ErrorBoundary<BatchResult> work = context -> Dispatcher.runBatch(context, entries, returnKeys);
            BatchResult result = session.statement(timeoutSeconds, Repetition.ALWAYS, work);
            count(first, false, start);
            return result;
        } catch (SQLException e) {
            Metrics.failed(first.source(), e);
            throw e;
        }
    }

    private void count(ParsedStatement step, boolean staged, long start) {
        int nodes = session.nodesReached();
        Metrics.succeeded(step.source(), route(step, nodes, staged), nodes, System.nanoTime() - start);
    }

    private static RouteKind route(ParsedStatement step, int nodes, boolean staged) {
        if (step.callsAdmin() || step.source().kind() == Source.Kind.UTILITY) {
            return RouteKind.UTILITY;
        }
        if (nodes <= 1) {
            return nodes == 0 ? RouteKind.HOME : RouteKind.ROUTED;
        }
        return staged ? RouteKind.STAGED : RouteKind.FAN_OUT;
    }

    /** Gives the error of a guard, of a widened key, or of an admin function in the wrong place, its reason and remedy. */
    SQLException explain(SQLException error) {
        return WidenedKeys.explain(Admin.explain(Guards.translate(error, session.latestMap())), session);
    }
}
