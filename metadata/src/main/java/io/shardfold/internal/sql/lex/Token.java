package io.shardfold.internal.sql.lex;

import java.util.Set;

/**
 * One token, from {@code start} up to but not including {@code end}. Its kind says what {@code value} holds.
 */
public record Token(Kind kind, int start, int end, String value) {
    public enum Kind {
        /** A keyword or an unquoted name, folded to lower case and cut to 63 bytes. */
        WORD,
        /** A name in double quotes, decoded and cut to 63 bytes. */
        QUOTED_NAME,
        /** An unsigned number, in decimal and without underscores. */
        NUMBER,
        /** A string constant of any form, decoded. */
        STRING,
        /** A bit string: {@code b} or {@code x}, then its digits. */
        BITS,
        /** {@code $n}; the value is n. */
        PARAMETER,
        /** An operator; {@code !=} reads as {@code <>}. */
        OPERATOR,
        /** One of {@code ( ) [ ] , ; . : :: := => ..}, or a character that has no meaning in SQL. */
        PUNCTUATION,
        /** Text that PostgreSQL's lexer rejects; the value says why. */
        INVALID,
        /** What a cursor finds past the last token. */
        END
    }

    /** Whether this is the given keyword (in lower case), operator or punctuation. Quoted text never is. */
    public boolean is(String text) {
        return isSyntax() && value.equals(text);
    }

    public boolean isAny(Set<String> texts) {
        return isSyntax() && texts.contains(value);
    }

    private boolean isSyntax() {
        return kind == Kind.WORD || kind == Kind.PUNCTUATION || kind == Kind.OPERATOR;
    }

    /** Whether this is a word or a quoted name. */
    public boolean isName() {
        return kind == Kind.WORD || kind == Kind.QUOTED_NAME;
    }

    public Span span() {
        return new Span(start, end);
    }
}
