package io.shardfold.internal.core;

import java.sql.ResultSet;

/**
 * How the caller wants its rows.
 *
 * @param fetchSize rows to hold at a time from each server, or 0 for all
 * @param maxRows the most rows to return, or 0 for all
 * @param maxFieldSize the most bytes of a text or binary value to return, or 0 for all
 * @param type one of the {@code ResultSet.TYPE_} constants
 * @param concurrency one of the {@code ResultSet.CONCUR_} constants
 * @param holdability one of the {@code ResultSet} holdability constants
 * @param text whether every value must travel as text, so that {@code getString} gives the server's own form
 * @param passedOn whether the driver reads the rows to pass them on, so that a value's text must give that value back
 */
public record ResultOptions(
        int fetchSize,
        long maxRows,
        int maxFieldSize,
        int type,
        int concurrency,
        int holdability,
        boolean text,
        boolean passedOn) {
    public static final ResultOptions DEFAULT = new ResultOptions(
            0,
            0,
            0,
            ResultSet.TYPE_FORWARD_ONLY,
            ResultSet.CONCUR_READ_ONLY,
            ResultSet.CLOSE_CURSORS_AT_COMMIT,
            false,
            false);

    /** For rows that the driver reads itself and passes on. */
    public static ResultOptions asText(int fetchSize) {
        return new ResultOptions(fetchSize, 0, 0, DEFAULT.type, DEFAULT.concurrency, DEFAULT.holdability, true, true);
    }

    public boolean isDefault() {
        return equals(DEFAULT);
    }

    public ResultOptions withText() {
        return new ResultOptions(fetchSize, maxRows, maxFieldSize, type, concurrency, holdability, true, passedOn);
    }

    public ResultOptions withFetchSize(int rows) {
        return new ResultOptions(rows, maxRows, maxFieldSize, type, concurrency, holdability, text, passedOn);
    }

    public ResultOptions withMaxRows(long rows) {
        return new ResultOptions(fetchSize, rows, maxFieldSize, type, concurrency, holdability, text, passedOn);
    }

    public ResultOptions withMaxFieldSize(int bytes) {
        return new ResultOptions(fetchSize, maxRows, bytes, type, concurrency, holdability, text, passedOn);
    }

    public ResultOptions withCursor(int newType, int newConcurrency, int newHoldability) {
        return new ResultOptions(
                fetchSize, maxRows, maxFieldSize, newType, newConcurrency, newHoldability, text, passedOn);
    }
}
