package io.shardfold.internal.sql.lex;

/** PostgreSQL's classes of characters, which know only ASCII: every other character is a letter without case. */
public final class Characters {
    static final int MAX_NAME_BYTES = 63;

    private Characters() {}

    /** The character at an index, or NUL past the end. */
    public static char at(String text, int index) {
        return index < text.length() ? text.charAt(index) : '\0';
    }

    public static boolean isDigit(char c) {
        return c >= '0' && c <= '9';
    }

    /** The value of a digit, or -1. */
    static int digit(char c, int radix) {
        return c < 128 ? Character.digit(c, radix) : -1;
    }

    static boolean isSpace(char c) {
        return c == ' ' || (c >= '\t' && c <= '\r');
    }

    static boolean isNewline(char c) {
        return c == '\n' || c == '\r';
    }

    static boolean startsName(char c) {
        return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c >= 128;
    }

    public static boolean continuesName(char c) {
        return startsName(c) || isDigit(c) || c == '$';
    }

    public static char fold(char c) {
        return c >= 'A' && c <= 'Z' ? (char) (c + ('a' - 'A')) : c;
    }

    static String fold(String text, int start, int end) {
        int upper = start;
        while (upper < end && fold(text.charAt(upper)) == text.charAt(upper)) {
            upper++;
        }
        if (upper == end) {
            return text.substring(start, end);
        }
        char[] folded = new char[end - start];
        for (int i = 0; i < folded.length; i++) {
            folded[i] = fold(text.charAt(start + i));
        }
        return new String(folded);
    }

    /** Cuts a name to the whole characters that fit PostgreSQL's limit in UTF-8. */
    static String truncate(String name) {
        if (name.length() <= MAX_NAME_BYTES / 3) {
            return name;
        }
        int bytes = 0;
        for (int i = 0; i < name.length(); ) {
            int point = name.codePointAt(i);
            bytes += point < 0x80 ? 1 : point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
            if (bytes > MAX_NAME_BYTES) {
                return name.substring(0, i);
            }
            i += Character.charCount(point);
        }
        return name;
    }

    /** Passes white space and comments, and stops at a comment that has no end. */
    static int skipBlanks(String text, int from) {
        int at = from;
        while (true) {
            char c = at(text, at);
            int next = at;
            if (isSpace(c)) {
                next = at + 1;
            } else if (c == '-' && at(text, at + 1) == '-') {
                next = lineEnd(text, at);
            } else if (c == '/' && at(text, at + 1) == '*') {
                next = blockCommentEnd(text, at);
            }
            if (next == at) {
                return at;
            }
            at = next;
        }
    }

    static int lineEnd(String text, int from) {
        int end = from;
        while (end < text.length() && !isNewline(text.charAt(end))) {
            end++;
        }
        return end;
    }

    private static int blockCommentEnd(String text, int start) {
        int depth = 0;
        for (int at = start; at < text.length(); ) {
            if (text.startsWith("/*", at)) {
                depth++;
                at += 2;
            } else if (text.startsWith("*/", at)) {
                at += 2;
                if (--depth == 0) {
                    return at;
                }
            } else {
                at++;
            }
        }
        return start;
    }
}
