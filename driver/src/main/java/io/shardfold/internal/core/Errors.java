package io.shardfold.internal.core;

import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/** The errors that the driver raises itself. */
public final class Errors {
    public static final String CANCELED = "57014";

    private Errors() {}

    /** The statement is valid on one PostgreSQL, but cannot be run correctly here. */
    public static SQLFeatureNotSupportedException refusal(String reason, String hint) {
        return new Refusal(reason, hint).toException();
    }

    /** An error of the class and form that pgjdbc gives for one from the server. */
    public static PSQLException server(String state, String message) {
        return server(state, message, Map.of());
    }

    public static PSQLException server(String state, String message, String hint) {
        return server(state, message, Map.of('H', hint));
    }

    /** Further fields go by their protocol codes: D detail, H hint, s schema, t table, c column, n constraint. */
    public static PSQLException server(String state, String message, Map<Character, String> fields) {
        StringBuilder wire = new StringBuilder("SERROR\0C" + state + "\0M" + message.replace('\0', ' ') + '\0');
        fields.forEach((code, value) ->
                wire.append(code).append(value.replace('\0', ' ')).append('\0'));
        return new PSQLException(new ServerErrorMessage(wire.toString()));
    }

    /** What another thread or a reflective call threw. An SQLException is returned, and anything else is thrown. */
    public static SQLException unwrapped(Exception wrapper) {
        if (wrapper.getCause() instanceof SQLException failure) {
            return failure;
        }
        if (wrapper.getCause() instanceof Error error) {
            throw error;
        }
        throw wrapper.getCause() instanceof RuntimeException unchecked ? unchecked : new IllegalStateException(wrapper);
    }

    /** The fields of an error that a server sent, or null for any other. */
    public static @Nullable ServerErrorMessage sent(SQLException error) {
        return error instanceof PSQLException e ? e.getServerErrorMessage() : null;
    }

    /** The same error without its position, which would point into SQL that the user did not write. */
    public static SQLException withoutPosition(SQLException error) {
        ServerErrorMessage sent = sent(error);
        return sent == null || sent.getPosition() == 0 ? error : rebuilt(sent, Map.of());
    }

    /** The same error without its position and with one field replaced. One that is not a server's stays as it is. */
    public static SQLException withField(SQLException error, char code, String value) {
        ServerErrorMessage sent = sent(error);
        return sent == null ? error : rebuilt(sent, Map.of(code, value));
    }

    private static SQLException rebuilt(ServerErrorMessage sent, Map<Character, String> replaced) {
        Map<Character, @Nullable String> all = new HashMap<>();
        all.put('D', sent.getDetail());
        all.put('H', sent.getHint());
        all.put('W', sent.getWhere());
        all.put('s', sent.getSchema());
        all.put('t', sent.getTable());
        all.put('c', sent.getColumn());
        all.put('d', sent.getDatatype());
        all.put('n', sent.getConstraint());
        all.putAll(replaced);
        all.values().removeIf(Objects::isNull);
        return server(String.valueOf(sent.getSQLState()), String.valueOf(sent.getMessage()), all);
    }
}
