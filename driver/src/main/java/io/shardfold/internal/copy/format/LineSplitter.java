package io.shardfold.internal.copy.format;

import io.shardfold.internal.copy.format.CopyFormat.InputRow;
import java.sql.SQLException;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Finds the ends of rows in text and CSV data, by the rules of PostgreSQL's {@code CopyReadLineText}. */
final class LineSplitter {
    private static final int NONE = -2;

    private final ByteReader in;
    private final String table;
    private final boolean csv;
    private final int quote;

    /** Needs no attention where it is the quote itself, since a doubled quote leaves and enters again. */
    private final int escape;

    /** From PostgreSQL 18, {@code \.} is data in CSV, and must stand alone in text. */
    private final boolean strictMarker;

    /** The bytes that may mean something. */
    private final boolean[] special = new boolean[256];

    /** The first line ending sets the style for all. */
    private String newline = "";

    private long line;
    private boolean ended;

    LineSplitter(ByteReader in, String table, FieldSyntax dialect, int serverVersion) {
        this.in = in;
        this.table = table;
        this.csv = dialect.csv();
        this.quote = csv ? dialect.quote() : NONE;
        this.escape = csv && dialect.escape() != dialect.quote() ? dialect.escape() : NONE;
        this.strictMarker = serverVersion >= 18;
        IntStream.of('\n', '\r', '\\', quote, escape).filter(c -> c != NONE).forEach(c -> special[c] = true);
    }

    @Nullable
    InputRow next() throws SQLException {
        if (ended) {
            return null;
        }
        line++;
        boolean quoted = false;
        boolean escaped = false;
        for (int c = in.peek(0); c != ByteReader.END; c = in.peek(0)) {
            if (!quoted && (c == '\n' || c == '\r')) {
                passNewline();
                return new InputRow(in.takeRow(), line, true);
            }
            if (c == '\\' && passEndMarker()) {
                return last(true);
            }
            in.keep();
            if (c == '\\' && !csv) {
                in.keep();
            }
            quoted ^= c == quote && !escaped;
            escaped = quoted && c == escape && !escaped;
            line += quoted && c == countedInQuotes(newline) ? 1 : 0;
            if (!escaped) {
                in.keepUntil(special);
            }
        }
        return last(false);
    }

    /** Until it has seen that lines end in a bare line feed, the server counts carriage returns. */
    static char countedInQuotes(String newline) {
        return newline.equals("\n") ? '\n' : '\r';
    }

    private @Nullable InputRow last(boolean terminated) {
        ended = true;
        return in.kept() == 0 ? null : new InputRow(in.takeRow(), line, terminated);
    }

    private void passNewline() throws SQLException {
        String found = newlineAt(0);
        if (!newline.isEmpty() && !found.equals(newline)) {
            boolean feed = found.equals("\n");
            String name = feed ? "newline" : "carriage return";
            throw error(
                    (csv ? "unquoted " : "literal ") + name + " found in data",
                    Map.of(
                            'H',
                            "Use %s to represent %s."
                                    .formatted(csv ? "quoted CSV field" : feed ? "\"\\n\"" : "\"\\r\"", name)));
        }
        newline = found;
        in.skip(found.length());
    }

    private String newlineAt(int ahead) throws SQLException {
        int c = in.peek(ahead);
        if (c != '\r') {
            return c == '\n' ? "\n" : "";
        }
        return !newline.equals("\r") && in.peek(ahead + 1) == '\n' ? "\r\n" : "\r";
    }

    private boolean passEndMarker() throws SQLException {
        if (in.peek(1) != '.' || (csv && (strictMarker || in.kept() > 0))) {
            return false;
        }
        String found = newlineAt(2);
        boolean matches = !found.isEmpty() && (newline.isEmpty() || found.equals(newline));
        if (matches && !(strictMarker && in.kept() > 0)) {
            return true;
        }
        if (csv) {
            return false;
        }
        throw error(matches ? "end-of-copy marker is not alone on its line" : "end-of-copy marker corrupt", Map.of());
    }

    private SQLException error(String message, Map<Character, String> fields) {
        return CopyErrors.badFormat(message, fields, table, line);
    }
}
