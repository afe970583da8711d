package io.shardfold.internal.connection;

import io.shardfold.internal.core.DriverProperty;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.Settings;
import io.shardfold.internal.metadata.Node;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import org.postgresql.Driver;
import org.postgresql.PGProperty;
import org.postgresql.util.PSQLException;
import org.postgresql.util.PSQLState;

/** Opens pgjdbc connections to any server of the cluster, with the properties that the application gave for home. */
public final class Endpoint {
    /** The address comes from the properties, so that no node's name is ever read as part of a URL. */
    private static final String EMPTY_URL = "jdbc:postgresql://";

    /** The application's defaults suit its own statements, not ours. */
    private static final String SERVICE_SETTINGS = """
            SET ROLE NONE;
            SET search_path = pg_catalog, pg_temp;
            SET default_transaction_isolation = 'read committed';
            SET default_transaction_read_only = off;
            SET statement_timeout = 0;
            SET idle_session_timeout = 0;
            SET lock_timeout = '1s'""";

    private final Map<String, String> properties;
    private final boolean polls;

    private Endpoint(Map<String, String> properties, boolean polls) {
        this.properties = properties;
        this.polls = polls;
    }

    public static Endpoint of(String url, Properties given, Settings settings) throws SQLException {
        Properties parsed = Driver.parseURL(url, given);
        if (parsed == null) {
            throw new PSQLException("The URL is not a valid PostgreSQL URL.", PSQLState.CONNECTION_UNABLE_TO_CONNECT);
        }
        Map<String, String> properties = new HashMap<>();
        parsed.stringPropertyNames().stream()
                .filter(name -> !name.startsWith(DriverProperty.PREFIX))
                .forEach(name -> properties.put(name, parsed.getProperty(name)));
        // With -1, pgjdbc describes each statement first, which fails for several in one text. 1 differs only in
        // that results are binary from the second run on.
        properties.replace(PGProperty.PREPARE_THRESHOLD.getName(), "-1", "1");
        return new Endpoint(properties, settings.busyPoll() && PollingSockets.USABLE);
    }

    /** Whether a pgjdbc property has this value, by choice or by default. */
    public boolean has(PGProperty property, String value) {
        return value.equalsIgnoreCase(properties.getOrDefault(property.getName(), property.getDefaultValue()));
    }

    /** A pgjdbc property's value, by choice or by default; empty if it has none. */
    public String get(PGProperty property) {
        return properties.getOrDefault(property.getName(), Objects.requireNonNullElse(property.getDefaultValue(), ""));
    }

    /** Whether connections to nodes {@linkplain Polling poll}. */
    public boolean polls() {
        return polls;
    }

    /** pgjdbc has checked it when it connected to home. */
    int connectTimeoutSeconds() {
        PGProperty timeout = PGProperty.CONNECT_TIMEOUT;
        return Integer.parseInt(properties.getOrDefault(timeout.getName(), timeout.getDefaultValue()));
    }

    /** Equal for endpoints that reach the same database in the same way. It holds the password. */
    public Map<String, String> identity() {
        Map<String, String> identity = new HashMap<>(properties);
        identity.remove(PGProperty.APPLICATION_NAME.getName());
        identity.remove(PGProperty.CURRENT_SCHEMA.getName());
        return identity;
    }

    /** A connection for a session's statements, on which {@code setUp} has run. */
    public Connection connect(Node node, String setUp) throws SQLException {
        Properties own = propertiesFor(node);
        if (polls && !node.isHome()) {
            own.putIfAbsent(PGProperty.SOCKET_FACTORY.getName(), PollingSockets.class.getName());
        }
        return connect(node, own, setUp);
    }

    /** A connection for the driver's own work, which waits neither long for a lock nor for ever for an answer. */
    public Connection connectForService(Node node) throws SQLException {
        Properties service = propertiesFor(node);
        PGProperty.APPLICATION_NAME.set(service, "Shardfold");
        PGProperty.ASSUME_MIN_SERVER_VERSION.set(service, "14");
        PGProperty.PREFER_QUERY_MODE.set(service, "extended");
        PGProperty.AUTOSAVE.set(service, "never");
        PGProperty.SOCKET_TIMEOUT.set(service, 5);
        return connect(node, service, SERVICE_SETTINGS);
    }

    private Properties propertiesFor(Node node) {
        Properties result = new Properties();
        result.putAll(properties);
        // The session applies these two itself, because its autocommit mode is not that of its connections.
        PGProperty.READ_ONLY.set(result, false);
        PGProperty.READ_ONLY_MODE.set(result, "transaction");
        // pgjdbc would release the driver's savepoints along with its own: see TransactionCommands.sweepAutosaves.
        PGProperty.CLEANUP_SAVEPOINTS.set(result, false);
        if (!node.isHome()) {
            // A node's share of a batch must give a count for each entry. The driver folds INSERTs by itself.
            PGProperty.REWRITE_BATCHED_INSERTS.set(result, false);
            // It is meant for home's hosts. NodeCheck sees to the role of a node's server.
            PGProperty.TARGET_SERVER_TYPE.set(result, "any");
        }
        if (node.id() != Node.HOME.id()) {
            PGProperty.PG_DBNAME.set(result, node.database());
        }
        return result;
    }

    private static Connection connect(Node node, Properties properties, String setUp) throws SQLException {
        try {
            return HostList.connect(node, server -> connectAt(server, properties, setUp));
        } catch (SQLException e) {
            throw Failures.naming(node, e);
        }
    }

    private static Connection connectAt(Node server, Properties properties, String setUp) throws SQLException {
        if (!server.isHome()) {
            PGProperty.PG_HOST.set(properties, server.host());
            PGProperty.PG_PORT.set(properties, server.port());
        }
        Connection connection = logIn(properties);
        try {
            PoolerCheck.requireOwnProcess(server, connection, properties);
            NodeCheck.setUp(connection, server, setUp);
            return connection;
        } catch (SQLException e) {
            Failures.discard(connection);
            throw e;
        }
    }

    static Connection logIn(Properties properties) throws SQLException {
        return Objects.requireNonNull(new Driver().connect(EMPTY_URL, properties));
    }
}
