package io.shardfold.internal.sql;

import io.shardfold.internal.sql.lex.Characters;
import io.shardfold.internal.sql.lex.Lexer;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.lex.Token.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Cuts an application's SQL into statements where pgjdbc would, and gives each its canonical text. */
final class Splitter {
    private final String sql;
    private final boolean prepared;
    private final boolean standardStrings;
    private final List<Token> tokens;

    Splitter(String sql, boolean prepared, boolean standardStrings) {
        this.sql = sql;
        this.prepared = prepared;
        this.standardStrings = standardStrings;
        this.tokens = Lexer.lexJdbc(sql, standardStrings);
    }

    List<Source> statements() {
        List<Source> statements = new ArrayList<>(1);
        int start = 0;
        for (int first = 0; first <= tokens.size(); ) {
            int semicolon = semicolonAfter(first);
            int end = semicolon < tokens.size() ? tokens.get(semicolon).start() : sql.length();
            String text = sql.substring(start, end);
            // To pgjdbc a lone comment is a statement, with a result of its own.
            if (!text.isBlank()) {
                statements.add(statement(text, start, tokens.subList(first, semicolon)));
            }
            start = end + 1;
            first = semicolon + 1;
        }
        return statements.isEmpty()
                ? List.of(new Source(sql, prepared, "", List.of(), List.of()))
                : List.copyOf(statements);
    }

    /** A rule's actions hide semicolons in parentheses, and a function's body between BEGIN ATOMIC and END. */
    private int semicolonAfter(int first) {
        int parentheses = 0;
        int blocks = 0;
        for (int i = first; i < tokens.size(); i++) {
            Token token = tokens.get(i);
            if (token.kind() == Kind.PUNCTUATION) {
                if (token.is(";") && parentheses == 0 && blocks == 0) {
                    return i;
                }
                parentheses += token.is("(") ? 1 : token.is(")") ? -1 : 0;
            } else if (blocks > 0) {
                // The END of a CASE never starts a statement.
                blocks -= token.is("end")
                                && (tokens.get(i - 1).is(";")
                                        || tokens.get(i - 1).is("atomic"))
                        ? 1
                        : 0;
            } else if (token.is("atomic")
                    && tokens.get(first).is("create")
                    && tokens.get(i - 1).is("begin")) {
                blocks += parentheses == 0 ? 1 : 0;
            }
        }
        return tokens.size();
    }

    private Source statement(String text, int start, List<Token> own) {
        if (start == 0 && standardStrings && text.indexOf('?') < 0) {
            return new Source(text, prepared, text, own, List.of());
        }
        Splice canonical = new Splice(sql);
        int parameters = 0;
        for (Token token : own) {
            if (token.is("??")) {
                canonical.replace(token.span(), "?");
            } else if (prepared && token.is("?")) {
                canonical.replace(token.span(), "$" + ++parameters);
            } else if (dependsOnStandardStrings(token)) {
                boolean national = token.start() > 0 && isNationalPrefix(token.start() - 1);
                canonical.insert(token.start(), national ? "char E" : " E");
            }
        }
        String made = canonical.text(new Span(start, start + text.length()));
        return new Source(
                text,
                prepared,
                made,
                Lexer.lex(made),
                IntStream.rangeClosed(1, parameters).boxed().toList());
    }

    private boolean dependsOnStandardStrings(Token token) {
        return !standardStrings
                && sql.charAt(token.start()) == '\''
                && token.span().in(sql).contains("\\");
    }

    private boolean isNationalPrefix(int at) {
        return Characters.fold(sql.charAt(at)) == 'n' && (at == 0 || !Characters.continuesName(sql.charAt(at - 1)));
    }
}
