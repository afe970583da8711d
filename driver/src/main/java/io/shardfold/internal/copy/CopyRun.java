package io.shardfold.internal.copy;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.copy.format.CopyStatement;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.effects.Capture;
import io.shardfold.internal.effects.Effects;
import io.shardfold.internal.exec.Queries;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.Statements;
import io.shardfold.internal.exec.builtins.ClockDefaults;
import io.shardfold.internal.exec.builtins.SequenceDraws;
import io.shardfold.internal.exec.builtins.SizeFunctions;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.planner.CodePlacement;
import io.shardfold.internal.schema.blueprint.SchemaSql;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.tree.Write;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/** One run of a COPY statement, which chooses the way that its rows take. */
public final class CopyRun {
    private static final int FETCH_SIZE = 1000;
    private static final List<Node> HOME = List.of(Node.HOME);

    private final StatementContext context;
    private final Queries queries;
    private final CopyStatement statement;

    CopyRun(Queries queries, CopyStatement statement) {
        this.context = queries.context();
        this.queries = queries;
        this.statement = statement;
    }

    /** Runs a COPY that did not come through pgjdbc's API, and so can only use a file or a program of home's. */
    public static Result onServer(Queries queries, Request request) throws SQLException {
        CopyStatement statement = CopyStatement.parse(request.source().canonical(), true);
        if (statement.viaClient()) {
            throw Errors.server("0A000", "COPY commands are only supported using the CopyManager API.");
        }
        if (!new CopyRun(queries, statement).verbatimOn().equals(Optional.of(HOME))) {
            throw Errors.refusal(
                    "COPY with a file or a program cannot reach sharded tables",
                    "Use STDIN or STDOUT with pgjdbc's CopyManager.");
        }
        StatementContext context = queries.context();
        return Capture.around(
                context, () -> Statements.execute(context.use(Node.HOME, Access.READ), request, context.notices()));
    }

    long load(Upload input) throws SQLException {
        lockTable("INSERT INTO %s DEFAULT VALUES", Access.WRITE);
        queries.time().announce(Source.canonical(statement.sql()));
        Relation target =
                context.map().resolve(statement.table(), context.scope()).orElse(null);
        if (target != null && CodePlacement.of(context.map()).mayFire(target)) {
            return queries.dispatcher()
                    .loading(queries, target, () -> new StagedLoad(context, queries, statement, target).run(input));
        }
        if (target != null && target.key() != null) {
            RoutedLoad routed = new RoutedLoad(context, statement, target);
            if (routed.isPossible()) {
                return Capture.around(context, Effects.Need.CLAIMS, () -> {
                    long rows = routed.run(input);
                    Capture.settleKeys(context, true);
                    return rows;
                });
            }
        }
        if (target != null
                && (target.key() != null
                        || (target.view() != null && target.placement() != Relation.Placement.LOCAL))) {
            return new StagedLoad(context, queries, statement, target).run(input);
        }
        if (target != null && context.clock().timeFor(context.use(Node.HOME, Access.WRITE)) != null) {
            ClockDefaults.requireNone(target, statement.columnsOf(target));
        }
        return Capture.around(context, () -> input.sendTo(context.use(Node.HOME, Access.WRITE), statement.sql()));
    }

    /**
     * The data passes only once, so a schema change must not overtake the plan. Analysing a like statement takes the lock
     * of a COPY, without the privileges that LOCK needs.
     */
    private void lockTable(String alike, Access access) throws SQLException {
        Relation table = statement.table().isEmpty()
                ? null
                : context.map().resolve(statement.table(), context.scope()).orElse(null);
        if (table == null || table.view() != null || context.map().nodes().isEmpty()) {
            return;
        }
        String lock =
                "PREPARE shardfold_lock AS %s; DEALLOCATE shardfold_lock".formatted(alike.formatted(table.sqlName()));
        context.onEach(table.key() == null ? HOME : context.map().nodesWithRows(), access, (node, server) -> {
            SchemaSql.execute(server, lock);
            return node;
        });
        context.planAnew();
    }

    long export(Download output) throws SQLException {
        lockTable("SELECT FROM %s", Access.READ);
        Export export = new Export(context, statement, output);
        // The time and the sizes are put into a query as it runs.
        Source whole = Source.canonical(statement.sql());
        boolean rewritten = statement.table().isEmpty()
                && !context.map().nodes().isEmpty()
                && (queries.time().announce(whole).inText() || SizeFunctions.mayBeIn(context.map(), whole));
        Optional<List<Node>> servers = rewritten ? Optional.empty() : verbatimOn();
        // A COPY does not tell when it has its snapshot, so those of several nodes cannot be opened together.
        if (servers.isPresent() && (servers.get().size() == 1 || !context.readsInSnapshots())) {
            if (!servers.get().equals(HOME)) {
                return export.from(servers.get());
            }
            long count = Capture.around(context, () -> export.from(HOME));
            SequenceDraws.of(context, Source.canonical(statement.sql())).makeDurable();
            return count;
        }
        if (statement.table().isEmpty()) {
            return exportRows(statement.subject().in(statement.sql()), export);
        }
        Relation table =
                context.map().resolve(statement.table(), context.scope()).orElseThrow();
        return exportRows(
                "SELECT %s FROM ONLY %s".formatted(Quote.names(statement.columnsOf(table)), table.sqlName()), export);
    }

    private long exportRows(String query, Export export) throws SQLException {
        Source source = Source.canonical(query);
        if (source.tree() instanceof Write write && write.returning() == null) {
            throw Errors.server("0A000", "COPY query must have a RETURNING clause");
        }
        return export.of(queries.dispatch(new Request(
                source,
                List.of(),
                ResultOptions.DEFAULT.withText().withFetchSize(source.kind().isWrite() ? 0 : FETCH_SIZE))));
    }

    /**
     * The servers that can run the statement as it is, if any can. No guard would stop a wrong answer of "home" here:
     * COPY reads an empty shell without planning a scan.
     */
    private Optional<List<Node>> verbatimOn() throws SQLException {
        ShardMap map = context.map();
        if (statement.table().isEmpty() && !map.nodes().isEmpty()) {
            Request query = new Request(
                    Source.canonical(statement.subject().in(statement.sql())), List.of(), ResultOptions.DEFAULT);
            Plan plan = query.source().kind() == Source.Kind.QUERY
                            && !queries.dispatcher().makesCalls(queries, query)
                    ? queries.plan(query)
                    : null;
            return plan == null || plan.writes() ? Optional.empty() : queries.verbatimOn(plan, query);
        }
        Relation table = statement.table().isEmpty()
                ? null
                : map.resolve(statement.table(), context.scope()).orElse(null);
        if (table == null
                || table.placement() != Relation.Placement.SHARDED
                || (table.view() != null && !statement.loads())) {
            return Optional.of(HOME);
        }
        return statement.loads() || table.policies() != null ? Optional.empty() : Optional.of(map.nodesWithRows());
    }
}
