package io.shardfold.internal.effects.foreignkeys;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.effects.foreignkeys.CrossingKey.Side;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Compares the ends that the servers keep with those that the map calls for, and makes up the difference. */
final class KeyReconciler {
    private static final String KEPT = """
            SELECT key, side, schema_name, table_name, id, secret, capture, armed, pg_has_role(owner, 'USAGE') IS NOT FALSE,
                   ARRAY(SELECT value FROM jsonb_each_text(statements) ORDER BY key COLLATE "C")
            FROM shardfold.key_ends""";

    private static final String DEFINE = """
            SELECT shardfold.arm_key_end(shardfold.define_key_end(
                ?, ?, ?::regclass, ?::uuid, pg_catalog.jsonb_object(?::text[], ?::text[]), ?), ?)""";

    /** What a table is like on home. DISABLE TRIGGER ALL turns off its keys, as it does PostgreSQL's. */
    private static final String TABLE = """
            SELECT relkind = 'p', pg_has_role(relowner, 'USAGE'),
                   EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid AND tgconstraint = ?::oid AND tgenabled IN ('D', 'R'))
            FROM pg_class c WHERE oid = ?::oid""";

    private record TableFacts(boolean partitioned, boolean owned, boolean suspended) {}

    /** An end's table has no name once it is dropped. */
    private record Name(
            String key,
            Side side,
            @Nullable String schema,
            @Nullable String table) {}

    private record Kept(
            Name name,
            long id,
            @Nullable String secret,
            @Nullable String capture,
            boolean armed,
            boolean owned,
            List<String> statements) {}

    private record Wanted(
            CrossingKey key, Side side, TableFacts table, Map<String, String> statements, String capture) {
        Name name() {
            return new Name(
                    key.label(), side, key.table(side).schema(), key.table(side).name());
        }

        boolean isMetBy(@Nullable Kept kept) {
            return kept != null
                    && kept.armed()
                    && capture.equals(kept.capture())
                    && kept.statements().equals(List.copyOf(statements.values()));
        }
    }

    private static final String SUSPENDED =
            "BEGIN PERFORM set_config('shardfold.key_event', '', true); RETURN NEW; END";

    private final StatementContext context;
    private final List<Wanted> wanted = new ArrayList<>();
    private final Map<Node, List<Kept>> kept = new LinkedHashMap<>();

    KeyReconciler(StatementContext context) throws SQLException {
        this.context = context;
        Connection home = context.use(Node.HOME, Access.READ);
        for (CrossingKey key : CrossingKeys.of(context.map()).all()) {
            TableFacts child = facts(home, key, Side.CHILD);
            TableFacts parent = facts(home, key, Side.PARENT);
            KeySql sql = new KeySql(key, ColumnPair.of(home, key), child.partitioned(), parent.partitioned());
            for (Side side : Side.values()) {
                TableFacts table = side == Side.CHILD ? child : parent;
                wanted.add(new Wanted(
                        key,
                        side,
                        table,
                        sql.statements(side),
                        table.suspended() ? SUSPENDED : new CaptureSql(sql).body(side)));
            }
        }
    }

    /** Without {@code nodesToo}, the nodes are not contacted. */
    void run(boolean nodesToo) throws SQLException {
        for (CrossingKey key : CrossingKeys.of(context.map()).all()) {
            requireUniqueParent(key);
        }
        survey(nodesToo);
        Map<String, String> secrets = new HashMap<>();
        kept.values().stream()
                .flatMap(List::stream)
                .filter(end -> end.secret() != null)
                .forEach(end -> secrets.put(end.name().key(), end.secret()));
        for (Map.Entry<Node, List<Kept>> server : kept.entrySet()) {
            Node node = server.getKey();
            List<Kept> surplus = surplus(node);
            for (Kept end : surplus) {
                requireOwner(end.owned(), end.name());
                Rows.run(
                        context.use(node, Access.WRITE),
                        "SELECT shardfold.disarm_key_end(?); SELECT shardfold.forget_key_end(?)",
                        end.id(),
                        end.id());
            }
            for (Wanted end : outdated(node)) {
                requireOwner(end.table().owned(), end.name());
                define(node, end, secrets.computeIfAbsent(end.key().label(), label -> UUID.randomUUID()
                        .toString()));
            }
            if ((!surplus.isEmpty() || !wanted.isEmpty())
                    && Rows.test(context.use(node, Access.READ), "SELECT EXISTS (TABLE shardfold.errand_faults)")) {
                Rows.run(context.use(node, Access.WRITE), "SELECT shardfold.reconcile_errand_tables()");
            }
        }
    }

