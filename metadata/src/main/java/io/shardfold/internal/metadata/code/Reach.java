package io.shardfold.internal.metadata.code;

import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What running some code may touch and do, followed through the functions and views that it names.
 *
 * @param sharded the names of the sharded tables that it names
 */
public record Reach(Set<String> sharded, Set<Trait> traits) {
    public enum Trait {
        /** It runs dynamic SQL or DDL, and so may touch anything. */
        DYNAMIC,
        /**
         * It needs home: a local table, a sequence, a write to a reference table, an advisory lock, NOTIFY, a large
         * object, {@code set_config}, or facts about the server and its catalogs.
         */
        HOME,
        /** It reads a reference table, which any server can. */
        COPIES,
        /** It reads the time at which the transaction or statement began. */
        CLOCK,
        /** It calls {@code statement_timestamp}, and so has {@link #CLOCK} too. */
        STATEMENT_CLOCK,
        /** It has DDL written in it, as a statement or in a string beside dynamic SQL. */
        DDL,
        /** It calls a function that gives a value of a sequence. */
        SEQUENCE,
        /** It calls {@code pg_relation_size} or its like. */
        SIZES,
        /** It calls {@code pg_cancel_backend} or {@code pg_terminate_backend}. */
        SIGNALS,
        /** It has an exception handler that would catch a lock timeout. */
        HANDLES_TIMEOUT,
        /** Running it twice may not be the same as running it once: it writes, locks, draws, notifies or sets. */
        EFFECTS,
        /** It writes a table whose triggers or defaults use a sharded table, or run DDL. */
        SHARDED_TRIGGERS,
        /** It calls {@code pg_trigger_depth}. */
        TRIGGER_DEPTH,
        /** It sets {@code session_replication_role}, which can switch foreign keys off. */
        SETS_REPLICATION_ROLE,
        /** It changes a setting. */
        SETS_SETTING,
        /** It reads a setting whose name it computes. */
        READS_UNNAMED_SETTING
    }

    public static final Reach NOTHING = of();

    public Reach {
        sharded = Set.copyOf(sharded);
        traits = Set.copyOf(traits);
    }

    public static Reach of(Trait... traits) {
        return new Reach(Set.of(), Set.of(traits));
    }

    /** What either may touch. */
    public Reach plus(Reach other) {
        if (covers(other)) {
            return this;
        }
        return other.covers(this) ? other : new Reach(union(sharded, other.sharded), union(traits, other.traits));
    }

    boolean isNothing() {
        return sharded.isEmpty() && traits.isEmpty();
    }

    private boolean covers(Reach other) {
        return other.isNothing() || (sharded.containsAll(other.sharded) && traits.containsAll(other.traits));
    }

    private static <T> Set<T> union(Set<T> one, Set<T> other) {
        return Stream.concat(one.stream(), other.stream()).collect(Collectors.toUnmodifiableSet());
    }

    /** Those of these traits that it has, and no table. */
    Reach only(Trait... wanted) {
        Reach kept = NOTHING;
        for (Trait trait : wanted) {
            if (has(trait)) {
                kept = kept.plus(of(trait));
            }
        }
        return kept;
    }

    public boolean has(Trait trait) {
        return traits.contains(trait);
    }

    public boolean dynamic() {
        return has(Trait.DYNAMIC);
    }

    /** Dynamic SQL may read it too, if only through the default of a table that it writes. */
    public boolean mayReadClock() {
        return has(Trait.CLOCK) || dynamic();
    }

    public boolean home() {
        return has(Trait.HOME);
    }

    /** Whether it may need more than the node on which it runs. */
    public boolean leavesNode() {
        return home() || dynamic() || !sharded.isEmpty();
    }
}
