package io.shardfold.internal.jdbc;

import io.shardfold.internal.core.Forwarding;
import io.shardfold.internal.core.Forwarding.Receives;
import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.Proxies;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.engine.GeneratedKeys;
import io.shardfold.internal.engine.Script;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.io.StringReader;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.sql.Array;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.Date;
import java.sql.ParameterMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.SQLXML;
import java.sql.Time;
import java.sql.Timestamp;
import java.sql.Types;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Calendar;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.postgresql.jdbc.PreferQueryMode;
import org.postgresql.util.ByteStreamWriter;
import org.postgresql.util.PGobject;
import org.postgresql.util.PSQLException;
import org.postgresql.util.PSQLState;

/** A prepared statement. It holds only values: the server, and so pgjdbc's statement, is chosen on each run. */
abstract class ShardfoldPreparedStatement extends ShardfoldStatement implements PreparedStatement {
    static final Forwarding<ShardfoldPreparedStatement> FACTORY = Forwarding.of(ShardfoldPreparedStatement.class);

    /** Stands in for a value that has not been set, when a statement is described. */
    private static final Parameter UNKNOWN = new Parameter.Untyped(null);

    final Script script;
    final @Nullable Parameter[] values;
    private @Nullable List<List<Parameter>> batch;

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

    /** The forms of these setters that are not written below are not implemented, as with pgjdbc. */
    @Receives(
            "setCharacterStream setAsciiStream setClob setNString setNCharacterStream setNClob setRef setRowId setURL")
    final PreparedStatement notImplemented() {
        return Proxies.of(PreparedStatement.class, (method, arguments) -> {
            throw JdbcErrors.notImplemented(method.getName() + " with these arguments");
        });
    }

    private void set(int index, Parameter parameter) throws SQLException {
        checkIndex(index);
        values[index - 1] = parameter;
    }

    final void checkIndex(int index) throws SQLException {
        checkOpen();
        if (index < 1 || index > values.length) {
            throw JdbcErrors.noSuchIndex(index, values.length);
        }
    }

