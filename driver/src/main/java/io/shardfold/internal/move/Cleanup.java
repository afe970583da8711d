package io.shardfold.internal.move;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.tx.Session;
import java.sql.SQLException;

/** What a move must leave in order on home even if it was cancelled, after which its session starts no further step. */
public final class Cleanup {
    private static final int ATTEMPTS = 5;

    private Cleanup() {}

    /** Outside a transaction. The cancel request is sent again until the move's statement ends, and can hit this too. */
    public static void onHome(Session session, String sql) throws SQLException {
        for (int attempt = 1; ; attempt++) {
            try {
                Rows.run(session.describer(), sql);
                return;
            } catch (SQLException e) {
                if (!Errors.CANCELED.equals(e.getSQLState()) || attempt == ATTEMPTS) {
                    throw e;
                }
            }
        }
    }
}
