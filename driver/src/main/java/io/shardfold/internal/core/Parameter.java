package io.shardfold.internal.core;

import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Types;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A bound value. It can be bound any number of times, on any server, from any thread. */
public interface Parameter {
    /** The most that PostgreSQL's protocol lets a statement have. */
    int MOST = 65_535;

    void bind(PreparedStatement statement, int index) throws SQLException;

    /**
     * The value for routing: null for SQL NULL; a Long, Integer, Short, BigDecimal, String or UUID only if the server
     * receives exactly that value; an {@code Object[]} of those for an array; otherwise any other object, which routes
     * only if it is a {@code KeyKind.Convertible}.
     * Two parameters have equal values only if the server is sure to receive the same for both.
     */
    @Nullable
    Object value();

    /** Equal for two parameters only if the server is told the same type for both. Plans are cached by it. */
    Object type();

    /** Binds the parameter that each slot names, counted from 1, after the statement's first {@code skipped} places. */
    static void bindAll(PreparedStatement statement, int skipped, List<Integer> slots, List<Parameter> parameters)
            throws SQLException {
        for (int i = 0; i < slots.size(); i++) {
            parameters.get(slots.get(i) - 1).bind(statement, skipped + i + 1);
        }
    }

    /** Text whose type the server infers from its place in the statement, as for a quoted literal. */
    record Untyped(@Nullable String value) implements Parameter {
        @Override
        public void bind(PreparedStatement statement, int index) throws SQLException {
            statement.setObject(index, value, Types.OTHER);
        }

        @Override
        public Object type() {
            return Untyped.class;
        }
    }
}
