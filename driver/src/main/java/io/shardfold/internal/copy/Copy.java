package io.shardfold.internal.copy;

import io.shardfold.internal.copy.format.CopyStatement;
import io.shardfold.internal.effects.foreignkeys.WidenedKeys;
import io.shardfold.internal.exec.Queries;
import io.shardfold.internal.pg.CopyApi;
import io.shardfold.internal.pg.PgjdbcParser;
import io.shardfold.internal.schema.Guards;
import io.shardfold.internal.session.Repetition;
import io.shardfold.internal.session.Session;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import java.sql.SQLException;
import java.util.function.Function;
import org.postgresql.copy.CopyIn;
import org.postgresql.copy.CopyOut;
import org.postgresql.util.PSQLException;
import org.postgresql.util.PSQLState;

/** pgjdbc's COPY API for a cluster. Its methods for streams, readers and writers all build on the two here. */
public final class Copy extends CopyApi {

    /** What must be done for a COPY before it is planned. */
    public interface Prelude {
        void run(StatementContext context, Source copy) throws SQLException;
    }

    private interface Transfer {
        long with(CopyRun run) throws SQLException;
    }

    private static final Source BEGIN = Source.canonical("BEGIN");
    private static final Source BEGIN_SNAPSHOT = Source.canonical("BEGIN ISOLATION LEVEL REPEATABLE READ");

    private final Session session;
    private final Function<Source, Queries.Dispatch> dispatch;
    private final Prelude prelude;

    public Copy(Session session, Function<Source, Queries.Dispatch> dispatch, Prelude prelude) throws SQLException {
        super(session.pgjdbc());
        this.session = session;
        this.dispatch = dispatch;
        this.prelude = prelude;
    }

    @Override
    public CopyIn copyIn(String sql) throws SQLException {
        Upload upload = new Upload(session);
        CopyStatement statement = parse(sql, true);
        upload.launch(() -> asStatement(statement, run -> run.load(upload)));
        return upload;
    }

    @Override
    public CopyOut copyOut(String sql) throws SQLException {
        Download download = new Download(session);
        CopyStatement statement = parse(sql, false);
        download.launch(() -> asStatement(statement, run -> run.export(download)));
        return download;
    }

    private CopyStatement parse(String sql, boolean loads) throws SQLException {
        CopyStatement statement = CopyStatement.parse(sql, new PgjdbcParser(session.pgjdbc()).hasStandardStrings());
        if (statement.loads() != loads || !statement.viaClient()) {
            throw new PSQLException(
                    "Expected COPY " + (loads ? "FROM STDIN" : "TO STDOUT"), PSQLState.WRONG_OBJECT_TYPE);
        }
        return statement;
    }

    /** Under autocommit it gets a transaction block, since only that can have cursors and savepoints. */
    private long asStatement(CopyStatement statement, Transfer transfer) throws SQLException {
        if (session.transactions().inTransaction()) {
            return inTransaction(statement, transfer);
        }
        session.control(isPlainExport(statement) ? BEGIN_SNAPSHOT : BEGIN, 0);
        try {
            long count = inTransaction(statement, transfer);
            session.control(Source.canonical("COMMIT"), 0);
            return count;
        } finally {
            if (session.transactions().inTransaction() && !session.isClosed()) {
                session.control(Source.canonical("ROLLBACK"), 0);
            }
        }
    }

    /** Whether it sends a whole sharded table, whose rows can then come straight from each node's snapshot. */
    private boolean isPlainExport(CopyStatement statement) throws SQLException {
        StatementContext context = session.betweenStatements();
        return !statement.loads()
                && !statement.table().isEmpty()
                && context.readsInSnapshots()
                && context.map()
                        .resolve(statement.table(), context.scope())
                        .filter(table -> table.key() != null)
                        .isPresent();
    }

    private long inTransaction(CopyStatement statement, Transfer transfer) throws SQLException {
        return session.statement(0, Repetition.NEVER, context -> {
            Source source = Source.canonical(statement.sql());
            prelude.run(context, source);
            CopyRun run = new CopyRun(new Queries(context, source, dispatch.apply(source)), statement);
            try {
                return context.atomically(() -> transfer.with(run));
            } catch (SQLException error) {
                throw WidenedKeys.explain(Guards.translate(error, session.latestMap()), session);
            }
        });
    }
}
