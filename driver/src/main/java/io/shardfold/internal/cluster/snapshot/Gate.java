package io.shardfold.internal.cluster.snapshot;

import io.shardfold.internal.connection.Activity;
import io.shardfold.internal.connection.AdvisoryLock;
import io.shardfold.internal.connection.Link;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.threads.Deadline;
import io.shardfold.internal.core.threads.Parallel;
import io.shardfold.internal.metadata.Node;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.IntFunction;

/**
 * Keeps readers from seeing half of a commit. Each node has a gate, inside which are either readers or commits across
 * servers, but any number of either. Statements and commits on one server never use it.
 *
 * <p>A commit is inside on all its nodes from before it is decided until it has committed there. A reader opens each
 * node's snapshot inside, and leaves none before it has entered all. So of any commit, it has either waited for the end
 * on all nodes that the two share, or kept it from being decided. Home needs no gate, because its snapshot is opened
 * while the reader is inside all the others.
 *
 * <p>A gate is two advisory locks. A reader holds {@link AdvisoryLock#TURNSTILE} shared, and takes {@link
 * AdvisoryLock#COMMITS} alone for a moment; a commit does the reverse. PostgreSQL's queue for the turnstile makes the
 * two sides alternate. Whoever waits at a gate is inside only those that come earlier in {@link #ORDER}, so nobody
 * deadlocks.
 */
public final class Gate {
    /** Home comes last, as the decider of a commit does. */
    public static final Comparator<Link> ORDER =
            Comparator.comparingInt(link -> -link.node().id());

    /** An expression that waits until its transaction is inside as a commit. That lasts through PREPARE and a crash. */
    public static final String ENTER_AS_COMMIT = "pg_catalog.concat(%s, %s, %s)"
            .formatted(
                    AdvisoryLock.TURNSTILE.call("pg_advisory_lock"),
                    AdvisoryLock.COMMITS.call("pg_advisory_xact_lock_shared"),
                    AdvisoryLock.TURNSTILE.call("pg_advisory_unlock"));

    /** For after a failure, since an error does not release the turnstile. */
    public static final String CLEAR = "SELECT shardfold.clear_gate()";

    /** How one side uses a gate. Its methods are called for different nodes at once. */
    public interface Entrant {
        /** Whether it is now inside. */
        boolean enter(Link link, boolean mayWait) throws SQLException;

        void leave(Link link) throws SQLException;
    }

    /** How long we stay inside some gates while another node does not answer. */
    private static final Duration LONGEST_ROUND = Duration.ofMillis(1500);

    /** A commit whose client has died or frozen is finished by recovery well within this time. */
    private static final Duration PATIENCE = Duration.ofSeconds(20);

    /** Commits queue behind a reader that waits, so it lets them pass now and then. */
    private static final int FIRST_WAIT_MILLIS = 300;

    private static final int LATER_WAIT_MILLIS = 900;

    private final List<Link> links;
    private final Entrant entrant;
    private final Parallel parallel;
    private final Set<Link> inside = ConcurrentHashMap.newKeySet();
    private volatile boolean stalled;

    private Gate(List<Link> links, Entrant entrant, Parallel parallel) {
        this.links = links.stream().sorted(ORDER).toList();
        this.entrant = entrant;
        this.parallel = parallel;
    }

    /**
     * Enters the gates of all these nodes, in one round trip if the other side is in none of them.
     *
     * @return the link at which it gave up, being now inside none; empty if it is inside all
     */
    private static Optional<Link> enterAll(List<Link> links, Entrant entrant, Parallel parallel) throws SQLException {
        return new Gate(links, entrant, parallel).enterAll();
    }

    private Optional<Link> enterAll() throws SQLException {
        while (true) {
            round(link -> {
                if (!inside.contains(link)) {
                    enter(link, false);
                }
            });
            Link closed = links.stream()
                    .filter(link -> !inside.contains(link))
                    .findFirst()
                    .orElse(null);
            if (closed == null) {
                return Optional.empty();
            }
            if (!stalled) {
                round(link -> {
                    if (link.equals(closed)) {
                        enter(link, true);
                    } else if (ORDER.compare(link, closed) > 0) {
                        leave(link);
                    }
                });
            }
            if (stalled || !inside.contains(closed)) {
                parallel.forEach(List.copyOf(inside), this::leave);
                return Optional.of(closed);
            }
        }
    }

    private void round(Parallel.Action<Link> action) throws SQLException {
        CountDownLatch answers = new CountDownLatch(links.size());
        parallel.forEach(links, link -> {
            try {
                action.run(link);
            } finally {
                answers.countDown();
            }
            if (inside.contains(link) && !arriveInTime(answers)) {
                stalled = true;
                leave(link);
            }
        });
    }

    private static boolean arriveInTime(CountDownLatch answers) throws SQLException {
        try {
            return answers.getCount() == 0 || answers.await(LONGEST_ROUND.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            throw Deadline.interrupted();
        }
    }

    private void enter(Link link, boolean mayWait) throws SQLException {
        if (entrant.enter(link, mayWait)) {
            inside.add(link);
        }
    }

    private void leave(Link link) throws SQLException {
        if (inside.remove(link)) {
            entrant.leave(link);
        }
    }

    /** Enters ahead of PREPARE, for a commit that prepares on several nodes at once and so could not keep to the order. */
    public static void enterAsCommit(List<Link> links, Parallel parallel) throws SQLException {
        Entrant commit = new Entrant() {
            @Override
            public boolean enter(Link link, boolean mayWait) throws SQLException {
                String turnstile = mayWait ? "true" : AdvisoryLock.TURNSTILE.call("pg_try_advisory_lock");
                String again = mayWait ? "true" : AdvisoryLock.TURNSTILE.call("pg_advisory_unlock");
                String sql = "SAVEPOINT shardfold_gate; SELECT WHERE CASE WHEN %s THEN %s || %s IS NULL ELSE true END";
                return link.passes(sql.formatted(turnstile, ENTER_AS_COMMIT, again));
            }

            @Override
            public void leave(Link link) throws SQLException {
                link.execute("ROLLBACK TO shardfold_gate");
            }
        };
        while (enterAll(links, commit, parallel).isPresent()) {
            Deadline.pause(1);
        }
    }

    /** Enters as a reader, or fails once it has waited long enough. {@code reader} is told how many milliseconds it may wait. */
    public static void enterAsReader(
            List<Link> links, IntFunction<Entrant> reader, Parallel parallel, Activity activity) throws SQLException {
        Deadline deadline = Deadline.in(PATIENCE);
        for (int wait = FIRST_WAIT_MILLIS; ; wait = LATER_WAIT_MILLIS) {
            Optional<Link> closed = enterAll(links, reader.apply(wait), parallel);
            if (closed.isEmpty()) {
                return;
            }
            if (deadline.hasPassed()) {
                throw unfinishedOn(closed.get().node());
            }
            activity.checkNotInterrupted();
            Deadline.pause(ThreadLocalRandom.current().nextInt(FIRST_WAIT_MILLIS / 3));
        }
    }

    /** The error of a reader that has waited long enough. */
    static SQLException unfinishedOn(Node node) {
        return Failures.retryTransaction("a commit is still unfinished on " + node);
    }
}
