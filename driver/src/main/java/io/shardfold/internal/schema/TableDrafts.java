package io.shardfold.internal.schema;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.metadata.ForeignKey;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.schema.blueprint.NodeBlueprint;
import io.shardfold.internal.schema.blueprint.ObjectKind;
import io.shardfold.internal.schema.blueprint.PlacedForeignKey;
import io.shardfold.internal.schema.blueprint.PlacedTable;
import io.shardfold.internal.schema.blueprint.SchemaObject;
import io.shardfold.internal.schema.blueprint.SchemaObject.ObjectId;
import io.shardfold.internal.schema.blueprint.SchemaSql;
import io.shardfold.internal.session.NodeWork;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.lex.Lexer;
import io.shardfold.internal.sql.lex.Token;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The nodes' tables for rows that are about to be sharded, made ahead of {@link SchemaSync#reconcile} in its transaction.
 * They get all that takes time in proportion to their rows, and nothing that would lock a table which clients use.
 *
 * <p>Where the nodes still have the tables under another shard key, the drafts wait in schemas of their own.
 */
public final class TableDrafts {
    private static final Set<ObjectKind> BEFORE_ROWS = EnumSet.of(ObjectKind.TABLE, ObjectKind.COLUMN);
    private static final Set<ObjectKind> AFTER_ROWS = EnumSet.of(ObjectKind.CONSTRAINT, ObjectKind.INDEX);

    private final StatementContext context;
    private final Connection home;
    private final List<NodeShare> shares;
    private final Set<Long> family;
    private final List<PlacedTable> tables;

    /** The schema that stands in for each table's own, by that schema's and the table's plain names. */
    private final Map<List<String>, String> asides = new HashMap<>();

    private NodeBlueprint blueprint;

    /**
     * Home's catalog must have the new placement.
     *
     * @param family the tables that change their placement, with their partitions
     * @param replacing whether the nodes have these tables already
     */
    public TableDrafts(StatementContext context, Collection<Long> family, boolean replacing) throws SQLException {
        this.context = context;
        this.home = context.use(Node.HOME, Access.WRITE);
        this.shares = NodeShare.read(home);
        this.family = Set.copyOf(family);
        this.blueprint = NodeBlueprint.read(home);
        this.tables = blueprint.tables().stream()
                .filter(table -> table.isSharded() && family.contains(table.oid()))
                .toList();
        Map<String, String> schemas = new HashMap<>();
        for (PlacedTable table : replacing ? tables : List.<PlacedTable>of()) {
            List<Token> name = Lexer.lex(table.sqlName());
            schemas.putIfAbsent(name.get(0).value(), "shardfold_draft_" + schemas.size());
            asides.put(
                    List.of(name.get(0).value(), name.get(2).value()),
                    schemas.get(name.get(0).value()));
        }
    }

    /** The SQL with each table's qualified name replaced by its draft's. */
    public String onDrafts(String sql) {
        StringBuilder text = new StringBuilder(sql);
        List<Token> tokens = Lexer.lex(sql);
        for (int i = tokens.size() - 3; i >= 0; i--) {
            Token schema = tokens.get(i);
            String aside = schema.isName() && tokens.get(i + 1).is(".")
                    ? asides.get(List.of(schema.value(), tokens.get(i + 2).value()))
                    : null;
            if (aside != null) {
                text.replace(schema.start(), schema.end(), aside);
            }
        }
        return text.toString();
    }

    /** Why these tables cannot be made ahead of the rest, if they cannot. */
    public Optional<String> obstacle() throws SQLException {
        Set<ObjectId> needed = blueprint
                .dependencies()
                .closure(Stream.concat(own(BEFORE_ROWS).stream(), own(AFTER_ROWS).stream())
                        .toList());
        for (SchemaObject object : blueprint.objects()) {
            boolean holdsRows = BEFORE_ROWS.contains(object.kind());
            if (!isOwn(object)
                    && (holdsRows || (isGroundwork(object) && needed.contains(object.id())))
                    && needsDraft(object)) {
                return Optional.of(object + " depends on a table that moves");
            }
        }
        String mayCreate = "SELECT pg_catalog.has_database_privilege(pg_catalog.current_database(), 'CREATE')";
        return asides.isEmpty()
                        || !onEach((node, server) -> Rows.test(server, mayCreate))
                                .contains(false)
                ? Optional.empty()
                : Optional.of("this role may not create a schema on the nodes");
    }

    /** Makes the bare tables, after any type or function that was made on home without the driver. */
    public void createTables() throws SQLException {
        for (NodeShare share : shares) {
            Connection node = context.use(share.node(), Access.WRITE);
            SchemaSync.awaitEarlierChange(node);
            share.own(node);
        }
        Roles.copyUsers(context, NodeShare.nodes(shares));
        ParallelBuild.of(context, shares, blueprint)
                .only(object -> isGroundwork(object) && !needsDraft(object))
                .buildTables();
        List<String> statements = new ArrayList<>(schemas("CREATE SCHEMA "));
        for (SchemaObject object : own(BEFORE_ROWS)) {
            List<String> making = statements(object);
            if (object.kind() == ObjectKind.TABLE) {
                making.add(1, blueprint.table(object.id().oid()).orElseThrow().guard(onDrafts(object.target())));
            }
            statements.addAll(making);
        }
        run(statements);
    }

