package io.shardfold.internal.schema;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.SqlAction;
import io.shardfold.internal.metadata.CatalogScope;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.schema.blueprint.HomeDefinitions;
import io.shardfold.internal.schema.blueprint.NodeBlueprint;
import io.shardfold.internal.schema.blueprint.NodeClocks;
import io.shardfold.internal.schema.blueprint.Obstacle;
import io.shardfold.internal.schema.blueprint.PlacedForeignKey;
import io.shardfold.internal.schema.blueprint.SchemaObject;
import io.shardfold.internal.schema.blueprint.SchemaSql;
import io.shardfold.internal.session.StatementContext;
import java.lang.System.Logger.Level;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Makes the nodes hold what the catalog says they should. Everything here runs inside the caller's transaction. */
public final class SchemaSync {
    private static final System.Logger LOG = System.getLogger(SchemaSync.class.getName());

    /** The two-number form keeps it apart from most applications' locks. The first spells "SFLD". */
    private static final String LOCK = "SELECT pg_catalog.pg_advisory_xact_lock(1397115972, 68)";

    /** Something that a node lacks, or has in another form than home. */
    public record Difference(Node node, String object, String problem) {}

    private SchemaSync() {}

    /** Begins a change of the schema. Call it before locking any table. */
    public static void lock(StatementContext context) throws SQLException {
        keepUnchanged(context);
        context.maintenance().warnClients();
    }

    /** Waits until no other transaction is changing the schema, and keeps it so. */
    public static void keepUnchanged(StatementContext context) throws SQLException {
        SchemaSql.execute(context.use(Node.HOME, Access.WRITE), LOCK);
    }

    /** Home commits first, so the change before ours may still be only prepared on a node. It holds this lock there. */
    public static void awaitEarlierChange(Connection node) throws SQLException {
        SchemaSql.execute(node, LOCK);
    }

    /**
     * Follows a change to the catalog's nodes or placements, comparing each node with home by name.
     *
     * @param loadRows moves and copies rows. It runs when the nodes have all tables, the new ones still without
     *     indexes, triggers and policies, and while the tables on home that become or stop being shells are unguarded.
     */
    public static void reconcile(StatementContext context, SqlAction loadRows) throws SQLException {
        reconcile(context, loadRows, List.of());
    }

    /** The same, but it leaves some objects on the nodes as they are. */
    public static void reconcile(StatementContext context, SqlAction loadRows, List<SchemaObject> spared)
            throws SQLException {
        lock(context);
        Connection home = context.use(Node.HOME, Access.WRITE);
        KeyPlacement.addStandIns(home);
        HomeDefinitions definitions = HomeDefinitions.read(home);
        NodeBlueprint blueprint = definitions.whole();
        List<NodeShare> shares = NodeShare.read(home);
        blueprint.check(home, null);
        PartialReads.refuse(context, definitions, blueprint, Map.of());
        Obstacle.refuseFirst(HomeCode.obstacles(home, () -> {
            context.maintenance().schemaChanged();
            return context.map();
        }));

        Set<String> formerShells = Guards.releaseLocalTables(home);

        Map<Node, List<String>> surplus = new LinkedHashMap<>();
        for (NodeShare share : shares) {
            Connection node = context.use(share.node(), Access.WRITE);
            awaitEarlierChange(node);
            share.own(node);

            surplus.put(share.node(), surplusTables(blueprint, formerShells, share.node(), node));
        }
        surplus.values().removeIf(List::isEmpty);
        Roles.copyUsers(context, NodeShare.nodes(shares));
        ParallelBuild build = ParallelBuild.of(context, shares, blueprint);
        build.buildTables();
        loadRows.run();
        for (Map.Entry<Node, List<String>> node : surplus.entrySet()) {
            String drop = "DROP TABLE %s CASCADE".formatted(String.join(", ", node.getValue()));
            SchemaSql.execute(context.use(node.getKey(), Access.WRITE), drop);
        }
        if (!surplus.isEmpty()) {
            // The drops took along things that the nodes may still need, such as a sequence that a table owned.
            build.buildTables();
        }
        NodeBlueprint loaded = KeyPlacement.removeStandIns(home) ? NodeBlueprint.read(home) : blueprint;
        if (KeyPlacement.crossWhereNeeded(context, loaded.foreignKeys(), NodeShare.nodes(shares))) {
            loaded = NodeBlueprint.read(home);
        }
        if (!loaded.equals(blueprint) || loaded.foreignKeys().stream().anyMatch(PlacedForeignKey::staysOnHome)) {
            // Home's keys may have been made anew since the map was read.
            context.maintenance().schemaChanged();
        }
        Set<SchemaObject.ObjectId> sparedIds =
                spared.stream().map(SchemaObject::id).collect(Collectors.toSet());
        build.following(loaded).only(object -> !sparedIds.contains(object.id())).buildRest();
        Guards.guardHome(home, CatalogScope.EVERYTHING);
        context.maintenance().schemaChanged();
        TriggerSetup.reconcile(context, true, CatalogScope.EVERYTHING);
        Withholding.reconcile(context);
    }

