package io.shardfold.internal.jdbc;

import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.engine.Answer;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.pg.DetachedArray;
import io.shardfold.internal.pg.LargeObjects;
import java.sql.Array;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PSQLException;
import org.postgresql.util.PSQLState;

/**
 * Rows from one server. It differs from pgjdbc's result set, which it wraps, only where that would lead to the server's
 * own connection, and for large objects, which live on home whichever node holds the row.
 */
class ShardfoldResultSet extends ColumnUpdaters {
    private final ShardfoldStatement statement;
    private final Answer answer;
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
            return new UpdatableResultSet(statement, answer, options);
        }
        Result result = answer.result();
        if (result.parts().size() == 1 && result.order() == null) {
            return new ShardfoldResultSet(statement, answer);
        }
        return options.type() == TYPE_FORWARD_ONLY
                ? new MergedResultSet(statement, answer, options)
                : new ScrollingResultSet(statement, answer, options);
    }

    /** Wraps rows that pgjdbc made itself: metadata, the elements of an array, or a fetched cursor. */
    static ResultSet ofDriver(ShardfoldConnection connection, ResultSet rows) throws SQLException {
        ShardfoldStatement owner = new ShardfoldStatement(connection, ResultOptions.DEFAULT);
        return new ShardfoldResultSet(owner, Answer.of(Result.ofRows(rows)));
    }

    @Override
    ResultSet row() throws SQLException {
        return first;
    }

    @Override
    void change(int column, @Nullable Object value) throws SQLException {
        throw readOnly();
    }

    private SQLException readOnly() throws SQLException {
        checkOpen();
        return new PSQLException(
                "ResultSets with concurrency CONCUR_READ_ONLY cannot be updated.", PSQLState.INVALID_CURSOR_STATE);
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
        ResultSetMetaData received = first.getMetaData();
        Request request = answer.request();
        if (request == null || !answer.rewritten()) {
            return received;
        }
        if (columns == null) {
            columns = new RewrittenColumns(received, statement.connection.engine, request).proxy;
        }
        return columns;
    }

    @Override
    public Statement getStatement() throws SQLException {
        checkOpen();
        return statement.asGiven();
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
    public boolean isClosed() throws SQLException {
        return first.isClosed();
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
    public boolean previous() throws SQLException {
        return first.previous();
    }

    @Override
    public boolean first() throws SQLException {
        return first.first();
    }

    @Override
    public boolean last() throws SQLException {
        return first.last();
    }

    @Override
    public boolean absolute(int row) throws SQLException {
        return first.absolute(row);
    }

    @Override
    public boolean relative(int rows) throws SQLException {
        return first.relative(rows);
    }

    @Override
    public void beforeFirst() throws SQLException {
        first.beforeFirst();
    }

    @Override
    public void afterLast() throws SQLException {
        first.afterLast();
    }

    @Override
    public boolean isBeforeFirst() throws SQLException {
        return first.isBeforeFirst();
    }

    @Override
    public boolean isFirst() throws SQLException {
        return first.isFirst();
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
    public boolean isAfterLast() throws SQLException {
        return first.isAfterLast();
    }

    @Override
    public int getRow() throws SQLException {
        return first.getRow();
    }

    @Override
    public boolean wasNull() throws SQLException {
        return first.wasNull();
    }

    @Override
    public int findColumn(String label) throws SQLException {
        return first.findColumn(label);
    }

    @Override
    public @Nullable SQLWarning getWarnings() throws SQLException {
        return first.getWarnings();
    }

    @Override
    public void clearWarnings() throws SQLException {
        first.clearWarnings();
    }

    @Override
    public @Nullable String getCursorName() throws SQLException {
        return first.getCursorName();
    }

    @Override
    public void setFetchDirection(int direction) throws SQLException {
        first.setFetchDirection(direction);
    }

    @Override
    public int getFetchDirection() throws SQLException {
        return first.getFetchDirection();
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

    @Override
    public int getType() throws SQLException {
        return first.getType();
    }

    @Override
    public int getConcurrency() throws SQLException {
        return first.getConcurrency();
    }

    @Override
    public int getHoldability() throws SQLException {
        return first.getHoldability();
    }

    @Override
    public boolean rowUpdated() throws SQLException {
        return first.rowUpdated();
    }

    @Override
    public boolean rowInserted() throws SQLException {
        return first.rowInserted();
    }

    @Override
    public boolean rowDeleted() throws SQLException {
        return first.rowDeleted();
    }

    @Override
    public void insertRow() throws SQLException {
        throw readOnly();
    }

    @Override
    public void updateRow() throws SQLException {
        throw readOnly();
    }

    @Override
    public void deleteRow() throws SQLException {
        throw readOnly();
    }

    @Override
    public void refreshRow() throws SQLException {
        throw readOnly();
    }

    @Override
    public void cancelRowUpdates() throws SQLException {
        checkOpen();
    }

    @Override
    public void moveToInsertRow() throws SQLException {
        throw readOnly();
    }

    @Override
    public void moveToCurrentRow() throws SQLException {
        throw readOnly();
    }
}
