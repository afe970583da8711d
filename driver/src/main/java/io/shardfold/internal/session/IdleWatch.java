package io.shardfold.internal.session;

import io.shardfold.internal.cluster.Cluster;
import io.shardfold.internal.connection.Access;
import io.shardfold.internal.connection.Activity;
import io.shardfold.internal.connection.Link;
import io.shardfold.internal.connection.Links;
import io.shardfold.internal.connection.settings.SettingValues;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.threads.Deadline;
import io.shardfold.internal.pg.Wire;
import java.lang.ref.WeakReference;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Makes a session's connections live and end together, although each server sees only its own part of the work.
 *
 * <p>Home judges whether the session is idle, by its own timeouts. While the session works elsewhere, home gets an empty
 * query now and then, and so do the nodes of an open transaction. Only a transaction that home has not joined is timed
 * here. The nodes' own timers matter just when the whole client has frozen.
 */
final class IdleWatch {
    /** 0 is no limit. */
    record Limits(long sessionMillis, long transactionMillis) {}
    /** Also the share of a timeout by which it can come late. */
    private static final int BEATS_PER_TIMEOUT = 10;

    private static final long SHORTEST_BEAT_MILLIS = 10;

    /** Listening takes a millisecond, so a busy session does it only this often. */
    private static final Duration LISTEN_EVERY = Duration.ofMillis(100);

    /** Even a glance is a system call. A session that has nothing to lose on home can learn of its end this much later. */
    private static final Duration GLANCE_EVERY = Duration.ofMillis(1);

    /** Home ends the session itself, with the error and the log entry that it would have made. */
    private static final String TIME_OUT = "BEGIN; SET LOCAL " + SettingValues.IDLE_IN_TRANSACTION_TIMEOUT + " = 1";

    private final Cluster cluster;
    private final Links links;
    private final Activity activity;
    private final SessionState state;
    private final Transactions transactions;
    private final HomeConnection homeConnection;
    private final Set<Link> pinging = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean worked = new AtomicBoolean();

    private volatile long transactionLimitMillis;
    private volatile long beatMillis = Long.MAX_VALUE;
    private volatile long lastWork = System.nanoTime();
    private volatile boolean homeHasLeft;
    private volatile boolean timedOut;

    // The session's own.
    private Deadline nextListening = Deadline.in(Duration.ZERO);
    private Deadline nextGlance = nextListening;

    IdleWatch(
            Cluster cluster,
            Links links,
            Activity activity,
            SessionState state,
            Transactions transactions,
            HomeConnection home) {
        this.homeConnection = home;
        this.cluster = cluster;
        this.links = links;
        this.activity = activity;
        this.state = state;
        this.transactions = transactions;
    }

    /** The beat never slows down, since a node may still have an earlier limit. */
    void limitTo(Limits limits) {
        transactionLimitMillis = limits.transactionMillis;
        for (long limit : new long[] {limits.sessionMillis, limits.transactionMillis}) {
            long millis = Math.max(SHORTEST_BEAT_MILLIS, limit / BEATS_PER_TIMEOUT);
            if (limit > 0 && millis < beatMillis) {
                beatMillis = millis;
                schedule(cluster, new WeakReference<>(this), millis);
            }
        }
    }

    boolean hasLimits() {
        return beatMillis != Long.MAX_VALUE;
    }

    /** For work outside a statement too, such as fetching its rows. */
    void noteWork() {
        if (!worked.get()) {
            worked.set(true);
        }
    }

    /**
     * Fails if the session has ended with its connection to home, and closes the connection to a node that has lost the transaction's writes.
     * A server that ends a session says so unasked, so this needs no round trip.
     */
    void beforeStatement() throws SQLException {
        noteWork();
        if (timedOut) {
            links.close();
            throw Errors.server("25P03", "terminating connection due to idle-in-transaction timeout");
        }
        homeConnection.checkAfterOutage();
        Link home = links.home();
        boolean needsHome = state.mayHoldMoreOnHome() || home.isEnlisted();
        if (!needsHome && !nextGlance.hasPassed()) {
            return;
        }
        nextGlance = Deadline.in(GLANCE_EVERY);
        boolean listen = needsHome && nextListening.hasPassed();
        if (listen) {
            nextListening = Deadline.in(LISTEN_EVERY);
        }
        if (Wire.hasSpoken(home.connection(), listen)) {
            homeConnection.probe(0);
        }
        Transaction transaction = transactions.current();
        if (transaction != null) {
            for (Link link : transaction.participants) {
                if (link.access() == Access.WRITE && !link.isHome() && Wire.hasSpoken(link.connection(), false)) {
                    ping(link);
                }
            }
        }
    }

    /** The timer must not keep alive a session that the application has lost. */
    @SuppressWarnings("FutureReturnValueIgnored") // It ends by itself.
    private static void schedule(Cluster cluster, WeakReference<IdleWatch> reference, long millis) {
        cluster.after(Duration.ofMillis(millis), () -> {
            IdleWatch watch = reference.get();
            if (watch != null && watch.beatMillis == millis && !watch.links.isClosed()) {
                schedule(cluster, reference, millis);
                watch.beat();
            }
        });
    }

    private void beat() {
        if (timedOut || homeHasLeft) {
            return;
        }
        // A statement that runs now has also worked when the next beat comes.
        boolean running = activity.running() != Activity.IDLE;
        boolean working = worked.getAndSet(running) || running;
        Link home = links.home();
        if (working) {
            lastWork = System.nanoTime();
        } else if (Wire.hasLeft(home.connection()) && !homeConnection.probeApart()) {
            homeHasLeft = true;
            links.abortNodes();
            return;
        }
        boolean timedHere = !working && transactions.current() != null && home.isIdle();
        long limit = Duration.ofMillis(transactionLimitMillis).toNanos();
        if (timedHere && limit > 0 && System.nanoTime() - lastWork >= limit) {
            timedOut = true;
            links.abortNodes();
            send(home, TIME_OUT);
            return;
        }
        links.nodes().stream().filter(Link::isEnlisted).forEach(this::pingApart);
        if ((working || timedHere) && !home.isClosed()) {
            pingApart(home);
        }
    }

    /** One server that is busy or slow must not hold up the others. */
    @SuppressWarnings("FutureReturnValueIgnored")
    private void pingApart(Link link) {
        if (pinging.add(link)) {
            cluster.after(Duration.ZERO, () -> {
                try {
                    ping(link);
                } finally {
                    pinging.remove(link);
                }
            });
        }
    }

    private static void ping(Link link) {
        send(link, "");
    }

    /** A failure leaves the connection closed, which is how the session learns of it. */
    private static void send(Link link, String sql) {
        try {
            Wire.send(link.connection(), sql);
        } catch (SQLException e) {
            Failures.tolerate("reach " + link.node(), e);
        }
    }
}
