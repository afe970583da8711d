package io.shardfold.internal.connection;

import com.github.benmanes.caffeine.cache.Caffeine;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.core.threads.Deadline;
import io.shardfold.internal.core.threads.DetachedCall;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.pg.Wire;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import org.postgresql.util.PSQLException;
import org.postgresql.util.PSQLState;

/**
 * Ends every wait for a server that has stopped answering, by hanging up. The rest of the driver then sees a lost
 * connection, as after a crash, and needs no timeouts of its own.
 *
 * <ul>
 *   <li>After about a second without a {@link Pulse}, a server is <em>silent</em>. Whoever waits for it, and has no more
 *       {@link Patience}, is cut off.
 *   <li>After ten seconds, or {@code connectTimeout} if that is longer, it is <em>down</em>. All its connections are cut
 *       off, but for idle ones to home, which may hold what a session cannot replace.
 * </ul>
 */
public final class Watchdog implements AutoCloseable {
    public static final Duration TICK = Duration.ofMillis(200);

    private static final int TICKS_PER_QUESTION = 2;
    private static final long SILENT_MILLIS = 1200;
    private static final int LEAST_DOWN_SECONDS = 10;

    /** Of a server that has just come back, a login may know sooner than its pulse. */
    private static final long LEAST_LOGIN_MILLIS = 1000;

    /** How long we remember that a server is silent, if nobody wants it. */
    private static final Duration MEMORY = Duration.ofSeconds(30);

    /** The error of work that did not even try a server, and that may succeed after {@link #awaitAnswer}. */
    @SuppressWarnings("serial")
    public static final class PassedOver extends PSQLException {
        private final Node server;

        private PassedOver(Node server) {
            super(complaint(server), PSQLState.CONNECTION_UNABLE_TO_CONNECT);
            this.server = server;
        }
    }

    private final class Watch {
        final Node server;
        final Pulse pulse;

        /** Weak, so that pgjdbc can still close those that the application has lost. */
        final Map<Connection, Patience> connections = Caffeine.newBuilder()
                .weakKeys()
                .executor(Runnable::run)
                .<Connection, Patience>build()
                .asMap();

        volatile long wantedAt = System.nanoTime();

        Watch(Node server) {
            this.server = server;
            this.pulse = new Pulse(() -> endpoint.connectForService(server.unverified()), (int)
                    Math.min(2 * downMillis, Integer.MAX_VALUE));
        }

        boolean outlasts(long patienceMillis) {
            long silent = pulse.isLoggingIn() ? 2 * SILENT_MILLIS : SILENT_MILLIS;
            return pulse.quietMillis() >= Math.max(silent, Math.min(patienceMillis, downMillis));
        }

        boolean isUnused() {
            return connections.isEmpty() && !wantedWithin(pulse.hasAnswered() ? TICK.multipliedBy(3) : MEMORY);
        }

        private boolean wantedWithin(Duration time) {
            return System.nanoTime() - wantedAt < time.toNanos();
        }
    }

    private final Endpoint endpoint;
    private final Executor workers;
    private final long downMillis;
    private final Map<Node, Watch> watches = new ConcurrentHashMap<>();
    private long ticks;
    private boolean closed;

    public Watchdog(Endpoint endpoint, Executor workers) {
        this.endpoint = endpoint;
        this.workers = workers;
        this.downMillis = Math.max(LEAST_DOWN_SECONDS, endpoint.connectTimeoutSeconds()) * 1000L;
    }

    /** Watches a connection that has just been opened, until it is closed. */
    public Connection watch(Node server, Patience patience, Connection connection) {
        watches.compute(server, (key, known) -> {
            Watch watch = known == null ? new Watch(server) : known;
            watch.pulse.loginSeen();
            watch.connections.put(connection, patience);
            return watch;
        });
        return connection;
    }

