package io.shardfold.internal.sql.lex;

import io.shardfold.internal.sql.lex.Token.Kind;
import org.jspecify.annotations.Nullable;

/** Lexes the tokens that stand between quotes: strings of every form, and quoted names. */
final class QuotedText {
    private static final String UESCAPE = "uescape";

    private QuotedText() {}

    /** A string whose opening quote is at {@code quote}. Pieces that only a line break separates are one string. */
    static Token string(String text, int start, int quote, boolean backslashes) {
        StringBuilder body = new StringBuilder();
        int end = quote;
        for (int open = quote; open >= 0; open = continuation(text, end)) {
            int close = closingQuote(text, open, backslashes);
            if (close < 0) {
                return new Token(Kind.INVALID, start, text.length(), "unterminated quoted string");
            }
            String piece = text.substring(open + 1, close);
            if (backslashes) {
                // An escape ends with its piece: E'\x4' followed by '1' is not E'\x41'.
                body.append(piece).append(Escapes.BREAK);
            } else {
                body.append(piece.replace("''", "'"));
            }
            end = close + 1;
        }
        return decoded(Kind.STRING, start, end, backslashes ? Escapes.backslashes(body.toString()) : body.toString());
    }

    static Token bits(String text, int start) {
        Token digits = string(text, start, start + 1, false);
        return digits.kind() == Kind.INVALID
                ? digits
                : new Token(Kind.BITS, start, digits.end(), Characters.fold(text.charAt(start)) + digits.value());
    }

    static Token name(String text, int start) {
        Token name = wholeName(text, start, start);
        return name.kind() == Kind.INVALID ? name : decoded(Kind.QUOTED_NAME, start, name.end(), name.value());
    }

    /** {@code U&'...'} or {@code U&"..."}, with its UESCAPE clause. */
    static Token unicode(String text, int start) {
        int quote = start + 2;
        Token body = text.charAt(quote) == '"' ? wholeName(text, start, quote) : string(text, start, quote, false);
        if (body.kind() == Kind.INVALID) {
            return body;
        }
        int word = Characters.skipBlanks(text, body.end());
        int wordEnd = word + UESCAPE.length();
        if (!text.regionMatches(true, word, UESCAPE, 0, UESCAPE.length())
                || Characters.continuesName(Characters.at(text, wordEnd))) {
            return decoded(body.kind(), start, body.end(), Escapes.unicode(body.value(), '\\'));
        }
        int open = Characters.skipBlanks(text, wordEnd);
        Token escape = Characters.at(text, open) == '\'' ? string(text, open, open, false) : null;
        if (escape == null || escape.value().length() != 1) {
            return new Token(Kind.INVALID, start, wordEnd, "invalid Unicode escape character");
        }
        return decoded(
                body.kind(),
                start,
                escape.end(),
                Escapes.unicode(body.value(), escape.value().charAt(0)));
    }

    /** {@code $tag$...$tag$}, or a lone dollar sign if no tag starts here. */
    static Token dollarString(String text, int start) {
        int tagEnd = start + 1;
        while (Characters.at(text, tagEnd) != '$' && Characters.continuesName(Characters.at(text, tagEnd))) {
            tagEnd++;
        }
        if (Characters.at(text, tagEnd) != '$') {
            return new Token(Kind.PUNCTUATION, start, start + 1, "$");
        }
        String tag = text.substring(start, tagEnd + 1);
        int close = text.indexOf(tag, tagEnd + 1);
        return close < 0
                ? new Token(Kind.INVALID, start, text.length(), "unterminated dollar-quoted string")
                : new Token(Kind.STRING, start, close + tag.length(), text.substring(tagEnd + 1, close));
    }

    private static Token wholeName(String text, int start, int quote) {
        int close = closingQuote(text, quote, false);
        if (close < 0) {
            return new Token(Kind.INVALID, start, text.length(), "unterminated quoted identifier");
        }
        if (close == quote + 1) {
            return new Token(Kind.INVALID, start, close + 1, "zero-length delimited identifier");
        }
        return new Token(
                Kind.QUOTED_NAME,
                start,
                close + 1,
                text.substring(quote + 1, close).replace("\"\"", "\""));
    }

    private static Token decoded(Kind kind, int start, int end, @Nullable String value) {
        if (value == null) {
            return new Token(Kind.INVALID, start, end, "invalid escape sequence");
        }
        return new Token(kind, start, end, kind == Kind.QUOTED_NAME ? Characters.truncate(value) : value);
    }

    private static int closingQuote(String text, int open, boolean backslashes) {
        char quote = text.charAt(open);
        for (int at = open + 1; at < text.length(); ) {
            char c = text.charAt(at);
            if (c == quote && Characters.at(text, at + 1) != quote) {
                return at;
            }
            at += c == quote || (backslashes && c == '\\') ? 2 : 1;
        }
        return -1;
    }

    /** The opening quote of the next piece of the same string, or -1. */
    private static int continuation(String text, int from) {
        boolean newline = false;
        int at = from;
        while (true) {
            char c = Characters.at(text, at);
            if (Characters.isSpace(c)) {
                newline |= Characters.isNewline(c);
                at++;
            } else if (text.startsWith("--", at)) {
                at = Characters.lineEnd(text, at);
            } else {
                return newline && c == '\'' ? at : -1;
            }
        }
    }
}
