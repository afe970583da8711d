package io.shardfold.internal.admin;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.effects.claims.Claims;
import io.shardfold.internal.effects.foreignkeys.ForeignKeys;
import io.shardfold.internal.metadata.Catalog;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.move.BucketOwners;
import io.shardfold.internal.move.MovableTable;
import io.shardfold.internal.move.MoverLock;
import io.shardfold.internal.move.TableTransfer;
import io.shardfold.internal.schema.SchemaSync;
import io.shardfold.internal.schema.blueprint.NodeClocks;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/** The admin functions that add a node, change its address and remove it. */
final class NodeFunctions {
    private static final String INSERT = "INSERT INTO shardfold.node (host, port, database, id) VALUES (?, ?, ?, ?)";
    private static final String UPDATE = "UPDATE shardfold.node SET host = ?, port = ?, database = ? WHERE id = ?";
    private static final String DROPS =
            "SELECT 'DROP TABLE IF EXISTS ' || relation::regclass || ' CASCADE' FROM shardfold.placed_tables()";

    private static final String STAGED_VIEWS = """
            SELECT DISTINCT ev_class::regclass::text FROM pg_depend JOIN pg_rewrite r ON (r.tableoid, r.oid) = (classid, objid)
            WHERE refclassid = 'pg_proc'::regclass AND refobjid = 'shardfold.staged_rows'::regproc ORDER BY 1""";

    private final StatementContext context;
    private final Connection home;

    NodeFunctions(StatementContext context) throws SQLException {
        this.context = context;
        this.home = context.use(Node.HOME, Access.WRITE);
    }

    static void requireAny(Connection home) throws SQLException {
        if (Node.all(home).isEmpty()) {
            throw noneYet();
        }
    }

    static Node withId(Connection home, int id) throws SQLException {
        return Node.all(home).stream()
                .filter(node -> node.id() == id)
                .findAny()
                .orElseThrow(
                        () -> Errors.server("42704", "there is no node " + id, "The view shardfold.nodes lists them."));
    }

    static SQLException noneYet() {
        return Errors.server("55000", "the cluster has no nodes", "Call shardfold_add_node first.");
    }

    /** Once a table is sharded, a new node gets the schema and the reference tables, but no bucket. */
    void add(AdminCall call) throws SQLException {
        String homeDatabase = Rows.text(home, "SELECT current_database()");
        String identity = Rows.text(home, Node.HOME_IDENTITY);
        Node node = NodeAddress.of(call, 1).asNode(call.integer(0, "id"), homeDatabase, identity);
        lock();
        requireNewAddress(node);
        boolean formerNode = context.side().callAsLoggedIn(node.unverified(), database -> {
            CandidateNode candidate = new CandidateNode(node, home, database);
            boolean former = candidate.requireUnused();
            candidate.requireCompatible();
            return former;
        });
        Rows.run(home, INSERT, node.host(), node.port(), node.database(), node.id());
        spreadIfNothingIsSharded(home);
        context.maintenance().schemaChanged();

        Connection server = context.maintenance().useJoining(node);
        CandidateNode.markAsNode(server);
        if (formerNode) {
            clear(server, node);
        }
        Catalog.installOnNode(server, node);
        NodeClocks.shareSecret(home, server);
        SchemaSync.reconcile(context, () -> new TableTransfer(context).replicate(null, List.of(node)));
        Claims.reconcile(context);
        ForeignKeys.reconcile(context);
    }

    /** Needs no connection, so it also answers for a node that is down. */
    private void requireNewAddress(Node node) throws SQLException {
        for (Node other : Node.all(home)) {
            if (other.equals(new Node(other.id(), node.host(), node.port(), node.database(), node.home()))) {
                throw Errors.server(
                        "42710",
                        "%s/%s is already node %d".formatted(node.address(), node.database(), other.id()),
                        "The view shardfold.nodes lists them.");
            }
        }
    }

