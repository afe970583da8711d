package io.shardfold.internal.admin;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.Node;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** Where a node is, as a call gives it. A database that is left out has a meaning that depends on the function. */
record NodeAddress(String host, int port, Optional<String> database) {
    /** A name or an IP address. Anything else could smuggle properties into the node's URL. */
    private static final Pattern HOST = Pattern.compile("[\\p{L}\\p{N}._-]+|\\[?[\\p{XDigit}:.]+(%[\\w.-]+)?]?");

    /** Reads a host, a port and a database, starting at this argument. */
    static NodeAddress of(AdminCall call, int first) throws SQLException {
        String host = call.text(first, "host");
        int port = call.integer(first + 1, "port");
        requirePort(port);
        for (Node each : new Node(0, host, port, "", "").atEachHost()) {
            if (!HOST.matcher(each.host()).matches()) {
                throw Errors.server(
                        "22023",
                        "the host is not a host name or an IP address",
                        "Give the host alone, or a list such as 'a:5432,b:5433'. The user, password and other properties are those of the URL.");
            }
            requirePort(each.port());
        }
        Optional<String> database = call.optional(first + 2);
        if (database.filter(String::isBlank).isPresent()) {
            throw Errors.server("22023", "the database name is empty", "Give the name, or leave the argument out.");
        }
        return new NodeAddress(host, port, database);
    }

    private static void requirePort(int port) throws SQLException {
        if (port < 1 || port > 65535) {
            throw Errors.server("22023", "port %d is not between 1 and 65535".formatted(port));
        }
    }

    Node asNode(int id, String defaultDatabase, String home) {
        return new Node(id, host, port, database.orElse(defaultDatabase), home);
    }

    boolean isThatOf(Node node) {
        return node.equals(asNode(node.id(), node.database(), node.home()));
    }

    /** The node with this address. The database is needed only where one server has several nodes. */
    Node find(Connection home) throws SQLException {
        List<Node> found = Node.all(home).stream().filter(this::isThatOf).toList();
        if (found.isEmpty()) {
            throw Errors.server("42704", "there is no node at " + this, "The view shardfold.nodes lists them.");
        }
        if (found.size() > 1) {
            throw Errors.server(
                    "22023",
                    "there are %d nodes at %s".formatted(found.size(), this),
                    "Give the database as the third argument.");
        }
        return found.get(0);
    }

    @Override
    public String toString() {
        return host + ":" + port + database.map(name -> "/" + name).orElse("");
    }
}
