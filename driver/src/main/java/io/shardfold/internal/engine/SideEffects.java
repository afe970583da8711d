package io.shardfold.internal.engine;

import io.shardfold.internal.ddl.Ddl;
import io.shardfold.internal.effects.Effects;
import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.parse.TokenCursor;
import java.util.Set;

/**
 * What a statement may do beside giving rows, judged from its words.
 *
 * @param ofCalls what must follow from the functions that it calls
 * @param writes whether it, or one of its WITH entries, is a write
 */
record SideEffects(Effects.Need ofCalls, boolean writes, boolean callsVolatileCode, boolean mayHideDdl) {
    private static final Set<String> WRITE_WORDS = Set.of("insert", "update", "delete", "merge");

    static SideEffects of(ShardMap map, Source source) {
        return new SideEffects(
                Effects.of(map).ofCalls(source),
                source.kind().isWrite() || holdsWrite(source),
                map.code().withViews(source.uses()).stream()
                        .flatMap(map::possiblyCalledBy)
                        .anyMatch(SideEffects::mayHaveEffects),
                Ddl.mayBeHiddenIn(map, source));
    }

    /** Whether it does no more than its kind of statement says. */
    boolean areOnlyThoseOf(Source source) {
        return ofCalls == Effects.Need.NOTHING
                && !callsVolatileCode
                && !mayHideDdl
                && (source.kind().isWrite() ? !holdsWrite(source) : !writes);
    }

    /** What must follow from all of it. */
    Effects.Need need(boolean onHome) {
        return writes ? ofCalls.and(onHome ? Effects.Need.COPIES : Effects.Need.CLAIMS) : ofCalls;
    }

    private static boolean mayHaveEffects(Routine routine) {
        return routine.isVolatile() && (!routine.builtIn() || routine.reach().home());
    }

    private static boolean holdsWrite(Source query) {
        for (TokenCursor tokens = query.cursor(); !tokens.atEnd(); ) {
            if (tokens.next().is("(") && tokens.atAny(WRITE_WORDS)) {
                return true;
            }
        }
        return false;
    }
}