    Map<Node, List<String>> differences() throws SQLException {
        survey(true);
        Map<Node, List<String>> labels = new LinkedHashMap<>();
        for (Node node : kept.keySet()) {
            labels.put(
                    node,
                    Stream.concat(
                                    outdated(node).stream().map(Wanted::name),
                                    surplus(node).stream().map(Kept::name))
                            .map(Name::key)
                            .distinct()
                            .toList());
        }
        return labels;
    }

    private static TableFacts facts(Connection home, CrossingKey key, Side side) throws SQLException {
        return Rows.records(
                        home,
                        TABLE,
                        TableFacts.class,
                        key.definition().oid(),
                        key.table(side).oid())
                .get(0);
    }

    /** PostgreSQL sees to this for a constraint, but not for a declaration that stands in for one. */
    private static void requireUniqueParent(CrossingKey key) throws SQLException {
        Set<String> columns = Set.copyOf(key.columns(Side.PARENT));
        if (key.definition().standsIn()
                && key.parent().uniqueKeys().stream()
                        .noneMatch(unique -> unique.checked()
                                && !unique.hasDeferrableClaims()
                                && Set.copyOf(unique.columns()).equals(columns))) {
            throw Errors.server(
                    "2BP01",
                    "foreign key %s depends on a checked unique key of %s"
                            .formatted(key.label(), key.parent().sqlName()),
                    "Keep such a key on the columns that it refers to, or drop the foreign key first.");
        }
    }

    private void survey(boolean nodesToo) throws SQLException {
        kept.put(Node.HOME, Rows.records(context.use(Node.HOME, Access.READ), KEPT, Kept.class));
        if (nodesToo) {
            List<Node> nodes = context.map().nodes();
            List<List<Kept>> found =
                    context.onEach(nodes, Access.READ, (node, server) -> Rows.records(server, KEPT, Kept.class));
            for (int i = 0; i < nodes.size(); i++) {
                kept.put(nodes.get(i), found.get(i));
            }
        }
    }

    private Stream<Wanted> wantedOn(Node server) {
        return wanted.stream().filter(end -> end.key().isOnNodes(end.side()) != server.isHome());
    }

    private List<Kept> surplus(Node server) {
        Set<Name> names = wantedOn(server).map(Wanted::name).collect(Collectors.toSet());
        return kept.getOrDefault(server, List.of()).stream()
                .filter(end -> !names.contains(end.name()))
                .toList();
    }

    private List<Wanted> outdated(Node server) {
        Map<Name, Kept> byName = new HashMap<>();
        kept.getOrDefault(server, List.of()).forEach(end -> byName.put(end.name(), end));
        return wantedOn(server)
                .filter(end -> !end.isMetBy(byName.get(end.name())))
                .toList();
    }

    private void define(Node server, Wanted end, String secret) throws SQLException {
        Rows.run(
                context.use(server, Access.WRITE),
                DEFINE,
                end.key().label(),
                end.side().name(),
                end.key().table(end.side()).sqlName(),
                secret,
                end.statements().keySet().toArray(String[]::new),
                end.statements().values().toArray(String[]::new),
                end.capture(),
                CaptureSql.firingColumns(end.key(), end.side()).toArray(String[]::new));
    }

    private static void requireOwner(boolean owned, Name end) throws SQLException {
        if (!owned) {
            throw Errors.refusal(
                    "foreign key %s crosses servers, and so needs triggers on table %s, which another role owns"
                            .formatted(end.key(), end.table()),
                    "Make the change as a role that has the rights of both tables' owners.");
        }
    }
}
