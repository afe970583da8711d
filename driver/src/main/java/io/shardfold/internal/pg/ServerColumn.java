package io.shardfold.internal.pg;

import io.shardfold.internal.core.SqlWork;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.Field;
import org.postgresql.core.QueryExecutor;
import org.postgresql.jdbc.PgResultSetMetaData;
import org.postgresql.jdbc.PreferQueryMode;

/** A column as a server describes it. JDBC gives neither the OID of its type nor the type's modifier. */
public record ServerColumn(String label, int typeOid, int modifier) {
    /** Takes what pgjdbc's {@code getMetaData} gives, which is null for a statement without rows. */
    public static List<ServerColumn> of(@Nullable ResultSetMetaData columns) {
        if (columns == null) {
            return List.of();
        }
        try {
            java.lang.reflect.Field fields = PgResultSetMetaData.class.getDeclaredField("fields");
            fields.setAccessible(true);
            return Stream.of((Field[]) fields.get(columns))
                    .map(field -> new ServerColumn(field.getColumnLabel(), field.getOID(), field.getMod()))
                    .toList();
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("this version of pgjdbc is not supported", e);
        }
    }

    /** The types of all columns, as the server that gave the rows numbers them. */
    public static int[] typeOids(ResultSet rows) throws SQLException {
        return of(rows.getMetaData()).stream().mapToInt(ServerColumn::typeOid).toArray();
    }

    /** Runs work that describes statements. In its simple mode, pgjdbc would run them instead. */
    public static <T extends @Nullable Object> T describing(Connection connection, SqlWork<T> work)
            throws SQLException {
        QueryExecutor executor = connection.unwrap(BaseConnection.class).getQueryExecutor();
        PreferQueryMode mode = executor.getPreferQueryMode();
        executor.setPreferQueryMode(PreferQueryMode.EXTENDED);
        try {
            return work.run();
        } finally {
            executor.setPreferQueryMode(mode);
        }
    }
}
