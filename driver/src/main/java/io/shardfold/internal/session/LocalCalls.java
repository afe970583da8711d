package io.shardfold.internal.session;

import io.shardfold.internal.connection.Link;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.Parameter;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;

/** What pgjdbc could answer without a server, and yet answers only on an open connection. A session may have none. */
public final class LocalCalls {
    private final int queryTimeout;
    private final int networkTimeout;
    private Connection connection;

    /** It is never run, so it holds nothing on the server and need not be closed. */
    private PreparedStatement scratch;

    LocalCalls(Connection open) throws SQLException {
        this.connection = open;
        this.scratch = open.prepareStatement("SELECT ?");
        // Only a statement shows the property queryTimeout in every version of pgjdbc.
        this.queryTimeout = scratch.getQueryTimeout();
        this.networkTimeout = open.getNetworkTimeout();
    }

    /** As the properties give it. */
    public int queryTimeout() {
        return queryTimeout;
    }

    /** As the properties give it. */
    public int networkTimeout() {
        return networkTimeout;
    }

    /** Fails if pgjdbc would reject the value. If it must ask a server and cannot, the statement will find out. */
    synchronized void tryBinding(Parameter parameter, Link home) throws SQLException {
        try {
            if (!connection.equals(home.connection()) && !home.isClosed()) {
                scratch = home.connection().prepareStatement("SELECT ?");
                connection = home.connection();
            }
            parameter.bind(scratch, 1);
            scratch.clearParameters();
        } catch (SQLException e) {
            if (!connection.isClosed() || !Failures.isLostConnection(e)) {
                throw e;
            }
        }
    }
}
