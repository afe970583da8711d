package io.shardfold.internal.connection;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.Catalog;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Set;

/**
 * Makes sure that a new connection has reached the node that was meant. Any other database would answer for rows that
 * it lacks, and the node of another home would lose rows that are not ours to change.
 */
public final class NodeCheck {
    /** The state of a connection that its server rejected, so the node counts as one that is down. */
    static final String REJECTED = "08004";

    /**
     * Every connection to a node holds the lock with this key and a hash of its home's identity. It takes the lock before
     * it reads who the node's home is, so a new home that has written its name finds every connection of the old one.
     */
    private static final int HOME_KEY = AdvisoryLock.FIRST_KEY + 2;

    private static final String WHO_ANSWERS = """
            SELECT format_version = %d AND node_id = %d AND (%s) = %s AND pg_catalog.pg_is_in_recovery() = %s
            FROM shardfold.member""";

    private static final String ITS_HOME = "SELECT identity FROM shardfold.home";

    private static final String END_OTHERS = """
            SELECT pg_catalog.pg_terminate_backend(pid, 5000) FROM pg_catalog.pg_locks
            WHERE locktype = 'advisory' AND classid = %d AND objid <> (%d)::oid AND objsubid = 2
                AND database = (SELECT oid FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database())""";

    private static final Set<String> NO_CATALOG = Set.of("42P01", "3F000");

    private NodeCheck() {}

    /** Runs the statements that set the connection up, and checks it in the same round trip. */
    static void setUp(Connection connection, Node node, String statements) throws SQLException {
        if (node.home().isEmpty()) {
            Rows.runAll(connection, statements.isEmpty() ? List.of() : List.of(statements));
        } else if (!passes(connection, node, statements)) {
            Rows.run(connection, "ROLLBACK");
            throw diagnose(connection, node);
        }
    }

    /** The statement that shows whose a connection is. */
    public static String tag(Node node) {
        return "SELECT pg_catalog.pg_advisory_lock_shared(%d, %d)"
                .formatted(HOME_KEY, node.home().hashCode());
    }

    /** Ends the connections that other homes opened before this node was taken from them. */
    public static void endConnectionsOfOtherHomes(Connection server, Node node) throws SQLException {
        Rows.run(server, END_OTHERS.formatted(HOME_KEY, node.home().hashCode()));
    }

    private static boolean passes(Connection connection, Node node, String statements) throws SQLException {
        String question = WHO_ANSWERS.formatted(
                Catalog.FORMAT_VERSION,
                node.id(),
                node.id() == Node.HOME.id() ? Node.HOME_IDENTITY : ITS_HOME,
                Quote.literal(node.home()),
                node.standby());
        try (Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            statement.setFetchSize(0);
            statement.execute(String.join(
                    ";", "BEGIN ISOLATION LEVEL READ COMMITTED", tag(node), question, statements, "COMMIT"));
            statement.getMoreResults();
            statement.getMoreResults();
            ResultSet answer = statement.getResultSet();
            return answer.next() && answer.getBoolean(1);
        } catch (SQLException e) {
            if (NO_CATALOG.contains(String.valueOf(e.getSQLState()))) {
                return false;
            }
            throw e;
        }
    }

    private static SQLException diagnose(Connection connection, Node node) throws SQLException {
        String readdress = "Start the node at that address, or give its new one to shardfold_update_node.";
        Catalog.Member member = Catalog.member(connection).orElse(null);
        if (member == null || !member.cluster().equals(node.cluster())) {
            return rejected(node, "another database answers at its address", readdress);
        }
        if (member.nodeId() != node.id()) {
            return rejected(
                    node,
                    (member.nodeId() == 0 ? "home" : "node " + member.nodeId()) + " answers at its address",
                    readdress);
        }
        requireRole(connection, node);
        if (member.formatVersion() > Catalog.FORMAT_VERSION) {
            return rejected(
                    node,
                    "it has format %d, and this driver knows formats up to %d"
                            .formatted(member.formatVersion(), Catalog.FORMAT_VERSION),
                    "Use the release of Shardfold that last upgraded the cluster, or a later one.");
        }
        return rejected(
                node,
                "it does not know this database as its home: one of the two is a copy, or another home has taken over",
                "A copy for staging needs copies of the nodes too: restore them, and give their addresses to shardfold_update_node."
                        + " Once shardfold.nodes lists only nodes that no other home should use, call shardfold_take_over_nodes().");
    }

    /** Fails if a standby answers for a primary, or the reverse. */
    static void requireRole(Connection connection, Node node) throws SQLException {
        if (Rows.test(connection, "SELECT pg_catalog.pg_is_in_recovery()") != node.standby()) {
            throw node.standby()
                    ? rejected(
                            node,
                            "a primary answers at its address",
                            "If it was promoted, call shardfold_remove_replica.")
                    : rejected(
                            node,
                            "a standby answers at its address",
                            "Promote it, or give its primary's address to shardfold_update_node.");
        }
    }

    private static SQLException rejected(Node node, String problem, String hint) {
        return Errors.server(REJECTED, node + " cannot be used, because " + problem, hint);
    }
}
