package io.shardfold.internal.metadata;

import java.util.Collection;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Puts names and values into SQL so that they stay names and values. */
public final class Quote {
    private Quote() {}

    public static String name(String name) {
        return '"' + name.replace("\"", "\"\"") + '"';
    }

    public static String name(String schema, String name) {
        return name(schema) + '.' + name(name);
    }

    /** A name of one or more parts, with dots between them. */
    public static String qualified(List<String> parts) {
        return parts.stream().map(Quote::name).collect(Collectors.joining("."));
    }

    /** A list of names with commas between them. */
    public static String names(Collection<String> names) {
        return names.stream().map(Quote::name).collect(Collectors.joining(", "));
    }

    /** Means the same whatever {@code standard_conforming_strings} is. */
    public static String literal(@Nullable String value) {
        if (value == null) {
            return "NULL";
        }
        String quoted = "'" + value.replace("'", "''") + "'";
        return value.indexOf('\\') < 0 ? quoted : "E" + quoted.replace("\\", "\\\\");
    }
}
