package io.shardfold.internal.write.common;

import io.shardfold.internal.core.Result;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Joins the results of the statements that one write was split into. */
public final class InterleavedResults {
    private InterleavedResults() {}

    /**
     * Returned rows in the order in which their rows were given. If a node skipped some, as ON CONFLICT can, its others
     * come early; then no caller could match them by position either.
     *
     * @param turns for each row that was given, the result that has it
     */
    public static Result interleaved(List<Result> results, int[] turns) {
        Result all = Result.concat(results);
        if (results.size() == 1 || !all.hasRows()) {
            return all;
        }
        List<Result.Order> cursors = results.stream().map(Result::cursor).toList();
        return new Result(all.parts(), all.count(), new Result.Order() {
            private int turn;
            private int unfinished;

            @Override
            public @Nullable ResultSet next() throws SQLException {
                ResultSet row = null;
                while (row == null && turn < turns.length) {
                    row = cursors.get(turns[turn++]).next();
                }
                while (row == null && unfinished < cursors.size()) {
                    row = cursors.get(unfinished).next();
                    unfinished += row == null ? 1 : 0;
                }
                return row;
            }

            @Override
            public boolean hasNext() throws SQLException {
                return all.cursor().hasNext();
            }
        });
    }

    /** One after another, each in its own order. */
    public static Result inSequence(List<Result> results) {
        return interleaved(results, new int[0]);
    }
}
