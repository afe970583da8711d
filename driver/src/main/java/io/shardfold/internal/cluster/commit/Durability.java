package io.shardfold.internal.cluster.commit;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.pg.Wire;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PSQLWarning;

/**
 * One server may rely on another's work only when that is <em>durable</em>: on its disk, and on its synchronous standbys
 * if it has any. A command that returned does not prove it, nor does a row that can be seen. The session may not have
 * waited, and when a cancel request or a timeout ends the wait for a standby, PostgreSQL only warns.
 */
final class Durability {
    /** An expression, always an empty text, that makes its transaction wait and lets {@link #isConfirmed} see how that went. */
    static final String DEMAND = """
            pg_catalog.left(pg_catalog.concat(
                CASE WHEN pg_catalog.current_setting('synchronous_commit') IN ('off', 'local')
                    THEN pg_catalog.set_config('synchronous_commit', 'on', true) END,
                CASE WHEN pg_catalog.current_setting('client_min_messages') = 'error'
                    THEN pg_catalog.set_config('client_min_messages', 'warning', true) END), 0)""";

    /** A commit waits only if its transaction has written to the log. It need not have kept what it wrote. */
    private static final String FLUSH = """
            BEGIN; SELECT %s; SAVEPOINT undone;
            INSERT INTO shardfold.decision (serial) VALUES (pg_catalog.gen_random_uuid());
            ROLLBACK TO undone; COMMIT""".formatted(DEMAND);

    /** A server goes on waiting for its standby after its client has hung up, so we must cancel before we do. */
    private static final int FLUSH_SECONDS = 3;

    private Durability() {}

    /** Whether a commit or a PREPARE with these notices has waited to the end. Their text depends on the language. */
    static boolean isConfirmed(@Nullable SQLWarning notices) {
        for (SQLWarning notice = notices; notice != null; notice = notice.getNextWarning()) {
            if (notice instanceof PSQLWarning sent
                    && "SyncRepWaitForLSN".equals(sent.getServerErrorMessage().getRoutine())) {
                return false;
            }
        }
        return true;
    }

    /** Makes all that any session has done on a server so far durable, since the log is written and sent in order. */
    static void flush(Node server, Connection service) throws SQLException {
        try (Statement statement = service.createStatement()) {
            statement.setQueryTimeout(FLUSH_SECONDS);
            try {
                statement.execute(FLUSH);
            } finally {
                // A failure leaves the transaction open, which the pool would not notice.
                if (!service.isClosed() && !Wire.isIdle(service)) {
                    statement.execute("ROLLBACK");
                }
            }
            if (!isConfirmed(statement.getWarnings())) {
                throw unconfirmed(server);
            }
        }
    }

    static SQLException unconfirmed(Node server) {
        return Errors.server(
                Errors.CANCELED,
                "canceling statement while waiting for the synchronous standby of " + server,
                "Check that the standby is running, then retry the transaction.");
    }
}
