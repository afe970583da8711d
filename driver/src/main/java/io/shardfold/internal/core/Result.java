package io.shardfold.internal.core;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one statement gave.
 *
 * @param parts pgjdbc's own result sets, all with the same columns, whose rows follow one another; empty if the
 *     statement returns no rows. Closing the result closes them.
 * @param count the rows changed, or -1 where the server reports none
 * @param order which part gives each next row, or null to read one part after another; set only on forward-only results
 * @param cleanup frees what the servers keep for the rows, once the parts are closed
 */
public record Result(
        List<ResultSet> parts, long count, @Nullable Order order, List<SqlAction> cleanup) implements AutoCloseable {
    /** Interleaves the parts. */
    public interface Order {
        /** The part that is now on the next row, or null after the last. */
        @Nullable
        ResultSet next() throws SQLException;

        /** Whether a row follows, without moving any part. */
        boolean hasNext() throws SQLException;
    }

    public Result(List<ResultSet> parts, long count, @Nullable Order order) {
        this(parts, count, order, List.of());
    }

    public static Result ofCount(long count) {
        return new Result(List.of(), count, null);
    }

    public static Result ofRows(ResultSet rows) {
        return new Result(List.of(rows), -1, null);
    }

    /** The rows of all, one after another, and the sum of their counts. */
    public static Result concat(List<Result> results) {
        if (results.size() == 1) {
            return results.get(0);
        }
        List<ResultSet> parts = new ArrayList<>();
        List<SqlAction> cleanup = new ArrayList<>();
        long count = -1;
        for (Result result : results) {
            parts.addAll(result.parts);
            cleanup.addAll(result.cleanup);
            if (result.count >= 0) {
                count = Math.max(count, 0) + result.count;
            }
        }
        return new Result(parts, count, null, cleanup);
    }

    /** The same with this as its cleanup, which must not mind being run twice. */
    public Result withCleanup(SqlAction action) {
        return new Result(parts, count, order, List.of(action));
    }

    public boolean hasRows() {
        return !parts.isEmpty();
    }

    /** Reads it to its end and closes it. Gives the number of its rows, or its count if it returns none. */
    public long drain() throws SQLException {
        try (Result self = this) {
            long rows = 0;
            for (Order cursor = self.cursor(); cursor.next() != null; ) {
                rows++;
            }
            return hasRows() ? rows : count;
        }
    }

    /** Whether a write that has not been read yet changed any row. */
    public boolean changedAny() throws SQLException {
        return count > 0 || cursor().hasNext();
    }

    /** Walks the rows once. */
    public Order cursor() {
        if (order != null) {
            return order;
        }
        return new Order() {
            private int part;

            @Override
            public @Nullable ResultSet next() throws SQLException {
                while (part < parts.size() && !parts.get(part).next()) {
                    part++;
                }
                return part < parts.size() ? parts.get(part) : null;
            }

            @Override
            public boolean hasNext() throws SQLException {
                for (ResultSet rows : parts.subList(part, parts.size())) {
                    if (rows.isBeforeFirst() || (rows.getRow() > 0 && !rows.isLast())) {
                        return true;
                    }
                }
                return false;
            }
        };
    }

    @Override
    public void close() throws SQLException {
        for (ResultSet part : parts) {
            if (!part.isClosed()) {
                Statement statement = part.getStatement();
                part.close();
                if (statement != null) {
                    statement.close();
                }
            }
        }
        for (int i = 0; i < cleanup.size(); i++) {
            cleanup.get(i).run();
        }
    }
}
