package io.shardfold.internal.schema;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.metadata.CatalogScope;
import io.shardfold.internal.metadata.ForeignKey;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.SqlFile;
import io.shardfold.internal.schema.blueprint.Excerpts;
import io.shardfold.internal.schema.blueprint.NodeBlueprint;
import io.shardfold.internal.schema.blueprint.PlacedForeignKey;
import io.shardfold.internal.schema.blueprint.SchemaSql;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Decides, as the schema changes, which foreign keys the nodes check and which cross servers, and gives home the form that each needs. */
public final class KeyPlacement {
    private static final String STAND_INS = SqlFile.read(SchemaSync.class, "stand-in-keys.sql");

    private static final String LET_CROSS = "SELECT shardfold.let_cross(?::oid, ?::name, ?::name)";

    private static final String RENAMED = """
            SELECT conname FROM pg_catalog.pg_constraint WHERE oid = ?::oid AND conname <> ?::name""";

    private static final String ON_NODE = """
            SELECT conrelid::regclass::text, conname FROM pg_constraint WHERE contype = 'f'""";

    private static final String FORGET = "SELECT shardfold.forget_crossing_keys()";

    private static final String DECLARED_KEYS = """
            SELECT relation::regclass::text, name FROM shardfold.declarations
            WHERE relation = ANY ({scope}) AND type = 'FOREIGN KEY' AND enabled AND enforced""";

    /** A stand-in is NOT VALID, and CREATE TABLE ... LIKE makes a valid copy of it. */
    private static final String COPIED = """
            SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname)
            FROM shardfold.foreign_keys JOIN pg_constraint ON oid = id
            WHERE stands_in AND NOT inherited AND convalidated AND oid <> ALL (?::oid[]) AND coalesce(conrelid = ANY (?::oid[]), true)""";

    private static final String FORCED = """
            SELECT oid::regclass::text FROM pg_catalog.pg_class
            WHERE oid IN (?::regclass, ?::regclass) AND pg_catalog.row_security_active(oid)
              AND pg_catalog.pg_has_role(relowner, 'USAGE')""";

    private record Held(String table, String name) {}

    private record Change(String sql) {}

    private KeyPlacement() {}

    /** Makes a key between sharded tables cross from now on. A {@link SchemaChange} must be open. */
    public static void letCross(Connection home, long table, String name) throws SQLException {
        Rows.run(home, LET_CROSS, table, name, null);
    }

    /** Gives the keys from home's own tables to sharded ones their stand-ins. It must come before any parent leaves home. */
    static void addStandIns(Connection home) throws SQLException {
        run(home, STAND_INS.replace("{adds}", "true"));
    }

    /** Turns back into constraints the stand-ins that are no longer needed. It must come after the rows have moved. */
    static boolean removeStandIns(Connection home) throws SQLException {
        SchemaSql.execute(home, FORGET);
        return Guards.maintenance(home, () -> run(home, STAND_INS.replace("{adds}", "false")));
    }

    /** Follows what a statement has done to home's keys. Returns whether that may have outdated the excerpts. */
    static boolean follow(Connection home, Excerpts change, CatalogScope scope) throws SQLException {
        NodeBlueprint before = change.before();
        boolean renamed = false;
        for (PlacedForeignKey key : before.foreignKeys()) {
            if (key.enforcement() == ForeignKey.Enforcement.CROSSING) {
                for (String name : Rows.texts(home, RENAMED, key.oid(), key.name())) {
                    Rows.run(home, LET_CROSS, key.child().oid(), name, key.name());
                    renamed = true;
                }
            }
        }
        if (change.after().foreignKeys().stream().noneMatch(PlacedForeignKey::needsStandIn)
                && SchemaSql.catalog(home, scope, DECLARED_KEYS, Held.class).isEmpty()) {
            SchemaSql.execute(home, FORGET);
            return renamed;
        }
        Object known = before.foreignKeys().stream().map(PlacedForeignKey::oid).toArray(Long[]::new);
        run(home, COPIED, known, scope.array());
        addStandIns(home);
        removeStandIns(home);
        return true;
    }

    /**
     * Lets those keys cross that the nodes are about to get, and that would reject rows which home's key allows. The rows
     * must be in place.
     *
     * @return whether any does, which changes the blueprint
     */
    static boolean crossWhereNeeded(StatementContext context, List<PlacedForeignKey> keys, List<Node> nodes)
            throws SQLException {
        List<PlacedForeignKey> doubtful = keys.stream()
                .filter(key -> key.isWidened() || key.suggestsCrossing())
                .toList();
        if (doubtful.isEmpty()) {
            return false;
        }
        Set<Held> held = new HashSet<>();
        context.onEach(nodes, Access.WRITE, (node, server) -> SchemaSql.catalog(server, ON_NODE, Held.class))
                .forEach(held::addAll);
        boolean any = false;
        for (PlacedForeignKey key : doubtful) {
            if (!held.contains(new Held(key.child().sqlName(), key.name()))
                    && (key.suggestsCrossing()
                            || context.onEach(nodes, Access.WRITE, (node, server) -> rowsCross(server, key))
                                    .contains(true))) {
                letCross(context.use(Node.HOME, Access.WRITE), key.child().oid(), key.name());
                any = true;
            }
        }
        return any;
    }

    /** A role that may not read the tables gets the widened key, whose own validation then has the last word. */
    private static boolean rowsCross(Connection node, PlacedForeignKey key) throws SQLException {
        String child = key.child().sqlName();
        String parent = key.parent().sqlName();
        List<String> forced = Rows.texts(node, FORCED, child, parent);
        Rows.runAll(
                node,
                forced.stream()
                        .map("ALTER TABLE %s NO FORCE ROW LEVEL SECURITY"::formatted)
                        .toList());
        boolean crosses = Rows.test(
                        node,
                        "SELECT pg_catalog.has_table_privilege(?, 'SELECT') AND NOT pg_catalog.row_security_active(?)",
                        parent,
                        parent)
                && "t".equals(SchemaSql.ofAllRows(node, key.rowsCross()));
        Rows.runAll(
                node,
                forced.stream()
                        .map("ALTER TABLE %s FORCE ROW LEVEL SECURITY"::formatted)
                        .toList());
        return crosses;
    }

    private static boolean run(Connection home, String query, @Nullable Object... parameters) throws SQLException {
        List<Change> statements = SchemaSql.catalog(home, query, Change.class, parameters);
        SchemaSql.execute(home, statements.stream().map(Change::sql).toList());
        return !statements.isEmpty();
    }
}
