package io.shardfold.internal.move;

import io.shardfold.internal.metadata.Rows;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;

/** Keeps the row that {@code shardfold.move_progress} shows. */
final class Progress {
    static final String FINISH = "UPDATE shardfold.last_move SET pid = NULL, updated_at = clock_timestamp()";

    private Progress() {}

    static void start(Connection home, String operation, List<Move> moves) throws SQLException {
        Rows.run(home, "DELETE FROM shardfold.last_move");
        Rows.run(
                home,
                """
                INSERT INTO shardfold.last_move (operation, pid, buckets_total, rows_total, bytes_total)
                VALUES (?, pg_backend_pid(), ?, ?, ?)
                """,
                operation,
                moves.stream().mapToInt(move -> move.buckets().size()).sum(),
                moves.stream().mapToLong(Move::rows).sum(),
                moves.stream().mapToLong(Move::bytes).sum());
    }

    static void advance(Connection home, Move batch) throws SQLException {
        Rows.run(home, """
                UPDATE shardfold.last_move
                SET buckets_done = buckets_done + ?, rows_done = rows_done + ?, bytes_done = bytes_done + ?
                """, batch.buckets().size(), batch.rows(), batch.bytes());
    }

    static void paused(Connection home, Duration pause) throws SQLException {
        Rows.run(home, """
                UPDATE shardfold.last_move
                SET longest_pause_ms = greatest(longest_pause_ms, ?), updated_at = clock_timestamp()
                """, pause.toMillis());
    }
}
