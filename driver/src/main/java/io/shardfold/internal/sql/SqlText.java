package io.shardfold.internal.sql;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Joins pieces of SQL. */
public final class SqlText {
    /** The types to which PostgreSQL has a cast from text of its own, which leaves no room for another. */
    private static final Set<String> READ_BY_CAST =
            Set.of("text", "character", "character varying", "varchar", "bpchar", "name");

    /** Calls of the input functions of common types, which are much quicker than {@code shardfold.text_as}. */
    private static final Map<String, String> INPUT_CALLS = Map.ofEntries(
            Map.entry("smallint", "int2in(%s)"),
            Map.entry("integer", "int4in(%s)"),
            Map.entry("bigint", "int8in(%s)"),
            Map.entry("numeric", "numeric_in(%s, 0, -1)"),
            Map.entry("real", "float4in(%s)"),
            Map.entry("double precision", "float8in(%s)"),
            Map.entry("boolean", "boolin(%s)"),
            Map.entry("bytea", "byteain(%s)"),
            Map.entry("uuid", "uuid_in(%s)"),
            Map.entry("date", "date_in(%s)"),
            Map.entry("time without time zone", "time_in(%s, 0, -1)"),
            Map.entry("timestamp without time zone", "timestamp_in(%s, 0, -1)"),
            Map.entry("timestamp with time zone", "timestamptz_in(%s, 0, -1)"),
            Map.entry("interval", "interval_in(%s, 0, -1)"),
            Map.entry("json", "json_in(%s)"),
            Map.entry("jsonb", "jsonb_in(%s)"),
            Map.entry("oid", "oidin(%s)"),
            Map.entry("tid", "tidin(%s)"),
            Map.entry("void", "void_in(%s)"));

    private static final Pattern MODIFIER = Pattern.compile("\\(.*\\)");

    private SqlText() {}

    /**
     * Turns a value's text back into the value, through the input function of its type. A cast alone could run a function
     * that someone has defined for it.
     *
     * @param type no domain
     */
    public static String read(String text, String type) {
        String name = MODIFIER.matcher(type).replaceFirst("");
        String input = INPUT_CALLS.get(name);
        if (input != null) {
            return "CAST(pg_catalog.%s AS %s)".formatted(input.formatted("pg_catalog.textout(" + text + ")"), type);
        }
        return READ_BY_CAST.contains(name)
                ? "CAST(%s AS %s)".formatted(text, type)
                : "CAST(shardfold.text_as(%s, CAST(NULL AS %s)) AS %2$s)".formatted(text, type);
    }

    /** The same for a domain. An outer join can put NULL in one that forbids it, so that NULL is not cast. */
    public static String readDomain(String text, String domain, String base) {
        return "CASE WHEN %s IS NULL THEN (CAST('{}' AS %s[]))[1] ELSE CAST(%s AS %2$s) END"
                .formatted(text, domain, read(text, base));
    }

    /** The SQL of each item, with commas between. */
    public static <T> String list(Collection<T> items, Function<T, String> sql) {
        return items.stream().map(sql).collect(Collectors.joining(", "));
    }

    /** The SQL for each position below {@code count}, with commas between. */
    public static String list(int count, IntFunction<String> sql) {
        return IntStream.range(0, count).mapToObj(sql).collect(Collectors.joining(", "));
    }

    /** A condition that holds if all of these do. */
    public static String all(List<String> conditions) {
        return conditions.isEmpty() ? "true" : '(' + String.join(") AND (", conditions) + ')';
    }
}
