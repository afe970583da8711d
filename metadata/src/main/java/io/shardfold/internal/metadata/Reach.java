package io.shardfold.internal.metadata;

import java.util.HashSet;
import java.util.Set;

/**
 * What running some stored code may touch, followed through the functions and views that it names.
 *
 * @param sharded the names of the sharded tables that it names
 * @param dynamic whether it runs dynamic SQL or DDL, and so may touch anything
 * @param home whether it needs home: a local table, a sequence, a write to a reference table, an advisory lock,
 *     NOTIFY, a large object, {@code set_config}, or facts about the server and its catalogs
 * @param clock whether it reads the time at which the transaction or statement began
 * @param ddl whether it has DDL written in it, as a statement or in a string beside dynamic SQL
 * @param sequence whether it calls a function that gives a value of a sequence
 */
public record Reach(Set<String> sharded, boolean dynamic, boolean home, boolean clock, boolean ddl, boolean sequence) {
    public static final Reach NOTHING = new Reach(Set.of(), false, false, false);

    static final Reach DYNAMIC = new Reach(Set.of(), true, false, false);
    static final Reach HOME = new Reach(Set.of(), false, true, false);
    static final Reach CLOCK = new Reach(Set.of(), false, false, true);
    static final Reach DDL = new Reach(Set.of(), true, true, false, true, false);
    static final Reach SEQUENCE = new Reach(Set.of(), false, true, false, false, true);

    public Reach {
        sharded = Set.copyOf(sharded);
    }

    public Reach(Set<String> sharded, boolean dynamic, boolean home, boolean clock) {
        this(sharded, dynamic, home, clock, false, false);
    }

    /** What either may touch. */
    Reach plus(Reach other) {
        if (other.equals(NOTHING)) {
            return this;
        }
        Set<String> both = new HashSet<>(sharded);
        both.addAll(other.sharded);
        return new Reach(
                both,
                dynamic || other.dynamic,
                home || other.home,
                clock || other.clock,
                ddl || other.ddl,
                sequence || other.sequence);
    }

    /** Whether it may need more than the node on which it runs. */
    public boolean leavesNode() {
        return home || dynamic || !sharded.isEmpty();
    }
}
