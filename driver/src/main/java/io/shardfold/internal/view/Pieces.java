package io.shardfold.internal.view;

import io.shardfold.internal.metadata.Quote;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Small pieces of the SQL that this package writes. */
final class Pieces {
    static final String REQUIRE = "shardfold.require";

    private Pieces() {}

    static <T> String list(Collection<T> items, Function<T, String> sql) {
        return items.stream().map(sql).collect(Collectors.joining(", "));
    }

    static String all(List<String> conditions) {
        return conditions.isEmpty() ? "true" : '(' + String.join(") AND (", conditions) + ')';
    }

    /** An expression that is true if the condition is, and otherwise fails the statement. */
    static String require(String condition, String state, String message) {
        return require(condition, state, message, "");
    }

    static String require(String condition, String state, String message, String hint) {
        return "%s(%s, '%s', %s, %s)".formatted(REQUIRE, condition, state, Quote.literal(message), Quote.literal(hint));
    }
}
