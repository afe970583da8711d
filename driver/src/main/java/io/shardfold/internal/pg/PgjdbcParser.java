package io.shardfold.internal.pg;

import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.Proxies;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Objects;
import java.util.stream.Stream;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.JdbcCallParseInfo;
import org.postgresql.core.Parser;
import org.postgresql.core.QueryExecutor;
import org.postgresql.core.v3.BatchedQuery;
import org.postgresql.jdbc.PreferQueryMode;

/** How pgjdbc would read a text on one connection, which depends on its properties and on the server's settings. */
public final class PgjdbcParser {
    private static final Method MODIFY_CALL = Stream.of(Parser.class.getMethods())
            .filter(method -> method.getName().equals("modifyJdbcCall"))
            .findFirst()
            .orElseThrow();

    /** The SQL for the text of a callable statement, and whether that was a call and not any other statement. */
    public record CallSql(String sql, boolean isCall) {}

    private final QueryExecutor server;

    /** The connection is pgjdbc's own, and may be closed. */
    public PgjdbcParser(Connection connection) {
        this.server = ((BaseConnection) connection).getQueryExecutor();
    }

    /** Whether a backslash in a quoted string is an ordinary character. */
    public boolean hasStandardStrings() {
        return server.getStandardConformingStrings();
    }

    /** Whether the names of generated keys are put in quotes. */
    public boolean quotesKeys() {
        return server.getQuoteReturningIdentifiers();
    }

    /** Turns JDBC's escapes, such as <code>{fn now()}</code>, into SQL. */
    public static String replaceEscapes(String sql, boolean standardStrings) throws SQLException {
        return sql.indexOf('{') < 0 ? sql : Parser.replaceProcessing(sql, true, standardStrings);
    }

    /** Turns the escape <code>{call f(?)}</code> into SQL. Older versions also take the protocol's, which is 3. */
    public CallSql parseCall(String sql) throws SQLException {
        int version = server.getServerVersionNum();
        Object[] arguments = MODIFY_CALL.getParameterCount() == 4
                ? new Object[] {sql, hasStandardStrings(), version, server.getEscapeSyntaxCallMode()}
                : new Object[] {sql, hasStandardStrings(), version, 3, server.getEscapeSyntaxCallMode()};
        JdbcCallParseInfo call = (JdbcCallParseInfo) Objects.requireNonNull(Proxies.call(null, MODIFY_CALL, arguments));
        return new CallSql(call.getSql(), call.isFunction());
    }

    /** The most entries of a batch that {@code reWriteBatchedInserts} makes one INSERT of; 1 if it does not apply. */
    public int mostEntriesPerInsert(String sql, int parameters) throws SQLException {
        if (!server.isReWriteBatchedInsertsEnabled()
                || !(server.createQuery(sql, false, true).query instanceof BatchedQuery)) {
            return 1;
        }
        int most;
        try {
            int chosen = (int) QueryExecutor.class
                    .getMethod("getReWriteBatchedInsertsSize")
                    .invoke(server);
            most = chosen > 0 ? Math.min(chosen, 32_768) : parameters == 0 ? 1024 : 32_768;
        } catch (ReflectiveOperationException olderVersion) {
            most = parameters == 0 ? 1024 : 128;
        }
        int mostParameters = server.getPreferQueryMode() == PreferQueryMode.SIMPLE ? Integer.MAX_VALUE : Parameter.MOST;
        return Math.max(1, Math.min(most, mostParameters / Math.max(1, parameters)));
    }
}
