package io.shardfold.internal.move;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.connection.SessionNames;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.threads.Deadline;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.session.StatementContext;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;

/**
 * Waits for the transactions that are using some tables, as CREATE INDEX CONCURRENTLY does. Unlike a request for a lock,
 * that keeps no later transaction waiting.
 */
public final class TableUsers {
    /** Each with its session, which is known by its process on home, and whether it is prepared. */
    private static final String LOCKERS = """
            SELECT DISTINCT virtualtransaction, pid IS NULL, coalesce(session::int, CASE WHEN ? THEN pid END, 0)
            FROM pg_locks LEFT JOIN (%s) names USING (pid)
            WHERE granted AND pid IS DISTINCT FROM pg_backend_pid() AND mode = ANY (?::text[])
              AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
              AND relation = ANY (ARRAY(SELECT oid FROM shardfold.with_partitions(ARRAY(SELECT to_regclass(unnest(?::text[]))))))
            """.formatted(SessionNames.QUERY);

    private static final String WAITS_FOR_US =
            "SELECT EXISTS (SELECT FROM unnest(?::int[]) pid WHERE pg_backend_pid() = ANY (pg_blocking_pids(pid)))";

    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private static final int LONGEST_SLEEP_MILLIS = 100;

    /** The name of a borrowed connection's session appears only after a while, so it does not tell lockers apart. */
    private record Locker(String transaction, boolean prepared, int session) {
        boolean isSameAs(Locker other) {
            return transaction.equals(other.transaction) && prepared == other.prepared;
        }
    }

    private final StatementContext context;
    private final Node node;
    private final List<String> tables;

    public TableUsers(StatementContext context, Node node, List<String> tables) {
        this.context = context;
        this.node = node;
        this.tables = tables;
    }

    public void awaitWriters() throws SQLException {
        await("RowExclusiveLock");
    }

    public void awaitAll() throws SQLException {
        await("AccessShareLock", "RowShareLock", "RowExclusiveLock");
    }

    /** A transaction changes its name when it prepares, so those that are prepared afterwards are awaited too. */
    private void await(String... modes) throws SQLException {
        List<Locker> present = lockers(modes);
        if (!present.isEmpty()) {
            awaitEnd(awaitEnd(present, modes).stream().filter(Locker::prepared).toList(), modes);
        }
    }

    /** Returns those that hold the locks once these no longer do. */
    private List<Locker> awaitEnd(List<Locker> awaited, String[] modes) throws SQLException {
        Deadline deadline = Deadline.in(PATIENCE);
        for (int sleep = 1; !awaited.isEmpty(); sleep = Math.min(2 * sleep, LONGEST_SLEEP_MILLIS)) {
            Deadline.pause(sleep);
            List<Locker> now = lockers(modes);
            if (now.stream().noneMatch(locker -> awaited.stream().anyMatch(locker::isSameAs))) {
                return now;
            }
            // An awaited transaction may itself be waiting for a later one.
            int[] sessions = now.stream().mapToInt(Locker::session).toArray();
            if (sleep == LONGEST_SLEEP_MILLIS
                    && Rows.test(context.use(Node.HOME, Access.READ), WAITS_FOR_US, (Object) sessions)) {
                throw Errors.server(
                        "40001", "a transaction that uses the tables on %s is waiting for this move".formatted(node));
            }
            if (deadline.hasPassed()) {
                throw Errors.server(Failures.LOCK_TIMEOUT, "a long transaction is using the tables on " + node);
            }
        }
        return List.of();
    }

    private List<Locker> lockers(String[] modes) throws SQLException {
        return Rows.records(
                context.use(node, Access.READ),
                LOCKERS,
                Locker.class,
                node.isHome(),
                modes,
                tables.toArray(String[]::new));
    }
}
