package io.shardfold.internal.session;

import io.shardfold.internal.metadata.Node;
import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** One server's share of a statement. It may run on another thread, so it must not call the session. */
@FunctionalInterface
public interface NodeWork<T extends @Nullable Object> {
    T run(Node node, Connection connection) throws SQLException;
}
