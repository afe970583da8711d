package io.shardfold.internal.pg;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Proxies;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.postgresql.copy.CopyOperation;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.QueryExecutor;
import org.postgresql.core.TransactionState;

/**
 * The connection as pgjdbc's internal {@link BaseConnection}. Flyway and most bulk loaders ask for that to write
 * {@code new CopyManager(connection)}; given home's own, they would copy an empty shell and report success. So this view
 * sends SQL and COPY through the driver, answers questions about types and encodings from home, and refuses the rest.
 */
public final class BaseConnectionView {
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

    /** What the view needs of a connection to the cluster, beyond JDBC. */
    public interface Viewed extends Connection {
        boolean isInTransaction();

        boolean isInFailedTransaction();

        CopyOperation startCopy(String sql) throws SQLException;
    }

    private BaseConnectionView() {}

    /** Whether an application that unwraps to this type gets the view. */
    public static boolean isFor(Class<?> type) {
        return type == BaseConnection.class;
    }

    public static Connection of(Viewed connection, Connection home) throws SQLException {
        QueryExecutor homeExecutor = ((BaseConnection) home).getQueryExecutor();
        QueryExecutor executor = Proxies.of(QueryExecutor.class, (method, arguments) -> switch (method.getName()) {
            case "startCopy" -> connection.startCopy((String) arguments[0]);
            case "getTransactionState" -> stateOf(connection);
            default -> askHome(homeExecutor, method, arguments);
        });
        return Proxies.of(BaseConnection.class, (method, arguments) -> {
            if (method.getDeclaringClass().isInstance(connection)) {
                return Proxies.call(connection, method, arguments);
            }
            return switch (method.getName()) {
                case "getQueryExecutor" -> executor;
                case "getTransactionState" -> stateOf(connection);
                case "execSQLQuery" -> connection.createStatement().executeQuery((String) arguments[0]);
                case "execSQLUpdate" -> update(connection, (String) arguments[0]);
                default -> askHome(home, method, arguments);
            };
        });
    }

    private static TransactionState stateOf(Viewed connection) {
        if (connection.isInFailedTransaction()) {
            return TransactionState.FAILED;
        }
        return connection.isInTransaction() ? TransactionState.OPEN : TransactionState.IDLE;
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
