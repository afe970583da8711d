package io.shardfold.internal.schema;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.CatalogScope;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.schema.blueprint.HomeDefinitions;
import io.shardfold.internal.schema.blueprint.NodeBlueprint;
import io.shardfold.internal.schema.blueprint.ObjectKind;
import io.shardfold.internal.schema.blueprint.PlacedTable;
import io.shardfold.internal.schema.blueprint.SchemaObject;
import io.shardfold.internal.schema.blueprint.SchemaSql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Keeps the catalog's record of what is distributed true when DDL renames, drops, attaches or detaches it. */
final class PlacementTracker {
    private static final String COLUMN_NAME = """
            SELECT attname FROM pg_catalog.pg_attribute WHERE attrelid = ?::oid AND attnum = ? AND NOT attisdropped""";
    private static final String DETACHED = """
            SELECT EXISTS (SELECT FROM pg_catalog.pg_class WHERE oid = ?::oid AND NOT relispartition)""";

    private static final String RENAME_FUNCTION =
            "UPDATE shardfold.distributed_function SET function = ? WHERE function = ?";
    private static final String PLACE = "SELECT shardfold.place(?::oid, ?, ?::text)";

    private static final String SHARDED_BY_TYPE = """
            SELECT p.relation::text FROM shardfold.placement p
            JOIN pg_catalog.pg_attribute a ON a.attrelid = p.relation AND a.attname = p.key_column
            WHERE shardfold.base_type(a.atttypid) = ?::oid ORDER BY 1""";

    private PlacementTracker() {}

    /** Returns whether it has recorded anything, which outdates the blueprint {@code now}. */
    static boolean followTables(Connection home, NodeBlueprint before, NodeBlueprint now) throws SQLException {
        boolean recorded = false;
        for (PlacedTable old : before.tables()) {
            PlacedTable table = now.table(old.oid()).orElse(null);
            if (table == null) {
                recorded |= placeIfDetached(home, old);
            } else if (old.root() == old.oid() && table.root() != table.oid()) {
                attach(home, old, before.table(table.root()));
                recorded = true;
            } else if (old.root() == old.oid()
                    && old.key() != null
                    && table.key() != null
                    && table.key().number() != old.key().number()) {
                followKey(home, old, old.key());
                recorded = true;
            }
        }
        return recorded;
    }

    /** Refuses what would leave rows where their keys do not lead, and follows renamed and dropped functions. */
    static void finish(Connection home, NodeBlueprint before, NodeBlueprint after) throws SQLException {
        for (PlacedTable table : after.tables()) {
            PlacedTable old = before.table(table.oid()).orElse(null);
            if (old == null) {
                requireEmpty(home, table);
            } else if (old.key() != null
                    && table.key() != null
                    && !Objects.equals(old.key().kind(), table.key().kind())) {
                throw Errors.refusal(
                        "the shard key %s of %s cannot be given a type or collation that hashes differently"
                                .formatted(old.key().column(), table),
                        "Call undistribute_table, change the column, and distribute the table again.");
            }
        }
        for (PlacedTable old : before.tables()) {
            requireSamePlacement(home, old, after.table(old.oid()));
        }
        requireSameLabels(home, before, after);
        Set<String> distributed = Set.copyOf(Rows.texts(home, "SELECT function FROM shardfold.distributed_function"));
        for (SchemaObject old : before.objects()) {
            String signature = after.object(old.id()).map(SchemaObject::target).orElse(old.target());
            if (old.kind() == ObjectKind.ROUTINE
                    && distributed.contains(old.target())
                    && !signature.equals(old.target())) {
                Rows.run(home, RENAME_FUNCTION, signature, old.target());
            }
        }
    }

    /** Has the catalog forget the tables and functions that are gone, or whose signatures are. */
    static void forgetDropped(Connection home, CatalogScope scope, HomeDefinitions now, NodeBlueprint excerpt)
            throws SQLException {
        Set<Long> objects = scope.objects();
        if (objects == null
                || !objects.stream().allMatch(now::has)
                || excerpt.objects().stream().anyMatch(object -> object.kind() == ObjectKind.ROUTINE)) {
            SchemaSql.execute(home, "SELECT shardfold.forget_dropped()");
        }
    }

