package io.shardfold.internal.move;

import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.threads.Deadline;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;

/** Keeps the row that the view {@code shardfold.move_progress} shows, on a connection of its own so that others see it at once. */
public final class MoveProgress implements AutoCloseable {
    private static final Duration REPORT_EVERY = Duration.ofMillis(250);

    private final Connection home;
    private String phase = "preparing";
    private int buckets;
    private long rows;
    private long bytes;
    private long longestPauseMillis;
    private Deadline nextReport = Deadline.in(Duration.ZERO);

    public MoveProgress(StatementContext context) throws SQLException {
        this.home = context.side().open(Node.HOME, context.scope());
    }

    /** The operation is the name of the admin function, and the numbers say how much there is to move. */
    public void start(String operation, int allBuckets, long allRows, long allBytes) throws SQLException {
        Rows.run(
                home,
                "SET synchronous_commit = off; SELECT shardfold.start_move(?, ?, ?, ?)",
                operation,
                allBuckets,
                allRows,
                allBytes);
    }

    public void enter(String newPhase) throws SQLException {
        phase = newPhase;
        report(false);
    }

    public void add(int moreBuckets, long moreRows, long moreBytes) throws SQLException {
        buckets += moreBuckets;
        rows += moreRows;
        bytes += moreBytes;
        if (moreBuckets > 0 || nextReport.hasPassed()) {
            report(false);
        }
    }

    /** Notes a pause that ends now, and began at this {@link System#nanoTime}. */
    public void pausedSince(long start) {
        longestPauseMillis = Math.max(longestPauseMillis, (System.nanoTime() - start) / 1_000_000);
    }

    public void done() {
        phase = "done";
    }

    private void report(boolean ended) throws SQLException {
        nextReport = Deadline.in(REPORT_EVERY);
        Rows.run(
                home,
                "SELECT shardfold.report_move(?, ?, ?, ?, ?, ?)",
                phase,
                buckets,
                rows,
                bytes,
                longestPauseMillis,
                ended);
    }

    @Override
    public void close() {
        try (home) {
            report(true);
        } catch (SQLException e) {
            Failures.tolerate("report the end of a move", e);
        }
    }
}
