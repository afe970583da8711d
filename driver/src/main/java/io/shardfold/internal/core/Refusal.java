package io.shardfold.internal.core;

import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.Optional;

/** Why a statement cannot be run correctly, and what the user can do about it. */
public record Refusal(String reason, String hint) {
    /** Not {@code 0A000}, because HikariCP evicts a connection that throws that. */
    public static final String STATE = "0A001";

    public SQLFeatureNotSupportedException toException() {
        return new SQLFeatureNotSupportedException(reason + "\n  Hint: " + hint, STATE);
    }

    public static void throwIfPresent(Optional<Refusal> refusal) throws SQLException {
        if (refusal.isPresent()) {
            throw refusal.get().toException();
        }
    }
}
