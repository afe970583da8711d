package io.shardfold.internal.session;

import io.shardfold.internal.connection.Link;
import io.shardfold.internal.connection.Links;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.metadata.Node;
import java.sql.SQLException;

/**
 * Tells a session that {@code pg_terminate_backend} has ended from one that has merely lost a node, and whose statement
 * would run again.
 */
final class Termination {
    private static final String TERMINATED = "57P01";

    private Termination() {}

    /** For a statement that has lost a connection. Fails if the session has ended. */
    static void check(Session session, SQLException error) throws SQLException {
        Links links = session.links;
        Link lost = links.lost().orElse(null);
        if (lost == null || session.home.isAway() || session.cluster.watchdog().isLate(Node.HOME)) {
            return;
        }
        if (!links.home().isClosed()) {
            // Home gets the signal first.
            session.home.probe(0);
        } else if (Failures.is(error, TERMINATED) && lost.isNamed() && hasStayedUp(session, lost.node())) {
            // Without a process on home, a session can be found only by the name that its connections show.
            session.home.endSession();
            throw error;
        }
    }

    /** A server that shuts down says the same. */
    private static boolean hasStayedUp(Session session, Node server) {
        try {
            session.connect(server, "").close();
            return true;
        } catch (SQLException e) {
            return false;
        }
    }
}
