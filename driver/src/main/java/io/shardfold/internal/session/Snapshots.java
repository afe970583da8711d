package io.shardfold.internal.session;

import io.shardfold.internal.cluster.snapshot.Gate;
import io.shardfold.internal.connection.Access;
import io.shardfold.internal.connection.Link;
import io.shardfold.internal.connection.settings.SettingValues;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.core.threads.Parallel;
import io.shardfold.internal.metadata.Node;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * One snapshot on each of some servers, for reads that belong to one statement under READ COMMITTED. They are opened
 * behind the nodes' {@link Gate}s, so together they show each commit wholly or not at all.
 *
 * <p>A server whose transaction exists only for these reads makes that REPEATABLE READ. Any other keeps its snapshot in a
 * cursor, its <em>pin</em>, through which each step must then run.
 */
public final class Snapshots {
    /** The reads, which send each of their steps in its {@link Envelope}. */
    public interface Reads<T extends @Nullable Object> {
        T run(@Nullable Snapshots snapshots) throws SQLException;
    }

    /**
     * What a step must do beside its query, in the same round trip.
     *
     * @param leavesGate whether it first leaves the gate
     * @param pin the cursor to run through, or null to run as it is
     * @param isLast whether nothing will need the snapshot, or else the transaction, once its rows are fetched
     */
    public record Envelope(boolean leavesGate, @Nullable String pin, boolean isLast) {}

    /** How the reads reach their servers. A first step that starts at once leaves the gates on its way. */
    public enum Steps {
        ONE,
        FIRST_AT_ONCE,
        ANY
    }

    public static final String LEAVE = "SELECT WHERE NOT shardfold.leave_gate()";

    private static final String REPEATABLE = "ISOLATION LEVEL REPEATABLE READ";

    private final Session session;
    private final Transaction transaction;
    private final String pin;
    private final Steps steps;
    private final Map<Connection, Link> links = new HashMap<>();
    private final Set<Link> pinned = new HashSet<>();
    private final Set<Link> insideGate = ConcurrentHashMap.newKeySet();
    /** Whether all that home does in the transaction is part of these reads, even if it needs no snapshot. */
    private final boolean ownsHome;

    private volatile boolean atLastStep;

    /** {@code depth} counts the snapshots of the same statement that are still in use. */
    Snapshots(Session session, Transaction transaction, int depth, Steps steps) {
        this.session = session;
        this.transaction = transaction;
        this.pin = "shardfold_pin_" + depth;
        this.steps = steps;
        this.ownsHome = transaction.onlyReads && session.links.home().isIdle();
        this.atLastStep = steps == Steps.ONE;
    }

    /** Null for a server that has no snapshot among these. Threads may ask for different servers at once. */
    public @Nullable Envelope envelopeFor(Connection server) {
        Link link = links.get(server);
        return link == null
                ? null
                : new Envelope(insideGate.remove(link), pinned.contains(link) ? pin : null, atLastStep);
    }

    /**
     * Runs a step on some of the servers. The others meanwhile do what its {@link Envelope} does, so that it costs no round
     * trip of its own.
     */
    public <T> T during(List<Node> servers, boolean isLast, SqlWork<T> step) throws SQLException {
        atLastStep |= isLast;
        if (isLast && ownsHome) {
            links.putIfAbsent(session.links.home().connection(), session.links.home());
        }
        List<SqlWork<Optional<T>>> work = new ArrayList<>(List.of(() -> Optional.of(step.run())));
        for (Link link : links.values()) {
            if (servers.stream().noneMatch(server -> server.id() == link.node().id())) {
                List<String> chores = new ArrayList<>(insideGate.remove(link) ? List.of(LEAVE) : List.of());
                if (isLast && !pinned.contains(link) && !link.isIdle()) {
                    chores.add("COMMIT");
                }
                if (!chores.isEmpty()) {
                    work.add(() -> {
                        link.passes(String.join(";", chores));
                        return Optional.empty();
                    });
                }
            }
        }
        return session.cluster
                .parallel()
                .map(work, SqlWork::run, () -> {})
                .get(0)
                .orElseThrow();
    }

