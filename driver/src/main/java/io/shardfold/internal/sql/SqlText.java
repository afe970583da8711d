package io.shardfold.internal.sql;

import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Joins pieces of SQL. */
public final class SqlText {
    /** The common types of PostgreSQL's own, to which a cast from text gives back the value that was written out. */
    private static final Pattern READ_BY_CAST = Pattern.compile(
            "(pg_catalog\\.)?(smallint|integer|bigint|int[248]|numeric|real|double precision|boolean|text|character|varchar|bpchar"
                    + "|name|bytea|uuid|date|time|timestamp|timestamptz|interval|jsonb?|oid|tid|void)([ (].*)?|.*\\[]");

    private SqlText() {}

    /**
     * Turns a value's text back into the value. A cast alone could run a function that the application has defined for it.
     *
     * @param type no domain
     */
    public static String read(String text, String type) {
        return READ_BY_CAST.matcher(type).matches()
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
