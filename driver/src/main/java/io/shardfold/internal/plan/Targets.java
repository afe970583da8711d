package io.shardfold.internal.plan;

import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.sql.Source;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What keeps a step that changes or locks rows to an earlier snapshot than its own. Its rows, and a digest of what else it
 * reads, are noted in that snapshot first.
 *
 * @param inputs a query for the digest; null if there is nothing else to check
 * @param keptToNoted the step's SQL, which leaves out the rows that are not in {@code shardfold.noted_rows}, whose
 *     argument is a target's position. It fails at once if what was noted no longer holds.
 */
public record Targets(
        List<Target> all, Reading reading, @Nullable String inputs, Source keptToNoted) {
    /** What the step reads beside the rows of its targets. */
    public enum Reading {
        /** Nothing, or it skips locked rows and so promises no snapshot. */
        NOTHING,
        /** Nothing that a stage could replace. */
        IN_PLACE,
        /** Tables that must be staged if their digest has changed. */
        CHECKED_TABLES,
        /** Tables that must be staged, since they have no digest. */
        UNCHECKED_TABLES,
        /** It is a query, and only its functions write. It can run in any snapshot as it is. */
        AS_QUERY
    }

    /** How much of the targets the session's role may do. */
    public enum Rights {
        LOCK,
        READ,
        /** Only the columns that the statement itself reads are known to be readable. */
        SOME_COLUMNS
    }

    /**
     * The rows that one part of the step changes or locks.
     *
     * @param tables the sharded tables that hold them
     * @param named the tables or views through which the statement reaches them
     * @param query gives a number for each that tells it from the others; null if no query can find them ahead of the
     *     statement
     * @param locks the clauses with which that query takes the locks that the statement would; null if it cannot
     * @param exact whether the query gives no other rows
     */
    public record Target(
            List<Relation> tables,
            List<Relation> named,
            @Nullable String query,
            @Nullable String locks,
            boolean exact) {}

    public boolean needSnapshot() {
        return !all.isEmpty() || reading != Reading.NOTHING;
    }
}
