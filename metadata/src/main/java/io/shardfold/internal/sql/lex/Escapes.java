package io.shardfold.internal.sql.lex;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import org.jspecify.annotations.Nullable;

/** Decodes the escapes in quoted text. The result is null where PostgreSQL would reject one. */
final class Escapes {
    /** Separates the pieces of a continued string. SQL text cannot hold this character. */
    static final char BREAK = '\0';

    private final String body;
    private final StringBuilder decoded = new StringBuilder();

    /** Octal and hexadecimal escapes give bytes, several of which may form one character. */
    private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

    private int at;
    private boolean valid = true;

    private Escapes(String body) {
        this.body = body;
    }

    /** The body of {@code E'...'}. */
    static @Nullable String backslashes(String body) {
        Escapes escapes = new Escapes(body);
        while (escapes.at < body.length()) {
            escapes.readBackslashed();
        }
        return escapes.result();
    }

    /** The body of {@code U&'...'}. */
    static @Nullable String unicode(String body, char escape) {
        Escapes escapes = new Escapes(body);
        while (escapes.at < body.length()) {
            escapes.readUnicode(escape);
        }
        return escapes.result();
    }

    private void readBackslashed() {
        char c = body.charAt(at++);
        if (c == '\\') {
            readEscape();
        } else if (c != BREAK) {
            append(c);
            at += c == '\'' ? 1 : 0;
        }
    }

    private void readEscape() {
        char c = Characters.at(body, at);
        if (Characters.digit(c, 8) >= 0) {
            bytes.write((int) digits(8, 1, 3));
            return;
        }
        at++;
        if (c == 'x' && Characters.digit(Characters.at(body, at), 16) >= 0) {
            bytes.write((int) digits(16, 1, 2));
            return;
        }
        switch (c) {
            case 'u' -> append(digits(16, 4, 4));
            case 'U' -> append(digits(16, 8, 8));
            case 'b' -> append('\b');
            case 'f' -> append('\f');
            case 'n' -> append('\n');
            case 'r' -> append('\r');
            case 't' -> append('\t');
            // PostgreSQL 17 made \v a vertical tab; before, it was the letter. A guess could route to the wrong node.
            case 'v' -> valid = false;
            default -> append(c);
        }
    }

    private void readUnicode(char escape) {
        char c = body.charAt(at++);
        char next = Characters.at(body, at);
        if (c != escape) {
            append(c);
        } else if (next == escape) {
            at++;
            append(c);
        } else if (next == '+') {
            at++;
            append(digits(16, 6, 6));
        } else {
            append(digits(16, 4, 4));
        }
    }

    private long digits(int radix, int least, int most) {
        long value = 0;
        int count = 0;
        for (; count < most && Characters.digit(Characters.at(body, at), radix) >= 0; count++) {
            value = value * radix + Characters.digit(body.charAt(at++), radix);
        }
        valid &= count >= least;
        return value;
    }

    private void append(long codePoint) {
        flushBytes();
        if (codePoint > Character.MAX_CODE_POINT) {
            valid = false;
        } else {
            decoded.appendCodePoint((int) codePoint);
        }
    }

    private void flushBytes() {
        if (bytes.size() > 0) {
            try {
                decoded.append(UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes.toByteArray())));
            } catch (CharacterCodingException notUtf8) {
                valid = false;
            }
            bytes.reset();
        }
    }

    private @Nullable String result() {
        flushBytes();
        boolean wellFormed = decoded.codePoints().noneMatch(c -> c == 0 || Character.getType(c) == Character.SURROGATE);
        return valid && wellFormed ? decoded.toString() : null;
    }
}
