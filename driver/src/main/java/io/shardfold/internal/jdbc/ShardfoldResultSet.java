package io.shardfold.internal.jdbc;

import io.shardfold.internal.core.Forwarding;
import io.shardfold.internal.core.Forwarding.Receives;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.engine.Answer;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.pg.DetachedArray;
import io.shardfold.internal.pg.LargeObjects;
import io.shardfold.internal.session.Session;
import java.sql.Array;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Rows from one server. It differs from pgjdbc's result set, which it wraps, only where that would lead to the server's
 * own connection, and for large objects, which live on home whichever node holds the row.
 */
abstract class ShardfoldResultSet implements ResultSet {
    private static final Forwarding<ShardfoldResultSet> FACTORY = Forwarding.of(ShardfoldResultSet.class);

    final ShardfoldStatement statement;
    final Answer answer;
    private final ResultSet first;
    private @Nullable ResultSetMetaData columns;

    /** As the application set it. The parts may have been fetched whole. */
    private int fetchSize;

    ShardfoldResultSet(ShardfoldStatement statement, Answer answer) {
        this.statement = statement;
        this.answer = answer;
        this.first = answer.result().parts().get(0);
        this.fetchSize = statement.options().fetchSize();
    }

    static ShardfoldResultSet of(ShardfoldStatement statement, Answer answer, ResultOptions options)
            throws SQLException {
        if (options.concurrency() == CONCUR_UPDATABLE) {
            return UpdatableResultSet.FACTORY.create(statement, answer, options);
        }
        Result result = answer.result();
        if (result.parts().size() == 1 && result.order() == null) {
            return FACTORY.create(statement, answer);
        }
        return options.type() == TYPE_FORWARD_ONLY
                ? MergedResultSet.FACTORY.create(statement, answer, options)
                : ScrollingResultSet.FACTORY.create(statement, answer, options);
    }

    /** Wraps rows that pgjdbc made itself: metadata, the elements of an array, or a fetched cursor. */
    static ResultSet ofDriver(ShardfoldConnection connection, ResultSet rows) throws SQLException {
        ShardfoldStatement owner = new ShardfoldStatement(connection, ResultOptions.DEFAULT);
        return FACTORY.create(owner, Answer.of(Result.ofRows(rows)));
    }

    /** The result set of pgjdbc's that is on the current row. pgjdbc converts every value. */
    @Receives("""
            getString getBoolean getByte getShort getInt getLong getFloat getDouble getBigDecimal getBytes getDate
            getTime getTimestamp getAsciiStream getUnicodeStream getBinaryStream getCharacterStream getRef getURL
            getRowId getNClob getSQLXML getNString getNCharacterStream""")
    ResultSet row() throws SQLException {
        return first;
    }

    /** It is never updatable, so it refuses every change. A subclass with several parts does its own moving. */
    @Receives("""
            isClosed previous first last absolute relative beforeFirst afterLast isBeforeFirst isFirst isAfterLast
            getRow wasNull findColumn getWarnings clearWarnings getCursorName setFetchDirection getFetchDirection
            getType getConcurrency getHoldability rowUpdated rowInserted rowDeleted insertRow updateRow deleteRow
            refreshRow moveToInsertRow moveToCurrentRow cancelRowUpdates""")
    final ResultSet firstPart() {
        return first;
    }

    @Receives("update.+")
    ResultSet updater() {
        return first;
    }

    @Override
    public @Nullable Object getObject(int column) throws SQLException {
        return detach(row().getObject(column));
    }

    @Override
    public @Nullable Object getObject(int column, Map<String, Class<?>> map) throws SQLException {
        return detach(row().getObject(column, map));
    }

    @Override
    public <T> @Nullable T getObject(int column, Class<T> type) throws SQLException {
        Object value = row().getObject(column, type);
        if (type == Blob.class || type == Clob.class) {
            return type.cast(type == Blob.class ? getBlob(column) : getClob(column));
        }
        return type.cast(detach(value));
    }

