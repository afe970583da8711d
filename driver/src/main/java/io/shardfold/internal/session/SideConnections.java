package io.shardfold.internal.session;

import io.shardfold.internal.cluster.commit.Recovery;
import io.shardfold.internal.connection.Link;
import io.shardfold.internal.connection.Patience;
import io.shardfold.internal.connection.Watchdog;
import io.shardfold.internal.connection.settings.SettingValues;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.SqlAction;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.core.threads.Parallel;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Runs work that must stay out of the session's transaction, mostly on new autocommit connections that no cancel reaches. */
public final class SideConnections {
    /** What to do on that connection. */
    public interface Work<T extends @Nullable Object> {
        T run(Connection server) throws SQLException;
    }

    /** The same without a result. */
    public interface Action {
        void run(Connection server) throws SQLException;
    }

    private final Session session;

    SideConnections(Session session) {
        this.session = session;
    }

    /** Like {@link #call}, for work without a result. */
    public void run(Node node, NameScope scope, Action action) throws SQLException {
        call(node, scope, asWork(action));
    }

    /** Like {@link #callAsLoggedIn}, for work without a result. */
    public void runAsLoggedIn(Node node, Action action) throws SQLException {
        callAsLoggedIn(node, asWork(action));
    }

    private static Work<Boolean> asWork(Action action) {
        return server -> {
            action.run(server);
            return true;
        };
    }

    /** With the session's settings, and the role and search path of its scope. Any thread may call this. */
    public <T extends @Nullable Object> T call(Node node, NameScope scope, Work<T> work) throws SQLException {
        return callAsLoggedIn(node, server -> {
            follow(node, scope, server);
            return work.run(server);
        });
    }

    /** A new connection like that of {@link #call}, which may stay idle for any time. The caller closes it. */
    public Connection open(Node node, NameScope scope) throws SQLException {
        Connection server = connect(node);
        try {
            follow(node, scope, server);
            Rows.run(server, "SET idle_session_timeout = 0; SET idle_in_transaction_session_timeout = 0");
            return server;
        } catch (SQLException e) {
            Failures.discard(server);
            throw e;
        }
    }

    private void follow(Node node, NameScope scope, Connection server) throws SQLException {
        try {
            session.state.latestValues().forSideWork().applyTo(server, false, null);
        } catch (SQLException e) {
            throw SettingValues.explain(node, e);
        }
        Rows.run(
                server,
                "SELECT set_config('role', ?, false), set_config('search_path', ?, false)",
                scope.role(),
                Quote.names(scope.searchPath()));
    }

    /** With none of the session's settings. If the connection is lost, the error names its server. */
    public <T extends @Nullable Object> T callAsLoggedIn(Node node, Work<T> work) throws SQLException {
        try (Connection server = connect(node)) {
            try {
                return work.run(server);
            } catch (SQLException e) {
                throw Failures.isLostConnection(e) && server.isClosed() ? Failures.naming(node, e) : e;
            }
        }
    }

    /** A new connection in autocommit mode, with none of the session's settings. The caller closes it. */
    public Connection connect(Node node) throws SQLException {
        Connection connection = session.connect(node, "");
        try {
            if (!node.isHome() && node.equals(node.unverified())) {
                Recovery.clearAbandonedJoin(connection, session.cluster.pools());
            }
            return connection;
        } catch (SQLException e) {
            Failures.discard(connection);
            throw Failures.isLostConnection(e) ? Failures.naming(node, e) : e;
        }
    }

    /** The same for work that can do without this node, and so fails as soon as the node falls silent. */
    public Connection connectUnlessSilent(Node node) throws SQLException {
        Patience none = Patience.forHomeOnly();
        Watchdog watchdog = session.cluster.watchdog();
        watchdog.check(node, none);
        return watchdog.connect(node, none, () -> session.endpoint.connect(node, ""));
    }

    /** The session's own connection to a node, in autocommit mode. Empty if its transaction has used that node. */
    public Optional<Connection> outsideTransaction(Node node) throws SQLException {
        Link link = session.links.to(node);
        if (link.isEnlisted()) {
            return Optional.empty();
        }
        link.setAutoCommit(true);
        link.setReadOnly(false);
        return Optional.of(link.connection());
    }

    /** Whether a statement that is sent to this node now is likely to get an answer. */
    public boolean answers(Node node) {
        try {
            return !session.cluster.watchdog().isLate(node)
                    && !session.links.to(node).isClosed();
        } catch (SQLException e) {
            return false;
        }
    }

    /** Runs work, and on another thread an action that uses other connections. */
    public Result meanwhile(SqlWork<Result> work, SqlAction action) throws SQLException {
        SqlWork<Result> other = () -> {
            action.run();
            return Result.ofCount(-1);
        };
        return session.cluster
                .parallel()
                .map(List.of(work, other), SqlWork::run, () -> {})
                .get(0);
    }

    /** Runs work that opens its own connections, for all these servers at once. */
    public <T extends @Nullable Object> List<T> inParallel(List<Node> nodes, Parallel.Task<Node, T> work)
            throws SQLException {
        return session.cluster.parallel().map(nodes, work, () -> {});
    }
}
