package io.shardfold.internal.connection;

import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.threads.Parallel;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.pg.Wire;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Shows on the nodes which session a connection works for, to whoever looks for deadlocks or for the owner of a commit.
 *
 * <p>Each connection holds an advisory lock with {@link AdvisoryLock#SESSION_KEY} and its <em>tag</em>. If one session
 * has it for life, the tag is that session's id. A shared one has a tag of its own, since changing it would cost a round
 * trip. Only work that lasts is of interest, so once a session has kept such a connection for a whole tick, another
 * connection takes a lock whose keys are the tag and the session's id. No other session gets it until that lock is gone.
 */
public final class SessionNames implements AutoCloseable {
    /** A query for the {@code pid}, {@code tag} and {@code session} of each connection to this database that has a tag. */
    public static final String QUERY = """
            WITH advisory AS MATERIALIZED (
                SELECT pid, classid, objid FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 2 AND granted
                    AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))
            SELECT tag.pid, tag.objid::int8 AS tag, coalesce(name.objid, tag.objid)::int8 AS session
            FROM advisory tag LEFT JOIN advisory name ON name.classid = tag.objid
            WHERE tag.classid = %d""".formatted(AdvisoryLock.SESSION_KEY);

    /** Above every process id, and within the nine digits that the name of a prepared transaction has for it. */
    public static final int FIRST_MADE_UP = 100_000_000;

    private static final int QUIET_TICKS_TO_CLOSE = 150;

    /** One spell of a session's work on a link. */
    private record Use(Link link, int sessionId, int borrowing) {}

    private record Name(Link link, int sessionId) {
        String call(String function) {
            return "SELECT pg_catalog.%s(%d, %d)".formatted(function, link.tag(), sessionId);
        }
    }

    private final ServicePools pools;
    private final Parallel parallel;
    private final Map<Node, Board> boards = new ConcurrentHashMap<>();
    private Set<Use> atLastTick = Set.of();
    private volatile boolean closed;

    public SessionNames(ServicePools pools, Parallel parallel) {
        this.pools = pools;
        this.parallel = parallel;
    }

    /** A tag, or the id of a session that has no process on home. */
    static int makeUp() {
        return ThreadLocalRandom.current().nextInt(FIRST_MADE_UP, 10 * FIRST_MADE_UP);
    }

    /** To be called once in each {@link Watchdog#TICK}. */
    public void publish(Collection<Activity> sessions) {
        Set<Use> now = new HashSet<>();
        Map<Node, Set<Name>> wanted = new HashMap<>();
        for (Activity session : sessions) {
            int id = session.sessionId();
            for (Link link : session.links().nodes()) {
                if (link.tag() != id && (link.isEnlisted() || session.running() != Activity.IDLE)) {
                    Use use = new Use(link, id, link.borrowings());
                    now.add(use);
                    if (atLastTick.contains(use) && boardOf(link.node()).reserve(link, session.links())) {
                        wanted.computeIfAbsent(link.node(), node -> new HashSet<>())
                                .add(new Name(link, id));
                    }
                }
            }
        }
        atLastTick = now;
        parallel.attempt(List.copyOf(boards.keySet()), node -> boardOf(node).show(wanted.getOrDefault(node, Set.of())))
                .forEach((node, error) -> Failures.tolerate("name the sessions on " + node, error));
        if (closed) {
            close();
        }
    }

    private Board boardOf(Node node) {
        return boards.computeIfAbsent(node, Board::new);
    }

    @Override
    public void close() {
        closed = true;
        boards.values().forEach(board -> Failures.discard(board.connection));
    }

    /** The names on one node. */
    private final class Board {
        private final Node node;
        private final Set<Link> reserved = new HashSet<>();
        private Set<Name> shown = Set.of();
        private volatile @Nullable Connection connection;
        private int quietTicks;

        Board(Node node) {
            this.node = node;
        }

        /** We raise a flag and then look at the holder, while a borrower becomes the holder and then looks at the flag. */
        boolean reserve(Link link, Links session) {
            reserved.add(link);
            link.setNamed(true);
            return session.holds(link);
        }

        void show(Set<Name> names) throws SQLException {
            if (!names.isEmpty() || !shown.isEmpty()) {
                quietTicks = 0;
                send(names);
            } else if (++quietTicks == QUIET_TICKS_TO_CLOSE) {
                Failures.discard(connection);
                boards.remove(node);
            }
            Set<Link> named = names.stream().map(Name::link).collect(Collectors.toSet());
            reserved.stream().filter(link -> !named.contains(link)).forEach(link -> link.setNamed(false));
            reserved.retainAll(named);
        }

        /** It sends something even if nothing has changed, to learn whether the locks are still there. */
        private void send(Set<Name> names) throws SQLException {
            StringJoiner sql = new StringJoiner(";");
            shown.stream()
                    .filter(name -> !names.contains(name))
                    .forEach(name -> sql.add(name.call("pg_advisory_unlock_shared")));
            names.stream()
                    .filter(name -> !shown.contains(name))
                    .forEach(name -> sql.add(name.call("pg_advisory_lock_shared")));
            try {
                Connection open = connection == null ? pools.connectUnverified(node) : connection;
                connection = open;
                Wire.executeOnce(open, sql.toString());
                shown = names;
            } catch (SQLException e) {
                // The server may not have noticed, and go on showing the names. So their links stay with their
                // sessions.
                Failures.discard(connection);
                connection = null;
                shown = Set.of();
                reserved.clear();
                throw e;
            }
        }
    }
}
