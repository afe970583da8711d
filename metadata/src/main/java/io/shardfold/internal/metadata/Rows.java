package io.shardfold.internal.metadata;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs our own small queries and turns their rows into values. */
public final class Rows {
    /** Makes a value of the current row. */
    public interface Reader<T> {
        T read(ResultSet row) throws SQLException;
    }

    private Rows() {}

    public static <T> List<T> query(Connection server, String sql, Reader<T> reader, @Nullable Object... parameters)
            throws SQLException {
        try (PreparedStatement statement = server.prepareStatement(sql)) {
            bind(statement, parameters);
            return all(statement.executeQuery(), reader);
        }
    }

    /** The value of a query that gives exactly one row. */
    public static <T> T one(Connection server, String sql, Reader<T> reader, @Nullable Object... parameters)
            throws SQLException {
        return query(server, sql, reader, parameters).get(0);
    }

    /** The answer of a query that gives one boolean. */
    public static boolean test(Connection server, String sql, @Nullable Object... parameters) throws SQLException {
        return one(server, sql, row -> row.getBoolean(1), parameters);
    }

    /** Runs statements without parameters in one round trip. In them, {@code ?} is an operator. */
    public static void runAll(Connection server, List<String> statements) throws SQLException {
        if (!statements.isEmpty()) {
            try (Statement statement = server.createStatement()) {
                statement.setEscapeProcessing(false);
                statement.execute(String.join(";\n", statements));
            }
        }
    }

    /** Runs a statement for its effect. */
    public static void run(Connection server, String sql, @Nullable Object... parameters) throws SQLException {
        try (PreparedStatement statement = server.prepareStatement(sql)) {
            bind(statement, parameters);
            statement.execute();
        }
    }

    /** The elements of a {@code text[]} column that holds no NULL. */
    public static List<String> strings(ResultSet row, String column) throws SQLException {
        return List.of((String[]) row.getArray(column).getArray());
    }

    static <T> List<T> all(ResultSet rows, Reader<T> reader) throws SQLException {
        List<T> values = new ArrayList<>();
        while (rows.next()) {
            values.add(reader.read(rows));
        }
        return values;
    }

    private static void bind(PreparedStatement statement, @Nullable Object[] parameters) throws SQLException {
        for (int i = 0; i < parameters.length; i++) {
            statement.setObject(i + 1, parameters[i]);
        }
    }
}
