package io.shardfold.internal.cluster.snapshot;

import io.shardfold.internal.connection.Activity;
import io.shardfold.internal.connection.AdvisoryLock;
import io.shardfold.internal.connection.ServicePools;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.threads.Deadline;
import io.shardfold.internal.core.threads.Parallel;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Stays inside the {@link Gate} of every node while a REPEATABLE READ transaction opens its snapshots.
 *
 * <p>It does so on the driver's own connections. Any query on the session's would open its snapshot too early.
 */
public final class Barrier {
    /** The nodes end a barrier that stands this long, so that a frozen client cannot stop all commits. */
    private static final Duration LONGEST_HOLD = Duration.ofSeconds(3);

    private static final Duration PATIENCE = Duration.ofSeconds(20);
    private static final Duration LONGEST_QUEUE = Duration.ofMinutes(1);

    /** While a node is away, a commit on another may be waiting for it, and is then not about to end. */
    private static final Duration PATIENCE_IN_OUTAGE = Duration.ofMillis(500);

    private static final int FIRST_WAIT_MILLIS = 20;
    private static final int LONGEST_WAIT_MILLIS = 320;

    private final ServicePools pools;
    private final Parallel parallel;

    /** Each barrier takes a connection from every pool, and two that each had some could wait for each other. */
    private final Semaphore turn = new Semaphore(ServicePools.SIZE - 1, true);

    public Barrier(ServicePools pools, Parallel parallel) {
        this.pools = pools;
        this.parallel = parallel;
    }

    /** Runs the work behind the barrier, and tells it which nodes could not be reached and so are not covered. */
    public <T extends @Nullable Object> T around(
            List<Node> nodes, Activity activity, Parallel.Task<Map<Node, SQLException>, T> work) throws SQLException {
        Map<Node, Connection> connections = new ConcurrentHashMap<>();
        awaitTurn(activity);
        try {
            Map<Node, SQLException> unreachable =
                    new HashMap<>(parallel.attempt(nodes, node -> connections.put(node, pools.borrowUntested(node))));
            raise(nodes, connections, unreachable, activity);
            T result = work.run(unreachable);
            if (!lower(connections).isEmpty()) {
                Failures.discard(result);
                throw Failures.retryTransaction("commits could not be held back until every node had been read");
            }
            return result;
        } finally {
            try {
                // The pool rolls back what is still open, which releases the lock.
                connections.values().forEach(Failures::discard);
            } finally {
                turn.release();
            }
        }
    }

    private void awaitTurn(Activity activity) throws SQLException {
        Deadline deadline = Deadline.in(LONGEST_QUEUE);
        try {
            while (!turn.tryAcquire(100, TimeUnit.MILLISECONDS)) {
                activity.checkNotInterrupted();
                if (deadline.hasPassed()) {
                    throw Failures.retryTransaction("other sessions are still waiting for a moment between commits");
                }
            }
        } catch (InterruptedException e) {
            throw Deadline.interrupted();
        }
    }

    /**
     * A commit may have prepared on one node and wait for us on another, while we wait for it on the first. No deadlock
     * detector sees that, so we wait briefly, let go of everything and try again.
     */
    private void raise(
            List<Node> nodes, Map<Node, Connection> connections, Map<Node, SQLException> unreachable, Activity activity)
            throws SQLException {
        Deadline deadline = Deadline.in(PATIENCE);
        Deadline deadlineInOutage = Deadline.in(PATIENCE_IN_OUTAGE);
        for (int wait = FIRST_WAIT_MILLIS; ; wait = Math.min(2 * wait, LONGEST_WAIT_MILLIS)) {
            Map<Node, SQLException> failures = new LinkedHashMap<>(
                    lock(nodes.stream().filter(connections::containsKey).toList(), connections, wait));
            if (failures.isEmpty()) {
                return;
            }
            boolean leavesOut = !unreachable.isEmpty() && deadlineInOutage.hasPassed();
            failures.forEach((node, error) -> {
                boolean blocked = Failures.is(error, Failures.LOCK_TIMEOUT);
                if (!blocked || leavesOut) {
                    unreachable.put(node, blocked ? Gate.unfinishedOn(node) : Failures.naming(node, error));
                    Failures.discard(connections.remove(node));
                }
            });
            lower(connections);
            if (deadline.hasPassed()) {
                throw Gate.unfinishedOn(failures.keySet().iterator().next());
            }
            activity.checkNotInterrupted();
            Deadline.pause(ThreadLocalRandom.current().nextInt(wait / 2));
        }
    }

    private Map<Node, SQLException> lock(List<Node> nodes, Map<Node, Connection> connections, int waitMillis) {
        String sql = """
                SET LOCAL lock_timeout = %d; SET LOCAL idle_in_transaction_session_timeout = %d; SELECT %s;
                SAVEPOINT for_a_moment; SELECT %s; ROLLBACK TO for_a_moment""".formatted(
                        waitMillis,
                        LONGEST_HOLD.toMillis(),
                        AdvisoryLock.TURNSTILE.call("pg_advisory_xact_lock_shared"),
                        AdvisoryLock.COMMITS.call("pg_advisory_xact_lock"));
        Parallel.Action<Node> lock = node -> {
            try {
                begin(Objects.requireNonNull(connections.get(node)), sql);
            } catch (SQLException e) {
                if (!Failures.isLostConnection(e) || Failures.isNetworkTimeout(e)) {
                    throw e;
                }
                Failures.discard(connections.remove(node));
                Connection tested = pools.borrow(node);
                connections.put(node, tested);
                begin(tested, sql);
            }
        };
        return parallel.attempt(nodes, lock);
    }

    private static void begin(Connection connection, String sql) throws SQLException {
        connection.setAutoCommit(false);
        Rows.run(connection, sql);
    }

    /** A failure means that the lock may have been lost before now. */
    private Map<Connection, SQLException> lower(Map<Node, Connection> connections) {
        return parallel.attempt(List.copyOf(connections.values()), connection -> {
            if (!connection.getAutoCommit()) {
                connection.rollback();
            }
        });
    }
}
