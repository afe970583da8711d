package io.shardfold.internal.sql;

import io.shardfold.internal.sql.lex.Characters;
import io.shardfold.internal.sql.lex.Lexer;
import io.shardfold.internal.sql.lex.Token;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Canonical text in the form that pgjdbc prepares.
 *
 * @param text has {@code ?} for a parameter and {@code ??} for each question mark in an operator
 * @param slots the n of the {@code $n} that each {@code ?} stands for, counted from 1
 */
public record NodeSql(String text, List<Integer> slots) {
    /**
     * A parameter that occurs again becomes {@code $k}, the number that pgjdbc gives its first use. So it travels once,
     * and the server sees the same expression twice in {@code SELECT x - $1 ... GROUP BY x - $1}.
     */
    public static NodeSql of(String canonical) {
        return of(canonical, Lexer.lex(canonical), true);
    }

    /** Gives each use its own {@code ?}, for when pgjdbc writes values into the text or renumbers them. */
    public static NodeSql repeating(String canonical) {
        return of(canonical, Lexer.lex(canonical), false);
    }

    static NodeSql of(String canonical, List<Token> tokens, boolean shared) {
        Splice text = new Splice(canonical);
        List<Integer> slots = new ArrayList<>();
        Map<Integer, Integer> firstSlots = new HashMap<>();
        for (Token token : tokens) {
            if (token.kind() == Token.Kind.PARAMETER) {
                Integer number = Integer.valueOf(token.value());
                Integer earlier = shared ? firstSlots.putIfAbsent(number, slots.size() + 1) : null;
                if (earlier == null) {
                    slots.add(number);
                }
                // Without the space, pgjdbc would take this question mark and the next for an escape.
                char next = Characters.at(canonical, token.end());
                String gap = next == '?' || next == '$' ? " " : "";
                text.replace(token.span(), (earlier == null ? "?" : "$" + earlier) + gap);
            } else if (token.kind() == Token.Kind.OPERATOR && token.value().contains("?")) {
                text.replace(token.span(), token.value().replace("?", "??"));
            }
        }
        return new NodeSql(text.text(), List.copyOf(slots));
    }
}
