package io.shardfold.internal.admin;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.schema.SchemaSync;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;

/** The admin functions that name a server's standbys. */
final class ReplicaFunctions {
    private static final String INSERT =
            "INSERT INTO shardfold.replica (node_id, host, port) VALUES (?, ?, ?) ON CONFLICT DO NOTHING RETURNING host";
    private static final String DELETE =
            "DELETE FROM shardfold.replica WHERE (node_id, host, port) = (?, ?, ?) RETURNING host";
    private static final String SYSTEM = "SELECT system_identifier FROM pg_catalog.pg_control_system()";
    private static final String LISTED = "The view shardfold.replicas lists them.";

    private final StatementContext context;
    private final Connection home;

    ReplicaFunctions(StatementContext context) throws SQLException {
        this.context = context;
        this.home = context.use(Node.HOME, Access.WRITE);
    }

    void add(AdminCall call) throws SQLException {
        Node standby = standbyIn(call);
        if (standby.atEachHost().size() > 1) {
            throw Errors.server("22023", "a replica has one host", "Add each standby with a call of its own.");
        }
        // Only a role that may change the catalog gets to connect.
        if (Rows.texts(home, INSERT, standby.id(), standby.host(), standby.port())
                .isEmpty()) {
            throw Errors.server("42710", standby + " is already a replica", LISTED);
        }
        Node primary = standby.id() == Node.HOME.id() ? Node.HOME : NodeFunctions.withId(home, standby.id());
        String system = Rows.text(context.use(primary, Access.READ), SYSTEM);
        context.side().runAsLoggedIn(standby.unverified(), server -> {
            // Whichever of a node's hosts is its primary now can be a standby after the next failover.
            boolean amongHosts = primary.atEachHost().size() > 1
                    && primary.atEachHost().stream()
                            .anyMatch(host -> host.address().equals(standby.address()));
            if (!Rows.text(server, SYSTEM).equals(system)
                    || !(amongHosts || Rows.test(server, "SELECT pg_catalog.pg_is_in_recovery()"))) {
                throw Errors.server(
                        "55000",
                        "%s is not a standby of %s".formatted(standby.address(), primary),
                        "Give a server that follows it by physical replication, with hot_standby on.");
            }
            Optional<String> difference = CandidateNode.collationDifference(home, server);
            if (difference.isPresent()) {
                throw Errors.server(
                        "55000",
                        standby.address() + " " + difference.get(),
                        "Use a server with the same versions of libc and ICU as home.");
            }
        });
        context.maintenance().schemaChanged();
    }

    /** Touches only home, so that a dead standby can be removed. */
    void remove(AdminCall call) throws SQLException {
        Node standby = standbyIn(call);
        if (Rows.texts(home, DELETE, standby.id(), standby.host(), standby.port())
                .isEmpty()) {
            throw Errors.server("42704", standby + " is not a replica", LISTED);
        }
        context.maintenance().schemaChanged();
    }

    private Node standbyIn(AdminCall call) throws SQLException {
        int id = call.integer(0, "node_id");
        NodeAddress address = NodeAddress.of(call, 1);
        SchemaSync.lock(context);
        Node primary = id == Node.HOME.id() ? Node.HOME : NodeFunctions.withId(home, id);
        return new Node(id, address.host(), address.port(), primary.database(), primary.home(), true);
    }
}
