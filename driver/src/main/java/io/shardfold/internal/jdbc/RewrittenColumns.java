package io.shardfold.internal.jdbc;

import io.shardfold.internal.engine.Engine;
import io.shardfold.internal.exec.Request;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGResultSetMetaData;

/**
 * The columns of a query that was rewritten. Names and types came with the rows. What the rewrite can lose, the table
 * behind a column and its type modifier, is asked of home, which describes the user's own statement on first need.
 */
final class RewrittenColumns implements ResultSetMetaData, PGResultSetMetaData {
    private final ResultSetMetaData received;
    private final Engine engine;
    private final Request query;
    private @Nullable ResultSetMetaData described;

    RewrittenColumns(ResultSetMetaData received, Engine engine, Request query) {
        this.received = received;
        this.engine = engine;
        this.query = query;
    }

    private ResultSetMetaData described() throws SQLException {
        if (described == null) {
            described = Objects.requireNonNullElse(engine.describe(query), received);
        }
        return described;
    }

    @Override
    public int getColumnCount() throws SQLException {
        return received.getColumnCount();
    }

    @Override
    public String getColumnLabel(int column) throws SQLException {
        return received.getColumnLabel(column);
    }

    @Override
    public String getColumnName(int column) throws SQLException {
        return received.getColumnName(column);
    }

    @Override
    public int getColumnType(int column) throws SQLException {
        return received.getColumnType(column);
    }

    @Override
    public String getColumnClassName(int column) throws SQLException {
        return received.getColumnClassName(column);
    }

    @Override
    public boolean isCaseSensitive(int column) throws SQLException {
        return received.isCaseSensitive(column);
    }

    @Override
    public boolean isSearchable(int column) throws SQLException {
        return received.isSearchable(column);
    }

    @Override
    public boolean isCurrency(int column) throws SQLException {
        return received.isCurrency(column);
    }

    @Override
    public boolean isSigned(int column) throws SQLException {
        return received.isSigned(column);
    }

    @Override
    public boolean isReadOnly(int column) throws SQLException {
        return received.isReadOnly(column);
    }

    @Override
    public boolean isWritable(int column) throws SQLException {
        return received.isWritable(column);
    }

    @Override
    public boolean isDefinitelyWritable(int column) throws SQLException {
        return received.isDefinitelyWritable(column);
    }

    @Override
    public String getSchemaName(int column) throws SQLException {
        return received.getSchemaName(column);
    }

    @Override
    public String getCatalogName(int column) throws SQLException {
        return received.getCatalogName(column);
    }

    @Override
    public int getFormat(int column) throws SQLException {
        return received.unwrap(PGResultSetMetaData.class).getFormat(column);
    }

    @Override
    public String getColumnTypeName(int column) throws SQLException {
        return described().getColumnTypeName(column);
    }

    @Override
    public int getPrecision(int column) throws SQLException {
        return described().getPrecision(column);
    }

    @Override
    public int getScale(int column) throws SQLException {
        return described().getScale(column);
    }

    @Override
    public int getColumnDisplaySize(int column) throws SQLException {
        return described().getColumnDisplaySize(column);
    }

    @Override
    public int isNullable(int column) throws SQLException {
        return described().isNullable(column);
    }

    @Override
    public boolean isAutoIncrement(int column) throws SQLException {
        return described().isAutoIncrement(column);
    }

    @Override
    public String getTableName(int column) throws SQLException {
        return described().getTableName(column);
    }

    @Override
    public String getBaseColumnName(int column) throws SQLException {
        return described().unwrap(PGResultSetMetaData.class).getBaseColumnName(column);
    }

    @Override
    public String getBaseTableName(int column) throws SQLException {
        return described().unwrap(PGResultSetMetaData.class).getBaseTableName(column);
    }

    @Override
    public String getBaseSchemaName(int column) throws SQLException {
        return described().unwrap(PGResultSetMetaData.class).getBaseSchemaName(column);
    }

    @Override
    public <T> T unwrap(Class<T> type) throws SQLException {
        return type.isInstance(this) ? type.cast(this) : described().unwrap(type);
    }

    @Override
    public boolean isWrapperFor(Class<?> type) throws SQLException {
        return type.isInstance(this) || received.isWrapperFor(type);
    }
}
