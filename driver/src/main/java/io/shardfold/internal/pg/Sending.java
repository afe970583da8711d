package io.shardfold.internal.pg;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.BaseStatement;
import org.postgresql.core.CachedQuery;
import org.postgresql.core.QueryExecutor;

/** Runs pgjdbc's statements in ways that JDBC has no words for. */
public final class Sending {
    private Sending() {}

    /** Like {@link PreparedStatement#execute()}. With {@code asText}, no value of the rows travels in binary. */
    public static boolean execute(PreparedStatement statement, boolean asText) throws SQLException {
        return ((BaseStatement) statement).executeWithFlags(flags(asText));
    }

    /** The same for a text whose JDBC escapes have been replaced already. */
    public static boolean execute(Statement statement, String sql, boolean asText) throws SQLException {
        statement.setEscapeProcessing(false);
        return ((BaseStatement) statement).executeWithFlags(sql, flags(asText));
    }

    private static int flags(boolean asText) {
        return asText ? QueryExecutor.QUERY_NO_BINARY_TRANSFER : 0;
    }

    /**
     * Gives back a text that the server will analyse anew. pgjdbc leaves whatever it has described prepared, and the next
     * description would fail if another connection had changed the columns.
     */
    public static String unprepared(Connection connection, String text) throws SQLException {
        QueryExecutor executor = connection.unwrap(BaseConnection.class).getQueryExecutor();
        CachedQuery cached = executor.borrowQuery(text);
        cached.query.close();
        executor.releaseQuery(cached);
        return text;
    }
}
