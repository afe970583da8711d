package io.shardfold.internal.jdbc;

import io.shardfold.internal.core.Forwarding;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.engine.Answer;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.postgresql.util.PSQLException;
import org.postgresql.util.PSQLState;

/** Merged rows that can be read in any order. It walks them once at the start, and notes where each one is. */
abstract class ScrollingResultSet extends MergedResultSet {
    static final Forwarding<ScrollingResultSet> FACTORY = Forwarding.of(ScrollingResultSet.class);

    /** A row of a scrollable result set. */
    record RowPlace(ResultSet part, int row) {}

    final List<RowPlace> places = new ArrayList<>();

    ScrollingResultSet(ShardfoldStatement statement, Answer answer, ResultOptions options) throws SQLException {
        super(statement, answer, options);
        if (UpdatableResultSet.streams(options)) {
            return;
        }
        while (fetch()) {
            ResultSet part = super.row();
            places.add(new RowPlace(part, part.getRow()));
        }
        settle(0, null);
    }

    boolean moveTo(long row) throws SQLException {
        checkOpen();
        if (row < 1 || row > places.size()) {
            return settle(row < 1 ? 0 : places.size() + 1, null);
        }
        RowPlace place = places.get((int) row - 1);
        place.part.absolute(place.row);
        return settle(row, place.part);
    }

    /** An updatable result is of this class even if it was asked to be forward-only. */
    private boolean scrollTo(long row) throws SQLException {
        if (getType() == TYPE_FORWARD_ONLY) {
            throw new PSQLException(
                    "Operation requires a scrollable ResultSet, but this ResultSet is FORWARD_ONLY.",
                    PSQLState.INVALID_CURSOR_STATE);
        }
        return moveTo(row);
    }

    @Override
    boolean hasNext() throws SQLException {
        return position() < places.size();
    }

    @Override
    public boolean next() throws SQLException {
        return moveTo(position() + 1);
    }

    @Override
    public boolean previous() throws SQLException {
        return relative(-1);
    }

    @Override
    public boolean relative(int rows) throws SQLException {
        return scrollTo(position() + rows);
    }

    @Override
    public boolean absolute(int row) throws SQLException {
        return scrollTo(row >= 0 ? row : places.size() + 1L + row);
    }

    @Override
    public boolean first() throws SQLException {
        return absolute(1);
    }

    @Override
    public boolean last() throws SQLException {
        return absolute(-1);
    }

    @Override
    public void beforeFirst() throws SQLException {
        scrollTo(0);
    }

    @Override
    public void afterLast() throws SQLException {
        scrollTo(Long.MAX_VALUE);
    }
}