    /** A drained node has no rows. One that has is unknown for another reason, say because home was restored. */
    private static void clear(Connection server, Node node) throws SQLException {
        for (MovableTable table : MovableTable.sharded(server, null)) {
            if (table.rowsOutside(server, List.of()) > 0) {
                throw Errors.server(
                        "55000",
                        "%s was a node of this cluster, and still has rows of %s".formatted(node, table.name()),
                        "Give an empty database.");
            }
        }
        Rows.runAll(server, Rows.texts(server, DROPS));
        Rows.run(server, "DROP SCHEMA IF EXISTS shardfold, shardfold_owners CASCADE");
    }

    /** Touches only home and the new address, since the old one is usually dead. Does not wait for a move. */
    void update(AdminCall call) throws SQLException {
        int id = call.integer(0, "node_id");
        Node old = withId(home, id);
        Node node = NodeAddress.of(call, 1).asNode(id, old.database(), old.home());
        context.side().runAsLoggedIn(node.unverified(), database -> {
            CandidateNode candidate = new CandidateNode(node, home, database);
            candidate.requireSameNode();
            candidate.requireCompatible();
        });
        Rows.run(home, UPDATE, node.host(), node.port(), node.database(), node.id());
        context.maintenance().schemaChanged();
    }

    /** Needs only home, so that a dead node can be removed. Adding the database again clears what it still has. */
    void remove(AdminCall call) throws SQLException {
        lock();
        Node node = NodeAddress.of(call, 0).find(home);
        BucketOwners layout = BucketOwners.read(home);
        if (Node.all(home).size() == 1 && Rows.test(home, "SELECT EXISTS (SELECT FROM shardfold.tables)")) {
            throw Errors.server(
                    "55006",
                    node + " is the last node, and tables are still distributed",
                    "Call undistribute_table for each table in shardfold.tables first.");
        }
        int owned = layout.bucketsOf(node.id()).size();
        if (owned > 0 && anythingSharded(home)) {
            throw Errors.server(
                    "55006", "%s still owns %d buckets".formatted(node, owned), "Call shardfold_drain_node first.");
        }
        if (Node.all(home).size() > 1) {
            requireOtherOpenNode(layout, node);
        } else {
            requirePlainMaterializedViews();
        }
        context.maintenance().sweepClaims();
        Rows.run(home, "DELETE FROM shardfold.bucket_range WHERE node_id = ?", node.id());
        Rows.run(home, "DELETE FROM shardfold.replica WHERE node_id = ?", node.id());
        Rows.run(home, "DELETE FROM shardfold.node WHERE id = ?", node.id());
        spreadIfNothingIsSharded(home);
        context.maintenance().schemaChanged();
    }

    /** Once the last node is gone, the catalog may be dropped, and must take nothing of the user's along. */
    private void requirePlainMaterializedViews() throws SQLException {
        List<String> views = Rows.texts(home, STAGED_VIEWS);
        if (!views.isEmpty()) {
            throw Errors.server(
                    "55006",
                    "the last node cannot be removed while these materialized views have queries of Shardfold's: "
                            + String.join(", ", views),
                    "Run REFRESH MATERIALIZED VIEW for each, and last for those that read others. Drop what uses their row types first.");
        }
    }

    static void requireOtherOpenNode(BucketOwners layout, Node node) throws SQLException {
        if (layout.open().stream().allMatch(id -> id == node.id())) {
            throw Errors.server(
                    "55000",
                    "no node but %s can take buckets".formatted(node),
                    "Call shardfold_add_node or shardfold_undrain_node first.");
        }
    }

    private void lock() throws SQLException {
        MoverLock.untilCommit(home);
        SchemaSync.lock(context);
    }

    private static void spreadIfNothingIsSharded(Connection home) throws SQLException {
        if (!anythingSharded(home)) {
            BucketOwners.spread(home);
        }
    }

    private static boolean anythingSharded(Connection home) throws SQLException {
        return Rows.test(
                home,
                "SELECT EXISTS (SELECT FROM shardfold.placement JOIN pg_class ON oid = relation WHERE kind = 'sharded')");
    }
}
