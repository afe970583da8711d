package io.shardfold.internal.metadata;

import static java.util.stream.Collectors.groupingBy;

import io.shardfold.internal.metadata.Relation.Placement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The constraints of all tables as home lists them. Decides what each is worth to the planner, and how it is kept across nodes. */
public final class ConstraintRows {
    public record Table(RelationRow row, List<Column> columns) {
        boolean isSharded() {
            return row.placement() == Placement.SHARDED;
        }

        boolean isKey(String column) {
            return column.equals(row.keyColumn());
        }
    }

    /** An index is {@code plain} if it covers all rows, and compares only the columns in {@code compared}. */
    record IndexRow(
            long relation,
            String name,
            boolean primary,
            boolean dependable,
            boolean plain,
            List<String> compared,
            boolean partitioned,
            UniqueKey.@Nullable Claim claim) {
        static IndexRow read(ResultSet row) throws SQLException {
            List<String> compared = Rows.strings(row, "compared");
            return new IndexRow(
                    row.getLong("indrelid"),
                    row.getString("relname"),
                    row.getBoolean("indisprimary"),
                    row.getBoolean("dependable"),
                    !row.getBoolean("partial") && compared.size() == row.getInt("indnkeyatts"),
                    compared,
                    row.getBoolean("partitioned"),
                    row.getObject("key_id") == null
                            ? null
                            : new UniqueKey.Claim(
                                    row.getLong("key_id"),
                                    Set.copyOf(Rows.strings(row, "inputs")),
                                    UniqueKey.Timing.valueOf(row.getString("timing"))));
        }
    }

    record ForeignKeyRow(
            long relation,
            String name,
            List<String> columns,
            long parent,
            List<String> parentColumns,
            boolean dependable,
            ForeignKey.Enforcement enforcement,
            ForeignKey.Definition definition) {}

    /** A constraint that nothing checks. */
    record DeclarationRow(
            long relation,
            String name,
            String type,
            List<String> columns,
            boolean rely,
            long parent,
            List<String> parentColumns) {

        boolean isPrimaryKey() {
            return type.equals("PRIMARY KEY");
        }

        boolean promisesNotNull(Column column) {
            return rely && (isPrimaryKey() || type.equals("NOT NULL")) && columns.contains(column.name());
        }
    }

    private final Map<Long, List<IndexRow>> indexes;
    private final Map<Long, List<DeclarationRow>> declarations;
    private final Map<Long, List<ForeignKeyRow>> foreignKeys;

    ConstraintRows(List<IndexRow> indexes, List<ForeignKeyRow> foreignKeys, List<DeclarationRow> declarations) {
        this.declarations = declarations.stream().collect(groupingBy(DeclarationRow::relation));
        this.indexes = indexes.stream().collect(groupingBy(IndexRow::relation));
        this.foreignKeys = foreignKeys.stream().collect(groupingBy(ForeignKeyRow::relation));
    }

    List<Column> columns(Table table) {
        return table.columns().stream()
                .map(column -> column.withNotNull(isNotNull(table, column)))
                .toList();
    }

    private boolean isNotNull(Table table, Column column) {
        return !table.row().inherited()
                && (column.notNull()
                        || declarationsOf(table).stream().anyMatch(declared -> declared.promisesNotNull(column)));
    }

    private List<DeclarationRow> declarationsOf(Table table) {
        return declarations.getOrDefault(table.row().oid(), List.of());
    }

    List<UniqueKey> uniqueKeys(Table table) {
        List<UniqueKey> keys = new ArrayList<>();
        for (IndexRow index : indexes.getOrDefault(table.row().oid(), List.of())) {
            boolean claimed = table.isSharded() && index.compared().stream().noneMatch(table::isKey);
            // A partitioned index includes the partition key, so the claims of its partitions are enough.
            boolean holdsAcrossNodes = !claimed || index.claim() != null || index.partitioned();
            keys.add(new UniqueKey(
                    index.name(),
                    index.primary(),
                    index.plain() ? index.compared() : List.of(),
                    true,
                    index.dependable() && holdsAcrossNodes && !table.row().inherited(),
                    claimed,
                    claimed ? index.claim() : null));
        }
        for (DeclarationRow declared : declarationsOf(table)) {
            if (declared.isPrimaryKey() || declared.type().startsWith("UNIQUE")) {
                boolean trusted = declared.rely() && !table.row().inherited();
                keys.add(new UniqueKey(
                        declared.name(), declared.isPrimaryKey(), declared.columns(), false, trusted, false, null));
            }
        }
        return List.copyOf(keys);
    }

    List<ForeignKey> foreignKeys(Table table, Map<Long, Table> tables) {
        List<ForeignKey> keys = new ArrayList<>();
        for (ForeignKeyRow key : foreignKeys.getOrDefault(table.row().oid(), List.of())) {
            Table parent = tables.get(key.parent());
            if (parent != null) {
                boolean trusted = key.dependable()
                        && !table.row().inherited()
                        && !parent.row().inherited();
                keys.add(new ForeignKey(
                        key.name(),
                        key.columns(),
                        key.parent(),
                        key.parentColumns(),
                        trusted,
                        key.enforcement(),
                        key.definition()));
            }
        }
        for (DeclarationRow declared : declarationsOf(table)) {
            Table parent = tables.get(declared.parent());
            if (parent != null) {
                boolean trusted = declared.rely()
                        && !table.row().inherited()
                        && !parent.row().inherited();
                keys.add(new ForeignKey(
                        declared.name(),
                        declared.columns(),
                        declared.parent(),
                        declared.parentColumns(),
                        trusted,
                        ForeignKey.Enforcement.NONE,
                        ForeignKey.Definition.UNCHECKED));
            }
        }
        return List.copyOf(keys);
    }
}
