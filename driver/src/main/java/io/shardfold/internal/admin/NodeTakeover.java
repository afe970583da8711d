package io.shardfold.internal.admin;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.connection.NodeCheck;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.Catalog;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.schema.NodeShare;
import io.shardfold.internal.schema.SchemaSync;
import io.shardfold.internal.session.SideConnections;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/**
 * Makes the nodes serve this database, and brings them to this release's format.
 *
 * <p>Each node commits by itself, because recovery cannot vouch for a node that serves another home. If we stop half-way,
 * each home gets an error from the nodes that it lacks, and a second run finishes the job.
 */
final class NodeTakeover {
    private final StatementContext context;
    private final Connection home;

    NodeTakeover(StatementContext context) throws SQLException {
        SchemaSync.lock(context);
        this.context = context;
        this.home = context.use(Node.HOME, Access.WRITE);
    }

    /** Shuts the earlier home out, with the connections that it has open. */
    void fromAnyHome() throws SQLException {
        for (NodeShare share : NodeShare.read(home)) {
            examine(share.node(), server -> {
                if (!share.agreesWith(home, server)) {
                    throw Errors.server(
                            "55000",
                            share.node() + " has other sharded tables or buckets than this database gives it",
                            "Restore home and all nodes from dumps that were taken together.");
                }
            });
        }
        for (NodeShare share : NodeShare.read(home)) {
            examine(share.node(), server -> {
                install(server, share);
                endOtherConnections(server, share.node());
            });
        }
    }

    /** Takes the nodes whose format is too old to name a home, unless one of them has been taken by another since. */
    void ifUnclaimed() throws SQLException {
        List<Node> nodes = Node.all(home);
        List<Node> lost = new ArrayList<>();
        for (Node node : nodes) {
            examine(node, server -> {
                if (CandidateNode.servesAnotherHome(server, node)) {
                    lost.add(node);
                }
            });
        }
        if (lost.isEmpty()) {
            for (NodeShare share : NodeShare.read(home)) {
                examine(share.node(), server -> install(server, share));
            }
        }
    }

    private void install(Connection server, NodeShare share) throws SQLException {
        server.setAutoCommit(false);
        Catalog.installOnNode(server, share.node());
        SchemaSync.retrofit(context, share, server);
        server.setAutoCommit(true);
    }

    private void examine(Node node, SideConnections.Action action) throws SQLException {
        context.side().runAsLoggedIn(node.unverified(), server -> {
            Rows.run(server, "SET default_transaction_read_only = off; SET lock_timeout = '30s'");
            new CandidateNode(node, home, server).requireSameNode();
            action.run(server);
        });
    }

    private static void endOtherConnections(Connection server, Node node) throws SQLException {
        try {
            NodeCheck.endConnectionsOfOtherHomes(server, node);
        } catch (SQLException e) {
            throw "42501".equals(e.getSQLState())
                    ? Errors.server(
                            "55006",
                            "clients of the earlier home are still connected to " + node,
                            "Stop them, or use a role that may end their sessions. Then call the function again.")
                    : e;
        }
    }
}