    /** An enum is hashed by its label. */
    private static void requireSameLabels(Connection home, NodeBlueprint before, NodeBlueprint after)
            throws SQLException {
        Map<Long, String> labels = new HashMap<>();
        after.objects().stream()
                .filter(object -> object.kind() == ObjectKind.LABEL)
                .forEach(label -> labels.put(label.id().oid(), label.name()));
        for (SchemaObject old : before.objects()) {
            if (old.kind() == ObjectKind.LABEL
                    && !labels.getOrDefault(old.id().oid(), old.name()).equals(old.name())) {
                List<String> tables = Rows.texts(home, SHARDED_BY_TYPE, old.parent());
                if (!tables.isEmpty()) {
                    throw Errors.refusal(
                            "label %s of %s cannot be renamed, because it decides which node holds rows of %s"
                                    .formatted(old.name(), old.target(), String.join(", ", tables)),
                            "Add the new label and UPDATE the rows to it, or call undistribute_table first.");
                }
            }
        }
    }

    /** A block can take a partition from one parent to another. If that made it local, the nodes would drop its rows. */
    private static void requireSamePlacement(Connection home, PlacedTable old, Optional<PlacedTable> now)
            throws SQLException {
        boolean same = now.isPresent()
                ? keyNumber(now.get()) == keyNumber(old)
                : Rows.test(home, "SELECT NOT EXISTS (SELECT FROM pg_catalog.pg_class WHERE oid = ?::oid)", old.oid());
        if (!same) {
            throw unlikeItsParent(old);
        }
    }

    private static void followKey(Connection home, PlacedTable table, PlacedTable.DistributionKey key)
            throws SQLException {
        List<String> name = Rows.texts(home, COLUMN_NAME, table.oid(), key.number());
        if (!name.isEmpty()) {
            Rows.run(home, "SELECT shardfold.follow_key_rename(?::oid, ?::name)", table.oid(), name.get(0));
        }
        if (HomeDefinitions.read(home)
                .table(table.oid())
                .filter(now -> keyNumber(now) == key.number())
                .isEmpty()) {
            throw Errors.refusal(
                    "column %s is the shard key of %s, and cannot be dropped or replaced"
                            .formatted(key.column(), table),
                    "Call undistribute_table first.");
        }
    }

    /** A partition that is detached keeps its rows on the nodes, and so stays what it was. */
    private static boolean placeIfDetached(Connection home, PlacedTable old) throws SQLException {
        boolean detached = Rows.test(home, DETACHED, old.oid());
        if (detached) {
            Rows.run(home, PLACE, old.oid(), old.isSharded() ? "sharded" : "reference", keyColumn(old));
        }
        return detached;
    }

    private static void attach(Connection home, PlacedTable table, Optional<PlacedTable> root) throws SQLException {
        if (root.isEmpty() || !Objects.equals(keyColumn(root.get()), keyColumn(table))) {
            throw unlikeItsParent(table);
        }
        Rows.run(home, PLACE, table.oid(), "local", null); // From now on it has its root's placement.
    }

    /** A local table that has just become a partition of a sharded one would hide its rows in a shell. */
    private static void requireEmpty(Connection home, PlacedTable table) throws SQLException {
        String query = "SELECT EXISTS (SELECT FROM %s)".formatted(table.sqlName());
        if (table.isSharded() && "t".equals(Guards.maintenance(home, () -> SchemaSql.ofAllRows(home, query)))) {
            throw Errors.refusal(
                    "local table %s has rows, and cannot become a partition of a sharded table"
                            .formatted(table.sqlName()),
                    "Attach it in an ALTER TABLE of its own, outside any DO block or function, or distribute it by the same key first.");
        }
    }

    private static SQLException unlikeItsParent(PlacedTable table) {
        return Errors.refusal(
                "%s can be a partition only of a table that is distributed in the same way".formatted(table),
                "Call undistribute_table first, or distribute the partitioned table by the same key.");
    }

    private static int keyNumber(PlacedTable table) {
        return table.key() == null ? 0 : table.key().number();
    }

    private static @Nullable String keyColumn(PlacedTable table) {
        return table.key() == null ? null : table.key().column();
    }
}
