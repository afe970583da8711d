package io.shardfold.internal.admin;

import io.shardfold.internal.core.SqlAction;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.move.Cleanup;
import io.shardfold.internal.tx.Access;
import io.shardfold.internal.tx.Session;
import java.sql.Connection;
import java.sql.SQLException;

/** An advisory lock on home that keeps the set of nodes as it is, and other movers out, for the length of a move. */
final class MoverLock {
    /** It spells "sf-mover". */
    private static final long KEY = 0x73662d6d6f766572L;

    private MoverLock() {}

    static void untilCommit(Connection home) throws SQLException {
        Rows.run(home, "SELECT pg_advisory_xact_lock(?)", KEY);
    }

    /** Holds the lock across the many transactions of a move. If the client dies, home releases it with the session. */
    static void during(Session session, SqlAction move) throws SQLException {
        if (session.inTransaction()) {
            untilCommit(session.use(Node.HOME, Access.WRITE));
            move.run();
            return;
        }
        // A cancel can fail the first step after it has got the lock. Releasing one that is not held only warns.
        SqlAction.withCleanup(
                () -> {
                    session.maintainBy(
                            () -> Rows.run(session.use(Node.HOME, Access.READ), "SELECT pg_advisory_lock(?)", KEY));
                    move.run();
                },
                () -> Cleanup.onHome(session, "SELECT pg_advisory_unlock(" + KEY + ")"));
    }
}
