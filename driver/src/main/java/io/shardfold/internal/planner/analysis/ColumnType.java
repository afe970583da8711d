package io.shardfold.internal.planner.analysis;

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
        boolean groupable,
        boolean domain) {
    public boolean canTravel() {
        return sql != null;
    }

    /** Reads a value back. An outer join can put NULL in a domain that forbids it, so that NULL is not cast. */
    public String read(String value) {
        String cast = "CAST(%s AS %s)".formatted(value, sql);
        return (domain
                        ? "CASE WHEN %s IS NULL THEN (CAST('{}' AS %s[]))[1] ELSE %s END".formatted(value, sql, cast)
                        : cast)
                + (collation == null ? "" : " COLLATE " + collation);
    }

    ColumnType named(String other) {
        return new ColumnType(other, sql, array, collation, groupable, domain);
    }
}
