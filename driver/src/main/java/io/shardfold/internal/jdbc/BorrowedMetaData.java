package io.shardfold.internal.jdbc;

import io.shardfold.internal.core.Forwarding;
import io.shardfold.internal.core.Forwarding.Receives;
import io.shardfold.internal.engine.Engine;
import io.shardfold.internal.exec.Request;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGResultSetMetaData;

/**
 * The columns of rows from a borrowed connection. pgjdbc looks some facts up on first need, and once the rows are closed
 * another session may have that connection. Home describes the statement then.
 */
abstract class BorrowedMetaData implements ResultSetMetaData, PGResultSetMetaData {
    static final Forwarding<BorrowedMetaData> FACTORY = Forwarding.of(BorrowedMetaData.class);

    private final ResultSet rows;
    private final ResultSetMetaData received;
    private final Engine engine;
    private final Request statement;
    private @Nullable ResultSetMetaData described;

    BorrowedMetaData(ResultSet rows, Engine engine, Request statement) throws SQLException {
        this.rows = rows;
        this.received = rows.getMetaData();
        this.engine = engine;
        this.statement = statement;
    }

    @Receives(
            "getColumnCount getColumnLabel getColumnName getSchemaName getCatalogName isReadOnly isWritable isDefinitelyWritable")
    final ResultSetMetaData received() {
        return received;
    }

    @Receives("""
            getColumnType getColumnTypeName getColumnClassName getColumnDisplaySize getPrecision getScale getTableName
            isAutoIncrement isCaseSensitive isCurrency isNullable isSearchable isSigned""")
    final ResultSetMetaData lookingUp() throws SQLException {
        if (described == null && rows.isClosed() && !engine.session().isClosed()) {
            described = engine.describe(statement);
        }
        return described == null ? received : described;
    }

    @Receives("getBaseColumnName getBaseTableName getBaseSchemaName")
    final PGResultSetMetaData pgLookingUp() throws SQLException {
        return (PGResultSetMetaData) lookingUp();
    }

    @Receives("getFormat")
    final PGResultSetMetaData pgReceived() {
        return (PGResultSetMetaData) received;
    }

    @Override
    public <T> T unwrap(Class<T> type) throws SQLException {
        return type.isInstance(this) ? type.cast(this) : lookingUp().unwrap(type);
    }

    @Override
    public boolean isWrapperFor(Class<?> type) throws SQLException {
        return received.isWrapperFor(type);
    }
}
