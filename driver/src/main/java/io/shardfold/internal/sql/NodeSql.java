package io.shardfold.internal.sql;

import java.util.ArrayList;
import java.util.List;

/**
 * Canonical text in the form that pgjdbc prepares.
 *
 * @param text has {@code ?} for each parameter and {@code ??} for each question mark in an operator
 * @param slots the n of the {@code $n} that each {@code ?} stands for, counted from 1
 */
public record NodeSql(String text, List<Integer> slots) {
    public static NodeSql of(String canonical) {
        boolean plain = canonical.indexOf('$') < 0 && canonical.indexOf('?') < 0;
        return plain ? new NodeSql(canonical, List.of()) : of(canonical, Lexer.lex(canonical));
    }

    static NodeSql of(String canonical, List<Token> tokens) {
        Splice text = new Splice(canonical);
        List<Integer> slots = new ArrayList<>();
        for (Token token : tokens) {
            if (token.kind() == Token.Kind.PARAMETER) {
                slots.add(Integer.valueOf(token.value()));
                // Without the space, pgjdbc would take this question mark and the next for an escape.
                char next = Characters.at(canonical, token.end());
                text.replace(token.span(), next == '?' || next == '$' ? "? " : "?");
            } else if (token.kind() == Token.Kind.OPERATOR && token.value().contains("?")) {
                text.replace(token.span(), token.value().replace("?", "??"));
            }
        }
        return new NodeSql(text.text(), List.copyOf(slots));
    }
}
