package io.shardfold.harness;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Short forms of the JDBC calls that tests make all the time. */
public final class Jdbc {
    private Jdbc() {}

    public static void execute(Connection connection, String... statements) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            for (String sql : statements) {
                statement.execute(sql);
            }
        }
    }

    /** Each row as text, such as {@code 1|alice|NULL}. With parameters, the statement is a prepared one. */
    public static List<String> rows(Connection connection, String sql, @Nullable Object... parameters)
            throws SQLException {
        try (Statement statement = run(connection, sql, parameters)) {
            ResultSet result = statement.getResultSet();
            if (result == null) {
                throw new SQLException("the statement returned no rows: " + sql);
            }
            return rows(result);
        }
    }

    /** Reads the rest of a result. */
    public static List<String> rows(ResultSet result) throws SQLException {
        int columns = result.getMetaData().getColumnCount();
        List<String> rows = new ArrayList<>();
        while (result.next()) {
            StringJoiner row = new StringJoiner("|");
            for (int column = 1; column <= columns; column++) {
                row.add(Objects.requireNonNullElse(result.getString(column), "NULL"));
            }
            rows.add(row.toString());
        }
        return rows;
    }

    /** The only row of a query. */
    public static String value(Connection connection, String sql, @Nullable Object... parameters) throws SQLException {
        List<String> rows = rows(connection, sql, parameters);
        if (rows.size() != 1) {
            throw new AssertionError("expected one row but got " + rows + " from " + sql);
        }
        return rows.get(0);
    }

    /** Returns the executed statement, which the caller closes. */
    static Statement run(Connection connection, String sql, @Nullable Object... parameters) throws SQLException {
        Statement statement = parameters.length == 0 ? connection.createStatement() : connection.prepareStatement(sql);
        try {
            if (parameters.length == 0) {
                statement.execute(sql);
                return statement;
            }
            PreparedStatement prepared = (PreparedStatement) statement;
            for (int i = 0; i < parameters.length; i++) {
                prepared.setObject(i + 1, parameters[i]);
            }
            prepared.execute();
            return prepared;
        } catch (SQLException e) {
            statement.close();
            throw e;
        }
    }

    static String literal(String text) {
        return "'" + text.replace("'", "''") + "'";
    }
}
