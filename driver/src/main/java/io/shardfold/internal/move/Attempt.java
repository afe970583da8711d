package io.shardfold.internal.move;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.threads.Deadline;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * One try at a step for which clients have to wait. The mover always gives way: it waits briefly for a lock, lets go of
 * all, and tries again.
 *
 * <p>The first tries disturb only those who use what moves. On a busy cluster there may always be a transaction that
 * holds one lock and waits for another of ours, so later tries let no client start a transaction.
 *
 * @param number counted from 1
 */
public record Attempt(int number) {
    /** A step that leaves nothing behind if it fails. */
    public interface Step {
        void run(Attempt attempt) throws SQLException;
    }

    /** Ends the limit on waits. A commit waits only for readers that are opening their snapshots. */
    public static final String READY_TO_COMMIT = "SET LOCAL lock_timeout = 0";

    private static final int GENTLE = 3;
    private static final int MOST = 20;
    private static final Set<String> WORTH_RETRYING = Set.of(Failures.LOCK_TIMEOUT, "40P01");

    private static final Duration GENTLE_PATIENCE = Duration.ofMillis(100);
    private static final Duration PATIENCE = Duration.ofMillis(400);
    private static final int MOST_PATIENT = 8;

    /** It outlasts the lease of a frozen client. */
    private static final Duration LONGEST_STATEMENT = Duration.ofSeconds(4);

    /** After a failure, clients get as long to themselves as they may have waited. The goal completes "could not". */
    public static void repeat(StatementContext context, String goal, Step step) throws SQLException {
        for (Attempt attempt = new Attempt(1); ; attempt = new Attempt(attempt.number + 1)) {
            try {
                step.run(attempt);
                return;
            } catch (SQLException e) {
                if (!WORTH_RETRYING.contains(String.valueOf(e.getSQLState()))) {
                    throw e;
                }
                if (attempt.number == MOST) {
                    throw gaveUp(goal, MOST, e, "End any long transaction on these servers, and run it again.");
                }
            }
            rest(context, attempt.patience());
        }
    }

    static void rest(StatementContext context, Duration time) throws SQLException {
        for (Deadline end = Deadline.in(time); !end.hasPassed(); Deadline.pause(10)) {
            context.checkNotInterrupted();
        }
    }

    public static SQLException gaveUp(String goal, int attempts, SQLException last, String hint) {
        SQLException error = Errors.server(
                String.valueOf(last.getSQLState()),
                "could not %s in %d attempts".formatted(goal, attempts),
                Map.of('D', String.valueOf(last.getMessage()), 'H', hint));
        error.addSuppressed(last);
        return error;
    }

    boolean holdsClients() {
        return number > GENTLE;
    }

    /** How long clients may have to wait while the transactions that are in the way come to an end. */
    public Duration patience() {
        return holdsClients() ? PATIENCE.multipliedBy(Math.min(number - GENTLE, MOST_PATIENT)) : GENTLE_PATIENCE;
    }

    /** From now until the transaction ends, no client has a statement under way that a new map could make wrong for good. */
    public void warnClients(StatementContext context) throws SQLException {
        context.maintenance().warnOfMove(LONGEST_STATEMENT);
        if (holdsClients()) {
            context.maintenance().holdClients(patience());
        }
    }

    /**
     * Runs each server's LOCK statement, and limits its later waits. It lets go after each short wait, since the
     * transaction in the way may itself be waiting for a lock taken here.
     */
    public void lock(Map<Connection, String> statements) throws SQLException {
        Deadline deadline = Deadline.in(patience());
        onAll(statements.keySet(), "SET LOCAL lock_timeout = '20ms'; SAVEPOINT shardfold_move");
        while (true) {
            try {
                for (Map.Entry<Connection, String> statement : statements.entrySet()) {
                    Rows.runAll(statement.getKey(), List.of(statement.getValue()));
                }
                onAll(statements.keySet(), "RELEASE shardfold_move; " + limitWaits());
                return;
            } catch (SQLException e) {
                if (!Failures.is(e, Failures.LOCK_TIMEOUT) || deadline.hasPassed()) {
                    throw e;
                }
                onAll(statements.keySet(), "ROLLBACK TO shardfold_move");
            }
        }
    }

    /** The statement that makes a transaction give way before PostgreSQL would look for a deadlock, and pick a client. */
    String limitWaits() {
        return "SET LOCAL lock_timeout = " + (holdsClients() ? PATIENCE : GENTLE_PATIENCE).toMillis();
    }

    private static void onAll(Collection<Connection> servers, String sql) throws SQLException {
        for (Connection server : servers) {
            Rows.run(server, sql);
        }
    }
}
