package io.shardfold.internal.jdbc;

import io.shardfold.internal.core.Notices;
import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.engine.Answer;
import io.shardfold.internal.engine.GeneratedKeys;
import io.shardfold.internal.engine.Script;
import io.shardfold.internal.write.batch.BatchResult;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PSQLException;
import org.postgresql.util.PSQLState;

/** Runs SQL, and holds the results and warnings of its last run. */
class ShardfoldStatement extends StatementOptions {
    /** Whether the session keeps its connections for this statement. */
    private final AtomicBoolean holding = new AtomicBoolean();

    private boolean escapes = true;
    private boolean closeOnCompletion;
    private volatile boolean closed;
    private volatile boolean running;
    private @Nullable SQLWarning warnings;
    private @Nullable List<Script> batch;

    /** One for each statement in the text that was run. */
    private List<Answer> answers = List.of();

    /** The answer that the caller is at; past the end when there are no more. */
    private int position;

    private @Nullable ResultSet rows;
    private @Nullable ResultSet generatedKeys;

    ShardfoldStatement(ShardfoldConnection connection, ResultOptions options) throws SQLException {
        super(connection, options);
    }

    /** Runs a text and says whether its first result is rows. */
    final boolean run(Script script, List<Parameter> parameters) throws SQLException {
        begin();
        try {
            ResultOptions options = options().concurrency() == ResultSet.CONCUR_UPDATABLE
                    ? UpdatableResultSet.fetching(options())
                    : options();
            answers = connection.engine.execute(script, parameters, options, getQueryTimeout());
        } finally {
            end();
        }
        if (script.returnsKeys() && answers.get(0).result().hasRows()) {
            generatedKeys = ShardfoldResultSet.of(this, answers.get(0), ResultOptions.DEFAULT);
        }
        return openCurrent();
    }

    final long[] runBatch(SqlWork<BatchResult> work) throws SQLException {
        begin();
        try {
            BatchResult answer = work.run();
            if (answer.keys().hasRows()) {
                answers = List.of(Answer.of(answer.keys()));
                position = 1;
                generatedKeys = ShardfoldResultSet.of(this, answers.get(0), ResultOptions.DEFAULT);
            }
            return answer.counts();
        } finally {
            end();
        }
    }

    private void begin() throws SQLException {
        checkOpen();
        connection.checkOpen();
        discardResults();
        connection.statementBegins();
        warnings = null;
        connection.session.hold();
        holding.set(true);
        running = true;
    }

    private void end() throws SQLException {
        synchronized (connection.session.notices()) {
            running = false;
            warnings = connection.statementEnds();
        }
        if (closed || !hasOpenRows()) {
            release();
        }
    }

    private boolean hasOpenRows() throws SQLException {
        for (int i = 0; i < answers.size(); i++) {
            Result result = answers.get(i).result();
            if (result.hasRows() && !result.parts().get(0).isClosed()) {
                return true;
            }
        }
        return false;
    }

    private void release() {
        if (holding.get() && holding.getAndSet(false)) {
            connection.session.release();
        }
    }

    private boolean openCurrent() throws SQLException {
        boolean areKeys = position == 0 && generatedKeys != null;
        boolean hasRows =
                position < answers.size() && answers.get(position).result().hasRows() && !areKeys;
        rows = hasRows ? ShardfoldResultSet.of(this, answers.get(position), options()) : null;
        return hasRows;
    }

    private void discardResults() throws SQLException {
        closeAnswersBefore(answers.size());
        answers = List.of();
        position = 0;
        rows = null;
        generatedKeys = null;
        if (!running) {
            release();
        }
    }

    private void closeAnswersBefore(int end) throws SQLException {
        for (int i = 0; i < end; i++) {
            answers.get(i).result().close();
        }
    }

    final ResultSet onlyRows() throws SQLException {
        if (rows == null) {
            throw new PSQLException("No results were returned by the query.", PSQLState.NO_DATA);
        }
        if (answers.size() > 1) {
            throw new PSQLException("Multiple ResultSets were returned by the query.", PSQLState.TOO_MANY_RESULTS);
        }
        return rows;
    }

    final long onlyCount() throws SQLException {
        for (int i = generatedKeys == null ? 0 : 1; i < answers.size(); i++) {
            if (answers.get(i).result().hasRows()) {
                throw JdbcErrors.unexpectedRows();
            }
        }
        return getLargeUpdateCount();
    }

    static int narrow(long count) {
        return count > Integer.MAX_VALUE ? SUCCESS_NO_INFO : (int) count;
    }

    /** Every method that takes SQL comes here, so that a prepared statement can refuse them all. */
    boolean runText(String sql, GeneratedKeys keys) throws SQLException {
        checkOpen();
        return run(connection.engine.scripts().plain(sql, keys, escapes), List.of());
    }

    private long update(String sql, GeneratedKeys keys) throws SQLException {
        runText(sql, keys);
        return onlyCount();
    }

    @Override
    public ResultSet executeQuery(String sql) throws SQLException {
        runText(sql, GeneratedKeys.NONE);
        return onlyRows();
    }

    @Override
    public long getLargeUpdateCount() throws SQLException {
        checkOpen();
        if (rows != null || position >= answers.size()) {
            return -1;
        }
        return answers.get(position).result().count();
    }

