package io.shardfold.internal.copy.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** How fields are written in text or CSV data that is in UTF-8. A server must have accepted the options. */
record FieldSyntax(boolean csv, char delimiter, char quote, char escape, String nullMarker) {
    private static final String LETTER_ESCAPES = "bfnrtv";
    private static final String THEIR_MEANINGS = "\b\f\n\r\t\013";

    /** A field's text. {@code quoted} is for CSV, and {@code asWritten} is what the marker of NULL is compared with. */
    record Field(String text, String asWritten, boolean quoted) {}

    static FieldSyntax of(CopyStatement statement) {
        boolean csv = statement.isCsv();
        String quote = statement.option("quote", "\"");
        return new FieldSyntax(
                csv,
                statement.option("delimiter", csv ? "," : "\t").charAt(0),
                quote.charAt(0),
                statement.option("escape", quote).charAt(0),
                statement.option("null", csv ? "" : "\\N"));
    }

    /** One field of a row, or null if it has too few. */
    @Nullable
    Field field(byte[] row, int position) {
        char special = csv ? quote : '\\';
        int start = 0;
        for (int at = 0, passed = 0; at == row.length || row[at] != special; at++) {
            if (at == row.length || row[at] == delimiter) {
                if (passed++ == position) {
                    String text = new String(row, start, at - start, UTF_8);
                    return new Field(text, text, false);
                }
                if (at == row.length) {
                    return null;
                }
                start = at + 1;
            }
        }
        return decodedField(row, position);
    }

    /** The same where a quote or a backslash comes before the field's end. */
    private @Nullable Field decodedField(byte[] row, int position) {
        ByteBuffer in = ByteBuffer.wrap(row);
        ByteBuffer text = ByteBuffer.allocate(row.length);
        for (int i = 0; ; i++) {
            int start = in.position();
            boolean quoted = readField(in, text.clear());
            if (i == position) {
                String value = new String(text.array(), 0, text.position(), UTF_8);
                int written = in.position() - start;
                return new Field(
                        value, csv || written == text.position() ? value : asWritten(row, start, written), quoted);
            }
            if (!in.hasRemaining()) {
                return null;
            }
            in.get();
        }
    }

    /** A backslash at the very end of the input is no part of the field. */
    private static String asWritten(byte[] row, int start, int length) {
        int backslashes = 0;
        while (backslashes < length && row[start + length - 1 - backslashes] == '\\') {
            backslashes++;
        }
        return new String(row, start, length - backslashes % 2, UTF_8);
    }

    /** Reads up to the delimiter, and says whether it met a quote. */
    private boolean readField(ByteBuffer in, ByteBuffer text) {
        boolean quoted = false;
        while (in.hasRemaining() && peek(in) != delimiter) {
            byte c = in.get();
            if (csv && c == quote) {
                quoted = true;
                readQuoted(in, text);
            } else if (csv || c != '\\') {
                text.put(c);
            } else if (in.hasRemaining()) {
                text.put(readEscape(in));
            }
        }
        return quoted;
    }

    private void readQuoted(ByteBuffer in, ByteBuffer text) {
        while (in.hasRemaining()) {
            byte c = in.get();
            if (c == escape && (peek(in) == escape || peek(in) == quote)) {
                text.put(in.get());
            } else if (c == quote) {
                return;
            } else {
                text.put(c);
            }
        }
    }

    private static byte readEscape(ByteBuffer in) {
        if (Character.digit(peek(in), 8) >= 0) {
            return readDigits(in, 8, 3);
        }
        byte c = in.get();
        if (c == 'x' && Character.digit(peek(in), 16) >= 0) {
            return readDigits(in, 16, 2);
        }
        int letter = LETTER_ESCAPES.indexOf(c);
        return letter < 0 ? c : (byte) THEIR_MEANINGS.charAt(letter);
    }

    private static byte readDigits(ByteBuffer in, int radix, int most) {
        int value = 0;
        for (int i = 0; i < most && Character.digit(peek(in), radix) >= 0; i++) {
            value = value * radix + Character.digit(in.get(), radix);
        }
        return (byte) value;
    }

    private static int peek(ByteBuffer in) {
        return in.hasRemaining() ? in.get(in.position()) & 0xff : -1;
    }

    /** A value as a field, on one line if it is not CSV, with the delimiter after it. */
    String encode(@Nullable String value) {
        if (value == null) {
            return nullMarker + delimiter;
        }
        StringBuilder field = new StringBuilder();
        for (int i = 0; i < value.length(); i++) {
            char c = value.charAt(i);
            if (csv) {
                field.append(c == quote || c == escape ? String.valueOf(escape) : "")
                        .append(c);
            } else if (c == delimiter || c == '\\' || c < ' ' || (c < 128 && value.equals(nullMarker))) {
                field.append("\\%03o".formatted((int) c));
            } else {
                field.append(c);
            }
        }
        return (csv ? quote + field.toString() + quote : field.toString()) + delimiter;
    }
}
