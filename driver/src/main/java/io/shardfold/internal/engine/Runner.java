package io.shardfold.internal.engine;

import io.shardfold.internal.core.DeepStack;
import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.metrics.Metrics;
import io.shardfold.internal.metrics.RouteKind;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.tx.Session;
import io.shardfold.internal.tx.SessionCommands;
import io.shardfold.internal.write.BatchResult;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;

/** Runs one statement of the application: within the session's rules, counted, and failing only with an SQLException. */
final class Runner {
    private static final ResultOptions SCROLLABLE = ResultOptions.DEFAULT.withCursor(
            ResultSet.TYPE_SCROLL_INSENSITIVE, ResultSet.CONCUR_READ_ONLY, ResultSet.CLOSE_CURSORS_AT_COMMIT);

    private final Session session;
    private final Dispatcher dispatcher;

    Runner(Session session, Dispatcher dispatcher) {
        this.session = session;
        this.dispatcher = dispatcher;
    }

    /** Transaction control and settings, which need no map and may be allowed in a failed transaction. */
    Answer command(Source command, int timeoutSeconds) throws SQLException {
        if (command.kind() != Source.Kind.EMPTY) {
            SessionCommands.run(session, command, timeoutSeconds);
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
        if (SessionCommands.handles(source) || source.kind() == Source.Kind.EMPTY) {
            return command(source, timeoutSeconds);
        }
        Request request = new Request(source, parameters, options);
        long start = System.nanoTime();
        try {

            ErrorBoundary<Result> work = () -> {
                session.willRun(source);
                return dispatcher.run(step, request);
            };
            Result result = step.isRepeatable()
                    ? session.statement(timeoutSeconds, work)
                    : session.statementOnce(timeoutSeconds, work);
            count(step, start);
            return new Answer(result, request, dispatcher.rewrote());
        } catch (SQLException e) {
            throw failed(source, e);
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
            ErrorBoundary<BatchResult> work = () -> {
                entries.forEach(entry -> session.willRun(entry.source()));
                return dispatcher.runBatch(entries, returnKeys);
            };
            BatchResult result = session.statement(timeoutSeconds, work);
            count(first, start);
            return result;
        } catch (SQLException e) {
            Metrics.failed(first.source(), e);
            throw e;
        }
    }

    private void count(ParsedStatement step, long start) {
        int nodes = session.nodesReached();
        Metrics.succeeded(step.source(), route(step, nodes), nodes, System.nanoTime() - start);
    }

    private RouteKind route(ParsedStatement step, int nodes) {
        if (step.callsAdmin() || step.source().kind() == Source.Kind.UTILITY) {
            return RouteKind.UTILITY;
        }
        if (nodes <= 1) {
            return nodes == 0 ? RouteKind.HOME : RouteKind.ROUTED;
        }
        return dispatcher.staged() ? RouteKind.STAGED : RouteKind.FAN_OUT;
    }

    /** The error as the user should see it. */
    private SQLException failed(Source source, SQLException error) {
        SQLException explained = dispatcher.translate(error);
        Metrics.failed(source, explained);
        return explained;
    }
}