    @Override
    public boolean getMoreResults(int current) throws SQLException {
        checkOpen();
        if (current == CLOSE_CURRENT_RESULT && rows != null) {
            answers.get(position).result().close();
        }
        position = Math.min(position + 1, answers.size());
        if (current == CLOSE_ALL_RESULTS) {
            closeAnswersBefore(position);
        }
        return openCurrent();
    }

    @Override
    public ResultSet getGeneratedKeys() throws SQLException {
        checkOpen();
        if (generatedKeys != null) {
            return generatedKeys;
        }
        Result none = Result.ofRows(connection.anyServer().createStatement().getGeneratedKeys());
        return ShardfoldResultSet.of(this, Answer.of(none), ResultOptions.DEFAULT);
    }

    @Override
    public void addBatch(String sql) throws SQLException {
        checkOpen();
        Script script = connection.engine.scripts().plain(sql, GeneratedKeys.NONE, escapes);
        if (script.steps().size() > 1) {
            throw new PSQLException(
                    "Multi-statement SQL is not supported in Statement.addBatch(); call addBatch() once per statement instead.",
                    PSQLState.NOT_IMPLEMENTED);
        }
        if (batch == null) {
            batch = new ArrayList<>();
        }
        batch.add(script);
    }

    @Override
    public long[] executeLargeBatch() throws SQLException {
        List<Script> scripts = Objects.requireNonNullElse(batch, List.of());
        batch = null;
        return runBatch(() -> connection.engine.batches().ofTexts(scripts, getQueryTimeout()));
    }

    @Override
    public int[] executeBatch() throws SQLException {
        return Arrays.stream(executeLargeBatch())
                .mapToInt(ShardfoldStatement::narrow)
                .toArray();
    }

    /** Stops only this statement, or a fetch of rows: the connection may have gone on to another. */
    @Override
    public void cancel() throws SQLException {
        if (running) {
            connection.cancelQuery();
        } else if (rows != null) {
            connection.engine.session().cancelFetch();
        }
    }

    @Override
    public void close() throws SQLException {
        if (!closed) {
            closed = true;
            if (running) {
                cancel();
            }
            discardResults();
        }
    }

    /** The application has closed one of this statement's result sets. */
    final void resultClosed() throws SQLException {
        if (!hasOpenRows()) {
            if (!running) {
                release();
            }
            if (closeOnCompletion) {
                close();
            }
        }
    }

    @Override
    public boolean execute(String sql) throws SQLException {
        return runText(sql, GeneratedKeys.NONE);
    }

    @Override
    public long executeLargeUpdate(String sql) throws SQLException {
        return update(sql, GeneratedKeys.NONE);
    }

    @Override
    public int executeUpdate(String sql) throws SQLException {
        return narrow(executeLargeUpdate(sql));
    }

    @Override
    public boolean execute(String sql, int keys) throws SQLException {
        return runText(sql, GeneratedKeys.of(keys));
    }

    @Override
    public boolean execute(String sql, int[] keys) throws SQLException {
        return runText(sql, GeneratedKeys.of(keys));
    }

    @Override
    public boolean execute(String sql, String[] keys) throws SQLException {
        return runText(sql, GeneratedKeys.of(keys));
    }

    @Override
    public long executeLargeUpdate(String sql, int keys) throws SQLException {
        return update(sql, GeneratedKeys.of(keys));
    }

    @Override
    public long executeLargeUpdate(String sql, int[] keys) throws SQLException {
        return update(sql, GeneratedKeys.of(keys));
    }

    @Override
    public long executeLargeUpdate(String sql, String[] keys) throws SQLException {
        // pgjdbc does not object to rows here.
        runText(sql, GeneratedKeys.of(keys));
        return getLargeUpdateCount();
    }

    @Override
    public int executeUpdate(String sql, int keys) throws SQLException {
        return narrow(executeLargeUpdate(sql, keys));
    }

    @Override
    public int executeUpdate(String sql, int[] keys) throws SQLException {
        return narrow(executeLargeUpdate(sql, keys));
    }

    @Override
    public int executeUpdate(String sql, String[] keys) throws SQLException {
        return narrow(executeLargeUpdate(sql, keys));
    }

    @Override
    public @Nullable ResultSet getResultSet() throws SQLException {
        checkOpen();
        return rows;
    }

    @Override
    public int getUpdateCount() throws SQLException {
        return narrow(getLargeUpdateCount());
    }

    @Override
    public boolean getMoreResults() throws SQLException {
        return getMoreResults(CLOSE_ALL_RESULTS);
    }

    @Override
    public void clearBatch() throws SQLException {
        batch = null;
    }

    @Override
    public @Nullable SQLWarning getWarnings() throws SQLException {
        checkOpen();
        Notices notices = connection.session.notices();
        synchronized (notices) {
            return running ? notices.soFar() : warnings;
        }
    }

    @Override
    public void clearWarnings() throws SQLException {
        Notices notices = connection.session.notices();
        synchronized (notices) {
            if (running) {
                notices.clear();
            }
            warnings = null;
        }
    }

    @Override
    public void setEscapeProcessing(boolean enable) throws SQLException {
        checkOpen();
        escapes = enable;
    }

    @Override
    public void closeOnCompletion() throws SQLException {
        closeOnCompletion = true;
    }

    @Override
    public boolean isCloseOnCompletion() throws SQLException {
        return closeOnCompletion;
    }

    @Override
    public boolean isClosed() throws SQLException {
        return closed;
    }
}
