package io.shardfold.internal.connection;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.metadata.Node;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Properties;
import java.util.stream.Stream;
import org.postgresql.PGConnection;
import org.postgresql.PGProperty;

/**
 * Refuses a pooler that lends a server's process to a connection for just one transaction or statement. The driver keeps
 * settings, advisory locks and prepared statements in that process, and another client would run with them.
 *
 * <p>No pooler tells its mode, so we watch it. Two connections ask in turn which process they have. Such a pooler gives
 * them the same one if it prefers the process that was used last, and changing ones if it goes round.
 */
final class PoolerCheck {
    /** Other clients can take a process at just the moment that hides the sharing, but hardly every time. */
    private static final int ROUNDS = 8;

    /** A pooler in session mode lets the second connection wait if it has no process left. */
    private static final int PATIENCE_SECONDS = 1;

    /** The addresses that have passed lately. A pooler can change its mode without a restart. */
    private static final Cache<List<String>, Boolean> PASSED = Caffeine.newBuilder()
            .expireAfterWrite(Duration.ofMinutes(1))
            .executor(Runnable::run)
            .build();

    private PoolerCheck() {}

    /** To be called before anything is left in the connection's process. The properties are those that opened it. */
    static void requireOwnProcess(Node server, Connection connection, Properties properties) throws SQLException {
        List<String> address = Stream.of(PGProperty.PG_HOST, PGProperty.PG_PORT, PGProperty.PG_DBNAME, PGProperty.USER)
                .map(property -> properties.getProperty(property.getName(), ""))
                .toList();
        if (PASSED.getIfPresent(address) != null) {
            return;
        }
        int process = processOf(connection);
        // A pooler makes up the id that it reports at login.
        boolean direct = process == connection.unwrap(PGConnection.class).getBackendPID();
        if (!direct && isShared(process, connection, properties)) {
            throw Errors.server(
                    NodeCheck.REJECTED,
                    server
                            + " cannot be used, because a pooler in transaction or statement mode answers at its address",
                    "Shardfold keeps settings and locks in its sessions. Set pool_mode = session, or connect past the pooler.");
        }
        PASSED.put(address, true);
    }

    private static boolean isShared(int process, Connection first, Properties properties) throws SQLException {
        Properties impatient = (Properties) properties.clone();
        PGProperty.SOCKET_TIMEOUT.set(impatient, PATIENCE_SECONDS);
        try (Connection second = Endpoint.logIn(impatient)) {
            int other = processOf(second);
            boolean steady = other != process;
            for (int round = 0; steady && round < ROUNDS; round++) {
                steady = keeps(second, other) && keeps(first, process);
            }
            return !steady;
        } catch (SQLException e) {
            Failures.tolerate("open a second connection through a pooler", e);
            return !keeps(first, process);
        }
    }

    private static boolean keeps(Connection connection, int process) throws SQLException {
        int once = processOf(connection);
        return once == process && processOf(connection) == process;
    }

    /** Not a prepared statement, which would stay behind in a shared process. */
    private static int processOf(Connection connection) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery("SELECT pg_catalog.pg_backend_pid()")) {
            row.next();
            return row.getInt(1);
        }
    }
}
