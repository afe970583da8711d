package io.shardfold.internal.session;

import io.shardfold.internal.cluster.Cluster;
import io.shardfold.internal.cluster.lease.LeaseKeeper;
import io.shardfold.internal.connection.HomeLink;
import io.shardfold.internal.connection.Link;
import io.shardfold.internal.connection.Links;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.pg.Wire;
import java.lang.ref.WeakReference;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Lets a session outlive its connection to home.
 *
 * <p>A session that has only settings there goes on with the nodes, and gets a new connection with those settings when it
 * next needs home. Its open transaction fails if home was part of it. The session ends instead, as it would with one
 * server, if it had {@linkplain StateOnHome more} there, if home has ended it on purpose, or if there are no nodes.
 */
final class HomeConnection {
    /** How long a session that has nothing to lose waits to learn whether its connection is alive. */
    private static final int PROBE_MILLIS = 2000;

    private static final Duration FIRST_REST = Duration.ofSeconds(2);
    private static final Duration LONGEST_REST = Duration.ofMinutes(5);
    private static final String TERMINATED = "57P01";
    private static final Set<String> IDLE_TOO_LONG = Set.of("57P05", "25P03");

    private static final String IS_OUR_PRIMARY =
            "SELECT NOT pg_catalog.pg_is_in_recovery() AND (%s) = ?".formatted(Node.HOME_IDENTITY);

    private final Session session;
    private final Links links;
    private final LeaseKeeper keeper;

    /** The keeper's count of failures when our connection was last known to be alive. */
    private volatile long aliveAfter;

    private volatile boolean endedOnPurpose;

    /** What has ended the session while it was idle, until the application has been told. */
    private volatile @Nullable SQLException unreported;

    /** How long an unused connection stays open. It grows whenever it has proved too short. */
    private volatile Duration rest = FIRST_REST;

    HomeConnection(Session session) {
        this.session = session;
        this.links = session.links;
        this.keeper = session.cluster.keeper();
        this.aliveAfter = keeper.failures();
        if (links.shares()) {
            closeWhenUnused(session.cluster, new WeakReference<>(this), rest);
        }
    }

    boolean isAway() {
        return session.cluster.isHomeAway();
    }

    boolean isOutlived() {
        return unreported != null || isReplaceable();
    }

    private boolean isReplaceable() {
        return !endedOnPurpose && !session.maps.isPassThrough() && session.state.irreplaceable() == null;
    }

    /** If the keeper has lost its connection, ours may be dead too, which no statement should be the first to find. */
    void checkAfterOutage() throws SQLException {
        report();
        if (aliveAfter != keeper.failures()) {
            probe(isReplaceable() && links.home().isIdle() && keeper.hasLostHome() ? PROBE_MILLIS : 0);
        }
    }

    private void report() throws SQLException {
        SQLException end = unreported;
        if (end != null) {
            unreported = null;
            links.markClosed();
            throw end;
        }
    }

    /** Learns whether the connection is alive, and fails if the session has ended with it. 0 is no limit. */
    void probe(int millis) throws SQLException {
        long failures = keeper.failures();
        Link home = links.home();
        try {
            if (!home.isClosed()) {
                Wire.ping(home.connection(), millis);
            }
        } catch (SQLException e) {
            if (!survives(e)) {
                throw e;
            }
        }
        aliveAfter = failures;
    }

    /** The same for another thread than the session's, whose next statement gets the error. False if the session has ended. */
    boolean probeApart() {
        try {
            probe(0);
            return true;
        } catch (SQLException e) {
            unreported = e;
            return false;
        }
    }

    /** To be told of an error that may have closed the connection. Gives whether the session goes on. */
    boolean survives(SQLException error) {
        if (!links.home().isClosed()) {
            return true;
        }
        String state = String.valueOf(error.getSQLState());
        endedOnPurpose |= IDLE_TOO_LONG.contains(state)
                || (state.equals(TERMINATED) && !session.maps.isPassThrough() && hasStayedUp());
        return isReplaceable();
    }

    /** For a session that was terminated while it had no connection to home. */
    void endSession() {
        endedOnPurpose = true;
        links.markClosed();
    }

    /** A server that shuts down says the same as {@code pg_terminate_backend}. */
    private boolean hasStayedUp() {
        try {
            session.connect(Node.HOME, "").close();
            return aliveAfter == keeper.failures();
        } catch (SQLException e) {
            return false;
        }
    }

    /** The error for a lost connection to home, with what has been lost with it. */
    SQLException explain(SQLException lost) {
        SQLException named = session.cluster.watchdog().explain(Node.HOME, lost);
        if (endedOnPurpose || session.maps.isPassThrough()) {
            return named;
        }
        String held = links.home().isClosed() ? session.state.irreplaceable() : null;
        if (held == null) {
            return Failures.namingHome(named);
        }
        SQLException error = Errors.server(
                "08006",
                "the connection to home was lost, and with it " + held,
                "The session has ended. Open a new connection.");
        error.initCause(lost);
        return Failures.replace(lost, error);
    }

    HomeLink.Login reconnect() throws SQLException {
        report();
        long failures = keeper.failures();
        Connection home = null;
        try {
            session.checkNotDown(Node.HOME);
            home = session.connect(Node.HOME, "");
            requireOurPrimary(home);
            HomeLink.Login login = new HomeLink.Login(home, session.state.restoreOn(home));
            aliveAfter = failures;
            rest = rest.compareTo(LONGEST_REST) < 0 ? rest.multipliedBy(2) : rest;
            return login;
        } catch (SQLException e) {
            Failures.discard(home);
            throw Failures.namingHome(e);
        }
    }

    /** The URL may list several hosts, and an address may pass to another server. */
    private void requireOurPrimary(Connection home) throws SQLException {
        List<Node> nodes = keeper.knownNodes();
        if (!nodes.isEmpty() && !Rows.test(home, IS_OUR_PRIMARY, nodes.get(0).home())) {
            throw Errors.server(
                    "08004",
                    "a standby or another database answers at its address",
                    "Promote the standby, or list all of home's hosts in the URL with targetServerType=primary.");
        }
    }

    /** The timer must not keep alive a session that the application has lost. */
    @SuppressWarnings("FutureReturnValueIgnored") // It ends by itself.
    private static void closeWhenUnused(Cluster cluster, WeakReference<HomeConnection> reference, Duration delay) {
        cluster.after(delay, () -> {
            HomeConnection home = reference.get();
            if (home != null && !home.links.isClosed() && !home.links.homeLink().isKept()) {
                // Home must stay if it is to judge whether the session is idle.
                if (home.isReplaceable() && !home.session.idle.hasLimits()) {
                    home.links.homeLink().closeIfUnused();
                }
                closeWhenUnused(cluster, reference, home.rest);
            }
        });
    }
}
