package io.shardfold.internal.jdbc;

import io.shardfold.internal.core.Forwarding;
import io.shardfold.internal.core.Proxies;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.engine.Answer;
import java.io.InputStream;
import java.io.Reader;
import java.lang.reflect.Method;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PSQLException;
import org.postgresql.util.PSQLState;

/**
 * Rows that the application can change. pgjdbc would write a change through the connection of the server that the row
 * came from, past routing, claims and the copying of reference tables, so here each is a statement of our own.
 */
abstract class UpdatableResultSet extends ScrollingResultSet {
    static final Forwarding<UpdatableResultSet> FACTORY = Forwarding.of(UpdatableResultSet.class);

    /** As with pgjdbc. */
    private static final Pattern NOT_IMPLEMENTED =
            Pattern.compile("update(Ref|RowId|Blob|Clob|NClob|NString|NCharacterStream)");

    private final int type;

    /** If so, rows are fetched as they are needed, and {@link #places} holds only inserted ones, which come last. */
    private final boolean streams;

    private final Map<Integer, @Nullable Object> changes = new TreeMap<>();
    private @Nullable RowEditor editor;
    private boolean onInsertRow;
    private @Nullable ResultSet inserted;

    UpdatableResultSet(ShardfoldStatement statement, Answer answer, ResultOptions options) throws SQLException {
        super(statement, answer, options);
        this.type = options.type();
        this.streams = streams(options);
    }

    static boolean streams(ResultOptions asked) {
        return asked.type() == TYPE_FORWARD_ONLY && asked.fetchSize() > 0;
    }

    /** How the rows must be fetched from the servers. pgjdbc too takes those of an updatable result as text. */
    static ResultOptions fetching(ResultOptions asked) {
        return asked.withText()
                .withFetchSize(streams(asked) ? asked.fetchSize() : 0)
                .withCursor(
                        streams(asked) ? TYPE_FORWARD_ONLY : TYPE_SCROLL_INSENSITIVE,
                        CONCUR_READ_ONLY,
                        asked.holdability());
    }

    @Override
    public boolean next() throws SQLException {
        if (!streams) {
            return super.next();
        }
        moveOffChanges();
        return fetch()
                || (!places.isEmpty() && settle(position(), places.remove(0).part()));
    }

    @Override
    boolean hasNext() throws SQLException {
        return streams ? canFetch() || !places.isEmpty() : super.hasNext();
    }

    @Override
    boolean moveTo(long row) throws SQLException {
        moveOffChanges();
        return super.moveTo(row);
    }

    private void moveOffChanges() {
        changes.clear();
        onInsertRow = false;
    }

    @Override
    ResultSet row() throws SQLException {
        return onInsertRow && inserted != null ? reading(inserted) : super.row();
    }

    @Override
    ResultSet updater() {
        return Proxies.of(ResultSet.class, this::noteChange);
    }

    /** Every updater takes a column's index or label, then the value unless it is null, and a stream's length last. */
    private @Nullable Object noteChange(Method updater, Object[] arguments) throws SQLException {
        int column = arguments[0] instanceof String label ? findColumn(label) : (int) arguments[0];
        if (NOT_IMPLEMENTED.matcher(updater.getName()).matches()) {
            throw JdbcErrors.notImplemented(updater.getName());
        }
        editor().checkColumn(column);
        if (!onInsertRow) {
            row();
        }
        Object value = arguments.length > 1 ? arguments[1] : null;
        long length = arguments.length > 2 ? ((Number) arguments[2]).longValue() : ValueStreams.ALL;
        if (value != null) {
            value = switch (updater.getName()) {
                case "updateAsciiStream" -> ValueStreams.ascii((InputStream) value, length);
                case "updateBinaryStream" -> ValueStreams.bytes((InputStream) value, length);
                case "updateCharacterStream" -> ValueStreams.text((Reader) value, length);
                default -> value;
            };
        }
        changes.put(column, value);
        return null;
    }

    @Override
    public void updateRow() throws SQLException {
        checkOnRow("updateRow");
        if (!changes.isEmpty()) {
            replace(editor().update(this, changes));
        }
    }

    @Override
    public void refreshRow() throws SQLException {
        checkOnRow("refreshRow");
        replace(editor().select(this));
    }

    /** Keeps the old values if the row has gone. */
    private void replace(ResultSet row) throws SQLException {
        changes.clear();
        if (row.next()) {
            settle(position(), row);
            if (!streams) {
                places.set(getRow() - 1, new RowPlace(row, 1));
            }
        }
    }

    @Override
    public void deleteRow() throws SQLException {
        checkOnRow("deleteRow");
        editor().delete(this);
        if (streams) {
            changes.clear();
            uncount();
        } else {
            places.remove(getRow() - 1);
            moveTo(position() - 1);
        }
    }

    @Override
    public void insertRow() throws SQLException {
        RowEditor table = editor();
        if (!onInsertRow) {
            throw new PSQLException("Not on the insert row.", PSQLState.INVALID_CURSOR_STATE);
        }
        if (changes.isEmpty()) {
            throw JdbcErrors.invalid("You must specify at least one column value to insert a row.");
        }
        ResultSet row = table.insert(changes);
        changes.clear();
        if (row.next()) {
            places.add(new RowPlace(row, 1));
            inserted = row;
        }
    }

    @Override
    public void moveToInsertRow() throws SQLException {
        editor();
        changes.clear();
        inserted = null;
        onInsertRow = true;
    }

    @Override
    public void moveToCurrentRow() throws SQLException {
        editor();
        moveOffChanges();
    }

    @Override
    public void cancelRowUpdates() throws SQLException {
        checkNotOnInsertRow("cancelRowUpdates");
        changes.clear();
    }

    private void checkOnRow(String method) throws SQLException {
        editor();
        checkNotOnInsertRow(method);
        row();
    }

    private void checkNotOnInsertRow(String method) throws SQLException {
        checkOpen();
        if (onInsertRow) {
            throw new PSQLException(
                    "Cannot call " + method + "() when on the insert row.", PSQLState.INVALID_CURSOR_STATE);
        }
    }

    private RowEditor editor() throws SQLException {
        checkOpen();
        if (editor == null) {
            editor = RowEditor.of(statement.connection, answer.request(), getMetaData());
        }
        return editor;
    }

    @Override
    public int getType() throws SQLException {
        checkOpen();
        return type;
    }

    @Override
    public int getConcurrency() throws SQLException {
        checkOpen();
        return CONCUR_UPDATABLE;
    }
}
