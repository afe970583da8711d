package io.shardfold.internal.sql.parse;

import io.shardfold.internal.sql.lex.Token;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Set;

/** Tells from its tokens alone whether code that recurses over a statement may need more than a usual stack. */
public final class NestingDepth {
    private static final int SHALLOW = 100;

    /** What adds a level without a bracket. A chain of other operators is kept flat. */
    private static final Set<String> LINKS =
            Set.of("case", "not", "is", "collate", "at", "::", "+", "-", "join", "union", "intersect", "except");

    private NestingDepth() {}

    /** A bracket or a link counts until the bracket around it closes. */
    public static boolean isGreat(List<Token> tokens) {
        if (tokens.size() <= SHALLOW) {
            return false;
        }
        Deque<Integer> outside = new ArrayDeque<>();
        int depth = 0;
        for (Token token : tokens) {
            if (token.is("(") || token.is("[")) {
                outside.push(depth++);
            } else if (!outside.isEmpty() && (token.is(")") || token.is("]"))) {
                depth = outside.pop();
            } else if (token.isAny(LINKS)) {
                depth++;
            }
            if (depth > SHALLOW) {
                return true;
            }
        }
        return false;
    }
}