    /** Adds indexes, constraints, and the foreign keys among the drafts. The rows decide which of those must cross. */
    public void createIndexes() throws SQLException {
        for (PlacedForeignKey key : keys(true)) {
            if (key.suggestsCrossing() || (key.isWidened() && rowsCross(key))) {
                KeyPlacement.letCross(home, key.child().oid(), key.name());
            }
        }
        blueprint = NodeBlueprint.read(home);
        List<SchemaObject> objects = new ArrayList<>(own(AFTER_ROWS));
        keys(true).forEach(key -> validated(key).ifPresent(objects::add));
        run(objects.stream().flatMap(object -> statements(object).stream()).toList());
    }

    private boolean rowsCross(PlacedForeignKey key) throws SQLException {
        return onEach((node, server) -> SchemaSql.ofAllRows(server, onDrafts(key.rowsCross())))
                .contains("t");
    }

    /**
     * Gives the drafts their tables' places, and adds those foreign keys to and from other tables that home has vouched for,
     * without a scan. The caller has locked all these.
     *
     * @return the keys that are yet to be validated
     */
    public List<SchemaObject> putInPlace() throws SQLException {
        List<String> statements = new ArrayList<>();
        if (!asides.isEmpty()) {
            statements.add(tables.stream()
                    .map(PlacedTable::sqlName)
                    .collect(Collectors.joining(", ", "DROP TABLE ", " CASCADE")));
            for (PlacedTable table : tables) {
                String schema = Quote.name(Lexer.lex(table.sqlName()).get(0).value());
                statements.add("ALTER TABLE %s SET SCHEMA %s".formatted(onDrafts(table.sqlName()), schema));
            }
            statements.addAll(schemas("DROP SCHEMA "));
        }
        List<SchemaObject> unchecked = keys(false).stream()
                .filter(this::needsNoScan)
                .flatMap(key -> validated(key).stream())
                .toList();
        unchecked.forEach(key -> statements.add(key.definition() + " NOT VALID"));
        run(statements);
        return unchecked;
    }

    /** A partitioned table can have no NOT VALID key, and a new reference table is not there yet. */
    private boolean needsNoScan(PlacedForeignKey key) {
        PlacedTable child = key.child().table();
        long parent = key.parent().oid();
        return key.enforcement() == ForeignKey.Enforcement.NATIVE
                && !key.suggestsCrossing()
                && child != null
                && child.storage() != 0
                && (isDraft(parent) || !family.contains(parent));
    }

    /** The keys that join two drafts, or else those that join one to another table. */
    private List<PlacedForeignKey> keys(boolean bothEnds) {
        return blueprint.foreignKeys().stream()
                .filter(key -> bothEnds
                        ? isDraft(key.child().oid()) && isDraft(key.parent().oid())
                        : isDraft(key.child().oid()) != isDraft(key.parent().oid()))
                .toList();
    }

    /** The nodes' form of a key, if they have one and all rows obey it. Its one property validates it. */
    private Optional<SchemaObject> validated(PlacedForeignKey key) {
        return blueprint.object(key.id()).filter(object -> !object.properties().isEmpty());
    }

    /** Owners and grants can wait, and a draft has no old guard to replace before it becomes a partition. */
    private List<String> statements(SchemaObject object) {
        return Stream.concat(
                        Stream.ofNullable(object.kind().isMember() ? null : object.definition()),
                        object.properties().stream()
                                .flatMap(property -> Source.split(property.set(), false).stream())
                                .map(statement -> statement.canonical().strip())
                                .filter(sql -> sql.startsWith("ALTER ")
                                        && !sql.startsWith("ALTER TABLE " + object.target() + " OWNER TO ")))
                .map(this::onDrafts)
                .collect(Collectors.toCollection(ArrayList::new));
    }

    private List<SchemaObject> own(Set<ObjectKind> kinds) {
        return blueprint.objects().stream()
                .filter(object -> isOwn(object) && kinds.contains(object.kind()))
                .toList();
    }

    private boolean isOwn(SchemaObject object) {
        return isDraft(object.kind() == ObjectKind.TABLE ? object.id().oid() : object.parent());
    }

    private boolean isDraft(long oid) {
        return family.contains(oid)
                && blueprint.table(oid).filter(PlacedTable::isSharded).isPresent();
    }

    private static boolean isGroundwork(SchemaObject object) {
        return object.kind() != ObjectKind.DATABASE && object.kind().compareTo(ObjectKind.SEQUENCE) < 0;
    }

    private boolean needsDraft(SchemaObject object) {
        return blueprint.dependencies().closure(List.of(object)).stream()
                .anyMatch(id -> id.kind() == ObjectKind.TABLE && isDraft(id.oid()));
    }

    private List<String> schemas(String command) {
        return asides.values().stream().distinct().map(command::concat).toList();
    }

    private void run(List<String> statements) throws SQLException {
        onEach((node, server) -> {
            SchemaSql.execute(server, statements);
            return node;
        });
    }

    private <T> List<T> onEach(NodeWork<T> work) throws SQLException {
        return context.onEach(NodeShare.nodes(shares), Access.WRITE, work);
    }
}
