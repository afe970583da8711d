package io.shardfold.internal.exec;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.plan.Route;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.tx.Access;
import io.shardfold.internal.tx.Session;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One run of a plan. */
final class Execution {
    /** Rows to hold at a time from each node while a stage is read. */
    private static final int FETCH_SIZE = 5_000;

    private final Queries queries;
    private final Session session;
    private final Source written;
    private final @Nullable Trace trace;
    private @Nullable Budget budget;

    /** {@code written} is the user's own text, the only one that an error's position may point into. */
    Execution(Queries queries, Source written, @Nullable Trace trace) {
        this.queries = queries;
        this.session = queries.session();
        this.written = written;
        this.trace = trace;
    }

    Result start(Plan plan, Request request, Step last) throws SQLException {
        if (plan instanceof Plan.Routed || plan instanceof Plan.Home || plan instanceof Plan.Fanout) {
            return run(plan, request, last);
        }
        if (plan instanceof Plan.Noted noted) {
            return start(noted.plan(), request, last);
        }
        return plan.writes()
                ? session.atomically(() -> run(plan, request, last))
                : session.consistently(() -> run(plan, request, last));
    }

    Result run(Plan plan, Request request) throws SQLException {
        return run(plan, request, queries.execute());
    }

    private Result run(Plan plan, Request request, Step last) throws SQLException {
        if (plan instanceof Plan.Routed routed) {
            return routed(routed, request, last);
        }
        if (plan instanceof Plan.Home home) {
            Access access = home.writes() ? Access.WRITE : Access.READ;
            SqlWork<Result> step =
                    () -> step(plan, Node.HOME, session.use(Node.HOME, access), requestFor(home.sql(), request), last);
            return home.writes()
                    ? step.run()
                    : SequenceDraws.of(session, home.sql()).query(request, step);
        }
        if (plan instanceof Plan.Fanout fanout) {
            return fanout(fanout, requestFor(fanout.sql(), request), last);
        }
        if (plan instanceof Plan.Staged staged) {
            Optional<Result> whole = last.equals(queries.execute()) ? fromOneNode(staged, request) : Optional.empty();
            if (whole.isPresent()) {
                return whole.get();
            }
            Request next = request;
            for (Plan.Stage stage : staged.stages()) {
                next = next.withParameters(
                        stage.firstParameter(), read(stage, next).parameters());
            }
            return run(staged.rest(), next.with(next.options().withText()), last);
        }
        if (plan instanceof Plan.Clocked clocked) {
            return run(
                    clocked.rest(),
                    request.withParameters(clocked.parameter(), List.of(new Parameter.Untyped(session.now()))),
                    last);
        }
        if (plan instanceof Plan.Noted noted) {
            return run(noted.plan(), request, last);
        }
        if (plan instanceof Plan.LockFirst lock) {
            return run(lock.rest(), new RowLocker(this, lock, request).lock(), last);
        }
        if (plan instanceof Plan.Delegated delegated) {
            try {
                return queries.writer().run(request.with(delegated.sql()));
            } catch (SQLException e) {
                throw Errors.withoutPosition(e);
            }
        }
        return queries.writer().reroute(request.with(((Plan.Reroute) plan).sql()));
    }

