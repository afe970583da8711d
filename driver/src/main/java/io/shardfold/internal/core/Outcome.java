package io.shardfold.internal.core;

import java.sql.SQLException;

/** What work gives that has a {@link Result} at its heart, which can be examined and must be closed. */
public interface Outcome extends AutoCloseable {
    Result result();

    @Override
    default void close() throws SQLException {
        result().close();
    }
}
