package io.shardfold.internal.copy;

import io.shardfold.internal.capture.Capture;
import io.shardfold.internal.capture.Effects;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.exec.ClockDefaults;
import io.shardfold.internal.exec.Queries;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.SequenceDraws;
import io.shardfold.internal.exec.SizeFunctions;
import io.shardfold.internal.exec.Statements;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.pg.CopyApi;
import io.shardfold.internal.pg.PgjdbcParser;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.schema.Guards;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.tx.Access;
import io.shardfold.internal.tx.Session;
import io.shardfold.internal.tx.SessionCommands;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.postgresql.copy.CopyIn;
import org.postgresql.copy.CopyOut;
import org.postgresql.util.PSQLException;
import org.postgresql.util.PSQLState;

/** pgjdbc's COPY API for a cluster. Its methods for streams, readers and writers all build on the two here. */
public final class Copy extends CopyApi {
    /** Runs a query or a write as part of the statement in progress. */
    public interface Runner {
        Result run(Request request) throws SQLException;
    }

    private static final int FETCH_SIZE = 1000;
    private static final List<Node> HOME = List.of(Node.HOME);

    private final Session session;
    private final Queries queries;
    private final Runner runner;
    private final PgjdbcParser pgjdbc;

    public Copy(Session session, Queries queries, Runner runner) throws SQLException {
        super(session.home());
        this.session = session;
        this.queries = queries;
        this.runner = runner;
        this.pgjdbc = new PgjdbcParser(session.home());
    }

    /** Runs a COPY that did not come through this API, and so can only use a file or a program of home's. */
    public static Result onServer(Session session, Queries queries, Request request) throws SQLException {
        if (!session.map().nodes().isEmpty()) {
            CopyStatement statement = CopyStatement.parse(request.source().canonical(), true);
            if (statement.viaClient()) {
                throw Errors.server("0A000", "COPY commands are only supported using the CopyManager API.");
            }
            if (!verbatimOn(session, queries, statement).equals(Optional.of(HOME))) {
                throw Errors.refusal(
                        "COPY with a file or a program cannot reach sharded tables",
                        "Use STDIN or STDOUT with pgjdbc's CopyManager.");
            }
        }
        return Capture.around(
                session, () -> Statements.execute(session.use(Node.HOME, Access.READ), request, session.notices()));
    }

    @Override
    public CopyIn copyIn(String sql) throws SQLException {
        Upload upload = new Upload(session);
        CopyStatement statement = parse(sql, true);
        upload.launch(() -> asStatement(() -> load(statement, upload)));
        return upload;
    }

    @Override
    public CopyOut copyOut(String sql) throws SQLException {
        Download download = new Download(session);
        CopyStatement statement = parse(sql, false);
        download.launch(() -> asStatement(() -> export(statement, new Export(session, statement, download))));
        return download;
    }

    private CopyStatement parse(String sql, boolean loads) throws SQLException {
        CopyStatement statement = CopyStatement.parse(sql, pgjdbc.hasStandardStrings());
        if (statement.loads() != loads || !statement.viaClient()) {
            throw new PSQLException(
                    "Expected COPY " + (loads ? "FROM STDIN" : "TO STDOUT"), PSQLState.WRONG_OBJECT_TYPE);
        }
        return statement;
    }

    /** Under autocommit it gets a transaction block, since only that can have cursors and savepoints. */
    private long asStatement(SqlWork<Long> work) throws SQLException {
        SqlWork<Long> statement = () -> session.statementOnce(0, () -> explainingGuards(work));
        if (!session.getAutoCommit() || session.inTransaction()) {
            return statement.run();
        }
        SessionCommands.run(session, Source.canonical("BEGIN"));
        try {
            long count = statement.run();
            SessionCommands.run(session, Source.canonical("COMMIT"));
            return count;
        } finally {
            if (session.inTransaction() && !session.isClosed()) {
                SessionCommands.run(session, Source.canonical("ROLLBACK"));
            }
        }
    }

