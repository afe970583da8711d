package io.shardfold.internal.cluster.deadlock;

import io.shardfold.internal.cluster.deadlock.WaitGraph.Party;
import io.shardfold.internal.cluster.deadlock.WaitGraph.Wait;
import io.shardfold.internal.connection.Activity;
import io.shardfold.internal.connection.ServicePools;
import io.shardfold.internal.connection.SessionNames;
import io.shardfold.internal.connection.Watchdog;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.threads.Deadline;
import io.shardfold.internal.core.threads.Parallel;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** Breaks deadlocks that no single server can see. It asks the servers only while a statement is taking long. */
public final class DeadlockDetector {
    /** PostgreSQL's own default for deadlock_timeout. */
    private static final Duration FIRST_LOOK = Duration.ofSeconds(1);

    private static final Duration LOOK_EVERY = Duration.ofMillis(500);

    /** A younger wait may be about to give up, as those of a mover do, which ends its cycle without a victim. */
    private static final Duration SHORTEST_WAIT = Duration.ofMillis(400);

    /** A prepared transaction has no process, but its name tells whose it is. */
    private static final String WAITS = """
            WITH held AS MATERIALIZED (SELECT * FROM pg_locks),
            tags AS (%s)
            SELECT waiter.pid, own.session, holder.pid, coalesce(preparer.session, other.session),
                (extract(epoch FROM waiter.waitstart) * 1000000)::int8
            FROM held waiter
            JOIN pg_stat_activity process ON process.pid = waiter.pid AND process.datname = current_database()
            CROSS JOIN unnest(pg_blocking_pids(waiter.pid)) holder(pid)
            LEFT JOIN tags own ON own.pid = waiter.pid
            LEFT JOIN tags other ON other.pid = holder.pid
            LEFT JOIN pg_prepared_xacts prepared ON holder.pid = 0 AND prepared.transaction = waiter.transactionid
            LEFT JOIN tags preparer ON prepared.gid LIKE 'shardfold:%%' AND preparer.tag::text = split_part(prepared.gid, ':', 4)
            WHERE NOT waiter.granted
                AND (waiter.waitstart < clock_timestamp() - ? * interval '1 ms' OR own.session = ?)""".formatted(SessionNames.QUERY);

    private record Watched(long statement, Deadline nextLook) {}

    private final ServicePools pools;
    private final Parallel parallel;
    private final Watchdog watchdog;
    private Map<Activity, Watched> watched = Map.of();

    public DeadlockDetector(ServicePools pools, Parallel parallel, Watchdog watchdog) {
        this.pools = pools;
        this.parallel = parallel;
        this.watchdog = watchdog;
    }

    public void check(Collection<Activity> sessions, List<Node> nodes) {
        Map<Activity, Long> slow = slowStatements(sessions);
        if (slow.isEmpty() || nodes.isEmpty()) {
            return;
        }
        WaitGraph first = read(nodes, SHORTEST_WAIT, 0);
        slow.keySet().removeIf(session -> !first.isVictim(session.sessionId()));
        if (slow.isEmpty()) {
            return;
        }
        WaitGraph confirmed = first.confirmedBy(read(nodes, SHORTEST_WAIT, 0));
        slow.forEach((session, statement) -> {
            if (confirmed.isVictim(session.sessionId())) {
                session.interrupt(statement, Activity.Reason.DEADLOCK);
            }
        });
    }

    /** Statements do not read the clock for us. One is slow if we keep seeing its number. */
    private Map<Activity, Long> slowStatements(Collection<Activity> sessions) {
        Map<Activity, Watched> running = new HashMap<>();
        Map<Activity, Long> slow = new HashMap<>();
        for (Activity session : sessions) {
            long statement = session.running();
            if (statement == Activity.IDLE) {
                continue;
            }
            Watched seen = watched.get(session);
            if (seen == null || seen.statement() != statement) {
                seen = new Watched(statement, Deadline.in(FIRST_LOOK));
            } else if (seen.nextLook().hasPassed() && session.hasReachedNode()) {
                slow.put(session, statement);
                seen = new Watched(statement, Deadline.in(LOOK_EVERY));
            }
            running.put(session, seen);
        }
        watched = running;
        return slow;
    }

    /**
     * The waits that have lasted so long, and on the nodes all those of the session with this id, if there is one. A server
     * that does not answer is left out, which can hide a cycle but never invents one.
     */
    WaitGraph read(List<Node> nodes, Duration shortest, int sessionId) {
        List<Node> servers = Stream.concat(Stream.of(Node.HOME), nodes.stream())
                .filter(server -> !watchdog.isLate(server))
                .toList();
        Set<Wait> waits = ConcurrentHashMap.newKeySet();
        parallel.attempt(
                        servers,
                        server -> waits.addAll(pools.with(
                                server,
                                connection -> Rows.query(
                                        connection,
                                        WAITS,
                                        row -> waitOn(server, row),
                                        shortest.toMillis(),
                                        sessionId))))
                .forEach((server, error) -> Failures.tolerate("read the locks of " + server, error));
        return new WaitGraph(waits);
    }

    private static Wait waitOn(Node server, ResultSet row) throws SQLException {
        int waitingSession = row.getInt(2);
        return new Wait(
                party(server, row.getInt(1), waitingSession),
                party(server, row.getInt(3), row.getInt(4)),
                server.id(),
                row.getLong(5),
                waitingSession != 0);
    }

    private static Party party(Node server, int pid, int session) {
        return session == 0 ? new Party(server.id(), pid) : Party.session(session);
    }
}
