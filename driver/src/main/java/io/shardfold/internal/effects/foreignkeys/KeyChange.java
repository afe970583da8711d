package io.shardfold.internal.effects.foreignkeys;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.SqlFile;
import io.shardfold.internal.schema.blueprint.SchemaSql;
import io.shardfold.internal.session.StatementContext;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Follows what DDL does to crossing keys between its construction and {@link #finish}. The caller holds the schema lock. */
public final class KeyChange {
    private static final String QUERY = SqlFile.read(KeyChange.class, "key-states.sql");

    /**
     * A key from or to a sharded table. Tables are given by OID.
     *
     * @param attachable the tables that could become partitions of its child
     */
    private record KeyState(
            long oid,
            boolean crosses,
            String label,
            boolean validated,
            List<String> parentParts,
            List<String> childParts,
            List<String> attachable) {
        /** Whether the rows, which were as this state says, are still sure to have their parents. */
        boolean vouchesFor(KeyState later) {
            return validated
                    && later.parentParts.containsAll(parentParts)
                    && Collections.disjoint(attachable, later.childParts);
        }
    }

    private final StatementContext context;
    private final Map<Long, KeyState> before;

    public KeyChange(StatementContext context) throws SQLException {
        this.context = context;
        this.before = read();
    }

    /**
     * Brings the ends up to date with the map, and validates the keys that need it. Home has seen only empty shells.
     *
     * @param nodesChanged whether the nodes' own definitions have changed
     * @throws SQLException 23503 if a row lacks its parent
     */
    public void finish(boolean nodesChanged) throws SQLException {
        if (crossing(before).isEmpty() && CrossingKeys.of(context.map()).isEmpty()) {
            return;
        }
        Map<Long, KeyState> after = read();
        new KeyReconciler(context).run(nodesChanged || !crossing(before).equals(crossing(after)));
        for (CrossingKey key : CrossingKeys.of(context.map()).all()) {
            KeyState was = before.get(key.definition().oid());
            KeyState is = after.get(key.definition().oid());
            if (is != null && is.validated() && (was == null || !was.vouchesFor(is))) {
                validate(key);
            }
        }
    }

    private Map<Long, KeyState> read() throws SQLException {
        return SchemaSql.catalog(context.use(Node.HOME, Access.WRITE), QUERY, KeyState.class).stream()
                .collect(Collectors.toMap(KeyState::oid, state -> state));
    }

    private static Map<Long, String> crossing(Map<Long, KeyState> states) {
        return states.values().stream()
                .filter(KeyState::crosses)
                .collect(Collectors.toMap(KeyState::oid, KeyState::label));
    }

    private void validate(CrossingKey key) throws SQLException {
        List<Node> servers =
                key.isOnNodes(CrossingKey.Side.CHILD) ? context.map().nodesWithRows() : List.of(Node.HOME);
        String query = "SELECT * FROM shardfold.existing_references(?, ?::regclass)";
        EventFeed.check(
                context,
                context.onEach(
                        servers,
                        Access.WRITE,
                        (node, server) -> new EventFeed(
                                server, query, key.label(), key.child().sqlName())));
    }
}
