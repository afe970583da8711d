package io.shardfold.internal.metadata;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A column of a table or view. SQL in the map has every name outside {@code pg_catalog} qualified.
 *
 * @param type the type as SQL, with its modifier
 * @param plainType the type under its domains, with no modifier: a cast to it never cuts a value short
 * @param collation the collation as SQL, if it is not the database's default
 * @param notNull whether the planner may trust that it holds no NULL
 * @param defaultSql its default or its domain's; for an identity column, the call of {@code nextval}; null if
 *     it is computed
 */
public record Column(
        String name,
        String type,
        String plainType,
        @Nullable String collation,
        boolean notNull,
        @Nullable String defaultSql,
        Generation generation) {
    private static final Set<String> SYSTEM = Set.of("ctid", "xmin", "xmax", "cmin", "cmax", "tableoid");

    public enum Generation {
        NONE,
        IDENTITY_BY_DEFAULT,
        IDENTITY_ALWAYS,
        COMPUTED
    }

    /** Whether every table has a column of this name, which the map does not list. */
    public static boolean isSystem(String name) {
        return SYSTEM.contains(name);
    }

    public boolean isComputed() {
        return generation == Generation.COMPUTED;
    }

    public boolean isIdentity() {
        return generation == Generation.IDENTITY_ALWAYS || generation == Generation.IDENTITY_BY_DEFAULT;
    }

    /** Its COLLATE clause with a space before it, or nothing. */
    public String collateSql() {
        return collation == null ? "" : " COLLATE " + collation;
    }

    Column withNotNull(boolean trusted) {
        return new Column(name, type, plainType, collation, trusted, defaultSql, generation);
    }

    /** Whether it may store a number or a time with fewer digits than it is given. */
    public boolean rounds() {
        return !type.equals(plainType)
                && (plainType.equals("numeric")
                        || (plainType.startsWith("timestamp") && !type.startsWith("timestamp(6)")));
    }
}
