package io.shardfold.internal.session;

import io.shardfold.internal.connection.settings.SettingValues;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Runs work that must stay out of the session's transaction, on a new autocommit connection that no cancel reaches. */
public final class Aside {
    /** What to do on that connection. */
    public interface Work<T extends @Nullable Object> {
        T run(Connection server) throws SQLException;
    }

    /** The same without a result. */
    public interface Action {
        void run(Connection server) throws SQLException;
    }

    private Aside() {}

    /** Like {@link #call}, for work without a result. */
    public static void run(Session session, Node node, NameScope scope, Action action) throws SQLException {
        call(session, node, scope, asWork(action));
    }

    /** Like {@link #callAsLoggedIn}, for work without a result. */
    public static void runAsLoggedIn(Session session, Node node, Action action) throws SQLException {
        callAsLoggedIn(session, node, asWork(action));
    }

    private static Work<Boolean> asWork(Action action) {
        return server -> {
            action.run(server);
            return true;
        };
    }

    /** With the session's settings, and the role and search path of its scope. Any thread may call this. */
    public static <T extends @Nullable Object> T call(Session session, Node node, NameScope scope, Work<T> work)
            throws SQLException {
        return callAsLoggedIn(session, node, server -> {
            try {
                session.client.state.latestValues().forSideWork().applyTo(server, false, null);
            } catch (SQLException e) {
                throw SettingValues.explain(node, e);
            }
            Rows.run(
                    server,
                    "SELECT set_config('role', ?, false), set_config('search_path', ?, false)",
                    scope.role(),
                    Quote.names(scope.searchPath()));
            return work.run(server);
        });
    }

    /** With none of the session's settings. If the connection is lost, the error names its server. */
    public static <T extends @Nullable Object> T callAsLoggedIn(Session session, Node node, Work<T> work)
            throws SQLException {
        try (Connection server = connect(session, node)) {
            try {
                return work.run(server);
            } catch (SQLException e) {
                throw Failures.isLostConnection(e) && server.isClosed() ? Failures.naming(node, e) : e;
            }
        }
    }

    private static Connection connect(Session session, Node node) throws SQLException {
        try {
            return session.connectAside(node);
        } catch (SQLException e) {
            throw Failures.isLostConnection(e) ? Failures.naming(node, e) : e;
        }
    }
}
