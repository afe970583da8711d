package io.shardfold.internal.core;

import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Work that talks to a database. */
@FunctionalInterface
public interface SqlWork<T extends @Nullable Object> {
    T run() throws SQLException;
}
