package io.shardfold.internal.effects.foreignkeys;

import io.shardfold.internal.core.SqlAction;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.session.StatementContext;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Foreign keys that cross servers. A statement that makes a row refer ends by locking the parent {@code FOR KEY SHARE} on
 * its server. One that deletes a parent or changes its key ends by looking for children wherever they can be, and applies
 * the action. As on one PostgreSQL, that lock orders the two. The servers' side is in {@code all-foreign-keys.sql}.
 */
public final class ForeignKeys {
    /** Runs a write on home along with what else must follow from it. */
    public interface HomeWrites {
        void around(SqlAction write) throws SQLException;
    }

    private ForeignKeys() {}

    /**
     * Finishes the statement's writes. It asks only the servers that have announced an event, so it mostly asks none. A
     * server refuses to commit changes that were not settled. The checks of a deferred key wait until it falls due.
     *
     * @param everywhere whether to ask all servers that the statement may have written, since it has not listened to their notices
     * @throws SQLException 23503 if a row is left without its parent
     */
    public static void settle(StatementContext context, boolean everywhere, HomeWrites homeWrites) throws SQLException {
        if (CrossingKeys.of(context.map()).isEmpty()) {
            return;
        }
        Set<Node> servers = announced(context);
        if (everywhere) {
            servers.addAll(withHome(context, context.nodesWritten()));
        }
        if (!servers.isEmpty() && new Settlement(context, homeWrites).run(servers, false)) {
            context.whenConstraintsFallDue(ForeignKeys.class, ForeignKeys::checkDeferred);
        }
    }

    private static boolean checkDeferred(StatementContext context) throws SQLException {
        return new Settlement(context, SqlAction::run)
                .run(withHome(context, context.nodesWrittenInTransaction()), true);
    }

    private static List<Node> withHome(StatementContext context, List<Node> nodes) throws SQLException {
        return CrossingKeys.of(context.map()).haveEndOnHome()
                ? Stream.concat(Stream.of(Node.HOME), nodes.stream()).toList()
                : nodes;
    }

    /** The servers that have said since the last call that they have events. */
    static Set<Node> announced(StatementContext context) throws SQLException {
        Set<Integer> ids = context.notices().takeSignals();
        return Stream.concat(Stream.of(Node.HOME), context.map().nodes().stream())
                .filter(node -> ids.contains(node.id()))
                .collect(Collectors.toCollection(HashSet::new));
    }

    /** Makes the servers keep the ends that the map calls for, after a change of placement or of nodes. No row has changed. */
    public static void reconcile(StatementContext context) throws SQLException {
        new KeyReconciler(context).run(true);
    }

    /** The ends that a server lacks or has in another form, by server. It changes nothing. */
    public static Map<Node, List<String>> differences(StatementContext context) throws SQLException {
        return new KeyReconciler(context).differences();
    }
}