    /**
     * The tables on a node that have become local. A sharded table that home merely does not know is never dropped: it
     * may have been renamed there by a client that bypassed the driver, and the node has its only rows.
     */
    private static List<String> surplusTables(
            NodeBlueprint blueprint, Set<String> formerShells, Node node, Connection server) throws SQLException {
        record Held(String sqlName, boolean sharded) {}
        List<Held> surplus = new ArrayList<>(SchemaSql.catalog(
                server, "SELECT relation::regclass::text, sharded FROM shardfold.placed_tables()", Held.class));
        blueprint.tables().forEach(table -> surplus.remove(new Held(table.sqlName(), table.isSharded())));
        for (Held table : surplus) {
            if (table.sharded() && !formerShells.contains(table.sqlName())) {
                throw Errors.refusal(
                        "%s has rows of a sharded table %s that home does not know".formatted(node, table.sqlName()),
                        "It was renamed or dropped without the driver. Do the same on the nodes with run_command_on_workers.");
            }
        }
        return surplus.stream().map(Held::sqlName).toList();
    }

    /**
     * Gives a node what an earlier release left out: code that reads the transaction's one clock, and the forms that
     * withhold. It runs in a transaction on that node alone. What the role may not alter keeps its own node's clock, and
     * {@code shardfold_verify} lists it.
     */
    public static void retrofit(StatementContext context, NodeShare share, Connection node) throws SQLException {
        Connection home = context.use(Node.HOME, Access.WRITE);
        awaitEarlierChange(node);
        NodeClocks.shareSecret(home, node);
        share.own(node);
        NodeBlueprint blueprint = NodeBlueprint.read(home);
        NodeBuilder builder = new NodeBuilder(share, blueprint);
        SchemaSql.execute(node, "SET LOCAL check_function_bodies = off");
        builder.survey(node);
        for (SchemaObject object : blueprint.objects()) {
            List<String> repairs = builder.held(object).isEmpty() ? List.of() : builder.statements(object);
            if (repairs.stream().anyMatch(NodeClocks::isReadBy)) {
                SchemaSql.attempt(node, repairs)
                        .ifPresent(error -> LOG.log(
                                Level.WARNING,
                                "%s keeps the clock of %s: %s".formatted(object, share.node(), error.getMessage())));
            }
        }
        SchemaSql.execute(node, "CALL shardfold.end_sequence_ranges()");
        TriggerSetup triggers = new TriggerSetup(context.map());
        triggers.apply(share.node(), node, CatalogScope.EVERYTHING);
        triggers.apply(Node.HOME, home, CatalogScope.EVERYTHING);
        // This comes last, since a repair puts back home's form.
        new Withholding(context, home).apply(share.node(), node);
    }

    /** Compares each node with home, and changes nothing. A node may have tables, views, functions and plain indexes of its own. */
    public static List<Difference> differences(StatementContext context) throws SQLException {
        Connection home = context.use(Node.HOME, Access.READ);
        NodeBlueprint blueprint = NodeBlueprint.read(home);
        Withholding withholding = new Withholding(context, home);
        List<Difference> differences = new ArrayList<>();
        for (NodeShare share : NodeShare.read(home)) {
            Connection node = context.use(share.node(), Access.READ);
            differences.addAll(NodeComparison.of(blueprint, share, node));
            differences.addAll(withholding.differences(share.node(), node));
        }
        return differences;
    }

    /** All for which {@link #reconcile} would refuse the placement in home's catalog. It needs no node. */
    public static List<Obstacle> obstacles(Connection home, ShardMap map) throws SQLException {
        NodeBlueprint blueprint = NodeBlueprint.read(home);
        List<Obstacle> obstacles = new ArrayList<>(blueprint.obstacles(home, null));
        obstacles.addAll(PartialReads.obstacles(map, blueprint));
        obstacles.addAll(HomeCode.obstacles(home, () -> map));
        obstacles.addAll(new TriggerSetup(map).obstacles(home));
        return obstacles;
    }
}
