package io.shardfold.internal.metadata;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toMap;

import io.shardfold.internal.metadata.Relation.Placement;
import io.shardfold.internal.metadata.code.CodeGraph;
import io.shardfold.internal.metadata.code.Reach;
import io.shardfold.internal.metadata.code.Reach.Trait;
import io.shardfold.internal.metadata.code.SettingUses;
import io.shardfold.internal.metadata.code.Uses;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Puts the rows that {@link MapLoader} read together. */
final class MapBuilder {
    private static final String DATA_CORRUPTED = "XX001";

    /** A node with one of its ranges of buckets, from {@code first} up to but not including {@code end}. */
    record NodeRow(Node node, int first, int end) {
        static NodeRow read(ResultSet row) throws SQLException {
            Node node = Node.read(row);
            int first = row.getInt("first_bucket");
            return new NodeRow(node, first, row.wasNull() ? first : row.getInt("last_bucket") + 1);
        }
    }

    record ColumnRow(long relation, Column column) {}

    /**
     * All of a map that follows from the definitions alone.
     *
     * @param scanned what each text of stored code uses, which the next map need not work out again
     */
    record Schema(
            MapRows rows,
            List<Relation> relations,
            List<Routine> routines,
            List<Trigger> triggers,
            CodeGraph code,
            SettingUses settingUses,
            boolean homeReadsClock,
            Map<String, Uses> scanned) {

        ShardMap on(List<NodeRow> nodes, List<Node> standbys, long version) throws SQLException {
            List<Node> members = nodes.stream().map(NodeRow::node).distinct().toList();
            return new ShardMap(
                    version,
                    members,
                    standbys,
                    owners(nodes),
                    relations,
                    routines,
                    triggers,
                    code,
                    settingUses,
                    homeReadsClock,
                    rows.xmlHolders().stream().map(MapRows.XmlHolder::name).toList());
        }
    }

    private final MapRows rows;
    private final Map<Long, ConstraintRows.Table> tables;
    private final List<RelationRow> relations;
    private final ConstraintRows keys;
    private final List<RoutineRow> routines;
    private final List<String> expressions;
    private final List<Trigger> triggers;

    private MapBuilder(MapRows rows) {
        Map<Long, List<Column>> columnsOf =
                rows.columns().stream().collect(groupingBy(ColumnRow::relation, mapping(ColumnRow::column, toList())));

        this.rows = rows;
        this.relations = rows.relations();
        this.tables = relations.stream()
                .collect(toMap(
                        RelationRow::oid,
                        row -> new ConstraintRows.Table(row, columnsOf.getOrDefault(row.oid(), List.of()))));
        this.keys = new ConstraintRows(rows.indexes(), rows.foreignKeys(), rows.declarations());
        this.routines = rows.routines();
        this.expressions =
                rows.expressions().stream().map(MapRows.Expression::sql).toList();
        this.triggers = rows.triggers();
    }

    static Schema build(MapRows rows, Map<String, Routine> builtIns, @Nullable Schema earlier) {
        return new MapBuilder(rows).build(builtIns, earlier == null ? Map.of() : earlier.scanned());
    }

    private Schema build(Map<String, Routine> builtIns, Map<String, Uses> known) {
        Map<String, Uses> scanned = new HashMap<>();
        CodeGraph graph = new CodeGraph(
                tables.values(),
                table -> keys.foreignKeys(table, tables),
                routines,
                builtIns,
                sql -> scanned.computeIfAbsent(
                        sql, text -> Objects.requireNonNullElseGet(known.get(text), () -> Uses.of(text))));
        Map<String, Routine> allRoutines = new HashMap<>(builtIns);
        for (RoutineRow row : routines) {
            allRoutines.merge(row.name(), row.toRoutine(graph.ofRoutine(row.name())), Routine::merge);
        }
        List<Relation> built = new ArrayList<>();
        for (ConstraintRows.Table table : tables.values()) {
            if (!table.row().sequence()) {
                built.add(relation(table, graph));
            }
        }
        return new Schema(
                rows,
                built,
                List.copyOf(allRoutines.values()),
                triggers.stream()
                        .filter(trigger -> tables.containsKey(trigger.relation()))
                        .toList(),
                graph,
                SettingUses.of(graph, scanned.values(), relations, expressions),
                homeReadsClock(built, graph),
                scanned);
    }

