package io.shardfold.internal.metadata;

import java.lang.reflect.Constructor;
import java.lang.reflect.RecordComponent;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs our own small queries and turns their rows into values. */
public final class Rows {
    /** Makes a value of the current row. */
    public interface Reader<T> {
        T read(ResultSet row) throws SQLException;
    }

    /** Reads one component of a record. */
    private interface Component {
        @Nullable
        Object read(ResultSet row) throws SQLException;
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

    /** The first column of each row. */
    public static List<String> texts(Connection server, String sql, @Nullable Object... parameters)
            throws SQLException {
        return query(server, sql, row -> row.getString(1), parameters);
    }

    /** The only value of a query. */
    public static String text(Connection server, String sql, @Nullable Object... parameters) throws SQLException {
        return texts(server, sql, parameters).get(0);
    }

    /**
     * Each row as a record whose components are the columns, in order. A component that is itself a record takes as many
     * columns as it needs, and is null if the first of them is. A list takes a {@code text[]}, and an enum a name.
     */
    public static <R extends Record> List<R> records(
            Connection server, String sql, Class<R> type, @Nullable Object... parameters) throws SQLException {
        return query(server, sql, reader(type), parameters);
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

    /** Reads a row as {@link #records} does. */
    static <R extends Record> Reader<R> reader(Class<R> type) {
        return record(type, new AtomicInteger(1));
    }

    private static <R> Reader<R> record(Class<R> type, AtomicInteger column) {
        List<Class<?>> types = Stream.of(type.getRecordComponents())
                .<Class<?>>map(RecordComponent::getType)
                .toList();
        List<Component> components = new ArrayList<>();
        types.forEach(
                each -> components.add(each.isRecord() ? nested(each, column) : value(each, column.getAndIncrement())));
        Constructor<?> constructor = Stream.of(type.getDeclaredConstructors())
                .filter(each -> List.of(each.getParameterTypes()).equals(types))
                .findAny()
                .orElseThrow();
        constructor.setAccessible(true);
        return row -> {
            @Nullable Object[] values = new Object[components.size()];
            for (int i = 0; i < values.length; i++) {
                values[i] = components.get(i).read(row);
            }
            try {
                return type.cast(constructor.newInstance(values));
            } catch (ReflectiveOperationException e) {
                throw new IllegalArgumentException("a row does not fit " + type, e);
            }
        };
    }

    private static Component nested(Class<?> type, AtomicInteger column) {
        int first = column.get();
        Reader<?> reader = record(type, column);
        return row -> row.getString(first) == null ? null : reader.read(row);
    }

    private static Component value(Class<?> type, int column) {
        if (type.isEnum()) {
            Map<String, ?> byName =
                    Stream.of(type.getEnumConstants()).collect(Collectors.toMap(Object::toString, each -> each));
            return row -> Objects.requireNonNull(byName.get(row.getString(column)));
        }
        return switch (type.getSimpleName()) {
            case "boolean", "Boolean" -> row -> row.getBoolean(column);
            case "int" -> row -> row.getInt(column);
            case "long" -> row -> row.getLong(column);
            case "String" -> row -> row.getString(column);
            case "List" -> row -> List.of((String[]) row.getArray(column).getArray());
            default -> throw new IllegalArgumentException("no column is read as " + type);
        };
    }

    private static void bind(PreparedStatement statement, @Nullable Object[] parameters) throws SQLException {
        for (int i = 0; i < parameters.length; i++) {
            statement.setObject(i + 1, parameters[i]);
        }
    }
}
