package io.shardfold.internal.admin;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Does something on each of some servers that it can reach, as the session's role and outside its transaction. It is for
 * an operator who is looking into trouble, and so passes over a server that is down.
 */
final class EveryServer {
    private static final String SET_UP = """
            SELECT pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', false),
                pg_catalog.set_config('statement_timeout', '0', false), pg_catalog.set_config('role', ?, false)""";

    interface Work<T> {
        List<T> run(Node server, Connection connection) throws SQLException;
    }

    private final StatementContext context;
    private final String role;
    private final Set<Node> lost = ConcurrentHashMap.newKeySet();

    EveryServer(StatementContext context) throws SQLException {
        this.context = context;
        this.role = context.scope().role();
    }

    /** What the work gives on all of them. For each that cannot be reached, the application gets a warning. */
    <T> List<T> run(List<Node> servers, Work<T> work) throws SQLException {
        return context.side().inParallel(servers, server -> runOn(server, work)).stream()
                .flatMap(List::stream)
                .toList();
    }

    private <T> List<T> runOn(Node server, Work<T> work) throws SQLException {
        try (Connection connection = context.side().connectUnlessSilent(server)) {
            Rows.run(connection, SET_UP, role);
            return work.run(server, connection);
        } catch (SQLException e) {
            if (!Failures.isLostConnection(e)) {
                throw Errors.withField(e, 'W', "on " + server);
            }
            if (lost.add(server)) {
                context.warn(new SQLWarning(Failures.naming(server, e).getMessage(), "01000", e));
            }
            return List.of();
        }
    }
}
