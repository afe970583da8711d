package io.shardfold.internal.constraints;

/** The types of constraint that can have qualifiers. */
enum ConstraintType {
    PRIMARY_KEY,
    UNIQUE,
    UNIQUE_NULLS_NOT_DISTINCT,
    FOREIGN_KEY,
    CHECK,
    NOT_NULL;

    String sql() {
        return name().replace('_', ' ');
    }

    /** What {@code shardfold.constraints} calls it. */
    String listedAs() {
        return this == UNIQUE_NULLS_NOT_DISTINCT ? UNIQUE.sql() : sql();
    }

    boolean isKey() {
        return this == PRIMARY_KEY || this == UNIQUE || this == UNIQUE_NULLS_NOT_DISTINCT;
    }
}
