package io.shardfold.internal.jdbc;

import java.io.IOException;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import org.postgresql.util.PSQLException;
import org.postgresql.util.PSQLState;

/** Misuse of the JDBC interfaces, reported with pgjdbc's SQLSTATE and words. */
final class JdbcErrors {
    private JdbcErrors() {}

    static SQLException closed(String what) {
        return new PSQLException("This " + what + " has been closed.", PSQLState.OBJECT_NOT_IN_STATE);
    }

    static SQLException invalid(String message) {
        return new PSQLException(message, PSQLState.INVALID_PARAMETER_VALUE);
    }

    static SQLException noSuchIndex(int index, int count) {
        return invalid("The column index is out of range: %d, number of columns: %d.".formatted(index, count));
    }

    static SQLException notImplemented(String what) {
        return new SQLFeatureNotSupportedException(
                what + " is not yet implemented.", PSQLState.NOT_IMPLEMENTED.getState());
    }

    static SQLException unexpectedRows() {
        return new PSQLException("A result was returned when none was expected.", PSQLState.TOO_MANY_RESULTS);
    }

    static SQLException unreadable(IOException cause) {
        return new PSQLException("Provided stream failed.", PSQLState.UNEXPECTED_ERROR, cause);
    }

    static int requireNotNegative(int value, String name) throws SQLException {
        if (value < 0) {
            throw invalid(name + " must be a value greater than or equal to 0.");
        }
        return value;
    }

    /** {@code unwrap} for an object that never shows what it wraps. */
    static <T> T requireInstance(Object wrapper, Class<T> type) throws SQLException {
        if (type.isInstance(wrapper)) {
            return type.cast(wrapper);
        }
        throw new SQLException("Cannot unwrap to " + type.getName());
    }
}
