package io.shardfold.history;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Jdbc;
import io.shardfold.history.History.Level;
import io.shardfold.history.History.Read;
import io.shardfold.history.History.Transaction;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;

/** Runs transactions on the table {@code lists}, from any number of threads, and keeps their {@link History}. */
final class Recorder {
    static final String TABLE = "CREATE TABLE lists (id int PRIMARY KEY, writers int[] NOT NULL DEFAULT '{}')";

    sealed interface Step {}

    record Select(List<Integer> rows) implements Step {}

    record Append(int row) implements Step {}

    /** Ends the transaction without a commit. */
    record Rollback() implements Step {}

    private final Level level;
    private final Queue<Transaction> transactions = new ConcurrentLinkedQueue<>();
    private final AtomicInteger ids = new AtomicInteger();
    private final AtomicLong clock = new AtomicLong();

    Recorder(Level level) {
        this.level = level;
    }

    /** A single step runs under autocommit. The only error allowed is 40001, and under READ COMMITTED not even that. */
    void run(Connection connection, List<Step> steps) throws SQLException {
        int id = ids.incrementAndGet();
        List<Read> reads = new ArrayList<>();
        Set<Integer> written = new HashSet<>();
        boolean alone = steps.size() == 1;
        boolean committed = !steps.contains(new Rollback());
        long endedAt = clock.incrementAndGet();
        connection.setAutoCommit(alone);
        try {
            for (Step step : steps) {
                if (step instanceof Select select) {
                    reads.add(new Read(select(connection, select.rows), Set.copyOf(written), clock.incrementAndGet()));
                } else if (step instanceof Append append) {
                    written.add(append.row);
                    Jdbc.value(
                            connection,
                            "UPDATE lists SET writers = writers || ? WHERE id = ? RETURNING id",
                            id,
                            append.row);
                }
            }
            if (!alone && committed) {
                endedAt = clock.incrementAndGet();
                connection.commit();
            }
        } catch (SQLException e) {
            if (level == Level.READ_COMMITTED || !"40001".equals(e.getSQLState())) {
                throw e;
            }
            committed = false;
        }
        if (!alone && !committed) {
            connection.rollback();
        }
        transactions.add(new Transaction(id, reads, written, committed, endedAt));
    }

    /** For when all transactions have ended. */
    History finish(Connection connection, List<Integer> rows) throws SQLException {
        return new History(level, List.copyOf(transactions), select(connection, rows));
    }

    private static Map<Integer, List<Integer>> select(Connection connection, List<Integer> rows) throws SQLException {
        String marks = rows.stream().map(row -> "?").collect(Collectors.joining(", "));
        Map<Integer, List<Integer>> lists = new HashMap<>();
        try (PreparedStatement query =
                connection.prepareStatement("SELECT id, writers FROM lists WHERE id IN (" + marks + ")")) {
            for (int i = 0; i < rows.size(); i++) {
                query.setInt(i + 1, rows.get(i));
            }
            for (ResultSet result = query.executeQuery(); result.next(); ) {
                lists.put(
                        result.getInt(1), List.of((Integer[]) result.getArray(2).getArray()));
            }
        }
        assertThat(lists).containsOnlyKeys(rows);
        return lists;
    }
}
