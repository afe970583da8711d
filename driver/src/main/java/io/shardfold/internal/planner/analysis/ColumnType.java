package io.shardfold.internal.planner.analysis;

import io.shardfold.internal.sql.SqlText;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A column of a query, as home describes it.
 *
 * @param sql its type with its modifier; null for one that has no text to read back, such as an anonymous record
 * @param array the type of an array that {@code unnest} takes apart into such values, if there is one
 * @param collation its collation, if that is not the default
 * @param groupable whether its type is known to have the equality that GROUP BY and DISTINCT need
 * @param base for a domain, the type under it
 */
public record ColumnType(
        String name,
        @Nullable String sql,
        @Nullable String array,
        @Nullable String collation,
        boolean groupable,
        @Nullable String base) {
    public boolean canTravel() {
        return sql != null;
    }

    /** Reads a value back from its text. */
    public String read(String text) {
        String type = Objects.requireNonNull(sql);
        return collated(base == null ? SqlText.read(text, type) : SqlText.readDomain(text, type, base));
    }

    /** The same for an element of {@link #array}, or of an array of texts if there is none. */
    public String readElement(String element) {
        return array == null ? read(element) : collated("CAST(%s AS %s)".formatted(element, sql));
    }

    private String collated(String value) {
        return collation == null ? value : value + " COLLATE " + collation;
    }

    public ColumnType named(String other) {
        return new ColumnType(other, sql, array, collation, groupable, base);
    }
}
