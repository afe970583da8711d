package io.shardfold.internal.jdbc;

import io.shardfold.internal.core.Errors;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.QueryExecutor;

/**
 * The connection as pgjdbc's internal {@link BaseConnection}. Flyway and most bulk loaders ask for that to write
 * {@code new CopyManager(connection)}; given home's own, they would copy an empty shell and report success. So this view
 * sends SQL and COPY through the driver, answers questions about types and encodings from home, and refuses the rest.
 */
final class BaseConnectionView {
    private static final Set<String> ANSWERED_BY_HOME = Set.of(
            "binaryTransferSend",
            "encodeString",
            "escapeString",
            "getColumnSanitiserDisabled",
            "getConvertBooleanToNumeric",
            "getEncoding",
            "getFieldMetadataCache",
            "getIntegerDateTimes",
            "getLogServerErrorDetail",
            "getLogger",
            "getObject",
            "getProtocolVersion",
            "getServerVersion",
            "getServerVersionNum",
            "getStandardConformingStrings",
            "getStringVarcharFlag",
            "getTimeZone",
            "getTimestampUtils",
            "getTypeInfo",
            "getXmlFactoryFactory",
            "haveMinimumServerVersion",
            "hintReadOnly",
            "isColumnSanitiserDisabled");

    private BaseConnectionView() {}

    static BaseConnection of(ShardfoldConnection connection) {
        return Proxies.of(BaseConnection.class, (method, arguments) -> {
            if (method.getDeclaringClass().isInstance(connection)) {
                return Proxies.call(connection, method, arguments);
            }
            return switch (method.getName()) {
                case "getQueryExecutor" -> executor(connection);
                case "getTransactionState" -> connection.engine.transactionState();
                case "execSQLQuery" -> connection.createStatement().executeQuery((String) arguments[0]);
                case "execSQLUpdate" -> update(connection, (String) arguments[0]);
                default -> askHome(connection.home(), method, arguments);
            };
        });
    }

    private static QueryExecutor executor(ShardfoldConnection connection) {
        return Proxies.of(QueryExecutor.class, (method, arguments) -> switch (method.getName()) {
            case "startCopy" -> connection.engine.startCopy((String) arguments[0]);
            case "getTransactionState" -> connection.engine.transactionState();
            default -> askHome(connection.home().getQueryExecutor(), method, arguments);
        });
    }

    private static boolean update(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            return statement.execute(sql);
        }
    }

    private static @Nullable Object askHome(Object home, Method method, Object[] arguments) throws SQLException {
        if (ANSWERED_BY_HOME.contains(method.getName())) {
            return Proxies.call(home, method, arguments);
        }
        SQLException refusal = Errors.refusal(
                method.getName() + " is internal to pgjdbc and would reach only the home database",
                "Use the methods of java.sql.Connection or org.postgresql.PGConnection.");
        if (List.of(method.getExceptionTypes()).contains(SQLException.class)) {
            throw refusal;
        }
        throw new UnsupportedOperationException(refusal.getMessage(), refusal);
    }
}
