package io.shardfold.internal.metadata;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.UUID;

/**
 * A database of the cluster. Ids are small and never used twice.
 *
 * @param home the identity of the home that lists this node. A node serves one home, and not its copies.
 */
public record Node(int id, String host, int port, String database, String home) {
    /** The database in the URL. Its address is the URL's, not the catalog's. */
    public static final Node HOME = new Node(0, "", 0, "", "");

    /** Read from the server and not from a table, which a copy of home would share. */
    public static final String HOME_IDENTITY = """
            SELECT pg_catalog.concat_ws('/', cluster_id, system_identifier, d.oid)
            FROM shardfold.member, pg_catalog.pg_control_system(), pg_catalog.pg_database d
            WHERE d.datname = pg_catalog.current_database()""";

    /** A query on home for the rows that {@link #read} takes. */
    public static final String ALL =
            "SELECT id, host, port, database, (" + HOME_IDENTITY + ") AS home FROM shardfold.node ORDER BY id";

    public static List<Node> all(Connection home) throws SQLException {
        return Rows.query(home, ALL, Node::read);
    }

    public static Node read(ResultSet row) throws SQLException {
        return new Node(
                row.getInt("id"),
                row.getString("host"),
                row.getInt("port"),
                row.getString("database"),
                row.getString("home"));
    }

    public UUID cluster() {
        return UUID.fromString(home.substring(0, home.indexOf('/')));
    }

    /** The same address without the expectation of who answers there, for a database that is yet to be examined. */
    public Node unverified() {
        return new Node(id, host, port, database, "");
    }

    public boolean isHome() {
        return id == 0;
    }

    @Override
    public String toString() {
        return isHome() ? "home" : "node %d (%s:%d/%s)".formatted(id, host, port, database);
    }
}
