package io.shardfold.internal.routine.value;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.core.threads.DeepStack;
import io.shardfold.internal.exec.Queries;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import java.sql.SQLException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** How deep in stored code one statement of the application is, and what that allows. */
public final class CallStack {
    /** From here on the application's thread may have too little stack. */
    private static final int DEEP = 8;

    private static final int DEEPEST = 1_000;

    private final StatementContext context;
    private final Source outermost;
    private final boolean ownsTransaction;

    private int depth;
    private int triggerDepth;
    private int atomicDepth;
    private @Nullable Queries reader;

    CallStack(StatementContext context, Source outermost) {
        this.outermost = outermost;
        this.context = context;
        this.ownsTransaction = !context.inTransaction();
    }

    /** Runs a procedure or a DO block, which may end the transaction if its caller may. */
    public <T> T inProcedure(SqlWork<T> code) throws SQLException {
        if (depth == DEEPEST) {
            throw Errors.server("54001", "stack depth limit exceeded");
        }
        depth++;
        try {
            return depth == DEEP ? DeepStack.run(code) : code.run();
        } finally {
            depth--;
        }
    }

    /** Runs work that must not end the transaction. */
    public <T> T atomic(SqlWork<T> work) throws SQLException {
        atomicDepth++;
        try {
            return work.run();
        } finally {
            atomicDepth--;
        }
    }

    public <T> T inTrigger(SqlWork<T> code) throws SQLException {
        triggerDepth++;
        try {
            return atomic(() -> inProcedure(code));
        } finally {
            triggerDepth--;
        }
    }

    /** Runs work whose statements read in the snapshots of another, or with null in their own. */
    public <T> T reading(@Nullable Queries statement, SqlWork<T> work) throws SQLException {
        Queries outer = reader;
        reader = statement;
        try {
            return work.run();
        } finally {
            reader = outer;
        }
    }

    public boolean isReading() {
        return reader != null;
    }

    /** For each statement that the code runs. */
    public Queries prepare(Queries statement) {
        if (reader != null) {
            statement.snapshots().join(reader.snapshots());
        }
        return statement;
    }

    public boolean isInCode() {
        return depth > 0;
    }

    public int triggerDepth() {
        return triggerDepth;
    }

    /** The text of the application's statement. */
    public Value currentQuery() {
        return Value.of(outermost.canonical());
    }

    /** The result of a built-in function that a server would answer for the piece of code that it is sent. */
    public Optional<Value> answer(String function) throws SQLException {
        return switch (function) {
            case "pg_trigger_depth" -> Optional.of(new Value(Type.INTEGER, String.valueOf(triggerDepth)));
            case "current_query" -> Optional.of(currentQuery());
            case "statement_timestamp" -> Optional.of(startTime());
            default -> Optional.empty();
        };
    }

    private Value startTime() throws SQLException {
        // The time is then no earlier than that of the transaction.
        context.use(Node.HOME, Access.READ);
        return new Value(
                Type.plain("timestamp with time zone"), context.statementClock().time());
    }

    /** Commits or rolls back, and begins the next transaction. */
    public void endTransaction(boolean commit, boolean chain) throws SQLException {
        if (!ownsTransaction || atomicDepth > 0) {
            throw Errors.server("2D000", "invalid transaction termination");
        }
        context.subtransactions().startNext(commit, chain);
    }
}
