package io.shardfold.internal.metadata;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A database of the cluster. Ids are small and never used twice.
 *
 * @param host one host, or a list as in pgjdbc's URL, of which the primary is meant
 * @param port that of each host that names none
 * @param home the identity of the home that lists this node. A node serves one home, and not its copies.
 * @param standby whether this is not the server with that id, but a standby of it
 */
public record Node(int id, String host, int port, String database, String home, boolean standby) {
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

    private static final Pattern WITH_PORT = Pattern.compile("(\\[.*]|[^:]*):(\\d{1,5})");

    public Node(int id, String host, int port, String database, String home) {
        this(id, host, port, database, home, false);
    }

    public static List<Node> all(Connection home) throws SQLException {
        return Rows.query(home, ALL, Node::read);
    }

    /** The standbys that may serve reads. One of home's has the database that the URL names. */
    public static List<Node> standbys(Connection home) throws SQLException {
        String query = """
                SELECT node_id, r.host, r.port, coalesce(n.database, ''), (%s), true
                FROM shardfold.replica r LEFT JOIN shardfold.node n ON n.id = node_id ORDER BY 1, 2, 3""";
        return Rows.records(home, query.formatted(HOME_IDENTITY), Node.class);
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
        return new Node(id, host, port, database, "", standby);
    }

    /** This node at each of its hosts, in their order. */
    public List<Node> atEachHost() {
        return host.contains(",")
                ? Stream.of(host.split(",", -1)).map(entry -> at(entry.strip())).toList()
                : List.of(this);
    }

    private Node at(String entry) {
        Matcher parts = WITH_PORT.matcher(entry);
        return parts.matches()
                ? new Node(id, parts.group(1), Integer.parseInt(parts.group(2)), database, home, standby)
                : new Node(id, entry, port, database, home, standby);
    }

    /** Its hosts and ports, as a URL has them. */
    public String address() {
        return atEachHost().stream().map(each -> each.host + ":" + each.port).collect(Collectors.joining(","));
    }

    /** A standby of home is not home: it has none of a session's state. */
    public boolean isHome() {
        return id == 0 && !standby;
    }

    @Override
    public String toString() {
        if (standby) {
            return "the standby of %s (%s)".formatted(id == 0 ? "home" : "node " + id, address());
        }
        return isHome() ? "home" : "node %d (%s/%s)".formatted(id, address(), database);
    }
}
