package io.shardfold.internal.sql.lex;

import io.shardfold.internal.sql.lex.Token.Kind;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Cuts text into tokens by the rules of PostgreSQL's {@code scan.l}. It never fails: what the server would reject
 * becomes an {@link Kind#INVALID} token, so that the server can still be the one to report it.
 */
public final class Lexer {
    private static final String OPERATOR_CHARACTERS = "+-*/<>=~!@#%^&|`?";
    private static final String NON_STANDARD_OPERATOR_CHARACTERS = "~!@#%^&|`?";
    private static final int MAX_RADIX_DIGITS = 4096;

    /** Tokens take many times the memory of their text, so those of a longer one are made anew when they are read. */
    private static final int MOST_KEPT_TOKENS = 50_000;

    private static final List<String> ASCII =
            IntStream.range(0, 128).mapToObj(Character::toString).toList();

    private final String text;
    private final boolean standardStrings;
    private final boolean jdbc;

    private Lexer(String text, boolean standardStrings, boolean jdbc) {
        this.text = text;
        this.standardStrings = standardStrings;
        this.jdbc = jdbc;
    }

    /** The tokens of SQL as the server receives it. Comments and white space leave none. */
    public static List<Token> lex(String text) {
        return lex(text, true);
    }

    /** The same, for a given value of {@code standard_conforming_strings}. */
    public static List<Token> lex(String text, boolean standardStrings) {
        return new Lexer(text, standardStrings, false).all();
    }

    /** The tokens of SQL as pgjdbc receives it, where {@code ?} and {@code ??} are punctuation. */
    public static List<Token> lexJdbc(String text, boolean standardStrings) {
        return new Lexer(text, standardStrings, true).all();
    }

    private List<Token> all() {
        List<Token> tokens = from(Characters.skipBlanks(text, 0), MOST_KEPT_TOKENS);
        return tokens.size() < MOST_KEPT_TOKENS ? List.copyOf(tokens) : lazily();
    }

    /** So many tokens from an offset on, or all that are left. */
    private List<Token> from(int start, int most) {
        List<Token> tokens = new ArrayList<>(Math.min(text.length() / 4 + 4, LazyList.BLOCK));
        for (int at = start; at < text.length() && tokens.size() < most; ) {
            Token token = tokenAt(at);
            tokens.add(token);
            at = Characters.skipBlanks(text, token.end());
        }
        return tokens;
    }

    private List<Token> lazily() {
        IntStream.Builder starts = IntStream.builder();
        int count = 0;
        for (int at = Characters.skipBlanks(text, 0); at < text.length(); count++) {
            if (count % LazyList.BLOCK == 0) {
                starts.add(at);
            }
            at = Characters.skipBlanks(text, tokenAt(at).end());
        }
        int[] blocks = starts.build().toArray();
        return new LazyList<>(count, number -> from(blocks[number], LazyList.BLOCK));
    }

    private Token tokenAt(int start) {
        char first = text.charAt(start);
        char second = charAt(start + 1);
        if (Characters.startsName(first)) {
            return second == '\'' || second == '&' ? prefixed(start) : word(start);
        }
        if (Characters.isDigit(first) || (first == '.' && Characters.isDigit(second))) {
            return number(start);
        }
        return switch (first) {
            case '\'' -> QuotedText.string(text, start, start, !standardStrings);
            case '"' -> QuotedText.name(text, start);
            case '$' -> Characters.isDigit(second) ? parameter(start) : QuotedText.dollarString(text, start);
            case ':' -> punctuation(start, second == ':' || second == '=' ? 2 : 1);
            case '.' -> punctuation(start, second == '.' ? 2 : 1);
            case '?' -> jdbc ? punctuation(start, second == '?' ? 2 : 1) : operator(start);
            case '/' ->
                second == '*'
                        ? new Token(Kind.INVALID, start, text.length(), "unterminated /* comment")
                        : operator(start);
            default -> isOperatorCharacter(first) ? operator(start) : punctuation(start, 1);
        };
    }

    /** A letter that may be the prefix of quoted text. */
    private Token prefixed(int start) {
        char prefix = Characters.fold(text.charAt(start));
        if (text.charAt(start + 1) == '&') {
            char quote = charAt(start + 2);
            return prefix == 'u' && (quote == '\'' || quote == '"') ? QuotedText.unicode(text, start) : word(start);
        }
        return switch (prefix) {
            case 'e' -> QuotedText.string(text, start, start + 1, true);
            case 'b', 'x' -> QuotedText.bits(text, start);
            case 'n' -> new Token(Kind.WORD, start, start + 1, "nchar");
            default -> word(start);
        };
    }

    private Token word(int start) {
        int end = start + 1;
        while (Characters.continuesName(charAt(end))) {
            end++;
        }
        return new Token(Kind.WORD, start, end, Characters.truncate(Characters.fold(text, start, end)));
    }

    private Token parameter(int start) {
        int end = start + 1;
        while (Characters.isDigit(charAt(end))) {
            end++;
        }
        return end - start > 10
                ? new Token(Kind.INVALID, start, end, "parameter number too large")
                : new Token(Kind.PARAMETER, start, end, text.substring(start + 1, end));
    }

    private Token number(int start) {
        int radix = text.charAt(start) == '0' ? radix(charAt(start + 1)) : 10;
        if (radix != 10 && digitsEnd(start + 2, radix) > start + 2) {
            return nonDecimal(start, radix);
        }
        int end = digitsEnd(start, 10);
        // In 1..2 the dots are a token of their own.
        if (charAt(end) == '.' && charAt(end + 1) != '.') {
            end = Characters.isDigit(charAt(end + 1)) ? digitsEnd(end + 1, 10) : end + 1;
        }
        if (Characters.fold(charAt(end)) == 'e') {
            int exponent = charAt(end + 1) == '+' || charAt(end + 1) == '-' ? end + 2 : end + 1;
            end = Characters.isDigit(charAt(exponent)) ? digitsEnd(exponent, 10) : end;
        }
        return new Token(Kind.NUMBER, start, end, text.substring(start, end).replace("_", ""));
    }

    private Token nonDecimal(int start, int radix) {
        int end = digitsEnd(start + 2, radix);
        if (end - start > MAX_RADIX_DIGITS) {
            return new Token(Kind.INVALID, start, end, "number too long");
        }
        String digits = text.substring(start + 2, end).replace("_", "");
        return new Token(Kind.NUMBER, start, end, new BigInteger(digits, radix).toString());
    }

    private static int radix(char marker) {
        return switch (Characters.fold(marker)) {
            case 'x' -> 16;
            case 'o' -> 8;
            case 'b' -> 2;
            default -> 10;
        };
    }

    /** Passes digits, each of which may have one underscore before it. */
    private int digitsEnd(int from, int radix) {
        int end = from;
        while (true) {
            int digit = charAt(end) == '_' ? end + 1 : end;
            if (Characters.digit(charAt(digit), radix) < 0) {
                return end;
            }
            end = digit + 1;
        }
    }

    private Token operator(int start) {
        int end = start;
        boolean standard = true;
        do {
            standard &= NON_STANDARD_OPERATOR_CHARACTERS.indexOf(text.charAt(end)) < 0;
            end++;
        } while (end - start <= Characters.MAX_NAME_BYTES && continuesOperator(end));
        // So that a=-1 compares with a negative number, an operator of standard characters never ends in a sign.
        while (standard && end - start > 1 && (charAt(end - 1) == '+' || charAt(end - 1) == '-')) {
            end--;
        }
        if (end - start > Characters.MAX_NAME_BYTES) {
            return new Token(Kind.INVALID, start, end, "operator too long");
        }
        String operator = slice(start, end);
        return new Token(
                operator.equals("=>") ? Kind.PUNCTUATION : Kind.OPERATOR,
                start,
                end,
                operator.equals("!=") ? "<>" : operator);
    }

    private boolean continuesOperator(int at) {
        char next = charAt(at);
        return isOperatorCharacter(next)
                && !(jdbc && next == '?')
                && !text.startsWith("--", at)
                && !text.startsWith("/*", at);
    }

    private static boolean isOperatorCharacter(char c) {
        return OPERATOR_CHARACTERS.indexOf(c) >= 0;
    }

    private Token punctuation(int start, int length) {
        return new Token(Kind.PUNCTUATION, start, start + length, slice(start, start + length));
    }

    private String slice(int start, int end) {
        return end - start == 1 ? ASCII.get(text.charAt(start)) : text.substring(start, end);
    }

    private char charAt(int index) {
        return Characters.at(text, index);
    }
}
