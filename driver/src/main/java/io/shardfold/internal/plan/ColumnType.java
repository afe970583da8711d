package io.shardfold.internal.plan;

import org.jspecify.annotations.Nullable;

/**
 * A column of a query, as home describes it.
 *
 * @param sql its type with its modifier; null for one that has no text to read back, such as an anonymous record
 * @param array the type of an array that {@code unnest} takes apart into such values, if there is one
 * @param collation its collation, if that is not the default
 * @param groupable whether its type is known to have the equality that GROUP BY and DISTINCT need
 */
public record ColumnType(
        String name,
        @Nullable String sql,
        @Nullable String array,
        @Nullable String collation,
        boolean groupable) {
    public boolean canTravel() {
        return sql != null;
    }

    ColumnType named(String other) {
        return new ColumnType(other, sql, array, collation, groupable);
    }
}
