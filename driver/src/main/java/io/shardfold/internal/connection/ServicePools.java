package io.shardfold.internal.connection;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.threads.Deadline;
import io.shardfold.internal.core.threads.Parallel;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.pg.Wire;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.postgresql.ds.PGSimpleDataSource;

/** A small pool for each server, for the work that the driver does outside any session. It passes over silent nodes. */
public final class ServicePools implements AutoCloseable {
    /** HikariCP waits this long even for a server that has refused it, so we ask briefly and often. */
    private static final long ASK_MILLIS = 250;

    private static final Duration PATIENCE = Duration.ofSeconds(10);
    public static final int SIZE = 8;
    private static final int TEST_SECONDS = 2;

    private final Endpoint endpoint;
    private final Watchdog watchdog;
    private final Patience patience = Patience.forHomeOnly();
    private final ScheduledExecutorService timer;
    private final ThreadFactory threads;
    private final Map<Node, HikariDataSource> pools = new HashMap<>();
    private boolean closed;

    public ServicePools(Endpoint endpoint, Watchdog watchdog, ScheduledExecutorService timer, ThreadFactory threads) {
        this.endpoint = endpoint;
        this.watchdog = watchdog;
        this.timer = timer;
        this.threads = threads;
    }

    public <T extends @Nullable Object> T with(Node node, Parallel.Task<Connection, T> work) throws SQLException {
        try (Connection connection = borrow(node)) {

            try {
                return work.run(connection);
            } catch (Error e) {
                // Half an answer may be unread, which the next borrower would take for its own.
                Wire.hangUp(connection);
                throw e;
            }
        }
    }

    /** A connection that has just answered. HikariCP tests none that was in use within the last half second. */
    public Connection borrow(Node node) throws SQLException {
        for (int dead = 0; ; dead++) {
            Connection connection = borrowUntested(node);
            if (dead == SIZE || connection.isValid(TEST_SECONDS)) {
                return connection;
            }
            poolFor(node).evictConnection(connection);
            Failures.discard(connection);
        }
    }

    /** Saves a round trip, for a caller that can start again if the connection turns out to be dead. */
    public Connection borrowUntested(Node node) throws SQLException {
        Deadline deadline = Deadline.in(PATIENCE);
        while (true) {
            checkNotSilent(node);
            try {
                return poolFor(node).getConnection();
            } catch (SQLTransientConnectionException e) {
                // That is the pool's last failure, which may be seconds old: it backs off while a server is down.
                if (e.getCause() instanceof SQLException) {
                    return watchdog.connect(node, patience, () -> endpoint.connectForService(node));
                }
                if (deadline.hasPassed()) {
                    throw Failures.naming(node, e);
                }
            }
        }
    }

    /** A new connection to whatever database has the node's address. */
    public Connection connectUnverified(Node node) throws SQLException {
        checkNotSilent(node);
        return watchdog.connect(node, patience, () -> endpoint.connectForService(node.unverified()));
    }

    public void checkNotSilent(Node node) throws SQLException {
        watchdog.check(node, patience);
    }

    private synchronized HikariDataSource poolFor(Node node) throws SQLException {
        if (closed) {
            throw Failures.connectionClosed();
        }
        return pools.computeIfAbsent(node, this::newPool);
    }

    private HikariDataSource newPool(Node node) {
        HikariConfig config = new HikariConfig();
        config.setDataSource(new Connector(node));
        config.setPoolName("shardfold-" + node.id());
        config.setMinimumIdle(0);
        config.setMaximumPoolSize(SIZE);
        config.setIdleTimeout(Duration.ofSeconds(30).toMillis());
        config.setConnectionTimeout(ASK_MILLIS);
        config.setValidationTimeout(Duration.ofSeconds(TEST_SECONDS).toMillis());
        config.setInitializationFailTimeout(-1);
        // Otherwise HikariCP asks its first connection, and if that one is lost, it can never set up another.
        config.setTransactionIsolation("TRANSACTION_READ_COMMITTED");
        config.setScheduledExecutor(timer);
        config.setThreadFactory(threads);
        return new HikariDataSource(config);
    }

    /** Closes the pools of all other nodes. */
    public void keepOnly(List<Node> nodes) {
        remove(node -> !node.isHome() && !nodes.contains(node)).forEach(HikariDataSource::close);
    }

    @Override
    public void close() {
        synchronized (this) {
            closed = true;
        }
        remove(node -> true).forEach(HikariDataSource::close);
    }

    private synchronized List<HikariDataSource> remove(Predicate<Node> unwanted) {
        return List.copyOf(pools.keySet()).stream()
                .filter(unwanted)
                .map(pools::remove)
                .toList();
    }

    @SuppressWarnings("serial")
    private final class Connector extends PGSimpleDataSource {
        private final Node node;

        Connector(Node node) {
            this.node = node;
        }

        @Override
        public Connection getConnection() throws SQLException {
            return watchdog.watch(node, patience, endpoint.connectForService(node));
        }
    }
}
