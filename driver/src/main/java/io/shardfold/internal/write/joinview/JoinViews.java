package io.shardfold.internal.write.joinview;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.effects.Capture;
import io.shardfold.internal.effects.Effects;
import io.shardfold.internal.exec.Queries;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.rows.TextRows;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Relation.Event;
import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.parse.TokenCursor;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Walk;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.Writes;
import io.shardfold.internal.write.common.WriteContext;
import io.shardfold.internal.write.view.ViewRules;
import io.shardfold.internal.write.view.ViewStack;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Runs INSERT, UPDATE and DELETE on views that join colocated tables. */
public final class JoinViews {
    private final StatementContext running;
    private final Queries queries;
    private final Writes writes;

    public JoinViews(StatementContext running, Queries queries, Writes writes) {
        this.running = running;
        this.queries = queries;
        this.writes = writes;
    }

    /** Whether this is a write to a join of sharded tables that no trigger or rule takes. Most need no parsing to tell. */
    public boolean handles(Source source) throws SQLException {
        if (!source.kind().isWrite() || source.kind() == Source.Kind.MERGE) {
            return false;
        }
        Optional<Relation> target = running.map().resolve(targetName(source), running.scope());
        Relation.View view = target.map(Relation::view).orElse(null);
        return view != null
                && !view.updatable().contains(eventOf(source))
                && ViewStack.of(running.map(), target.orElseThrow(), eventOf(source))
                        .endsAtJoin();
    }

    /** Canonical text that home can describe in a statement's place. For all but those handled here, it is its own. */
    public String describable(Source source) throws SQLException {
        if (!handles(source)) {
            return source.canonical();
        }
        Write write = (Write) source.tree();
        return DescribableQuery.of(targetOf(write), source, write);
    }

    private Relation targetOf(Write write) throws SQLException {
        return running.map().resolve(write.target().name(), running.scope()).orElseThrow();
    }

    /** Runs a statement that {@link #handles} accepts, atomically. */
    public Result run(Request request) throws SQLException {
        Write write = (Write) request.source().tree();
        Relation relation = targetOf(write);
        JoinView view = ViewFlattener.flatten(running.map(), relation, eventOf(request.source()));
        ViewRules.refuseOtherPolicies(running.map(), relation, running.scope().role());
        rejectCallsOverManyRows(write);
        try {
            return Capture.around(
                    running,
                    Effects.Need.CLAIMS,
                    () -> write instanceof Write.Insert insert
                            ? insert(view, insert, request)
                            : change(view, write, request));
        } catch (SQLException error) {
            throw ViewErrors.forUser(error, relation);
        }
    }

    /** Our SQL puts SET and RETURNING in select lists, which would accept what those clauses must not hold. */
    private void rejectCallsOverManyRows(Write write) throws SQLException {
        ShardMap map = running.map();
        for (Expr.Call call : Walk.ownCalls(write)) {
            Optional<Routine> routine = map.routine(call.function());
            if (call.over() != null) {
                throw Errors.server("42P20", "window functions are not allowed in a write");
            } else if (routine.filter(Routine::aggregate).isPresent()) {
                throw Errors.server("42803", "aggregate functions are not allowed in a write");
            } else if (routine.filter(Routine::returnsSet).isPresent()) {
                throw Errors.server("0A000", "set-returning functions are not allowed in a write");
            }
        }
    }

