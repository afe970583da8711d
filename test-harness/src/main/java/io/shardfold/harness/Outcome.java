package io.shardfold.harness;

import java.math.BigDecimal;
import java.math.MathContext;
import java.sql.Connection;
import java.sql.JDBCType;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** What one statement gave back, in a form that can be compared between two databases. */
public sealed interface Outcome {
    /** Runs a statement. With parameters, it is a prepared one. */
    static Outcome of(Connection connection, String sql, @Nullable Object... parameters) {
        try (Statement statement = Jdbc.run(connection, sql, parameters)) {
            ResultSet result = statement.getResultSet();
            return result == null ? new Count(statement.getUpdateCount()) : Rows.read(result, SqlText.isOrdered(sql));
        } catch (SQLException e) {
            return new Failure(e);
        }
    }

    /** Says how this differs from the right outcome, if it does. */
    default Optional<String> differenceFrom(Outcome right) {
        if (this instanceof Rows got && right instanceof Rows wanted) {
            return got.firstDifference(wanted);
        }
        boolean same = this instanceof Failure got && right instanceof Failure wanted
                ? got.state().equals(wanted.state())
                : equals(right);
        return same ? Optional.empty() : Optional.of("got " + this + "\nbut one PostgreSQL gives " + right);
    }

    /** An update count. */
    record Count(long count) implements Outcome {
        @Override
        public String toString() {
            return "update count " + count;
        }
    }

    /** An error. Two errors agree if their SQLSTATEs do. */
    record Failure(SQLException error) implements Outcome {
        public String state() {
            return String.valueOf(error.getSQLState());
        }

        @Override
        public String toString() {
            return "error " + state() + ": " + error.getMessage();
        }
    }

    /** Columns as label and JDBC type, and rows as text. Rows that come in no promised order are sorted. */
    record Rows(List<String> columns, List<String> rows) implements Outcome {
        private static final int SHOWN = 12;
        private static final MathContext STABLE_DIGITS = new MathContext(9);

        static Rows read(ResultSet result, boolean ordered) throws SQLException {
            ResultSetMetaData shape = result.getMetaData();
            int[] types = new int[shape.getColumnCount()];
            List<String> columns = new ArrayList<>();
            for (int i = 0; i < types.length; i++) {
                types[i] = shape.getColumnType(i + 1);
                columns.add(shape.getColumnLabel(i + 1) + " " + JDBCType.valueOf(types[i]));
            }
            List<String> rows = new ArrayList<>();
            while (result.next()) {
                StringJoiner row = new StringJoiner("|");
                for (int i = 0; i < types.length; i++) {
                    row.add(comparable(result.getString(i + 1), types[i]));
                }
                rows.add(row.toString());
            }
            return new Rows(columns, ordered ? rows : rows.stream().sorted().toList());
        }

        /** The last digits of a sum of floats depend on the order of its terms, even on one server. */
        private static String comparable(@Nullable String text, int type) {
            if (text == null) {
                return "NULL";
            }
            if ((type == Types.DOUBLE || type == Types.REAL) && text.matches("-?\\d[-+.eE\\d]*")) {
                return new BigDecimal(text, STABLE_DIGITS).stripTrailingZeros().toPlainString();
            }
            return text.equals("NULL") ? "'NULL'" : text;
        }

        private Optional<String> firstDifference(Rows right) {
            if (!columns.equals(right.columns)) {
                return Optional.of("got columns " + columns + "\nbut one PostgreSQL gives " + right.columns);
            }
            if (rows.equals(right.rows)) {
                return Optional.empty();
            }
            int first = Arrays.mismatch(rows.toArray(), right.rows.toArray());
            return Optional.of("from row %d on, got %s\nbut one PostgreSQL gives %s"
                    .formatted(first + 1, excerpt(first), right.excerpt(first)));
        }

        private String excerpt(int from) {
            return rows.subList(from, Math.min(from + SHOWN, rows.size())) + " (" + rows.size() + " rows in all)";
        }

        @Override
        public String toString() {
            return excerpt(0);
        }
    }
}