    /** The cursor that keeps a server's snapshot, if it has one. */
    public @Nullable String pinOn(Connection server) {
        return pinned.contains(links.get(server)) ? pin : null;
    }

    <T extends @Nullable Object> T around(List<Node> servers, Reads<T> reads) throws SQLException {
        Parallel parallel = session.cluster.parallel();
        List<Link> all = join(servers);
        List<Link> gated =
                all.stream().filter(link -> all.size() > 1 && !link.isHome()).toList();
        boolean outside = false;
        try {
            Gate.enterAsReader(gated, Reader::new, parallel, session.activity);
            insideGate.addAll(gated);
            for (Link link : all) {
                if (!gated.contains(link)) {
                    open(link);
                }
            }
            // Before a node's first step, we may otherwise wait for anything.
            if (steps == Steps.ANY) {
                leaveGates();
                outside = true;
            }
            T result = reads.run(this);
            leaveGates();
            outside = true;
            return result;
        } finally {
            if (!outside) {
                clearGates(gated);
            }
        }
    }

    /** For a caller that keeps commits out by itself, and then runs the reads. */
    void openBehindBarrier(List<Node> servers) throws SQLException {
        session.cluster.parallel().forEach(join(servers), this::open);
    }

    private List<Link> join(List<Node> servers) throws SQLException {
        SettingValues settings = session.enlister.settings();
        List<Link> all = session.cluster
                .parallel()
                .map(servers, server -> session.enlister.ready(server, Access.READ, transaction, settings), () -> {});
        for (Link link : all) {
            links.put(link.connection(), link);
            if (!transaction.onlyReads || !link.isIdle()) {
                pinned.add(link);
            }
        }
        return all;
    }

    private void open(Link link) throws SQLException {
        link.passes(
                pinned.contains(link)
                        ? "SELECT WHERE NOT " + pinning()
                        : "SET TRANSACTION " + REPEATABLE + "; SELECT WHERE false");
    }

    private String pinning() {
        return "shardfold.pin_snapshot('" + pin + "')";
    }

    private void leaveGates() throws SQLException {
        List<Link> inside = List.copyOf(insideGate);
        insideGate.clear();
        session.cluster.parallel().forEach(inside, link -> link.passes(LEAVE));
    }

    /** A server whose transaction has failed must be made to answer, and is then put back as it was. */
    private void clearGates(List<Link> nodes) {
        Parallel.Action<Link> clear = link -> {
            boolean failed = link.hasFailed();
            try {
                link.execute(failed ? transaction.sqlToRecover() + "; " + Gate.CLEAR : Gate.CLEAR);
            } catch (SQLException e) {
                link.abort();
            }
            if (failed) {
                link.execute(Transactions.FAIL);
            }
        };
        session.activity.withdrawing(() -> session.cluster.parallel().attempt(nodes, clear));
    }

    /** Opens a node's snapshot in the round trip that enters its gate. */
    private final class Reader implements Gate.Entrant {
        private final int waitMillis;

        Reader(int waitMillis) {
            this.waitMillis = waitMillis;
        }

        /** Under REPEATABLE READ, the query that enters would open the snapshot before it had waited. */
        @Override
        public boolean enter(Link link, boolean mayWait) throws SQLException {
            String enter = "shardfold.enter_gate(" + (mayWait ? waitMillis : 0) + ")";
            if (pinned.contains(link)) {
                return link.passes("SELECT WHERE NOT CASE WHEN " + enter + " THEN shardfold.limit_stay() AND "
                        + pinning() + " ELSE false END");
            }
            boolean inside = link.passes("SELECT WHERE NOT " + enter + "; COMMIT; BEGIN " + REPEATABLE
                    + "; SELECT WHERE NOT shardfold.limit_stay()");
            if (!inside) {
                link.connection().rollback();
            }
            return inside;
        }

        @Override
        public void leave(Link link) throws SQLException {
            link.passes(pinned.contains(link) ? LEAVE : LEAVE + "; ROLLBACK");
        }
    }
}
