package io.shardfold.internal.schema;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.tx.Access;
import io.shardfold.internal.tx.Session;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Makes the nodes hold what the catalog says they should. Everything here runs inside the caller's transaction. */
public final class SchemaSync {
    /** The two-number form keeps it apart from most applications' locks. The first spells "SFLD". */
    private static final String LOCK = "SELECT pg_catalog.pg_advisory_xact_lock(1397115972, 68)";

    /** Something that a node lacks, or has in another form than home. */
    public record Difference(Node node, String object, String problem) {}

    private SchemaSync() {}

    /** Waits until no other transaction is changing the schema, and keeps it so. Call it before locking any table. */
    public static void lock(Session session) throws SQLException {
        SchemaSql.execute(session.use(Node.HOME, Access.WRITE), LOCK);
    }

    /** Home commits first, so the change before ours may still be only prepared on a node. It holds this lock there. */
    public static void awaitEarlierChange(Connection node) throws SQLException {
        SchemaSql.execute(node, LOCK);
    }

    /** As {@link #reconcile(Session, SqlWork)}, when no rows have to move. */
    public static void reconcile(Session session) throws SQLException {
        reconcile(session, () -> true);
    }

    /**
     * Follows a change to the catalog's nodes or placements.
     *
     * @param loadRows moves and copies rows. It runs when the nodes have all tables, the new ones still without
     *     indexes, triggers and policies, and while the tables on home that become or stop being shells are unguarded.
     */
    public static void reconcile(Session session, SqlWork<?> loadRows) throws SQLException {
        session.atomically(() -> {
            lock(session);
            new Reconciliation(session).run(loadRows);
            return true;
        });
    }

    /** Compares each node with home, and changes nothing. A node may have tables, views, functions and plain indexes of its own. */
    public static List<Difference> differences(Session session) throws SQLException {
        return session.atomically(() -> {
            Connection home = session.use(Node.HOME, Access.READ);
            Blueprint blueprint = Blueprint.read(home);
            List<Difference> differences = new ArrayList<>();
            for (NodeShare share : NodeShare.read(home)) {
                differences.addAll(Comparison.of(blueprint, share, session.use(share.node(), Access.READ)));
            }
            differences.addAll(Withholding.differences(session));
            return differences;
        });
    }

    /** A trigger's DDL would change one server alone. It is followed only from a local table, whose writes stay on home. */
    public static void refuseDdlInTriggers(ShardMap map) throws SQLException {
        for (Relation relation : map.relations()) {
            if (relation.triggersRunDdl() && relation.placement() != Relation.Placement.LOCAL) {
                throw Errors.refusal(
                        "a trigger of %s runs DDL, which would change the schema of one server only"
                                .formatted(relation.name()),
                        "Run the DDL from the application, or keep the table local.");
            }
        }
    }

    /** Puts guards on the shells and change capture on the reference tables. */
    static void guardHome(Connection home) throws SQLException {
        Guards.guardShells(home);
        SchemaSql.execute(home, "SELECT shardfold.reconcile_capture()");
    }
}
