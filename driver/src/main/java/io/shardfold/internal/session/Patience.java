package io.shardfold.internal.session;

import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.metadata.Quote;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/**
 * Whether a statement may wait for rows and claims. Work that takes them in another order than one server would must not:
 * it gives up, is undone, and is done again in smaller parts.
 */
public final class Patience {
    private static final int MILLIS = 20;

    private static final class RanOut extends SQLException {
        private static final long serialVersionUID = 1;
    }

    private final Session session;
    private boolean mayWait = true;

    Patience(Session session) {
        this.session = session;
    }

    /** Empty if the work would have had to wait. The caller must then roll back to a savepoint before it. */
    public <T> Optional<T> without(SqlWork<T> work) throws SQLException {
        mayWait = false;
        try {
            return Optional.of(work.run());
        } catch (SQLException e) {
            if (e instanceof RanOut || e.getCause() instanceof RanOut) {
                return Optional.empty();
            }
            throw e;
        } finally {
            mayWait = true;
        }
    }

    boolean mayWait() {
        return mayWait;
    }

    /** Call it before a wait. */
    void require() throws SQLException {
        if (!mayWait) {
            throw new RanOut();
        }
    }

    /** Runs work that may turn out to wait on this server. */
    public <T> T on(Connection server, SqlWork<T> work) throws SQLException {
        if (mayWait) {
            return work.run();
        }
        String usual = Quote.literal(session.enlister.settings().values().get("lock_timeout"));
        Brackets briefly = new Brackets(
                List.of("SET LOCAL lock_timeout = " + MILLIS), List.of("SET LOCAL lock_timeout = " + usual));
        try {
            return briefly.around(server, work);
        } catch (SQLException e) {
            if (!LockOrder.mayBeTimeout(e)) {
                throw e;
            }
            session.activity.checkNotInterrupted();
            throw new RanOut();
        }
    }
}