    /** Empty unless only one node has rows, as it had in earlier runs. The children of one parent are like that. */
    private Optional<Result> fromOneNode(Plan.Staged plan, Request request) throws SQLException {
        Plan.Fanout whole = plan.ifOnOneNode();
        Plan.Stage stage = plan.stages().get(0);
        if (whole == null || !queries.cache().history.isLikelyOnOneNode(stage)) {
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
        queries.cache().history.add(stage, false, true);
        return Optional.empty();
    }

    @SuppressWarnings("ReferenceEquality")
    private static Request requestFor(Source sql, Request request) {
        return sql == request.source() ? request : request.with(sql);
    }

    private Result routed(Plan.Routed plan, Request given, Step last) throws SQLException {
        Request request = requestFor(plan.sql(), given);
        Access access = plan.writes() ? Access.WRITE : Access.READ;
        List<Route.Key> keys = plan.route().keys();
        if (keys.size() == 1
                && keys.get(0) instanceof Route.UniqueRow row
                && row.plain()
                && last.equals(queries.execute())) {
            Optional<List<String>> values = Router.values(row, plan.sql(), request.parameters());
            Optional<Result> found = values.isEmpty()
                    ? Optional.empty()
                    : Guesses.lookUp(
                            session,
                            row,
                            values.get(),
                            node -> step(plan, node, session.use(node, access), request, last));
            if (found.isPresent()) {
                return found.get();
            }
        }
        Node node = queries.router().one(plan.route(), plan.sql(), request.parameters());
        if (node != null) {
            if (plan.writes() && keys.size() == 1 && keys.get(0) instanceof Route.ShardKey key && !key.many()) {
                session.writesOneBucket();
            }
            return step(plan, node, session.use(node, access), request, last);
        }
        Plan general = request.source().canonical().equals(written.canonical())
                ? queries.cache().general(session, request)
                : queries.cache().generalStep(session, request);
        if (trace != null) {
            trace.ran(general, plan);
        }
        return start(general, request, last);
    }

    private Result fanout(Plan.Fanout plan, Request request, Step last) throws SQLException {
        List<Node> nodes = queries.router().nodes(plan.route(), plan.sql(), request.parameters());
        Access access = plan.writes() ? Access.WRITE : Access.READ;
        if (nodes.size() == 1) {
            return step(plan, nodes.get(0), session.use(nodes.get(0), access), request, last);
        }
        Plan.Merge merge = plan.merge();
        if (merge != null && !clientCanMerge(merge, request)) {
            return run(merge.onHome(), request, last);
        }
        Function<Node, Request> shares = StagedShares.of(request, plan.splits(), session.map(), nodes);
        boolean reportsWrites = plan.reportsWrites() && last.equals(queries.execute());
        SqlWork<List<Result>> everywhere = () -> session.onEach(nodes, access, (node, connection) -> {
            Result result = step(plan, node, connection, shares.apply(node), last);
            if (reportsWrites && !result.changedAny()) {
                session.wroteNothingOn(node);
            }
            return result;
        });
        Result all = Result.concat(plan.writes() ? session.atomically(everywhere) : everywhere.run());
        if (merge == null) {
            return all;
        }
        // A step that reads its own rows reports them as a count.
        return all.hasRows()
                ? new Result(all.parts(), -1, new OrderedMerge(all.parts(), merge))
                : Result.ofCount(Math.min(all.count(), merge.limit()));
    }

    private boolean clientCanMerge(Plan.Merge merge, Request request) throws SQLException {
        return request.options().type() == ResultSet.TYPE_FORWARD_ONLY
                && !(merge.keys().stream().anyMatch(key -> key.type() == Plan.MergeKey.Type.FLOAT)
                        && session.roundsFloats());
    }

    private Result step(Plan plan, Node server, Connection connection, Request request, Step last) throws SQLException {
        try {
            return trace == null
                    ? last.run(server, connection, request)
                    : trace.time(plan, server, connection, request, last);
        } catch (SQLException e) {
            throw request.source().text().equals(written.text()) ? e : Errors.withoutPosition(e);
        }
    }

    /**
     * Reads a stage's rows. Only a transaction lets pgjdbc fetch a few at a time, which is what keeps a huge stage from
     * filling the heap before its size is known. Ending one costs a round trip, so a stage that is likely to be small is
     * first tried without, cut off at one fetch. A query whose functions have effects has been given a transaction, except
     * under EXPLAIN ANALYZE.
     */
    StagedRows read(Plan.Stage stage, Request request) throws SQLException {
        if (trace == null && !session.inTransaction() && queries.cache().history.isLikelySmall(stage)) {
            StagedRows rows = readAs(stage, request.with(ResultOptions.asText(0).withMaxRows(FETCH_SIZE)));
            if (rows.mostFromOneServer() < FETCH_SIZE) {
                return rows;
            }
            rows.release();
        }
        return session.withCursors(() -> readAs(stage, request.with(ResultOptions.asText(FETCH_SIZE))));
    }

    /** Each node's rows are read on its own thread, unless they must be interleaved. */
    private StagedRows readAs(Plan.Stage stage, Request request) throws SQLException {
        if (budget == null) {
            budget = new Budget(session.settings());
        }
        boolean interleaved = stage.plan().last() instanceof Plan.Routed
                || (stage.plan().last() instanceof Plan.Fanout fanout && fanout.merge() != null);

        StagedRows rows = new StagedRows(stage.columns(), budget, session.roundsFloats());
        Step reading =
                (server, connection, step) -> rows.add(server, queries.execute().run(server, connection, step));
        rows.add(Node.HOME, run(stage.plan(), request, interleaved ? queries.execute() : reading));
        queries.cache().history.add(stage, rows.mostFromOneServer() >= FETCH_SIZE, rows.cameFromSeveralServers());
        return rows;
    }
}
