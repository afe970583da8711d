package io.shardfold.internal.move;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.SqlAction;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.SQLException;

/** An advisory lock on home that keeps the set of nodes as it is, and other movers out, for the length of a move. */
public final class MoverLock {
    /** It spells "sf-mover". */
    private static final long KEY = 0x73662d6d6f766572L;

    private static final int ATTEMPTS = 5;

    private MoverLock() {}

    public static void untilCommit(Connection home) throws SQLException {
        Rows.run(home, "SELECT pg_advisory_xact_lock(?)", KEY);
    }

    public static void untilDisconnect(Connection home) throws SQLException {
        Rows.run(home, "SELECT pg_advisory_lock(?)", KEY);
    }

    /** Holds the lock across the many transactions of a move. If the client dies, home releases it with the session. */
    public static void during(StatementContext context, SqlAction move) throws SQLException {
        if (context.inTransaction()) {
            untilCommit(context.use(Node.HOME, Access.WRITE));
            move.run();
            return;
        }
        // A cancel can fail the first step after it has got the lock. Releasing one that is not held only warns.
        SqlAction.withCleanup(
                () -> {
                    context.maintenance()
                            .perform(() ->
                                    Rows.run(context.use(Node.HOME, Access.READ), "SELECT pg_advisory_lock(?)", KEY));
                    move.run();
                },
                () -> cleanUp(context, "SELECT pg_advisory_unlock(" + KEY + ")"));
    }

    /**
     * Runs on home, outside a transaction, what must be left in order even after a cancel, when the session starts no
     * further step. The cancel request is sent again until the move's statement ends, and can hit this too.
     */
    private static void cleanUp(StatementContext context, String sql) throws SQLException {
        for (int attempt = 1; ; attempt++) {
            try {
                Rows.run(context.describer(), sql);
                return;
            } catch (SQLException e) {
                if (!Errors.CANCELED.equals(e.getSQLState()) || attempt == ATTEMPTS) {
                    throw e;
                }
            }
        }
    }
}
