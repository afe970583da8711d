package io.shardfold.internal.jdbc;

import io.shardfold.internal.core.ResultOptions;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.postgresql.PGStatement;

/** What can be set on a statement before it runs. */
abstract class StatementOptions implements Statement, PGStatement {
    final ShardfoldConnection connection;

    private ResultOptions options;
    private int timeoutSeconds;
    private int prepareThreshold;
    private int fetchDirection = ResultSet.FETCH_FORWARD;
    private boolean adaptiveFetch;
    private boolean poolable;

    StatementOptions(ShardfoldConnection connection, ResultOptions options) throws SQLException {
        this.connection = connection;
        this.options = options;
        this.timeoutSeconds = connection.getQueryTimeout();
        this.prepareThreshold = connection.getPrepareThreshold();
    }

    final ResultOptions options() {
        return options;
    }

    final void checkOpen() throws SQLException {
        if (isClosed()) {
            throw JdbcErrors.closed("statement");
        }
    }

    @Override
    public void setFetchSize(int rows) throws SQLException {
        checkOpen();
        options = options.withFetchSize(JdbcErrors.requireNotNegative(rows, "Fetch size"));
    }

    @Override
    public void setMaxRows(int rows) throws SQLException {
        checkOpen();
        options = options.withMaxRows(JdbcErrors.requireNotNegative(rows, "Maximum number of rows"));
    }

    @Override
    public void setMaxFieldSize(int bytes) throws SQLException {
        checkOpen();
        options = options.withMaxFieldSize(JdbcErrors.requireNotNegative(bytes, "The maximum field size"));
    }

    /** A hint that is only remembered: each server's connection prepares by the connection's threshold. */
    @Override
    public void setPrepareThreshold(int threshold) throws SQLException {
        checkOpen();
        prepareThreshold = threshold < 0 ? 1 : threshold;
    }

    @Override
    public int getFetchSize() throws SQLException {
        return options.fetchSize();
    }

    @Override
    public int getMaxRows() throws SQLException {
        checkOpen();
        return (int) options.maxRows();
    }

    @Override
    public void setLargeMaxRows(long rows) throws SQLException {
        setMaxRows((int) Math.max(-1, Math.min(rows, Integer.MAX_VALUE)));
    }

    @Override
    public long getLargeMaxRows() throws SQLException {
        return getMaxRows();
    }

    @Override
    public int getMaxFieldSize() throws SQLException {
        return options.maxFieldSize();
    }

    @Override
    public int getResultSetType() throws SQLException {
        return options.type();
    }

    @Override
    public int getResultSetConcurrency() throws SQLException {
        return options.concurrency();
    }

    @Override
    public int getResultSetHoldability() throws SQLException {
        return options.holdability();
    }

    @Override
    public void setQueryTimeout(int seconds) throws SQLException {
        checkOpen();
        timeoutSeconds = JdbcErrors.requireNotNegative(seconds, "Query timeout");
    }

    @Override
    public int getQueryTimeout() throws SQLException {
        checkOpen();
        return timeoutSeconds;
    }

    @Override
    public void setFetchDirection(int direction) throws SQLException {
        if (direction < ResultSet.FETCH_FORWARD || direction > ResultSet.FETCH_UNKNOWN) {
            throw JdbcErrors.invalid("Invalid fetch direction constant: " + direction + ".");
        }
        fetchDirection = direction;
    }

    @Override
    public int getFetchDirection() throws SQLException {
        return fetchDirection;
    }

    @Override
    public void setPoolable(boolean poolable) throws SQLException {
        checkOpen();
        this.poolable = poolable;
    }

    @Override
    public boolean isPoolable() throws SQLException {
        checkOpen();
        return poolable;
    }

    @Override
    public void setCursorName(String name) throws SQLException {
        checkOpen();
    }

    @Override
    public Connection getConnection() throws SQLException {
        return connection;
    }

    @Override
    public int getPrepareThreshold() {
        return prepareThreshold;
    }

    @Override
    @Deprecated
    public void setUseServerPrepare(boolean use) throws SQLException {
        setPrepareThreshold(use ? 1 : 0);
    }

    @Override
    public boolean isUseServerPrepare() {
        return this instanceof PreparedStatement && prepareThreshold == 1;
    }

    @Override
    public void setAdaptiveFetch(boolean adaptiveFetch) {
        this.adaptiveFetch = adaptiveFetch;
    }

    @Override
    public boolean getAdaptiveFetch() {
        return adaptiveFetch;
    }

    @Override
    public long getLastOID() throws SQLException {
        checkOpen();
        return 0;
    }

    @Override
    public <T> T unwrap(Class<T> type) throws SQLException {
        return JdbcErrors.requireInstance(this, type);
    }

    @Override
    public boolean isWrapperFor(Class<?> type) {
        return type.isInstance(this);
    }
}
