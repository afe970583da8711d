package io.shardfold.internal.move;

import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.tx.Session;
import java.sql.Connection;
import java.sql.SQLException;

/** Connections for work that must stay out of the session's transaction. */
public final class Aside {
    private Aside() {}

    /** An autocommit connection with the session's current role and search path. The caller closes it. */
    public static Connection connect(Session session, Node node) throws SQLException {
        return connect(session, node, session.scope());
    }

    /** The same for another thread, which must not ask the session for its scope. */
    public static Connection connect(Session session, Node node, NameScope scope) throws SQLException {
        Connection server = session.connectAside(node);
        try {
            Rows.run(
                    server,
                    "SELECT set_config('role', ?, false), set_config('search_path', ?, false)",
                    scope.role(),
                    Quote.names(scope.searchPath()));
            return server;
        } catch (SQLException e) {
            server.close();
            throw e;
        }
    }
}