    private Result insert(JoinView view, Write.Insert insert, Request request) throws SQLException {
        if (insert.onConflict() != null) {
            throw ViewErrors.unsupported(view.relation(), "ON CONFLICT", "Insert into the tables themselves.");
        }
        UserClauses user = new UserClauses(view.relation(), request.source(), insert);
        WriteContext context = writes.context(request);
        InsertSource source = InsertSource.of(insert, user, context);
        InsertedRows added = new JoinInsert(view, insert, context, writes, source).run();
        List<@Nullable String[]> rows = added.complete(context, insert.returning() != null);
        if (insert.returning() == null) {
            return Result.ofCount(source.rows().size());
        }
        if (insert.with() != null
                && insert.returning().items().stream()
                        .anyMatch(item -> !Walk.all(item.expr(), Query.class).isEmpty())) {
            throw ViewErrors.unsupported(
                    view.relation(), "a subquery in RETURNING after WITH", "Return columns of the view.");
        }
        String items = user.returning();
        String row = "LATERAL (SELECT (%s::%s).*) AS %s"
                .formatted(
                        TextRows.column(0),
                        view.relation().sqlName(),
                        Quote.name(insert.target().label()));
        Request select = TextRows.statement(request, rows, 1, from -> "SELECT %s FROM %s, %s ORDER BY %s"
                .formatted(items, from, row, TextRows.NUMBER));
        return context.planned(select);
    }

    /** The planner says which nodes to ask and brings them what they lack. Each then runs our rewrite. */
    private Result change(JoinView view, Write write, Request request) throws SQLException {
        if (Walk.all(write, Write.class).size() > 1) {
            throw ViewErrors.unsupported(
                    view.relation(), "a WITH clause that writes", "Use two statements in one transaction.");
        }
        ShardMap map = running.map();
        Request spelled = write instanceof Write.Update update
                ? request.with(JoinUpdate.withDefaults(view, request.source(), update))
                : request;
        // Whatever is wrong with the statement itself is reported before any node is asked.
        JoinRewrite rewrite = rewrite(map, view, spelled.source());
        Optional<CrossNodeFilter> filter = CrossNodeFilter.of(map, view);
        if (filter.isEmpty()) {
            return queries.run(
                    queries.plan(spelled), spelled, (node, connection, step) -> changeOn(connection, map, view, step));
        }
        WriteContext context = writes.context(spelled);
        ViewPrivileges.require(context, view, write, write.assignedColumns());
        CrossNodeFilter.Narrowed narrowed = filter.get().lock(context, rewrite);
        Request step = narrowed.request();
        return Result.concat(running.onEach(
                narrowed.nodes(),
                Access.WRITE,
                (node, connection) -> changeOn(connection, map, narrowed.view(), step)));
    }

    private Result changeOn(Connection node, ShardMap map, JoinView view, Request step) throws SQLException {
        Write write = (Write) step.source().tree();
        JoinRewrite rewrite = rewrite(map, view, step.source());
        Request own = step.with(ResultOptions.DEFAULT);
        // A view that the nodes lack has a central filter, and then home has been asked for the privileges.
        String lock = rewrite.lockStatement(
                view.isOnNodes() ? ViewPrivileges.guard(view, write, write.assignedColumns()) : "true");
        queries.send(node, own.with(Source.canonical(lock))).close();
        Source change = Source.canonical(rewrite.writeStatement());
        if (write.returning() != null) {
            return queries.send(node, step.with(change));
        }
        try (Result counted = queries.send(node, own.with(change))) {
            return Result.ofCount(
                    Objects.requireNonNull(counted.cursor().next()).getLong(1));
        }
    }

    private static JoinRewrite rewrite(ShardMap map, JoinView view, Source source) throws SQLException {
        Write write = (Write) source.tree();
        return write instanceof Write.Update
                ? new JoinUpdate(map, view, source, write)
                : new JoinDelete(view, source, write);
    }

    /** Text that does not parse names nothing here, and gets its error from home. */
    private static List<String> targetName(Source source) {
        TokenCursor in = source.cursor();
        try {
            if (in.accept("insert", "into") || in.accept("update") || in.accept("delete", "from")) {
                in.accept("only");
                in.accept("(");
                return in.qualifiedName();
            }
            return source.tree() instanceof Write write ? write.target().name() : List.of("");
        } catch (SQLException syntax) {
            return List.of("");
        }
    }

    private static Event eventOf(Source source) {
        return Event.valueOf(source.kind().name());
    }
}
