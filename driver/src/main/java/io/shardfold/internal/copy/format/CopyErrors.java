package io.shardfold.internal.copy.format;

import io.shardfold.internal.core.Errors;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.postgresql.util.ServerErrorMessage;

/** Errors whose context, such as {@code COPY events, line 7}, is about the application's table and input. */
public final class CopyErrors {
    private CopyErrors() {}

    static SQLException badFormat(String message, Map<Character, String> fields, String table, long line) {
        Map<Character, String> all = new HashMap<>(fields);
        all.put('W', context(table, line));
        return Errors.server("22P04", message, all);
    }

    /** The line of an error in a COPY into this table, or 0 if it names none. */
    public static long line(SQLException error, String table) {
        Matcher context = contextOf(error, table);
        return context.find() ? Long.parseLong(context.group(2)) : 0;
    }

    /** The error of a COPY into one table, as that of another line of a COPY into another. */
    public static SQLException moved(SQLException error, String from, String to, long line) {
        Matcher context = contextOf(error, from);
        return context.find()
                ? Errors.withField(
                        error,
                        'W',
                        context.replaceFirst(Matcher.quoteReplacement("COPY " + to + context.group(1) + line)))
                : Errors.withoutPosition(error);
    }

    /** The error of another statement, as that of a line of a COPY. */
    public static SQLException at(SQLException error, String table, long line) {
        String inner = where(error);
        return Errors.withField(error, 'W', (inner.isEmpty() ? "" : inner + '\n') + context(table, line));
    }

    private static String context(String table, long line) {
        return "COPY " + table + ", line " + line;
    }

    /** The word for "line" is in the server's language. */
    private static Matcher contextOf(SQLException error, String table) {
        return Pattern.compile("^COPY " + Pattern.quote(table) + "(, \\D*)(\\d{1,18})", Pattern.MULTILINE)
                .matcher(where(error));
    }

    private static String where(SQLException error) {
        ServerErrorMessage sent = Errors.sent(error);
        return sent == null ? "" : Objects.requireNonNullElse(sent.getWhere(), "");
    }
}
