package io.shardfold.internal.exec;

import io.shardfold.internal.core.Result;
import io.shardfold.internal.metadata.Node;
import java.sql.Connection;
import java.sql.SQLException;

/** Runs one statement on one server. It may be called on several threads at once. */
@FunctionalInterface
public interface ServerCall {
    Result run(Node server, Connection connection, Request request) throws SQLException;
}
