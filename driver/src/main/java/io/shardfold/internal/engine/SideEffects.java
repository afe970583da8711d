package io.shardfold.internal.engine;

import io.shardfold.internal.capture.Effects;
import io.shardfold.internal.ddl.Ddl;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.lex.Lexer;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.parse.TokenCursor;
import java.util.HashSet;
import java.util.List;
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
                callsVolatileCode(map, source.tokens(), new HashSet<>()),
                Ddl.mayBeHiddenIn(map, source));
    }

    /** What must follow from all of it. */
    Effects.Need need(boolean onHome) {
        return writes ? ofCalls.and(onHome ? Effects.Need.COPIES : Effects.Need.CLAIMS) : ofCalls;
    }

    /** In these words, or in a view that they name. */
    private static boolean callsVolatileCode(ShardMap map, List<Token> tokens, Set<Long> seenViews) {
        for (Token token : tokens) {
            if (map.routine(token.value()).filter(SideEffects::mayHaveEffects).isPresent()) {
                return true;
            }
            for (Relation relation : map.named(token.value())) {
                Relation.View view = relation.view();
                if (view != null
                        && seenViews.add(relation.oid())
                        && callsVolatileCode(map, Lexer.lex(view.sql()), seenViews)) {
                    return true;
                }
            }
        }
        return false;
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
