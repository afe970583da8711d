package io.shardfold.harness;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Something that takes SQL. Each call here uses a connection of its own, in autocommit. */
public interface Connectable {
    Connection connect() throws SQLException;

    default void execute(String... statements) throws SQLException {
        try (Connection connection = connect()) {
            Jdbc.execute(connection, statements);
        }
    }

    /** Each row as text, such as {@code 1|alice|NULL}. */
    default List<String> rows(String sql, @Nullable Object... parameters) throws SQLException {
        try (Connection connection = connect()) {
            return Jdbc.rows(connection, sql, parameters);
        }
    }

    /** The only row of a query. */
    default String value(String sql, @Nullable Object... parameters) throws SQLException {
        try (Connection connection = connect()) {
            return Jdbc.value(connection, sql, parameters);
        }
    }
}
