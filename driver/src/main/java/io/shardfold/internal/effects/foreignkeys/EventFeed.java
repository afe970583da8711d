package io.shardfold.internal.effects.foreignkeys;

import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The events that a query gives on one server, actions first. The client holds only some of the checks at a time. */
final class EventFeed {
    private static final int EVENTS_AT_A_TIME = 10_000;

    private final ResultSet rows;
    private @Nullable KeyEvent next;

    /** If anything fails, the statement goes with the transaction. */
    EventFeed(Connection server, String query, Object... parameters) throws SQLException {
        PreparedStatement statement = server.prepareStatement(query);
        statement.closeOnCompletion();
        statement.setFetchSize(EVENTS_AT_A_TIME);
        for (int i = 0; i < parameters.length; i++) {
            statement.setObject(i + 1, parameters[i]);
        }
        this.rows = statement.executeQuery();
        advance();
    }

    List<KeyEvent> actions() throws SQLException {
        List<KeyEvent> actions = new ArrayList<>();
        for (; next != null && next.step() == KeyEvent.Step.ACT; advance()) {
            actions.add(next);
        }
        return actions;
    }

    /** Checks what is left of these feeds. */
    static void check(StatementContext context, List<EventFeed> feeds) throws SQLException {
        List<KeyEvent> some = new ArrayList<>();
        for (EventFeed feed : feeds) {
            for (; feed.next != null; feed.advance()) {
                some.add(feed.next);
                if (some.size() == EVENTS_AT_A_TIME) {
                    KeyChecks.run(context, some);
                    some.clear();
                }
            }
        }
        KeyChecks.run(context, some);
    }

    private void advance() throws SQLException {
        next = rows.next() ? KeyEvent.read(rows) : null;
        if (next == null) {
            rows.close();
        }
    }
}
