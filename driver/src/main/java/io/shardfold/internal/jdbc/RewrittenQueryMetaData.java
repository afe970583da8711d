package io.shardfold.internal.jdbc;

import io.shardfold.internal.core.Proxies;
import io.shardfold.internal.engine.Engine;
import io.shardfold.internal.exec.Request;
import java.lang.reflect.Method;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Wrapper;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGResultSetMetaData;

/**
 * The columns of a query that was rewritten. Names and types came with the rows. What the rewrite can lose, the table
 * behind a column and its type modifier, is asked of home, which describes the user's own statement on first need.
 */
final class RewrittenQueryMetaData {
    private static final Set<String> LOST_IN_A_REWRITE = Set.of(
            "getColumnTypeName",
            "getPrecision",
            "getScale",
            "getColumnDisplaySize",
            "isNullable",
            "isAutoIncrement",
            "getTableName",
            "getBaseColumnName",
            "getBaseTableName",
            "getBaseSchemaName");

    final ResultSetMetaData proxy =
            (ResultSetMetaData) Proxies.of(List.of(ResultSetMetaData.class, PGResultSetMetaData.class), this::answer);

    private final ResultSetMetaData received;
    private final Engine engine;
    private final Request query;
    private @Nullable ResultSetMetaData described;

    RewrittenQueryMetaData(ResultSetMetaData received, Engine engine, Request query) {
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

    private @Nullable Object answer(Method method, Object[] arguments) throws SQLException {
        String name = method.getName();
        if (method.getDeclaringClass() == Wrapper.class && ((Class<?>) arguments[0]).isInstance(proxy)) {
            return name.equals("unwrap") ? proxy : true;
        }
        boolean asksHome = LOST_IN_A_REWRITE.contains(name) || name.equals("unwrap");
        return Proxies.call(asksHome ? described() : received, method, arguments);
    }
}
