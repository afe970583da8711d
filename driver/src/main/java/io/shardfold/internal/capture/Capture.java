package io.shardfold.internal.capture;

import io.shardfold.internal.claims.Claims;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.tx.Access;
import io.shardfold.internal.tx.Session;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Watches a write on home for changes to reference tables, and repeats them on every node. Rows are copied rather
 * than statements, so {@code random()}, triggers and cascades cannot make the copies differ.
 *
 * <p>Home rejects a change to a reference table that is made while nobody watches, so a wrong guess of
 * {@link Effects} fails the statement and never loses a row.
 */
public final class Capture {
    private static final int CHANGES_AT_A_TIME = 50_000;

    private final Session session;

    /** The value of {@code shardfold.capture} to put back, since captures nest; null if there is nothing to watch. */
    private final @Nullable String outer;

    private Capture(Session session, @Nullable String outer) {
        this.session = session;
        this.outer = outer;
    }

    /** Runs work that may write on home, atomically with all that follows from it. Its rows must be read whole. */
    public static <T extends @Nullable Object> T around(Session session, SqlWork<T> work) throws SQLException {
        Effects effects = Effects.of(session.map());
        if (!effects.hasReferenceTables() && !effects.hasClaims()) {
            return work.run();
        }
        return session.atomically(() -> {
            Capture capture = begin(session);
            T result = work.run();
            capture.finish();
            return result;
        });
    }

    /** The same, with only as much as the write is known to need, which is mostly nothing. */
    public static <T extends @Nullable Object> T around(Session session, Effects.Need need, SqlWork<T> work)
            throws SQLException {
        return switch (need) {
            case NOTHING -> work.run();
            case CLAIMS ->
                session.atomically(() -> {
                    T result = work.run();
                    Claims.settle(session);
                    return result;
                });
            case COPIES -> around(session, work);
        };
    }

    /** Starts to watch, inside a transaction. If the write fails, the rollback ends the watch. */
    private static Capture begin(Session session) throws SQLException {
        if (!Effects.of(session.map()).hasReferenceTables()) {
            return new Capture(session, null);
        }
        String sql = """
                SELECT outer_value, pg_catalog.set_config('shardfold.capture', 'on', true)
                FROM pg_catalog.concat(pg_catalog.current_setting('shardfold.capture', true)) outer_value""";
        try (PreparedStatement arm = session.use(Node.HOME, Access.READ).prepareStatement(sql);
                ResultSet row = arm.executeQuery()) {
            row.next();
            return new Capture(session, row.getString(1));
        }
    }

    /** Copies what has changed, then settles claims, since a copied change can cascade into sharded tables. */
    private void finish() throws SQLException {
        if (outer != null) {
            List<RowChange> changes;
            do {
                changes = takeChanges();
                Copies.apply(session, changes);
            } while (changes.size() == CHANGES_AT_A_TIME);
        }
        if (Effects.of(session.map()).hasClaims()) {
            Claims.settle(session);
        }
    }

    private List<RowChange> takeChanges() throws SQLException {
        String sql = """
                SELECT pg_catalog.set_config('shardfold.capture', ?, true);
                SELECT relation, old_row, new_row FROM shardfold.take_changes(?)""";
        try (PreparedStatement take = session.use(Node.HOME, Access.READ).prepareStatement(sql)) {
            take.setString(1, outer);
            take.setInt(2, CHANGES_AT_A_TIME);
            take.execute();
            take.getMoreResults();
            List<RowChange> changes = new ArrayList<>();
            try (ResultSet rows = take.getResultSet()) {
                while (rows.next()) {
                    changes.add(new RowChange(rows.getLong(1), rows.getString(2), rows.getString(3)));
                }
            }
            return changes;
        }
    }
}
