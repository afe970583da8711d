package io.shardfold.internal.copy;

import io.shardfold.internal.core.ServerCopy;
import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** The data that the application sends. */
interface ClientInput {
    /** Says that the statement has been accepted. It comes before the first {@link #next}. */
    void start(boolean binary, int columns);

    /** Some more bytes, cut anywhere, or null at the end. */
    byte @Nullable [] next() throws SQLException;

    /** Sends all of it to one server, and returns the number of rows. */
    default long sendTo(Connection server, String sql) throws SQLException {
        try (ServerCopy.In copy = new ServerCopy.In(server, sql)) {
            start(copy.isBinary(), copy.columns());
            for (byte[] bytes = next(); bytes != null; bytes = next()) {
                copy.write(bytes, 0);
            }
            return copy.finish();
        }
    }
}
