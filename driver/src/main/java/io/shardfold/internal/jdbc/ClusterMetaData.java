package io.shardfold.internal.jdbc;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Proxies;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.pg.EditableRows;
import io.shardfold.internal.session.Repetition;
import io.shardfold.internal.session.StatementContext;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Home's {@link DatabaseMetaData}, which describes the cluster because home has a shell of every sharded table. It
 * leaves out the driver's own schema unless that is asked for by name, and adds the keys that are declared but not
 * checked, which have no index.
 */
final class ClusterMetaData {
    private static final List<String> OWN_SCHEMAS = List.of("shardfold", "shardfold_owners");
    private static final Set<String> SCHEMA_COLUMNS =
            Set.of("TABLE_SCHEM", "FUNCTION_SCHEM", "PROCEDURE_SCHEM", "TYPE_SCHEM");

    private final ShardfoldConnection connection;

    private ClusterMetaData(ShardfoldConnection connection) {
        this.connection = connection;
    }

    static DatabaseMetaData of(ShardfoldConnection connection) {
        return Proxies.of(DatabaseMetaData.class, new ClusterMetaData(connection)::answer);
    }

    private @Nullable Object answer(Method method, Object[] arguments) throws SQLException {
        return switch (method.getName()) {
            case "getConnection" -> connection;
            case "getURL" -> reportedUrl();
            case "unwrap" -> JdbcErrors.requireInstance(of(connection), (Class<?>) arguments[0]);
            case "isWrapperFor" -> ((Class<?>) arguments[0]).isAssignableFrom(DatabaseMetaData.class);
            default ->
                method.getReturnType() == ResultSet.class
                        ? connection.session.statement(
                                0, Repetition.ALWAYS, context -> rows(context, method, arguments))
                        : Proxies.call(connection.anyServer().getMetaData(), method, arguments);
        };
    }

    private String reportedUrl() {
        String url = Urls.forTools(connection.url);
        DriverOrder.putOursFirst(url);
        return url;
    }

    private ResultSet rows(StatementContext context, Method method, Object[] arguments) throws SQLException {
        Connection home = context.use(Node.HOME, Access.READ);
        ResultSet rows = (ResultSet) Objects.requireNonNull(Proxies.call(home.getMetaData(), method, arguments));
        if (context.map().version() == ShardMap.EMPTY.version()) {
            return ShardfoldResultSet.ofDriver(connection, rows);
        }
        EditableRows table = EditableRows.of(rows, home);
        for (String own : OWN_SCHEMAS) {
            if (!Arrays.asList(arguments).contains(own)) {
                table.removeWhere(SCHEMA_COLUMNS, own);
            }
        }
        UncheckedKeys.addTo(table, home, method.getName(), arguments);
        return ShardfoldResultSet.ofDriver(connection, table.toResultSet());
    }
}
