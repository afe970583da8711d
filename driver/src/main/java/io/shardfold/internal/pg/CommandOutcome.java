package io.shardfold.internal.pg;

import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.Field;
import org.postgresql.core.Query;
import org.postgresql.core.QueryExecutor;
import org.postgresql.core.ResultCursor;
import org.postgresql.core.ResultHandlerBase;
import org.postgresql.core.Tuple;

/** Runs a text, and gives its last statement's one value or its command tag, for which JDBC has no method. */
public final class CommandOutcome extends ResultHandlerBase {
    private String result = "";

    private CommandOutcome() {}

    public static String of(Connection server, String command) throws SQLException {
        BaseConnection connection = server.unwrap(BaseConnection.class);
        QueryExecutor executor = connection.getQueryExecutor();
        CommandOutcome outcome = new CommandOutcome();
        executor.execute(
                executor.createQuery(command, false, false).query,
                null,
                outcome,
                0,
                0,
                QueryExecutor.QUERY_ONESHOT
                        | QueryExecutor.QUERY_SUPPRESS_BEGIN
                        | QueryExecutor.QUERY_NO_BINARY_TRANSFER);
        return outcome.result;
    }

    @Override
    public void handleWarning(SQLWarning notice) {
        // An outcome has no place for notices.
    }

    @Override
    public void handleCommandStatus(String status, long updateCount, long insertOid) {
        result = status;
    }

    @Override
    public void handleResultRows(Query query, Field[] fields, List<Tuple> rows, @Nullable ResultCursor cursor) {
        if (fields.length != 1) {
            handleError(new SQLException("expected a single column in query target"));
        } else if (rows.size() > 1) {
            handleError(new SQLException("expected a single row in query result"));
        } else {
            byte[] value = rows.isEmpty() ? null : rows.get(0).get(0);
            result = value == null ? "" : new String(value, StandardCharsets.UTF_8);
        }
    }
}
