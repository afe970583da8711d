package io.shardfold.harness;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A home database and its nodes, all new and empty. SQL given to the cluster itself goes through the Shardfold driver,
 * which must be on the class path. Closing the cluster drops all that it made.
 */
public final class TestCluster implements Connectable, AutoCloseable {
    private final String name = uniqueName("test");
    private final ServerSet servers;
    private final boolean proxied;
    private final List<Database> databases = new ArrayList<>();
    private final List<Database> nodes = new ArrayList<>();
    private final Set<String> roles = new LinkedHashSet<>();
    private final Database home;
    private int nodeDatabases;
    private @Nullable Database plain;
    private @Nullable Oracle oracle;

    private TestCluster(ServerSet servers, boolean proxied) throws SQLException {
        this.servers = servers;
        this.proxied = proxied;
        this.home = new Database(servers.home(), name, proxied);
        databases.add(home);
    }

    /** Starts a cluster of three nodes on the servers that this JVM's tests share. */
    public static TestCluster start() throws SQLException {
        return builder().start();
    }

    public static Builder builder() {
        return new Builder();
    }

    /** The {@code jdbc:shardfold:} URL. It has a query part, so further properties follow an ampersand. */
    public String url() {
        return home.url().replaceFirst("jdbc:", "jdbc:shardfold:");
    }

    @Override
    public Connection connect() throws SQLException {
        return DriverManager.getConnection(url());
    }

    /** Connects with properties, which may name another user. */
    public Connection connect(Properties properties) throws SQLException {
        // pgjdbc lets the URL win over properties.
        String url = properties.containsKey("user") ? url().substring(0, url().indexOf('?')) : url();
        return DriverManager.getConnection(url, properties);
    }

    public Database home() {
        return home;
    }

    /** A node, counted from 0. */
    public Database node(int index) {
        return nodes.get(index);
    }

    public List<Database> nodes() {
        return List.copyOf(nodes);
    }

    /** Creates one more empty database that could become a node. */
    public Database newDatabase() throws SQLException {
        int index = nodeDatabases++;
        String nodeName = servers.sharesServerWithEarlierNode(index) ? name + "_" + index : name;
        Database database = new Database(servers.node(index), nodeName, proxied);
        databases.add(database);
        return database;
    }

    /** Calls {@code shardfold_add_node}. */
    public void addNode(Database node) throws SQLException {
        execute(addNodesCall(List.of(node)));
        if (!nodes.contains(node)) {
            nodes.add(node);
        }
    }

    /** An unsharded database on another server, which gives the right answers. */
    public Database plain() throws SQLException {
        if (plain == null) {
            plain = new Database(ServerSet.oracle(), name, false);
        }
        return plain;
    }

    /** One connection to this cluster and one to {@link #plain()}, open until the cluster closes. */
    public Oracle oracle() throws SQLException {
        if (oracle == null) {
            oracle = new Oracle(this);
        }
        return oracle;
    }

    /**
     * Creates a role with a unique name on every server, the oracle's included.
     *
     * @param options what follows the name in {@code CREATE ROLE}, such as {@code LOGIN}
     */
    public String createRole(String options) throws SQLException {
        String role = uniqueName("role");
        dropAtClose(role);
        for (PostgresServer server : allServers()) {
            server.execute("CREATE ROLE " + role + " " + options);
        }
        return role;
    }

    /** Forgets what the proxies have recorded. */
    public void resetTraffic() {
        databases.forEach(database -> database.proxy().reset());
    }

    /** The round trips since then to home, and to each node. */
    public List<Long> roundTrips() {
        return Stream.concat(Stream.of(home()), nodes().stream())
                .map(server -> server.proxy().roundTrips())
                .toList();
    }

    /** Roles belong to a server, so they would outlive the databases. */
    void dropAtClose(String role) {
        roles.add(role);
    }

    @Override
    public void close() throws SQLException {
        try {
            if (oracle != null) {
                oracle.close();
            }
        } finally {
            databases.forEach(Database::closeProxy);
            removeAll();
        }
    }

    private void removeAll() throws SQLException {
        if (servers == ServerSet.SHARED) {
            for (Database database : databases) {
                database.drop();
            }
        } else {
            servers.close();
            databases.clear();
        }
        if (plain != null) {
            plain.drop();
        }
        for (String role : roles) {
            for (PostgresServer server : allServers()) {
                server.execute("DROP ROLE IF EXISTS " + role);
            }
        }
    }

    private List<PostgresServer> allServers() {
        return Stream.concat(databases.stream().map(Database::server), Stream.of(ServerSet.oracle()))
                .distinct()
                .toList();
    }

    private static String addNodesCall(List<Database> nodes) {
        return nodes.stream()
                .map(node -> "shardfold_add_node('%s', %d, '%s')".formatted(node.host(), node.port(), node.name()))
                .collect(Collectors.joining(", ", "SELECT ", ""));
    }

    private static String uniqueName(String prefix) {
        return "%s_%012x".formatted(prefix, ThreadLocalRandom.current().nextLong(1L << 48));
    }

    /** Chooses the shape of a cluster. */
    public static final class Builder {
        private int nodeCount = 3;
        private boolean attached = true;
        private boolean proxied;
        private @Nullable ServerOptions ownServers;

        private Builder() {}

        public Builder nodes(int count) {
            nodeCount = count;
            return this;
        }

        /** Creates the nodes' databases but does not add them, so home is still an ordinary database. */
        public Builder unattached() {
            attached = false;
            return this;
        }

        /** Puts a {@link WireProxy} in front of home and of each node. */
        public Builder proxied() {
            proxied = true;
            return this;
        }

        /** Gives the cluster servers of its own, which a test may crash. This costs about a second a server. */
        public Builder ownServers(ServerOptions options) {
            ownServers = options;
            return this;
        }

        public TestCluster start() throws SQLException {
            ServerSet servers = ownServers == null ? ServerSet.SHARED : ServerSet.own(ownServers);
            TestCluster cluster = new TestCluster(servers, proxied);
            try {
                for (int i = 0; i < nodeCount; i++) {
                    cluster.nodes.add(cluster.newDatabase());
                }
                if (attached && nodeCount > 0) {
                    cluster.execute(addNodesCall(cluster.nodes));
                }
                return cluster;
            } catch (SQLException | RuntimeException e) {
                cluster.close();
                throw e;
            }
        }
    }
}
