package io.shardfold.internal.metadata;

import java.util.List;

/**
 * A primary key, unique constraint or unique index.
 *
 * @param columns its columns; empty if it has an expression, a predicate, or an equality other than the columns' own
 * @param checked whether writes are checked against it
 * @param trusted whether the planner may rely on it: checked and not deferrable, or RELY
 * @param claimed whether it lacks the shard key and is checked across nodes through claims
 */
public record UniqueKey(String name, boolean primary, List<String> columns, boolean checked, boolean trusted,
        boolean claimed) {}
