package io.shardfold.internal.jdbc;

import io.shardfold.internal.core.Forwarding;
import io.shardfold.internal.core.Forwarding.Receives;
import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.Proxies;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.engine.CallableText;
import java.lang.reflect.Method;
import java.sql.CallableStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PSQLException;
import org.postgresql.util.PSQLState;

/** A call of a function or a procedure, whose outputs come back as one row. */
abstract class ShardfoldCallableStatement extends ShardfoldPreparedStatement implements CallableStatement {
    static final Forwarding<ShardfoldCallableStatement> FACTORY = Forwarding.of(ShardfoldCallableStatement.class);

    private final boolean mayHaveOutputs;

    /** The type of each output, by parameter index. */
    private final TreeMap<Integer, Integer> outputTypes = new TreeMap<>();

    /** Read at once, because reading a cursor fetches and closes it. */
    private final Map<Integer, @Nullable Object> outputs = new HashMap<>();

    private @Nullable ResultSet row;
    private boolean anyRead;

    ShardfoldCallableStatement(ShardfoldConnection connection, CallableText call, ResultOptions options)
            throws SQLException {
        super(connection, call.script(), options);
        this.mayHaveOutputs = call.mayHaveOutputs();
    }

    /** All that {@link CallableStatement} adds names an output by its index or, as with pgjdbc, is not implemented. */
    @Receives("get.+ set.+ registerOutParameter")
    final CallableStatement byParameter() {
        return Proxies.of(CallableStatement.class, this::answer);
    }

    private @Nullable Object answer(Method method, Object[] arguments) throws SQLException {
        if (!(arguments[0] instanceof Integer index)) {
            throw JdbcErrors.notImplemented("A parameter by name");
        }
        if (method.getName().equals("registerOutParameter")) {
            register(index, (int) arguments[1]);
            return null;
        }
        return read(index, method, arguments);
    }

    /** Each getter has a twin in {@link ResultSet}. */
    private @Nullable Object read(int index, Method getter, Object[] arguments) throws SQLException {
        ResultSet rows = outputs(index);
        Class<?> type = arguments[arguments.length - 1] instanceof Class<?> asked ? asked : null;
        if (getter.getName().equals("getObject") && (type == null || type == ResultSet.class)) {
            rows.getString(column(index)); // for wasNull
            return type == null ? outputs.get(index) : type.cast(outputs.get(index));
        }
        arguments[0] = column(index);
        try {
            return Proxies.call(
                    rows, ResultSet.class.getMethod(getter.getName(), getter.getParameterTypes()), arguments);
        } catch (NoSuchMethodException e) {
            throw JdbcErrors.notImplemented(getter.getName());
        }
    }

    private void register(int index, int sqlType) throws SQLException {
        checkOpen();
        if (!mayHaveOutputs) {
            throw new PSQLException(
                    "This statement does not declare an OUT parameter.  Use { ?= call ... } to declare one.",
                    PSQLState.STATEMENT_NOT_ALLOWED_IN_FUNCTION_CALL);
        }
        checkIndex(index);
        outputTypes.put(index, reportedAs(sqlType));
    }

    /** The one among synonyms that result metadata reports. */
    private static int reportedAs(int sqlType) {
        return switch (sqlType) {
            case Types.TINYINT -> Types.SMALLINT;
            case Types.LONGVARCHAR -> Types.VARCHAR;
            case Types.DECIMAL -> Types.NUMERIC;
            case Types.FLOAT -> Types.DOUBLE;
            case Types.VARBINARY, Types.LONGVARBINARY -> Types.BINARY;
            case Types.BOOLEAN -> Types.BIT;
            default -> sqlType;
        };
    }

    @Override
    public boolean execute() throws SQLException {
        if (outputTypes.isEmpty()) {
            return super.execute();
        }
        row = null;
        anyRead = false;
        @Nullable Parameter[] arguments = values.clone();
        for (int index : outputTypes.keySet()) {
            arguments[index - 1] = Objects.requireNonNullElse(arguments[index - 1], CallableText.OUTPUT);
        }
        CallableText.BoundCall call = CallableText.bind(script, complete(arguments));
        ResultSet rows = run(call.script(), call.parameters()) ? getResultSet() : null;
        if (rows == null || !rows.next()) {
            throw new PSQLException("A CallableStatement was executed with nothing returned.", PSQLState.NO_DATA);
        }
        readOutputs(rows);
        row = rows;
        getMoreResults(KEEP_CURRENT_RESULT);
        return false;
    }

    private void readOutputs(ResultSet rows) throws SQLException {
        ResultSetMetaData columns = rows.getMetaData();
        if (columns.getColumnCount() != outputTypes.size()) {
            throw new PSQLException(
                    "A CallableStatement was executed with an invalid number of parameters", PSQLState.SYNTAX_ERROR);
        }
        for (Map.Entry<Integer, Integer> output : outputTypes.entrySet()) {
            int column = column(output.getKey());
            int actual = columns.getColumnType(column);
            int registered = output.getValue();
            Object value = rows.getObject(column);
            if (actual == Types.DOUBLE && registered == Types.REAL) {
                value = value == null ? null : ((Double) value).floatValue();
            } else if (actual != registered && !(actual == Types.REF_CURSOR && registered == Types.OTHER)) {
                throw new PSQLException(
                        "A CallableStatement function was executed and the out parameter %d was of type java.sql.Types=%d however type java.sql.Types=%d was registered."
                                .formatted(column, actual, registered),
                        PSQLState.DATA_TYPE_MISMATCH);
            }
            outputs.put(output.getKey(), value);
        }
    }

    @Override
    public long executeLargeUpdate() throws SQLException {
        execute();
        return mayHaveOutputs ? 0 : onlyCount();
    }

    private int column(int index) {
        return outputTypes.headMap(index).size() + 1;
    }

    /** The row of outputs; fails unless this parameter is among them. */
    private ResultSet outputs(int index) throws SQLException {
        checkOpen();
        if (!outputTypes.containsKey(index)) {
            throw new PSQLException(
                    "A CallableStatement was declared, but no call to registerOutParameter(%d, <some type>) was made."
                            .formatted(index),
                    PSQLState.OBJECT_NOT_IN_STATE);
        }
        if (row == null) {
            throw new PSQLException(
                    "Results cannot be retrieved from a CallableStatement before it is executed.", PSQLState.NO_DATA);
        }
        anyRead = true;
        return row;
    }

    @Override
    public boolean wasNull() throws SQLException {
        if (row == null || !anyRead) {
            throw new PSQLException("wasNull cannot be call before fetching a result.", PSQLState.OBJECT_NOT_IN_STATE);
        }
        return row.wasNull();
    }

    @Override
    public void clearParameters() throws SQLException {
        super.clearParameters();
        outputTypes.clear();
    }
}
