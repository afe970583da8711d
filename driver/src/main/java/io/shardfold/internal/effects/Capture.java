package io.shardfold.internal.effects;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.effects.claims.Claims;
import io.shardfold.internal.effects.foreignkeys.ForeignKeys;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.session.StatementContext;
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

    private Capture() {}

    /** Runs work that may write on home, atomically with all that follows from it. Its rows must be read whole. */
    public static <T extends @Nullable Object> T around(StatementContext context, SqlWork<T> work) throws SQLException {
        Effects effects = Effects.of(context.map());
        if (!effects.hasAny()) {
            return work.run();
        }
        return context.atomically(() -> {
            T result = copying(context, work);
            // These come second, since a copied change can cascade into sharded tables.
            settleKeys(context, true);
            if (Effects.of(context.map()).hasClaims()) {
                Claims.settle(context);
            }
            return result;
        });
    }

    /** The same, with only as much as the write is known to need, which is mostly nothing. */
    public static <T extends @Nullable Object> T around(StatementContext context, Effects.Need need, SqlWork<T> work)
            throws SQLException {
        return switch (need) {
            case NOTHING -> work.run();
            case KEYS, CLAIMS ->
                context.atomically(() -> {
                    T result = work.run();
                    // An action can change claimed values in tables that the statement does not name.
                    settleKeys(context, false);
                    if (need == Effects.Need.CLAIMS) {
                        Claims.settle(context);
                    }
                    return result;
                });
            case COPIES -> around(context, work);
        };
    }

    /** With {@code everywhere}, it also asks the servers that have announced nothing: a COPY hears no notices. */
    public static void settleKeys(StatementContext context, boolean everywhere) throws SQLException {
        ForeignKeys.settle(context, everywhere, write -> copying(context, write.asWork()));
    }

    private static <T extends @Nullable Object> T copying(StatementContext context, SqlWork<T> work)
            throws SQLException {
        String outer = Effects.of(context.map()).hasReferenceTables() ? watch(context) : null;
        T result = work.run();
        if (outer != null) {
            copyChanges(context, outer);
        }
        return result;
    }

    /**
     * Starts to watch, and gives the setting to put back, since watches nest. If the write fails, the rollback ends the
     * watch.
     */
    private static String watch(StatementContext context) throws SQLException {
        String sql = """
                SELECT outer_value, pg_catalog.set_config('shardfold.capture', 'on', true)
                FROM pg_catalog.concat(pg_catalog.current_setting('shardfold.capture', true)) outer_value""";
        return Rows.one(context.use(Node.HOME, Access.READ), sql, row -> row.getString(1));
    }

    private static void copyChanges(StatementContext context, String outer) throws SQLException {
        String sql = """
                SELECT pg_catalog.set_config('shardfold.capture', ?, true);
                SELECT relation, old_row, new_row FROM shardfold.take_changes(?)""";
        List<RowChange> changes = new ArrayList<>();
        do {
            changes.clear();
            try (PreparedStatement take = context.use(Node.HOME, Access.READ).prepareStatement(sql)) {
                take.setString(1, outer);
                take.setInt(2, CHANGES_AT_A_TIME);
                take.execute();
                take.getMoreResults();
                for (ResultSet rows = take.getResultSet(); rows.next(); ) {
                    changes.add(new RowChange(rows.getLong(1), rows.getString(2), rows.getString(3)));
                }
            }
            ReferenceCopies.apply(context, changes);
        } while (changes.size() == CHANGES_AT_A_TIME);
    }
}
