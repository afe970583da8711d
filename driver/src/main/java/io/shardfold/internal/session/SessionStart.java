package io.shardfold.internal.session;

import io.shardfold.internal.cluster.Cluster;
import io.shardfold.internal.connection.Endpoint;
import io.shardfold.internal.connection.HomeLink;
import io.shardfold.internal.connection.Patience;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.metadata.Node;
import java.sql.Connection;
import java.sql.SQLException;

/**
 * What a session begins with. It logs in to home, which checks its credentials and gives it its settings.
 *
 * <p>While home is away, a JVM that has the map logs in to a node instead, and takes the settings with which its other
 * sessions began. That connection is closed at once, and stands for a connection to home that has been lost.
 */
record SessionStart(HomeLink.Login login, SessionState state, LocalCalls localCalls) {
    static SessionStart of(Endpoint endpoint) throws SQLException {
        Cluster cluster = Cluster.find(endpoint).orElse(null);

        KnownSettings defaults = cluster == null || !cluster.keeper().canDoWithoutHome()
                ? null
                : KnownSettings.Defaults.of(cluster).get(endpoint);
        if (cluster == null || defaults == null) {
            try {
                return onHome(endpoint.connect(Node.HOME, ""));
            } catch (SQLException e) {
                boolean hasNodes =
                        cluster != null && !cluster.keeper().knownNodes().isEmpty();
                throw hasNodes && Failures.isLostConnection(e) ? Failures.namingHome(e) : e;
            }
        }
        if (!cluster.isHomeAway()) {
            try {
                return onHome(connect(cluster, endpoint, Node.HOME, Patience.none()));
            } catch (SQLException e) {
                if (!Failures.isLostConnection(e)) {
                    throw e;
                }
                Failures.tolerate("log in to home", e);
            }
        }
        for (Node node : cluster.standIns()) {
            try (Connection standIn = connect(cluster, endpoint, node, Patience.none())) {
                return new SessionStart(
                        new HomeLink.Login(standIn, 0), new SessionState(defaults), new LocalCalls(standIn));
            } catch (SQLException e) {
                if (!Failures.isLostConnection(e)) {
                    throw e;
                }
                Failures.tolerate("log in to " + node, e);
            }
        }
        try {
            return onHome(connect(cluster, endpoint, Node.HOME, new Patience()));
        } catch (SQLException e) {
            throw Failures.namingHome(e);
        }
    }

    private static Connection connect(Cluster cluster, Endpoint endpoint, Node server, Patience patience)
            throws SQLException {
        return cluster.watchdog().connect(server, patience, () -> endpoint.connect(server, ""));
    }

    private static SessionStart onHome(Connection home) throws SQLException {
        try {
            SessionState state = new SessionState();
            return new SessionStart(new HomeLink.Login(home, state.logIn(home)), state, new LocalCalls(home));
        } catch (SQLException | RuntimeException e) {
            Failures.discard(home);
            throw e;
        }
    }
}
