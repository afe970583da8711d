package io.shardfold.internal.schema;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.metadata.CatalogScope;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.SqlFile;
import io.shardfold.internal.schema.blueprint.Backlog;
import io.shardfold.internal.schema.blueprint.Excerpts;
import io.shardfold.internal.schema.blueprint.HomeDefinitions;
import io.shardfold.internal.schema.blueprint.NodeBlueprint;
import io.shardfold.internal.schema.blueprint.ObjectKind;
import io.shardfold.internal.schema.blueprint.PlacedForeignKey;
import io.shardfold.internal.schema.blueprint.PlacedTable;
import io.shardfold.internal.schema.blueprint.SchemaObject;
import io.shardfold.internal.schema.blueprint.SchemaObject.ObjectId;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Carries to the nodes whatever happens to home's definitions between its construction and {@link #finish}, which must be
 * in one transaction. It does not matter what made the change: one statement, its cascades, or a DO block.
 */
public final class SchemaChange {
    private static final String FINGERPRINT = SqlFile.read(SchemaSync.class, "fingerprint.sql");

    /** Copies home's rows of a reference table, given by its OID, into its empty copies on these nodes. */
    public interface CopyFiller {
        void fill(long table, List<Node> nodes) throws SQLException;
    }

    private final CopyFiller filler;
    private final StatementContext context;
    private final Connection home;
    private final String role;
    private final HomeDefinitions found;
    private HomeDefinitions left;
    private Backlog backlog;

    /** Takes the schema lock, and notes the definitions as they are. */
    public SchemaChange(StatementContext context, CopyFiller filler) throws SQLException {
        SchemaSync.lock(context);
        this.filler = filler;
        this.context = context;
        this.home = context.use(Node.HOME, Access.WRITE);
        this.role = context.scope().role();
        this.found = HomeDefinitions.read(home);
        this.left = found;
        this.backlog = new Backlog(found, role, false);
    }

    /** The definitions before the change. */
    public HomeDefinitions found() {
        return found;
    }

    /** After {@link #finish}, what remains to be done on the servers that it has changed. */
    public Backlog backlog() {
        return backlog;
    }

    /** The objects in that backlog. */
    public CatalogScope scope() {
        return backlog.upTo(left);
    }

    /** Notes that the backlog has been dealt with. */
    public void settle() throws SQLException {
        backlog.clear(home, left);
    }

    /** A value that differs whenever a lasting definition does. It is much cheaper than a change, and takes no lock. */
    public static String fingerprint(Connection home) throws SQLException {
        return Rows.text(home, FINGERPRINT);
    }

    /**
     * Refuses the change, or makes the nodes follow it. They are not contacted if it concerns only local tables.
     *
     * @param alterations what the text of each ALTER TABLE says, by the table's plain name
     * @return whether the nodes changed
     */
    public boolean finish(Map<String, TableAlteration> alterations) throws SQLException {
        Excerpts change = compare();
        if (PlacementTracker.followTables(home, change.before(), change.after())) {
            change = compare();
        }
        if (KeyPlacement.follow(home, change, scope())) {
            change = compare();
        }
        boolean nodesChanged = carry(change.before(), change.after(), alterations);
        backlog = new Backlog(found, role, nodesChanged);
        return nodesChanged;
    }

    private Excerpts compare() throws SQLException {
        left = HomeDefinitions.read(home);
        return Excerpts.of(found, left, scope());
    }

    private boolean carry(NodeBlueprint before, NodeBlueprint after, Map<String, TableAlteration> alterations)
            throws SQLException {
        CatalogScope scope = scope();
        PlacementTracker.finish(home, before, after);
        PlacementTracker.forgetDropped(home, scope, left, after);
        after.check(home, before);
        Guards.guardHome(home, scope);

        Removals removals = new Removals(before, after);
        Set<ObjectId> changed = after.objects().stream()
                .filter(object -> !before.object(object.id()).equals(Optional.of(object)))
                .map(SchemaObject::id)
                .collect(Collectors.toCollection(HashSet::new));
        RowChanges rows = new RowChanges(context, before, after, changed, alterations);
        changed.addAll(rows.columns());
        List<String> clearing = new ArrayList<>(removals.first());
        clearing.addAll(rows.preparations());
        if (changed.isEmpty() && clearing.isEmpty() && removals.last().isEmpty()) {
            return false;
        }

        PartialReads.refuse(context, left, after, rows.fillings());
        List<NodeShare> shares = NodeShare.read(home);
        List<Node> nodes = NodeShare.nodes(shares);
        context.onEach(nodes, Access.WRITE, (node, connection) -> {
            SchemaSync.awaitEarlierChange(connection);
            return Guards.unguarded(clearing).run(node, connection);
        });
        // To compare: what changed on home, and what may have changed only on the nodes. CASCADE can take indexes, keys
        // and views along, and anything can be bound to a dropped object that lingers while another takes its name.
        List<SchemaObject> objects = after.objects().stream()
                .filter(object -> !removals.last().isEmpty()
                        || changed.contains(object.id())
                        || (!clearing.isEmpty() && object.kind().compareTo(ObjectKind.CONSTRAINT) >= 0))
                .toList();
        build(after, shares, objects, changed, rows);
        context.onEach(nodes, Access.WRITE, Guards.unguarded(removals.last()));
        return true;
    }

    private void build(
            NodeBlueprint after,
            List<NodeShare> shares,
            List<SchemaObject> objects,
            Set<ObjectId> changed,
            RowChanges rows)
            throws SQLException {
        List<Node> nodes = NodeShare.nodes(shares);
        if (namesAnotherRole(objects, changed)) {
            Roles.copyUsers(context, nodes);
        }
        Map<Node, NodeBuilder> builders = new LinkedHashMap<>();
        for (NodeShare share : shares) {
            Map<ObjectId, String> overrides = rows.statementsFor(context.use(share.node(), Access.WRITE));
            builders.put(share.node(), new NodeBuilder(share, after, changed, overrides));
        }
        ParallelBuild build = new ParallelBuild(context, builders, objects);
        build.buildTables();
        for (PlacedTable table : after.tables()) {
            List<Node> empty = rows.staleCopies().contains(table) ? nodes : build.nodesNewTo(table);
            if (!table.isSharded() && !empty.isEmpty()) {
                filler.fill(table.oid(), empty);
            }
        }
        List<PlacedForeignKey> keys = after.foreignKeys().stream()
                .filter(key -> changed.contains(key.id()))
                .toList();
        (KeyPlacement.crossWhereNeeded(context, keys, nodes)
                        ? build.limitedTo(compare().after())
                        : build)
                .buildRest();
    }

    /** Whether an owner, a grant or a policy may be new. */
    private static boolean namesAnotherRole(List<SchemaObject> objects, Set<ObjectId> changed) {
        return objects.stream()
                .filter(object -> changed.contains(object.id()))
                .anyMatch(object -> object.kind() == ObjectKind.POLICY
                        || !object.properties().isEmpty());
    }
}
