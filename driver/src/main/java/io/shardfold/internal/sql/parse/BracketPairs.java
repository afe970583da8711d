package io.shardfold.internal.sql.parse;

import io.shardfold.internal.sql.lex.Token;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Set;

/**
 * Pairs a statement's brackets, and knows which pairs hold a query.
 *
 * <p>{@code ((SELECT 1) UNION SELECT 2)} and {@code ((SELECT 1) + 2)} start alike for any number of tokens. Trying one
 * reading and then the other takes exponential time when such pairs nest, so one pass decides for all of them.
 */
final class BracketPairs {
    private static final Set<String> STARTS_QUERY = Set.of("select", "with", "table");
    private static final Set<String> CONTINUES_QUERY =
            Set.of(")", "union", "intersect", "except", "order", "limit", "offset", "fetch", "for");

    private final List<Token> tokens;
    private final int[] partners;
    private final BitSet queries = new BitSet();

    BracketPairs(List<Token> tokens) {
        this.tokens = tokens;
        partners = new int[tokens.size()];
        Arrays.fill(partners, tokens.size());
        int[] open = new int[8];
        int depth = 0;
        for (int i = 0; i < tokens.size(); i++) {
            Token token = tokens.get(i);
            if (token.is("(") || token.is("[")) {
                open = depth < open.length ? open : Arrays.copyOf(open, 2 * depth);
                open[depth++] = i;
            } else if (depth > 0 && (token.is(")") || token.is("]"))) {
                int opening = open[--depth];
                partners[opening] = i;
                if (startsQuery(opening + 1)) {
                    queries.set(opening);
                }
            }
        }
    }

    /** The index of the bracket that closes this one, or the number of tokens if none does. */
    int partner(int opening) {
        return partners[opening];
    }

    boolean holdsQuery(int opening) {
        return queries.get(opening);
    }

    private boolean startsQuery(int index) {
        Token first = tokens.get(index);
        if (first.is("(")) {
            return holdsQuery(index) && tokens.get(partners[index] + 1).isAny(CONTINUES_QUERY);
        }
        // A column can be called "values".
        return first.isAny(STARTS_QUERY)
                || (first.is("values") && tokens.get(index + 1).is("("));
    }
}
