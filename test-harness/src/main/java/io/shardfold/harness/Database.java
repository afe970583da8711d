package io.shardfold.harness;

import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * One database of a cluster, as plain pgjdbc sees it. If it has a proxy, its address and URL are the proxy's, while
 * {@link #connect()} still goes straight to the server.
 */
public final class Database implements Connectable {
    private final PostgresServer server;
    private final String name;
    private final @Nullable WireProxy proxy;

    Database(PostgresServer server, String name, boolean proxied) throws SQLException {
        server.execute("CREATE DATABASE " + name + " TEMPLATE template0");
        this.server = server;
        this.name = name;
        this.proxy = proxied ? WireProxy.to(server.host(), server.port()) : null;
    }

    public PostgresServer server() {
        return server;
    }

    public String name() {
        return name;
    }

    public String host() {
        return proxy == null ? server.host() : proxy.host();
    }

    public int port() {
        return proxy == null ? server.port() : proxy.port();
    }

    public String url() {
        return server.url(host(), port(), name);
    }

    @Override
    public Connection connect() throws SQLException {
        return server.connect(name);
    }

    public WireProxy proxy() {
        if (proxy == null) {
            throw new IllegalStateException("this database has no proxy; build the cluster with proxied()");
        }
        return proxy;
    }

    void closeProxy() {
        if (proxy != null) {
            proxy.close();
        }
    }

    /** Ends the sessions first, so that none of them prepares a transaction, which would block the drop. */
    void drop() throws SQLException {
        try (Connection connection = connect()) {
            server.execute("ALTER DATABASE " + name + " ALLOW_CONNECTIONS false");
            Jdbc.execute(connection, "RESET ROLE", "SET default_transaction_read_only = off", """
                    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
                    WHERE datname = current_database() AND pid <> pg_backend_pid()""");
            for (String gid : Jdbc.rows(connection, "SELECT gid FROM pg_prepared_xacts WHERE database = ?", name)) {
                Jdbc.execute(connection, "ROLLBACK PREPARED " + Jdbc.literal(gid));
            }
        } catch (SQLException leftToTheDrop) {
            // The test may have closed or dropped the database itself. Any real obstacle fails the next statement.
        }
        server.execute("DROP DATABASE IF EXISTS " + name + " WITH (FORCE)");
    }

    @Override
    public String toString() {
        return host() + ":" + port() + "/" + name;
    }
}
