package io.shardfold.internal.jdbc;

import io.shardfold.internal.core.Forwarding;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.engine.Answer;
import java.sql.ResultSet;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PSQLException;
import org.postgresql.util.PSQLState;

/** Rows from several result sets of pgjdbc's, read forward as one. No row is copied: a getter asks the part that is on it. */
abstract class MergedResultSet extends ShardfoldResultSet {
    static final Forwarding<MergedResultSet> FACTORY = Forwarding.of(MergedResultSet.class);

    private final Result.Order order;
    private long maxRows;

    /** The part that is on the current row, or null before the first row and after the last. */
    private @Nullable ResultSet current;

    /** The part that was read last, which knows whether that value was null. */
    private ResultSet lastRead;

    /** Counts from 1; 0 before the first row, and one past the last row after it. */
    private long position;

    MergedResultSet(ShardfoldStatement statement, Answer answer, ResultOptions options) {
        super(statement, answer);
        this.order = answer.result().cursor();
        this.maxRows = options.maxRows() == 0 ? Long.MAX_VALUE : options.maxRows();
        this.lastRead = answer.result().parts().get(0);
    }

    @Override
    ResultSet row() throws SQLException {
        if (current == null) {
            checkOpen();
            throw new PSQLException(
                    "ResultSet not positioned properly, perhaps you need to call next.",
                    PSQLState.INVALID_CURSOR_STATE);
        }
        return reading(current);
    }

    final ResultSet reading(ResultSet part) {
        lastRead = part;
        return part;
    }

    @Override
    public boolean wasNull() throws SQLException {
        return lastRead.wasNull();
    }

    @Override
    public boolean next() throws SQLException {
        return fetch();
    }

    /** Moves to the next row that the servers have. */
    final boolean fetch() throws SQLException {
        checkOpen();
        noteFetch();
        boolean afterLast = current == null && position > 0;
        try {
            return !afterLast && settle(position + 1, position < maxRows ? order.next() : null);
        } catch (SQLException e) {
            throw fetchFailed(e);
        }
    }

    /** Notes the new position and the part that is on it, if any is. */
    final boolean settle(long row, @Nullable ResultSet part) {
        position = row;
        current = part;
        return part != null;
    }

    /** Takes the current row out of the count, as if it had never come. */
    final void uncount() {
        maxRows--;
        settle(position - 1, position == 1 ? null : current);
    }

    final long position() {
        return position;
    }

    boolean hasNext() throws SQLException {
        return canFetch();
    }

    final boolean canFetch() throws SQLException {
        try {
            return position < maxRows && order.hasNext();
        } catch (SQLException e) {
            throw fetchFailed(e);
        }
    }

    @Override
    public int getRow() throws SQLException {
        checkOpen();
        return current == null ? 0 : (int) position;
    }

    @Override
    public boolean isBeforeFirst() throws SQLException {
        checkOpen();
        return position == 0 && hasNext();
    }

    @Override
    public boolean isFirst() throws SQLException {
        return getRow() == 1;
    }

    @Override
    public boolean isLast() throws SQLException {
        return getRow() != 0 && !hasNext();
    }

    @Override
    public boolean isAfterLast() throws SQLException {
        return getRow() == 0 && position > 1;
    }
}
