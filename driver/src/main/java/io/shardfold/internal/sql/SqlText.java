package io.shardfold.internal.sql;

import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Joins pieces of SQL. */
public final class SqlText {
    private SqlText() {}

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
