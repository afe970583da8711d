package io.shardfold.internal.schema;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.tx.Access;
import io.shardfold.internal.tx.Session;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** One run of {@link SchemaSync#reconcile}. With no earlier blueprint to go by, it compares each node with home by name. */
final class Reconciliation {
    private static final String TABLES_ON_NODE =
            "SELECT relation::regclass::text, sharded FROM shardfold.placed_tables()";

    private record NodeTable(String sqlName, boolean sharded) {}

    private final Session session;
    private final Connection home;
    private final Blueprint blueprint;
    private final List<NodeShare> shares;

    Reconciliation(Session session) throws SQLException {
        this.session = session;
        this.home = session.use(Node.HOME, Access.WRITE);
        this.blueprint = Blueprint.read(home);
        this.shares = NodeShare.read(home);
    }

    void run(SqlWork<?> loadRows) throws SQLException {
        blueprint.check(home, null);
        PartialReads.refuse(session, blueprint, Map.of());
        SchemaSync.refuseDdlInTriggers(session.map());
        Set<String> formerShells = Guards.releaseLocalTables(home);
        Map<Node, NodeBuilder> builders = new LinkedHashMap<>();
        Map<Node, List<String>> surplus = new LinkedHashMap<>();
        for (NodeShare share : shares) {
            Connection node = session.use(share.node(), Access.WRITE);
            SchemaSync.awaitEarlierChange(node);
            Guards.ownBuckets(node, share.buckets());
            builders.put(share.node(), new NodeBuilder(share, blueprint));
            surplus.put(share.node(), surplusTables(share.node(), node, formerShells));
        }
        Roles.copyUsers(session, NodeShare.nodes(shares));

        Construction construction = new Construction(session, builders, blueprint.objects());

        construction.buildTables();
        loadRows.run();
        if (drop(surplus)) {
            // The drops took along things that the nodes may still need, such as a sequence that a table owned.

            construction.buildTables();
        }
        construction.buildRest();
        SchemaSync.guardHome(home);
        Withholding.reconcile(session);
    }

    /**
     * The tables on a node that have become local. A sharded table that home merely does not know is never dropped: it
     * may have been renamed there by a client that bypassed the driver, and the node has its only rows.
     */
    private List<String> surplusTables(Node node, Connection connection, Set<String> formerShells) throws SQLException {
        List<NodeTable> held = SchemaSql.readingCatalogs(
                connection,
                () -> Rows.query(
                        connection, TABLES_ON_NODE, row -> new NodeTable(row.getString(1), row.getBoolean(2))));
        Set<NodeTable> wanted = blueprint.tables().stream()
                .map(table -> new NodeTable(table.sqlName(), table.isSharded()))
                .collect(Collectors.toSet());
        List<String> surplus = new ArrayList<>();
        for (NodeTable table :
                held.stream().filter(table -> !wanted.contains(table)).toList()) {
            if (table.sharded() && !formerShells.contains(table.sqlName())) {
                throw Errors.refusal(
                        "%s has rows of a sharded table %s that home does not know".formatted(node, table.sqlName()),
                        "It was renamed or dropped without the driver. Do the same on the nodes with run_command_on_workers.");
            }
            surplus.add(table.sqlName());
        }
        return surplus;
    }

    private boolean drop(Map<Node, List<String>> surplus) throws SQLException {
        boolean dropped = false;
        for (Map.Entry<Node, List<String>> entry : surplus.entrySet()) {
            if (!entry.getValue().isEmpty()) {
                SchemaSql.execute(
                        session.use(entry.getKey(), Access.WRITE),
                        "DROP TABLE %s CASCADE".formatted(String.join(", ", entry.getValue())));
                dropped = true;
            }
        }
        return dropped;
    }
}
