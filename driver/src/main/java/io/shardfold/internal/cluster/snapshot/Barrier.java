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
 * Makes a moment in which no commit is half done.
 *
 * <p>A transaction that spans servers is decided only while its participants are prepared, and each of those holds
 * {@link AdvisoryLock#COMMITS} shared until it has committed. So while we hold that lock exclusively on all nodes, every
 * such transaction is visible either everywhere or nowhere. Home never prepares, and needs no lock.
 *
 * <p>The locks are held on the driver's own connections. Asking for one on the session's would open its snapshot too
 * early, and a failed statement would keep it until the application rolled back.
 */
public final class Barrier {
    /** The nodes end a barrier that stands this long, so that a frozen client cannot stop all commits. */
    private static final Duration LONGEST_HOLD = Duration.ofSeconds(10);

    private static final Duration PATIENCE = Duration.ofSeconds(20);
    private static final Duration LONGEST_QUEUE = Duration.ofMinutes(1);

    /** While a node is away, a commit on another may be waiting for it, and is then not about to end. */
    private static final Duration PATIENCE_IN_OUTAGE = Duration.ofMillis(500);

    private static final int FIRST_WAIT_MILLIS = 20;
    private static final int LONGEST_WAIT_MILLIS = 320;

    private final ServicePools pools;
    private final Parallel parallel;

    /** Barriers exclude each other anyway. Queueing here spares the pools. */
    private final Semaphore turn = new Semaphore(1, true);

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
            // While the first node is blocked, we ask no other, and would not notice one that has fallen silent.
            failures.putAll(parallel.attempt(List.copyOf(connections.keySet()), pools::checkNotSilent));
            boolean leavesOut = !unreachable.isEmpty() && deadlineInOutage.hasPassed();
            failures.forEach((node, error) -> {
                boolean blocked = Failures.is(error, Failures.LOCK_TIMEOUT);
                if (!blocked || leavesOut) {
                    unreachable.put(node, blocked ? unfinishedOn(node) : Failures.naming(node, error));
                    Failures.discard(connections.remove(node));
                }
            });
            lower(connections);
            if (deadline.hasPassed()) {
                throw unfinishedOn(failures.keySet().iterator().next());
            }
            activity.checkNotInterrupted();
            Deadline.pause(ThreadLocalRandom.current().nextInt(wait / 2));
        }
    }

    private static SQLException unfinishedOn(Node node) {
        return Failures.retryTransaction("a commit is still unfinished on " + node);
    }

    /** The first node goes ahead of the rest, so that the barriers of two clients queue there and do not deadlock. */
    private Map<Node, SQLException> lock(List<Node> nodes, Map<Node, Connection> connections, int waitMillis) {
        String sql = "SET LOCAL lock_timeout = %d; SET LOCAL idle_in_transaction_session_timeout = %d; SELECT %s"
                .formatted(waitMillis, LONGEST_HOLD.toMillis(), AdvisoryLock.COMMITS.call("pg_advisory_xact_lock"));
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
        int first = Math.min(1, nodes.size());
        Map<Node, SQLException> failures = parallel.attempt(nodes.subList(0, first), lock);
        return failures.isEmpty() ? parallel.attempt(nodes.subList(first, nodes.size()), lock) : failures;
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
