package io.shardfold.internal.connection;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.threads.Parallel;
import io.shardfold.internal.metadata.Node;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import org.postgresql.util.PSQLException;
import org.postgresql.util.PSQLState;

/**
 * Finds the primary among a node's hosts. pgjdbc could, but it takes a primary for a standby if the role's transactions
 * are read-only by default, and it cannot go on to the next host when another database answers.
 */
final class HostList {
    /** For each list, the host that last served. It is tried first, so that a dead one costs only one wait. */
    private static final Cache<String, String> LATEST =
            Caffeine.newBuilder().maximumSize(1000).executor(Runnable::run).build();

    private HostList() {}

    /** @param open connects to the node at one of its hosts, and has {@link NodeCheck} check it */
    static Connection connect(Node node, Parallel.Task<Node, Connection> open) throws SQLException {
        List<Node> hosts = new ArrayList<>(node.atEachHost());
        if (hosts.size() == 1) {
            return open.run(node);
        }
        String latest = LATEST.getIfPresent(node.address());
        hosts.sort(Comparator.comparing(host -> !host.address().equals(latest)));
        List<SQLException> failures = new ArrayList<>();
        for (Node host : hosts) {
            try {
                Connection primary = requirePrimary(host, open.run(host));
                LATEST.put(node.address(), host.address());
                return primary;
            } catch (SQLException e) {
                failures.add(Failures.naming(host, e));
            }
        }
        throw new PSQLException(
                failures.stream()
                        .map(SQLException::getMessage)
                        .collect(Collectors.joining("\n", "none of its hosts serves as its primary.\n", "")),
                PSQLState.CONNECTION_UNABLE_TO_CONNECT,
                failures.get(0));
    }

    /** Of a database that is yet to be examined, nobody has asked. */
    private static Connection requirePrimary(Node host, Connection connection) throws SQLException {
        try {
            if (host.equals(host.unverified())) {
                NodeCheck.requireRole(connection, host);
            }
            return connection;
        } catch (SQLException e) {
            Failures.discard(connection);
            throw e;
        }
    }
}
