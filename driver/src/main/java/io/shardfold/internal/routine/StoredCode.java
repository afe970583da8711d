package io.shardfold.internal.routine;

import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.exec.Queries;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.cache.StatementCache;
import io.shardfold.internal.exec.rows.StagingBudget;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.planner.CodePlacement;
import io.shardfold.internal.routine.call.Calls;
import io.shardfold.internal.routine.call.Invoker;
import io.shardfold.internal.routine.trigger.RowWrite;
import io.shardfold.internal.routine.trigger.Triggers;
import io.shardfold.internal.routine.value.Evaluator;
import io.shardfold.internal.routine.value.HeldValues;
import io.shardfold.internal.routine.value.Rewrite;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.parse.TokenCursor;
import io.shardfold.internal.write.common.WriteContext;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Stands before the rest of the driver for one statement, and takes out of it the calls and triggers that need more than
 * one server. What is left goes on to be planned as any statement is. The statements of the code that it runs each get one
 * of these in turn.
 */
public final class StoredCode implements Queries.Dispatch {
    /** The rest of the driver. */
    public interface Plain extends Queries.Dispatch {
        /** Runs a whole statement, which may be one that only the driver knows. */
        Result start(Queries queries, Request request) throws SQLException;

        /** A write to a sharded table with a condition in place of its WHERE CURRENT OF. */
        Optional<Request> withCursorRow(Queries queries, Request write) throws SQLException;
    }

    private final Plain plain;

    /** The application's statement. */
    private final Source outermost;

    /** Shared by all statements under one of the application's. Most never need one. */
    private @Nullable Evaluator evaluator;

    private @Nullable Triggers triggers;

    public StoredCode(Plain plain, Source outermost) {
        this.outermost = outermost;
        this.plain = plain;
    }

    private static CodeUse useOf(StatementContext context, Source source) throws SQLException {
        return StatementCache.ofPrepared(context, CodeUse.class, source, () -> CodeUse.of(context.map(), source));
    }

    /** Whether a statement may need anything from here. */
    public static boolean concerns(StatementContext context, Source source) throws SQLException {
        return useOf(context, source).any();
    }

    @Override
    public Result run(Queries queries, Request request) throws SQLException {
        StatementContext context = queries.context();
        Source source = request.source();
        CodeUse use = useOf(context, source);
        // A procedure that home ran could not commit, since the code that calls it has a transaction open.
        boolean innerCall = source.kind() == Source.Kind.CALL && evaluator != null && evaluator.stack.isInCode();
        if (!innerCall && (!use.any() || (!use.fires() && use.block() == null && !makesCalls(queries, request)))) {
            return plain.run(queries, request);
        }
        Evaluator sql = evaluator(context);
        try (StagingBudget budget = StagingBudget.of(context)) {
            Calls calls = new Calls(sql, queries, part -> plain.run(queries, part), budget);
            return context.subtransactions().together(() -> {
                if (use.block() != null) {
                    new Invoker(sql).runBlock(use.block());
                    return Result.ofCount(0);
                }
                if (source.kind() == Source.Kind.CALL) {
                    return calls.callProcedure(request);
                }
                return sql.stack.atomic(() -> use.fires()
                        ? triggers(queries)
                                .around(source, () -> withCalls(queries, calls, WriteContext.unstreamed(request)))
                        : withCalls(queries, calls, request));
            });
        }
    }

    private Result withCalls(Queries queries, Calls calls, Request request) throws SQLException {
        Source source = request.source();
        Evaluator sql = evaluator(queries.context());
        if (source.kind().isWrite()) {
            return RowWrite.run(
                    new RowWrite.Tools(sql, calls, triggers(queries), part -> plain.run(queries, part)),
                    queries.withViewsOpened(
                            plain.withCursorRow(queries, request).orElse(request), CodePlacement::concernsDriver));
        }
        if (source.kind() == Source.Kind.QUERY) {
            return calls.query(request);
        }
        TokenCursor in = source.cursor();
        if (!in.at("declare") || !in.skipTo("for")) {
            return plain.run(queries, request);
        }
        in.next();
        Rewrite cursor = Rewrite.empty();
        HeldValues rows =
                sql.hold(request.with(Source.canonical(source.canonical().substring(in.offset()))), calls.budget);
        return plain.run(queries, cursor.request(in.textFrom(0) + " " + cursor.select(rows, false)));
    }

    /** The planner itself sends a query to the nodes of the keys that its functions keep to. */
    @Override
    public boolean makesCalls(Queries queries, Request request) throws SQLException {
        StatementContext context = queries.context();
        Source source = request.source();
        List<Routine> routines = useOf(context, source).routines();
        if (routines.isEmpty()) {
            return false;
        }
        CodePlacement placement = CodePlacement.of(context.map());
        NameScope scope = context.scope();
        if (source.kind() == Source.Kind.UTILITY
                || routines.stream()
                        .anyMatch(routine -> placement.keyOf(routine, scope).isEmpty())) {
            return true;
        }
        return !queries.placesItsCalls(request);
    }

    private Evaluator evaluator(StatementContext context) {
        if (evaluator == null) {
            evaluator = new Evaluator(
                    context,
                    outermost,
                    request -> inner(context, request, plain::start),
                    request -> inner(context, request, plain::run));
        }
        return evaluator;
    }

    private interface Start {
        Result run(Queries queries, Request request) throws SQLException;
    }

    private Result inner(StatementContext context, Request request, Start start) throws SQLException {
        if (request.source().kind() == Source.Kind.SESSION || request.source().kind() == Source.Kind.EMPTY) {
            if (request.source().kind() == Source.Kind.SESSION) {
                context.control(request.source());
            }
            return Result.ofCount(0);
        }
        StoredCode code = new StoredCode(plain, outermost);
        code.evaluator = evaluator(context);
        context.willRun(request.source());
        return start.run(evaluator(context).stack.prepare(new Queries(context, request.source(), code)), request);
    }

    private Triggers triggers(Queries queries) {
        if (triggers == null || triggers.hasEnded()) {
            triggers = new Triggers(evaluator(queries.context()), queries);
        }
        return triggers;
    }

    @Override
    public long loading(Queries queries, Relation table, SqlWork<Long> work) throws SQLException {
        Source insert = Source.canonical("INSERT INTO " + table.sqlName() + " DEFAULT VALUES");
        if (!useOf(queries.context(), insert).fires()) {
            return work.run();
        }
        Triggers fired = triggers(queries);
        return queries.context().subtransactions().together(() -> fired.around(insert, work));
    }

    @Override
    public List<String> explainCode(Queries queries, Request request) throws SQLException {
        StatementContext context = queries.context();
        return CodeExplanation.of(
                context.map(),
                context.scope(),
                request.source(),
                useOf(context, request.source()).routines());
    }

    @Override
    public Result reroute(Queries queries, Request write) throws SQLException {
        return plain.reroute(queries, write);
    }

    @Override
    public Optional<Plan> explain(Queries queries, Request write) throws SQLException {
        return plain.explain(queries, write);
    }
}