    /** Column defaults count only where a view or a function leaves a column to them. */
    private boolean homeReadsClock(List<Relation> built, CodeGraph graph) {
        Set<String> triggerFunctions = new HashSet<>();
        for (Relation relation : built) {
            RelationRow row = Objects.requireNonNull(tables.get(relation.oid())).row();
            boolean hidesDefault = row.updatable().contains(Relation.Event.INSERT)
                    && graph.ofWrite(row.oid()).has(Trait.CLOCK);
            boolean readsClock = hidesDefault
                    || graph.ofRead(row.oid()).mayReadClock()
                    || row.triggerFunctions().stream().map(graph::ofRoutine).anyMatch(Reach::mayReadClock)
                    || (row.rulesAndChecks() != null
                            && graph.reachOf(Uses.of(row.rulesAndChecks())).has(Trait.CLOCK));
            if (readsClock && relation.placement() != Placement.SHARDED) {
                return true;
            }
            triggerFunctions.addAll(row.triggerFunctions());
        }
        return routines.stream()
                .anyMatch(row -> graph.ofRoutine(row.name()).mayReadClock()
                        && graph.ofRoutine(row.name()).sharded().isEmpty()
                        && (!triggerFunctions.contains(row.name())
                                || graph.ofRoutine(row.name()).home()));
    }

    private static List<Node> owners(List<NodeRow> nodes) throws SQLException {
        Node[] owners = new Node[KeyKind.BUCKETS];
        nodes.forEach(range -> Arrays.fill(owners, range.first(), range.end(), range.node()));
        int assigned =
                nodes.stream().mapToInt(range -> range.end() - range.first()).sum();
        if (assigned == 0) {
            return List.of();
        }
        if (assigned != KeyKind.BUCKETS || Arrays.asList(owners).contains(null)) {
            throw new SQLException(
                    "shardfold.bucket_range does not give each bucket to exactly one node", DATA_CORRUPTED);
        }
        return List.of(owners);
    }

    private Relation relation(ConstraintRows.Table table, CodeGraph graph) {
        RelationRow row = table.row();
        return new Relation(
                row.oid(),
                row.root(),
                row.schema(),
                row.name(),
                row.isView() ? placementOfView(row, graph) : row.placement(),
                keys.columns(table),
                key(table),
                row.rowsMove(),
                row.view(row.isView() && !row.isTemporary() && !graph.dependsOnLocalTable(row)),
                keys.uniqueKeys(table),
                keys.foreignKeys(table, tables),
                row.triggers(),
                graph.triggersHave(Trait.DDL, row),
                row.policies() == null ? null : graph.ofRead(row.oid()));
    }

    /** A view that reaches a sharded table only through a function is left to home, where the shell's guard stops it. */
    private static Placement placementOfView(RelationRow view, CodeGraph graph) {
        if (graph.readsShardedTable(view)) {
            return Placement.SHARDED;
        }
        return view.isTemporary() || graph.ofRead(view.oid()).leavesNode() ? Placement.LOCAL : Placement.REFERENCE;
    }

    /** Null for a sharded table only if its key was dropped, renamed or retyped behind the catalog's back. */
    private static Relation.@Nullable Key key(ConstraintRows.Table table) {
        String column = table.row().keyColumn();
        String kind = table.row().keyKind();
        if (column == null || kind == null) {
            return null;
        }
        int position = table.columns().stream().map(Column::name).toList().indexOf(column);
        return new Relation.Key(column, position, KeyKind.named(kind));
    }
}
