package io.shardfold.internal.metadata;

import io.shardfold.internal.metadata.code.Reach;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All functions and procedures of one name, in any schema, taken at their most demanding.
 *
 * @param builtIn whether all of them are PostgreSQL's own
 * @param keyArgument the argument, from 0, that {@code create_distributed_function} declared to be the shard key, or -1
 * @param keyKind that key's kind, or null unless all of them are distributed alike
 * @param bodies the code of those that are not PostgreSQL's own
 */
public record Routine(
        String name,
        boolean builtIn,
        boolean aggregate,
        boolean returnsSet,
        boolean isVolatile,
        Reach reach,
        int keyArgument,
        @Nullable KeyKind keyKind,
        List<RoutineBody> bodies) {

    /** One of PostgreSQL's own that is no aggregate and gives one value. */
    public static Routine scalar(String name, boolean isVolatile, Reach reach) {
        return new Routine(name, true, false, false, isVolatile, reach, -1, null, List.of());
    }

    /** This and another of the same name. A call could mean either, so it is routed only if they agree on the key. */
    Routine merge(Routine other) {
        boolean sameKey = keyArgument == other.keyArgument && keyKind == other.keyKind;
        return new Routine(
                name,
                builtIn && other.builtIn,
                aggregate || other.aggregate,
                returnsSet || other.returnsSet,
                isVolatile || other.isVolatile,
                reach.plus(other.reach),
                sameKey ? keyArgument : -1,
                sameKey ? keyKind : null,
                Stream.concat(bodies.stream(), other.bodies.stream()).toList());
    }
}
