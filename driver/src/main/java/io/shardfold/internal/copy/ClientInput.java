package io.shardfold.internal.copy;

import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyIn;

/** The data that the application sends. */
interface ClientInput {
    /** Says that the statement has been accepted. It comes before the first {@link #next}. */
    void start(boolean binary, int columns);

    /** Some more bytes, cut anywhere, or null at the end. */
    byte @Nullable [] next() throws SQLException;

    /** Sends all of it to one server, and returns the number of rows. */
    default long sendTo(Connection server, String sql) throws SQLException {
        CopyIn copy = server.unwrap(PGConnection.class).getCopyAPI().copyIn(sql);
        try {
            start(copy.getFormat() == 1, copy.getFieldCount());
            for (byte[] bytes = next(); bytes != null; bytes = next()) {
                copy.writeToCopy(bytes, 0, bytes.length);
            }
            return copy.endCopy();
        } finally {
            NodeCopy.abandon(copy);
        }
    }
}
