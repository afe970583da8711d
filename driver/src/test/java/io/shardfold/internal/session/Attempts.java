package io.shardfold.internal.session;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.shardfold.OtherThread;
import io.shardfold.harness.TestCluster;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.concurrent.Future;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** Runs JDBC calls that are expected to block, to fail, or to come from another client. */
final class Attempts {
    static final String OK = "ok";

    private Attempts() {}

    /** Connections with different properties share no map and no background work, just as those of two JVMs. */
    static Connection connectElsewhere(TestCluster cluster) throws SQLException {
        return DriverManager.getConnection(cluster.url() + "&connectTimeout=33");
    }

    static SQLException assertFails(String sqlState, ThrowingCallable call) {
        SQLException error = catchThrowableOfType(SQLException.class, call);
        assertThat((Throwable) error).as("an error with SQLSTATE " + sqlState).isNotNull();
        assertThat(error.getSQLState()).as(error.toString()).startsWith(sqlState);
        return error;
    }

    /** The SQLSTATE with which the call fails, or {@link #OK}. */
    static String stateOf(ThrowingCallable call) {
        SQLException error = catchThrowableOfType(SQLException.class, call);
        return error == null ? OK : error.getSQLState();
    }

    /** Starts the call on another thread. The result is that of {@link #stateOf}. */
    static Future<String> inBackground(ThrowingCallable call) {
        return OtherThread.call(() -> stateOf(call));
    }
}
