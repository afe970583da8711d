package io.shardfold.internal.admin;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.schema.SchemaSync;
import io.shardfold.internal.session.StatementContext;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Marks, in the log of every server, places to which all can be recovered without splitting a transaction. */
final class RestorePoints {
    private static final String CREATE = "SELECT pg_catalog.pg_create_restore_point(?)::text";

    private RestorePoints() {}

    /** Gives each server's id and its place in the log. */
    static List<List<?>> create(StatementContext context, AdminCall call) throws SQLException {
        String name = call.text(0, "name");
        SchemaSync.keepUnchanged(context);
        List<Node> nodes = context.map().nodes();
        // Connecting must not prolong the time for which commits wait.
        context.onEach(nodes, Access.READ, (node, server) -> node);
        return context.maintenance().betweenCommits(() -> {
            List<List<?>> points = new ArrayList<>(context.<List<?>>onEach(
                    nodes, Access.READ, (node, server) -> List.of(node.id(), Rows.text(server, CREATE, name))));
            // Home comes last, so that its sequences are past every value that a node has.
            points.add(0, List.of(Node.HOME.id(), Rows.text(context.use(Node.HOME, Access.READ), CREATE, name)));
            return points;
        });
    }
}