    @Override
    public @Nullable Array getArray(int column) throws SQLException {
        return (Array) detach(row().getArray(column));
    }

    @Override
    public @Nullable Blob getBlob(int column) throws SQLException {
        long oid = row().getLong(column);
        return wasNull() ? null : LargeObjects.blob(statement.connection.largeObjectHost(), oid);
    }

    @Override
    public @Nullable Clob getClob(int column) throws SQLException {
        long oid = row().getLong(column);
        return wasNull() ? null : LargeObjects.clob(statement.connection.largeObjectHost(), oid);
    }

    @Override
    public @Nullable Object getObject(String label) throws SQLException {
        return getObject(findColumn(label));
    }

    @Override
    public @Nullable Object getObject(String label, Map<String, Class<?>> map) throws SQLException {
        return getObject(findColumn(label), map);
    }

    @Override
    public @Nullable Blob getBlob(String label) throws SQLException {
        return getBlob(findColumn(label));
    }

    @Override
    public @Nullable Clob getClob(String label) throws SQLException {
        return getClob(findColumn(label));
    }

    @Override
    public @Nullable Array getArray(String label) throws SQLException {
        return getArray(findColumn(label));
    }

    @Override
    public <T> @Nullable T getObject(String label, Class<T> type) throws SQLException {
        return getObject(findColumn(label), type);
    }

    private @Nullable Object detach(@Nullable Object value) throws SQLException {
        if (value != null && DetachedArray.isArrayOfPgjdbc(value)) {
            return statement.connection.detach((Array) value);
        }
        // Testing for an interface is slow, and nearly every value is one of these two.
        if (value instanceof Number || value instanceof String) {
            return value;
        }
        return value instanceof ResultSet cursor ? ofDriver(statement.connection, cursor) : value;
    }

    @Override
    public ResultSetMetaData getMetaData() throws SQLException {
        Request request = answer.request();
        Session session = statement.connection.session;
        ResultSetMetaData received =
                request != null && session.shares() && !session.pgjdbc().equals(connectionOfRows())
                        ? BorrowedMetaData.FACTORY.create(first, statement.connection.engine, request)
                        : first.getMetaData();
        if (request == null || !answer.rewritten()) {
            return received;
        }
        if (columns == null) {
            columns = new RewrittenQueryMetaData(received, statement.connection.engine, request).proxy;
        }
        return columns;
    }

    private @Nullable Connection connectionOfRows() throws SQLException {
        Statement source = first.getStatement();
        return source == null ? null : source.getConnection();
    }

    @Override
    public Statement getStatement() throws SQLException {
        checkOpen();
        return statement;
    }

    final void noteFetch() {
        statement.connection.engine.session().fetches();
    }

    final SQLException fetchFailed(SQLException error) throws SQLException {
        return statement.connection.engine.session().explainFetch(answer.result(), error);
    }

    final void checkOpen() throws SQLException {
        if (isClosed()) {
            throw JdbcErrors.closed("ResultSet");
        }
    }

    @Override
    public void close() throws SQLException {
        if (!isClosed()) {
            answer.result().close();
            statement.resultClosed();
        }
    }

    @Override
    public <T> T unwrap(Class<T> type) throws SQLException {
        return JdbcErrors.requireInstance(this, type);
    }

    @Override
    public boolean isWrapperFor(Class<?> type) {
        return type.isInstance(this);
    }

    @Override
    public boolean next() throws SQLException {
        noteFetch();
        try {
            return first.next();
        } catch (SQLException e) {
            throw fetchFailed(e);
        }
    }

    @Override
    public boolean isLast() throws SQLException {
        try {
            return first.isLast();
        } catch (SQLException e) {
            throw fetchFailed(e);
        }
    }

    @Override
    public void setFetchSize(int rows) throws SQLException {
        for (ResultSet part : answer.result().parts()) {
            part.setFetchSize(rows);
        }
        fetchSize = rows;
    }

    @Override
    public int getFetchSize() throws SQLException {
        checkOpen();
        return fetchSize;
    }
}
