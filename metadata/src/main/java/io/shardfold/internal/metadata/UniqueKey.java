package io.shardfold.internal.metadata;

import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A primary key, unique constraint or unique index.
 *
 * @param columns its columns; empty if it has an expression, a predicate, or an equality other than the columns' own
 * @param checked whether writes are checked against it
 * @param trusted whether the planner may rely on it: checked and not deferrable, or RELY
 * @param claimed whether it lacks the shard key and is checked across nodes through claims
 * @param claim its claims; null until they are made, and on a partitioned table, whose partitions have their own
 */
public record UniqueKey(
        String name,
        boolean primary,
        List<String> columns,
        boolean checked,
        boolean trusted,
        boolean claimed,
        @Nullable Claim claim) {
    /**
     * How the nodes know a claimed key.
     *
     * @param inputs the columns that the index reads, in its expressions and its predicate too
     */
    public record Claim(long id, Set<String> inputs, Timing timing) {}

    public boolean hasDeferrableClaims() {
        return claim != null && claim.timing() != Timing.NOT_DEFERRABLE;
    }

    public enum Timing {
        NOT_DEFERRABLE,
        INITIALLY_IMMEDIATE,
        INITIALLY_DEFERRED
    }
}
