package io.shardfold.internal.admin;

import io.shardfold.internal.core.Errors;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One call of an admin function, with the arguments that its SQL definition passes on, as text and counted from 0. */
record AdminCall(AdminFunction function, List<@Nullable String> arguments) {
    /** From the function's name followed by its arguments. */
    static AdminCall of(List<@Nullable String> parts) {
        return new AdminCall(
                AdminFunction.named(String.valueOf(parts.get(0))).orElseThrow(), parts.subList(1, parts.size()));
    }

    Optional<String> optional(int index) {
        return index < arguments.size() ? Optional.ofNullable(arguments.get(index)) : Optional.empty();
    }

    /** The name is the parameter's, for the message if it is NULL. */
    String text(int index, String name) throws SQLException {
        return optional(index)
                .orElseThrow(
                        () -> Errors.server("22004", "%s of %s must not be null".formatted(name, function.sqlName())));
    }

    int integer(int index, String name) throws SQLException {
        return Integer.parseInt(text(index, name));
    }

    long oid(int index, String name) throws SQLException {
        return Long.parseLong(text(index, name));
    }

    boolean flag(int index, String name) throws SQLException {
        return Boolean.parseBoolean(text(index, name));
    }
}
