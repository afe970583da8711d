package io.shardfold.internal.engine;

import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.session.Session;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.parse.TokenCursor;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * Makes statements that are sent together one transaction under autocommit, as PostgreSQL does for those that pgjdbc
 * sends before one Sync message. A BEGIN among them takes the transaction over, with the statements before it; a COMMIT
 * or a ROLLBACK ends it, and the next statement begins another. Closing without {@link #commit} rolls back.
 */
final class ImplicitTransaction implements AutoCloseable {
    private static final Source BEGIN = Source.canonical("BEGIN");
    private static final Source COMMIT = Source.canonical("COMMIT");
    private static final Source ROLLBACK = Source.canonical("ROLLBACK");
    private static final Set<String> BEGINS = Set.of("begin", "start");
    private static final Set<String> ENDS = Set.of("commit", "end", "rollback", "abort");
    private static final Set<String> SERVER_OBJECTS = Set.of("database", "tablespace", "subscription");

    private final Session session;
    private final StatementExecutor runner;
    private final int timeoutSeconds;
    private long statementsLeft;
    private boolean open;

    ImplicitTransaction(Session session, StatementExecutor runner, long statements, int timeoutSeconds) {
        this.session = session;
        this.runner = runner;
        this.statementsLeft = statements;
        this.timeoutSeconds = timeoutSeconds;
    }

    List<Answer> run(Script script, List<Parameter> parameters, ResultOptions options) throws SQLException {
        List<Answer> answers = new ArrayList<>();
        int offset = 0;
        for (ParsedStatement step : script.steps()) {
            int end = offset + step.source().parameterCount();
            answers.add(run(step, script.returnsKeys(), parameters.subList(offset, end), options));
            offset = end;
        }
        return answers;
    }

    private Answer run(ParsedStatement step, boolean forKeys, List<Parameter> parameters, ResultOptions options)
            throws SQLException {
        Source source = step.source();
        statementsLeft -= source.kind() == Source.Kind.EMPTY ? 0 : 1;
        boolean begins = source.cursor().atAny(BEGINS);
        if (begins && open) {
            open = false;
            runner.command(modesOf(source), timeoutSeconds);
            return Answer.of(Result.ofCount(0));
        }
        if (needsRealBlock(source)) {
            close(); // If the transaction was ours, the statement now fails as it does in PostgreSQL.
            return runner.command(source, timeoutSeconds);
        }
        // The last statement is atomic by itself, and outside a transaction block a procedure may commit.
        boolean needed = statementsLeft > 0 && !begins && !runsAlone(source);
        if (needed && !session.transactions().inTransaction()) {
            runner.command(BEGIN, timeoutSeconds);
            open = true;
        }
        Answer answer = forKeys
                ? runner.runForKeys(step, parameters, timeoutSeconds)
                : runner.run(step, parameters, options, timeoutSeconds);
        open &= session.transactions().inTransaction();
        return answer;
    }

    /** Savepoints and chained transactions are errors in an implicit transaction. */
    private static boolean needsRealBlock(Source source) {
        TokenCursor tokens = source.cursor();
        if (tokens.atAny(ENDS)) {
            return tokens.skipTo("to", "and") && !tokens.at("and", "no");
        }
        return tokens.acceptAny("savepoint", "release");
    }

    /** What is left to do of a BEGIN whose transaction is open already. */
    private static Source modesOf(Source begin) {
        TokenCursor tokens = begin.cursor();
        tokens.next();
        tokens.acceptAny("work", "transaction");
        return tokens.atEnd()
                ? Source.canonical("")
                : Source.canonical("SET TRANSACTION " + begin.canonical().substring(tokens.offset()));
    }

    /** PostgreSQL commits these at once if they come first, and rejects them inside a transaction. */
    private static boolean runsAlone(Source source) {
        TokenCursor tokens = source.cursor();
        return switch (tokens.peek().value()) {
            case "vacuum", "reindex", "cluster", "discard" -> true;
            case "create", "drop" -> tokens.peek(1).isAny(SERVER_OBJECTS) || tokens.skipTo("concurrently");
            case "alter" -> tokens.peek(1).is("system") || tokens.skipTo("concurrently");
            default -> source.kind() == Source.Kind.EMPTY || tokens.atAny(ENDS);
        };
    }

    void commit() throws SQLException {
        end(COMMIT);
    }

    @Override
    public void close() throws SQLException {
        end(ROLLBACK);
    }

    private void end(Source how) throws SQLException {
        if (open && !session.isClosed()) {
            open = false;
            runner.command(how, timeoutSeconds);
        }
    }
}
