package io.shardfold.internal.effects.claims;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.metadata.CatalogScope;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.UniqueKey;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Compares the keys that the nodes keep with those that the map calls for, and makes up the difference. */
final class ClaimReconciler {
    private static final String REGISTER = """
            SELECT shardfold.register_claimed_indexes(ARRAY(
                SELECT c.oid::regclass
                FROM unnest(?::int8[], ?::text[]) wanted (relation, name)
                JOIN pg_catalog.pg_index i ON i.indrelid = wanted.relation::oid
                JOIN pg_catalog.pg_class c ON c.oid = i.indexrelid AND c.relname = wanted.name AND c.relkind = 'i'), ?::oid[])""";

    /** Some keys in full, and with {@code true} the mere existence of the others. */
    private static final String KEPT = """
            SELECT id, relation IS NOT NULL, capture, armed FROM shardfold.claimed_keys WHERE id = ANY (?::int8[])
            UNION ALL
            SELECT id, relation IS NOT NULL, NULL, false FROM shardfold.claimed_keys WHERE ? AND id <> ALL (?::int8[])""";

    /** What a node has of one key. */
    private record Kept(
            long id, boolean tableExists, @Nullable String capture, boolean armed) {}

    private final StatementContext context;
    private final CatalogScope tables;
    private final Map<Node, Map<Long, Kept>> kept = new LinkedHashMap<>();

    ClaimReconciler(StatementContext context, CatalogScope tables) {
        this.context = context;
        this.tables = tables;
    }

    /** Returns the keys that are now kept. */
    List<ClaimedKey> run() throws SQLException {
        boolean changed =
                register(context.use(Node.HOME, Access.WRITE), context.map().relations(), tables);
        if (changed) {
            context.maintenance().schemaChanged();
        }
        List<ClaimedKey> keys = ClaimedKey.of(context, tables);
        if (changed || !keys.isEmpty()) {
            surveyNodes(keys, changed || tables.objects() == null);
            for (ClaimedKey key : keys) {
                establish(key);
            }
        }
        return keys;
    }

    /** Gives each index that needs claims an id on home, and says whether any id came or went. */
    static boolean register(Connection home, Collection<Relation> relations) throws SQLException {
        return register(home, relations, CatalogScope.EVERYTHING);
    }

    private static boolean register(Connection home, Collection<Relation> relations, CatalogScope scope)
            throws SQLException {
        List<Long> tables = new ArrayList<>();
        List<String> indexes = new ArrayList<>();
        for (Relation table : relations) {
            for (UniqueKey key : table.uniqueKeys()) {
                if (key.claimed() && scope.contains(table.oid())) {
                    tables.add(table.oid());
                    indexes.add(key.name());
                }
            }
        }
        return Rows.test(
                home,
                REGISTER,
                tables.stream().mapToLong(Long::longValue).toArray(),
                indexes.toArray(String[]::new),
                scope.array());
    }

    /** Finds out what each node keeps, and drops the keys that are not wanted or whose table is gone. */
    private void surveyNodes(List<ClaimedKey> keys, boolean othersToo) throws SQLException {
        Set<Long> wanted = ClaimedKey.ids(context.map(), CatalogScope.EVERYTHING);
        long[] ids = keys.stream().mapToLong(ClaimedKey::id).toArray();
        List<Node> nodes = context.map().nodes();
        List<List<Kept>> found = context.onEach(
                nodes,
                Access.READ,
                (node, connection) -> Rows.records(connection, KEPT, Kept.class, ids, othersToo, ids));
        for (int i = 0; i < nodes.size(); i++) {
            Map<Long, Kept> live = new HashMap<>();
            for (Kept key : found.get(i)) {
                if (key.tableExists() && wanted.contains(key.id())) {
                    live.put(key.id(), key);
                } else {
                    Rows.run(
                            context.use(nodes.get(i), Access.WRITE),
                            "SELECT shardfold.disarm_key(?); SELECT shardfold.forget_key(?)",
                            key.id(),
                            key.id());
                }
            }
            kept.put(nodes.get(i), live);
        }
    }

    /** A key that no node has is new, and the rows claim their values. One that only some lack is on new, empty nodes. */
    private void establish(ClaimedKey key) throws SQLException {
        String capture = key.captureSql();
        List<Node> having = new ArrayList<>();
        List<Node> outdated = new ArrayList<>();
        kept.forEach((node, keys) -> {
            Kept state = keys.get(key.id());
            if (state != null) {
                having.add(node);
            }
            if (state == null || !state.armed() || !capture.equals(state.capture())) {
                outdated.add(node);
            }
        });
        if (outdated.isEmpty()) {
            return;
        }
        String table = key.table().sqlName();
        UUID secret = having.isEmpty() ? UUID.randomUUID() : secret(having.get(0), key);
        // Creating the triggers locks writers out, so no row slips in between them and the first claims.
        for (Node node : outdated) {
            define(context.use(node, Access.WRITE), key, table, secret);
        }
        if (having.isEmpty()) {
            claimAll(context, outdated, key, table);
        }
    }

    /** Has a node log the changes to the key's values in this table. */
    static void define(Connection node, ClaimedKey key, String table, UUID secret) throws SQLException {
        Rows.run(
                node,
                "SELECT shardfold.define_key(?, ?::regclass, ?, ?); SELECT shardfold.arm_key(?, ?::regclass, ?)",
                key.id(),
                table,
                secret,
                key.captureSql(),
                key.id(),
                table,
                key.firingColumns().toArray(String[]::new));
    }

    /** Claims the values of all rows that these nodes have in this table. */
    static void claimAll(StatementContext context, List<Node> nodes, ClaimedKey key, String table) throws SQLException {
        new ClaimRouter(context, ClaimViolation.ON_BUILD)
                .deliver(
                        nodes,
                        "SELECT * FROM shardfold.first_claims(?, ?::regclass, ?)",
                        key.id(),
                        table,
                        key.valueSql());
    }

    private UUID secret(Node node, ClaimedKey key) throws SQLException {
        return Rows.one(
                context.use(node, Access.READ),
                "SELECT shardfold.key_secret(?)",
                row -> row.getObject(1, UUID.class),
                key.id());
    }
}
