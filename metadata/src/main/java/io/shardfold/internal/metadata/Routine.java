package io.shardfold.internal.metadata;

import io.shardfold.internal.metadata.code.Reach;
import java.util.List;
import java.util.stream.Stream;

/**
 * All functions and procedures of one name, in any schema, taken at their most demanding.
 *
 * @param builtIn whether all of them are PostgreSQL's own
 * @param bodies the code of those that are not PostgreSQL's own
 */
public record Routine(
        String name,
        boolean builtIn,
        boolean aggregate,
        boolean returnsSet,
        boolean isVolatile,
        Reach reach,

        List<RoutineBody> bodies) {

    /** One of PostgreSQL's own that is no aggregate and gives one value. */
    public static Routine scalar(String name, boolean isVolatile, Reach reach) {
        return new Routine(name, true, false, false, isVolatile, reach, List.of());
    }

    /** Whether it may read tables, and sees them as the statement that calls it does. */
    public boolean readsWithCaller() {
        return !builtIn && !isVolatile && (reach.leavesNode() || reach.has(Reach.Trait.COPIES));
    }

    /** This and another of the same name. A call could mean either. */
    Routine merge(Routine other) {
        return new Routine(
                name,
                builtIn && other.builtIn,
                aggregate || other.aggregate,
                returnsSet || other.returnsSet,
                isVolatile || other.isVolatile,
                reach.plus(other.reach),
                Stream.concat(bodies.stream(), other.bodies.stream()).toList());
    }
}