    private long explainingGuards(SqlWork<Long> work) throws SQLException {
        ShardMap map = session.map();
        try {
            return session.atomically(work);
        } catch (SQLException error) {
            throw Guards.translate(error, map);
        }
    }

    private long load(CopyStatement statement, Upload input) throws SQLException {
        queries.time().announce(Source.canonical(statement.sql()));
        Relation target =
                session.map().resolve(statement.table(), session.scope()).orElse(null);
        if (target != null && target.key() != null) {
            RoutedLoad routed = new RoutedLoad(session, statement, target);
            if (routed.isPossible()) {
                return Capture.around(session, Effects.Need.CLAIMS, () -> routed.run(input));
            }
        }
        if (target != null
                && (target.key() != null
                        || (target.view() != null && target.placement() != Relation.Placement.LOCAL))) {
            return new StagedLoad(session, runner, statement, target).run(input);
        }
        if (target != null && session.clock().timeFor(session.use(Node.HOME, Access.WRITE)) != null) {
            ClockDefaults.requireNone(target, statement.columnsOf(target));
        }
        return Capture.around(session, () -> input.sendTo(session.use(Node.HOME, Access.WRITE), statement.sql()));
    }

    private long export(CopyStatement statement, Export export) throws SQLException {
        // The time and the sizes are put into a query as it runs.
        Source whole = Source.canonical(statement.sql());
        boolean rewritten = statement.table().isEmpty()
                && !session.map().nodes().isEmpty()
                && (queries.time().announce(whole).inText() || SizeFunctions.mayBeIn(session.map(), whole));
        Optional<List<Node>> servers = rewritten ? Optional.empty() : verbatimOn(session, queries, statement);
        if (servers.isPresent()) {
            if (!servers.get().equals(HOME)) {
                return export.from(servers.get());
            }
            long count = Capture.around(session, () -> export.from(HOME));
            SequenceDraws.of(session, Source.canonical(statement.sql())).makeDurable();
            return count;
        }
        if (statement.table().isEmpty()) {
            return exportRows(statement.subject().in(statement.sql()), export);
        }
        Relation table =
                session.map().resolve(statement.table(), session.scope()).orElseThrow();
        return exportRows(
                "SELECT %s FROM ONLY %s".formatted(Quote.names(statement.columnsOf(table)), table.sqlName()), export);
    }

    private long exportRows(String query, Export export) throws SQLException {
        Source source = Source.canonical(query);
        if (source.tree() instanceof Write write && write.returning() == null) {
            throw Errors.server("0A000", "COPY query must have a RETURNING clause");
        }
        return export.of(runner.run(new Request(
                source, List.of(), ResultOptions.asText(source.kind().isWrite() ? 0 : FETCH_SIZE))));
    }

    /**
     * The servers that can run the statement as it is, if any can. No guard would stop a wrong answer of "home" here:
     * COPY reads an empty shell without planning a scan.
     */
    private static Optional<List<Node>> verbatimOn(Session session, Queries queries, CopyStatement statement)
            throws SQLException {
        ShardMap map = session.map();
        if (statement.table().isEmpty() && !map.nodes().isEmpty()) {
            Request query = new Request(
                    Source.canonical(statement.subject().in(statement.sql())), List.of(), ResultOptions.DEFAULT);
            Plan plan = query.source().kind() == Source.Kind.QUERY ? queries.plan(query) : null;
            return plan == null || writesOnNodes(plan) ? Optional.empty() : queries.verbatimOn(plan, query);
        }
        Relation table = statement.table().isEmpty()
                ? null
                : map.resolve(statement.table(), session.scope()).orElse(null);
        if (table == null
                || table.placement() != Relation.Placement.SHARDED
                || (table.view() != null && !statement.loads())) {
            return Optional.of(HOME);
        }
        return statement.loads() || table.policies() != null ? Optional.empty() : Optional.of(map.nodesWithRows());
    }

    private static boolean writesOnNodes(Plan plan) {
        return (plan instanceof Plan.Noted noted && writesOnNodes(noted.plan()))
                || (plan instanceof Plan.Routed routed && routed.writes())
                || (plan instanceof Plan.Fanout fanout && fanout.writes());
    }
}