    /** Opens a connection and watches it. Until pgjdbc returns there is nothing to hang up, so we wait apart from it. */
    public Connection connect(Node server, Patience patience, SqlWork<Connection> open) throws SQLException {
        try (DetachedCall<Connection> login = DetachedCall.start("shardfold-login", open)) {
            for (long waited = TICK.toMillis(); !login.endsWithin(TICK); waited += TICK.toMillis()) {
                long limit = wanted(server).outlasts(patience.millisFor(server))
                        ? LEAST_LOGIN_MILLIS
                        : Math.max(Math.min(patience.millis(), downMillis), 2 * SILENT_MILLIS);
                if (waited >= limit) {
                    throw new PSQLException(complaint(server), PSQLState.CONNECTION_UNABLE_TO_CONNECT);
                }
            }
            return watch(server, patience, login.take());
        }
    }

    public boolean isSilent(Node server) {
        Watch watch = watches.get(server);
        return watch != null && watch.outlasts(0);
    }

    /** Whether its pulse has missed a beat. That is reason enough to skip it, for work that will soon be repeated. */
    public boolean isLate(Node server) {
        Watch watch = watches.get(server);
        return watch != null && watch.pulse.quietMillis() > TICKS_PER_QUESTION * TICK.toMillis();
    }

    /** Fails if it is no use asking this server. */
    public void check(Node server, Patience patience) throws PassedOver {
        if (wanted(server).outlasts(patience.millisFor(server))) {
            throw new PassedOver(server);
        }
    }

    /** Fails if the server is silent, for work that can do without it. */
    public void checkNotSilent(Node server) throws PassedOver {
        if (isSilent(server)) {
            throw new PassedOver(server);
        }
    }

    /** For work that turns out to need a server that it has passed over. Throws that error if the server stays silent. */
    public void awaitAnswer(PassedOver error, Activity activity) throws SQLException {
        for (long waited = 0; isSilent(error.server); waited += TICK.toMillis()) {
            activity.checkNotInterrupted();
            if (waited >= LEAST_LOGIN_MILLIS && wanted(error.server).outlasts(Patience.FULL)) {
                throw error;
            }
            Deadline.pause(TICK.toMillis());
        }
    }

    /** Names the server of a lost connection. If we have hung up ourselves, pgjdbc knows only of a closed socket. */
    public SQLException explain(Node server, SQLException lost) {
        return isSilent(server)
                ? Failures.replace(lost, new PSQLException(complaint(server), PSQLState.CONNECTION_FAILURE, lost))
                : Failures.naming(server, lost);
    }

    private static String complaint(Node server) {
        return server + " is not available: it does not answer. Check that its server runs and can be reached.";
    }

    private Watch wanted(Node server) {
        Watch watch = watches.computeIfAbsent(server, Watch::new);
        watch.wantedAt = System.nanoTime();
        return watch;
    }

    /** To be called once in each {@link #TICK}. It waits for no server. */
    public synchronized void tick() {
        if (closed) {
            return;
        }
        // A database without nodes is left to pgjdbc.
        boolean asks =
                ticks++ % TICKS_PER_QUESTION == 0 && watches.keySet().stream().anyMatch(server -> !server.isHome());
        for (Watch watch : watches.values()) {
            watch.connections.keySet().removeIf(Wire::isClosed);
            if (watches.computeIfPresent(watch.server, (key, known) -> known.isUnused() ? null : known) == null) {
                workers.execute(watch.pulse::close);
                continue;
            }
            watch.pulse.tick(TICK);
            if (watch.outlasts(0)) {
                cutOff(watch);
            }
            if (asks || watch.pulse.quietMillis() > 0) {
                workers.execute(watch.pulse::ask);
            }
        }
    }

    private void cutOff(Watch watch) {
        boolean idleOnesToo = watch.outlasts(Patience.FULL) && !watch.server.isHome();
        watch.connections.forEach((connection, patience) -> {
            if (idleOnesToo || (watch.outlasts(patience.millisFor(watch.server)) && Wire.isBusy(connection))) {
                workers.execute(() -> Wire.hangUp(connection));
            }
        });
    }

    @Override
    public synchronized void close() {
        closed = true;
        watches.values().forEach(watch -> watch.pulse.close());
    }
}
