package io.shardfold.internal.pg;

import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.BaseStatement;
import org.postgresql.core.Field;
import org.postgresql.core.Tuple;

/** A copy of a small result that can be edited, and then be a result set of pgjdbc's again. */
public final class EditableRows {
    private final BaseConnection home;
    private final Field[] fields;
    private final List<String> labels = new ArrayList<>();
    private final List<@Nullable String[]> rows = new ArrayList<>();

    private EditableRows(BaseConnection home, ResultSetMetaData columns) throws SQLException {
        this.home = home;
        this.fields = new Field[columns.getColumnCount()];
        for (int i = 0; i < fields.length; i++) {
            fields[i] = new Field(
                    columns.getColumnLabel(i + 1), home.getTypeInfo().getPGType(columns.getColumnTypeName(i + 1)));
            labels.add(fields[i].getColumnLabel().toUpperCase(Locale.ROOT));
        }
    }

    /** Reads and closes the result. */
    public static EditableRows of(ResultSet result, Connection home) throws SQLException {
        try (result) {
            EditableRows copy = new EditableRows(home.unwrap(BaseConnection.class), result.getMetaData());
            while (result.next()) {
                @Nullable String[] row = new String[copy.fields.length];
                for (int i = 0; i < row.length; i++) {
                    row[i] = result.getString(i + 1);
                }
                copy.rows.add(row);
            }
            return copy;
        }
    }

    /** Adds the current row of a result that has some of these columns; the others are null. */
    public void add(ResultSet from) throws SQLException {
        @Nullable String[] row = new String[fields.length];
        ResultSetMetaData columns = from.getMetaData();
        for (int i = 1; i <= columns.getColumnCount(); i++) {
            int column = labels.indexOf(columns.getColumnLabel(i).toUpperCase(Locale.ROOT));
            if (column >= 0) {
                row[column] = from.getString(i);
            }
        }
        rows.add(row);
    }

    /** Removes the rows that have the value in one of these columns. */
    public void removeWhere(Set<String> columns, String value) {
        for (String label : columns) {
            int column = labels.indexOf(label);
            rows.removeIf(row -> column >= 0 && value.equals(row[column]));
        }
    }

    /** Rows that are equal in these columns keep their order. */
    public void sortBy(List<String> columns) {
        for (int i = columns.size() - 1; i >= 0; i--) {
            int column = labels.indexOf(columns.get(i));
            rows.sort(Comparator.comparing(row -> String.valueOf(row[column])));
        }
    }

    public ResultSet toResultSet() throws SQLException {
        List<Tuple> tuples = new ArrayList<>();
        for (@Nullable String[] row : rows) {
            tuples.add(new Tuple(Stream.of(row)
                    .map(value -> value == null ? null : value.getBytes(StandardCharsets.UTF_8))
                    .toArray(byte[][]::new)));
        }
        BaseStatement statement =
                (BaseStatement) home.createStatement(ResultSet.TYPE_SCROLL_INSENSITIVE, ResultSet.CONCUR_READ_ONLY);
        return statement.createDriverResultSet(fields, tuples);
    }
}
