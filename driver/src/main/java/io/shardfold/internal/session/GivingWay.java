package io.shardfold.internal.session;

import io.shardfold.internal.cluster.Cluster;
import io.shardfold.internal.cluster.deadlock.DeadlockDetector;
import io.shardfold.internal.cluster.deadlock.Lookout;
import io.shardfold.internal.cluster.lease.ClientHold;
import io.shardfold.internal.connection.Activity;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.metadata.Node;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Runs work that locks whole tables on several servers, so that it and the application both wait their turn.
 *
 * <p>One server lets a transaction that has used a table go on using it, ahead of a schema change that waits. Here that
 * transaction may go on to another server, where the change has the lock already, and then each waits for the other.
 * So the change gives way: it lets go of all its locks and starts again. Clients start no transactions for a while
 * after that, or a new one would always be in its way.
 *
 * <p>It gives way to a cycle, and not after a short {@code lock_timeout}. So it keeps its place in the queue behind a
 * long transaction, autovacuum yields to it, and the timeouts and exception handlers of the user mean what they say.
 */
final class GivingWay {
    private static final String SAVEPOINT = "shardfold_giving_way";
    private static final Duration LOOK_EVERY = Duration.ofMillis(100);
    private static final Duration SHORTEST_HOLD = Duration.ofSeconds(1);

    private final Session session;
    private final Cluster cluster;
    private final Transaction transaction;
    private final Lookout lookout;
    private final ClientHold hold;

    private GivingWay(Session session, Transaction transaction) {
        this.session = session;
        this.cluster = session.cluster;
        this.transaction = transaction;
        this.lookout = new Lookout(
                new DeadlockDetector(cluster.pools(), cluster.parallel(), cluster.watchdog()),
                cluster.keeper().knownNodes(),
                session.activity.sessionId());
        this.hold = new ClientHold(cluster.pools());
    }

    /** For use inside a transaction. Where calls nest, the outermost starts again. */
    static <T extends @Nullable Object> T run(Session session, SqlWork<T> work) throws SQLException {
        Transaction transaction = Objects.requireNonNull(session.transactions.current());
        boolean nested = transaction.commands.stream()
                .anyMatch(command -> command instanceof Transaction.Savepoint savepoint
                        && savepoint.name().equals(SAVEPOINT));
        // Without a connection to home, the session's id could yet change.
        session.links.to(Node.HOME);
        return nested ? work.run() : new GivingWay(session, transaction).untilDone(work);
    }

    private <T extends @Nullable Object> T untilDone(SqlWork<T> work) throws SQLException {
        Long firstSetback = null;
        try (hold) {
            while (true) {
                Watch watch = new Watch();
                try {
                    return AtomicWork.inSavepoint(session, SAVEPOINT, () -> watch.during(work));
                } catch (SQLException e) {
                    if (!watch.caused(e)) {
                        throw e;
                    }
                }
                transaction.halfDone = false;
                // The hold must outlast the transactions that are open, however long those usually take.
                firstSetback = firstSetback == null ? System.nanoTime() : firstSetback;
                hold.extend(SHORTEST_HOLD.plusNanos(System.nanoTime() - firstSetback));
                lookout.hasLetGo();
            }
        }
    }

    /** Interrupts one attempt, from another thread, if it is in a cycle. */
    private final class Watch {
        private final long statement = session.activity.running();
        private boolean ended;
        private boolean interrupted;

        <T extends @Nullable Object> T during(SqlWork<T> work) throws SQLException {
            lookLater();
            try {
                return work.run();
            } catch (SQLException e) {
                throw session.activity.explain(e);
            } finally {
                end();
            }
        }

        synchronized boolean caused(SQLException error) {
            return interrupted && Failures.is(error, "40P01");
        }

        @SuppressWarnings("FutureReturnValueIgnored") // A look that comes too late does nothing.
        private void lookLater() {
            cluster.after(LOOK_EVERY, this::look);
        }

        private void look() {
            hold.endIfDue();
            boolean inCycle = !hasEnded() && lookout.shouldLetGo();
            synchronized (this) {
                if (ended) {
                    return;
                }
                if (inCycle) {
                    interrupted = true;
                    session.activity.interrupt(statement, Activity.Reason.DEADLOCK);
                } else {
                    lookLater();
                }
            }
        }

        private synchronized boolean hasEnded() {
            return ended;
        }

        private synchronized void end() {
            ended = true;
            if (interrupted) {
                session.activity.deadlockEnded();
            }
        }
    }
}
