package io.shardfold.internal.jdbc;

import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.engine.GeneratedKeys;
import io.shardfold.internal.engine.Script;
import java.sql.ParameterMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.postgresql.jdbc.PreferQueryMode;
import org.postgresql.util.PSQLException;
import org.postgresql.util.PSQLState;

/** A prepared statement. It holds only values: the server, and so pgjdbc's statement, is chosen on each run. */
class ShardfoldPreparedStatement extends ParameterSetters {
    /** Stands in for a value that has not been set, when a statement is described. */
    private static final Parameter UNKNOWN = new Parameter.Untyped(null);

    final Script script;
    final @Nullable Parameter[] values;
    private @Nullable List<List<Parameter>> batch;
    private @Nullable PreparedStatement scratch;

    ShardfoldPreparedStatement(ShardfoldConnection connection, Script script, ResultOptions options)
            throws SQLException {
        super(connection, options);
        if (script.parameterCount() > Parameter.MOST && connection.getPreferQueryMode() != PreferQueryMode.SIMPLE) {
            throw JdbcErrors.invalid(
                    "PreparedStatement can have at most %d parameters, and this one has %d. Use arrays or COPY, or split it up."
                            .formatted(Parameter.MOST, script.parameterCount()));
        }
        this.script = script;
        this.values = new Parameter[script.parameterCount()];
        super.setPoolable(true);
    }

    @Override
    final void set(int index, Parameter parameter) throws SQLException {
        checkIndex(index);
        values[index - 1] = parameter;
    }

    final void checkIndex(int index) throws SQLException {
        checkOpen();
        if (index < 1 || index > values.length) {
            throw JdbcErrors.noSuchIndex(index, values.length);
        }
    }

    /** The scratch statement is never run, so it holds nothing on the server and need not be closed. */
    @Override
    final void tryOut(Parameter parameter) throws SQLException {
        if (scratch == null) {
            scratch = connection.home().prepareStatement("SELECT ?");
        }
        parameter.bind(scratch, 1);
    }

    /** The values as they are now, all of which must have been set. */
    static List<Parameter> complete(@Nullable Parameter[] values) throws SQLException {
        for (int i = 0; i < values.length; i++) {
            if (values[i] == null) {
                throw JdbcErrors.invalid("No value specified for parameter " + (i + 1) + ".");
            }
        }
        return List.of(values);
    }

    private List<Parameter> soFar() {
        return Arrays.stream(values)
                .map(value -> value == null ? UNKNOWN : value)
                .toList();
    }

    @Override
    public boolean execute() throws SQLException {
        checkOpen();
        return run(script, complete(values));
    }

    @Override
    public void addBatch() throws SQLException {
        checkOpen();
        if (batch == null) {
            batch = new ArrayList<>();
        }
        batch.add(complete(values));
    }

    @Override
    public long[] executeLargeBatch() throws SQLException {
        List<List<Parameter>> entries = Objects.requireNonNullElse(batch, List.of());
        batch = null;
        return runBatch(() -> connection.engine.batches().ofValues(script, entries, getQueryTimeout()));
    }

    @Override
    public @Nullable ResultSetMetaData getMetaData() throws SQLException {
        ResultSet rows = getResultSet();
        if (rows != null && !rows.isClosed()) {
            return rows.getMetaData();
        }
        return connection.engine.describe(script, soFar(), PreparedStatement::getMetaData);
    }

    @Override
    public ParameterMetaData getParameterMetaData() throws SQLException {
        checkOpen();
        return connection.engine.describe(script, soFar(), PreparedStatement::getParameterMetaData);
    }

    @Override
    final boolean runText(String sql, GeneratedKeys keys) throws SQLException {
        throw takesNoText();
    }

    private static SQLException takesNoText() {
        return new PSQLException(
                "Can't use query methods that take a query string on a PreparedStatement.",
                PSQLState.WRONG_OBJECT_TYPE);
    }

    /** The SQL with its values, as pgjdbc shows it; logging tools rely on that. */
    @Override
    public String toString() {
        return connection.engine.show(script, Arrays.asList(values));
    }

    @Override
    public ResultSet executeQuery() throws SQLException {
        execute();
        return onlyRows();
    }

    @Override
    public long executeLargeUpdate() throws SQLException {
        execute();
        return onlyCount();
    }

    @Override
    public int executeUpdate() throws SQLException {
        return narrow(executeLargeUpdate());
    }

    @Override
    public void addBatch(String sql) throws SQLException {
        throw takesNoText();
    }

    @Override
    public void clearBatch() throws SQLException {
        batch = null;
    }

    @Override
    public void clearParameters() throws SQLException {
        Arrays.fill(values, null);
    }
}