    /**
     * pgjdbc rejects a value in the setter, where the transaction survives it, and so must we. */
    private void setChecked(int index, Parameter parameter) throws SQLException {
        if (!RecordedParameters.alwaysBinds(parameter)) {
            connection.session.tryBinding(parameter);
        }
        set(index, parameter);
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

    @Override
    public void setObject(int index, @Nullable Object value) throws SQLException {
        if (value instanceof ByteStreamWriter writer) {
            setBytes(index, ValueStreams.bytes(writer));
        } else if (!setLargeObject(index, value)) {
            setChecked(index, RecordedParameters.ofObject(value));
        }
    }

    @Override
    public void setObject(int index, @Nullable Object value, int sqlType, int scale) throws SQLException {
        if (value instanceof InputStream stream && sqlType == Types.BLOB) {
            setBlob(index, stream);
        } else if (value instanceof InputStream stream && sqlType == Types.LONGVARCHAR) {
            setString(index, new String(ValueStreams.bytes(stream, ValueStreams.ALL), StandardCharsets.UTF_8));
        } else if (value instanceof ByteStreamWriter writer) {
            setObject(index, ValueStreams.bytes(writer), sqlType, scale);
        } else if (!setLargeObject(index, value)) {
            setChecked(index, RecordedParameters.ofObject(value, sqlType, scale));
        }
    }

    private boolean setLargeObject(int index, @Nullable Object value) throws SQLException {
        if (value instanceof Blob blob) {
            setBlob(index, blob);
            return true;
        }
        if (value instanceof Clob clob) {
            setClob(index, clob);
            return true;
        }
        return false;
    }

    @Override
    public void setBlob(int index, @Nullable InputStream value, long length) throws SQLException {
        checkOpen();
        if (value == null) {
            setNull(index, Types.BLOB);
        } else {
            setLong(index, ValueStreams.store(connection.getLargeObjectAPI(), value, length));
        }
    }

    @Override
    public void setBlob(int index, @Nullable Blob value) throws SQLException {
        try (InputStream bytes = value == null ? null : value.getBinaryStream()) {
            setBlob(index, bytes, value == null ? 0 : value.length());
        } catch (IOException e) {
            throw JdbcErrors.unreadable(e);
        }
    }

    @Override
    public void setClob(int index, @Nullable Clob value) throws SQLException {
        if (value == null) {
            setNull(index, Types.CLOB);
        } else {
            String text = ValueStreams.text(value.getCharacterStream(), ValueStreams.ALL);
            setBlob(index, new ByteArrayInputStream(text.getBytes(StandardCharsets.UTF_8)));
        }
    }

    @Override
    public void setBinaryStream(int index, @Nullable InputStream value, long length) throws SQLException {
        byte[] bytes = value == null ? null : ValueStreams.bytes(value, length);
        if (bytes != null && length != ValueStreams.ALL && bytes.length < length) {
            throw JdbcErrors.invalid("Premature end of input stream, expected %d bytes, but only read %d."
                    .formatted(length, bytes.length));
        }
        setBytes(index, bytes);
    }

    @Override
    public void setDate(int index, @Nullable Date value, @Nullable Calendar calendar) throws SQLException {
        set(index, RecordedParameters.inZone(value, Types.DATE, calendar));
    }

    @Override
    public void setTime(int index, @Nullable Time value, @Nullable Calendar calendar) throws SQLException {
        set(index, RecordedParameters.inZone(value, Types.TIME, calendar));
    }

    @Override
    public void setTimestamp(int index, @Nullable Timestamp value, @Nullable Calendar calendar) throws SQLException {
        set(index, RecordedParameters.inZone(value, Types.TIMESTAMP, calendar));
    }

    @Override
    public void setObject(int index, @Nullable Object value, int sqlType) throws SQLException {
        setObject(index, value, sqlType, -1);
    }

    @Override
    public void setNull(int index, int sqlType) throws SQLException {
        setNull(index, sqlType, null);
    }

    @Override
    public void setNull(int index, int sqlType, @Nullable String typeName) throws SQLException {
        setChecked(index, RecordedParameters.ofNull(sqlType, typeName));
    }

    @Override
    public void setBoolean(int index, boolean value) throws SQLException {
        set(index, RecordedParameters.of(value, Types.BOOLEAN, PreparedStatement::setBoolean));
    }

    @Override
    public void setByte(int index, byte value) throws SQLException {
        setShort(index, value);
    }

    @Override
    public void setShort(int index, short value) throws SQLException {
        set(index, RecordedParameters.of(value));
    }

    @Override
    public void setInt(int index, int value) throws SQLException {
        set(index, RecordedParameters.of(value));
    }

    @Override
    public void setLong(int index, long value) throws SQLException {
        set(index, RecordedParameters.of(value));
    }

    @Override
    public void setFloat(int index, float value) throws SQLException {
        set(index, RecordedParameters.of(value, Types.REAL, PreparedStatement::setFloat));
    }

    @Override
    public void setDouble(int index, double value) throws SQLException {
        set(index, RecordedParameters.of(value, Types.DOUBLE, PreparedStatement::setDouble));
    }

    @Override
    public void setBigDecimal(int index, @Nullable BigDecimal value) throws SQLException {
        set(index, RecordedParameters.of(value));
    }

    @Override
    public void setString(int index, @Nullable String value) throws SQLException {
        set(index, RecordedParameters.of(value));
    }

    @Override
    public void setBytes(int index, byte @Nullable [] value) throws SQLException {
        set(index, RecordedParameters.of(value, Types.VARBINARY, PreparedStatement::setBytes));
    }

    @Override
    public void setArray(int index, @Nullable Array value) throws SQLException {
        set(index, RecordedParameters.of(value));
    }

    @Override
    public void setSQLXML(int index, @Nullable SQLXML value) throws SQLException {
        PGobject xml = new PGobject();
        xml.setType("xml");
        xml.setValue(value == null ? null : value.getString());
        setObject(index, xml);
    }

    @Override
    public void setDate(int index, @Nullable Date value) throws SQLException {
        setDate(index, value, null);
    }

    @Override
    public void setTime(int index, @Nullable Time value) throws SQLException {
        setTime(index, value, null);
    }

    @Override
    public void setTimestamp(int index, @Nullable Timestamp value) throws SQLException {
        setTimestamp(index, value, null);
    }

    @Override
    public void setBlob(int index, @Nullable InputStream value) throws SQLException {
        setBlob(index, value, ValueStreams.ALL);
    }

    @Override
    public void setBinaryStream(int index, @Nullable InputStream value) throws SQLException {
        setBinaryStream(index, value, ValueStreams.ALL);
    }

    @Override
    public void setBinaryStream(int index, @Nullable InputStream value, int length) throws SQLException {
        setBinaryStream(index, value, (long) length);
    }

    @Override
    public void setCharacterStream(int index, @Nullable Reader value) throws SQLException {
        String text = value == null ? null : ValueStreams.text(value, ValueStreams.ALL);
        set(
                index,
                RecordedParameters.of(
                        text,
                        Types.LONGVARCHAR,
                        (statement, i, all) -> statement.setCharacterStream(i, new StringReader(all))));
    }

    @Override
    public void setCharacterStream(int index, @Nullable Reader value, int length) throws SQLException {
        setString(index, value == null ? null : ValueStreams.text(value, length));
    }

    @Override
    public void setAsciiStream(int index, @Nullable InputStream value, int length) throws SQLException {
        setString(index, value == null ? null : ValueStreams.ascii(value, length));
    }

    @Override
    @Deprecated
    public void setUnicodeStream(int index, @Nullable InputStream value, int length) throws SQLException {
        setCharacterStream(index, value == null ? null : new InputStreamReader(value, StandardCharsets.UTF_8), length);
    }
}
