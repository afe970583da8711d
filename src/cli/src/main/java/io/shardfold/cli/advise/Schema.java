package io.shardfold.cli.advise;

import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.SqlFile;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the advice needs to know about a database. Names of tables and indexes are already quoted for SQL. */
record Schema(Map<String, Table> tables, List<Column> columns, List<Link> links, List<Index> indexes) {
    /**
     * @param readable whether this role sees all its rows
     * @param conditions the expressions of its policies and checks
     */
    record Table(long oid, String name, long bytes, boolean owned, boolean readable, List<String> conditions) {}

    /** @param kind null if it cannot be a shard key */
    record Column(
            String table,
            String name,
            String type,
            @Nullable String kind,
            boolean required) {}

    /**
     * A foreign key.
     *
     * @param holder the child, or the one partition of it that has the key
     */
    record Link(
            long oid,
            String name,
            String child,
            List<String> childColumns,
            String parent,
            List<String> parentColumns,
            String holder,
            boolean validated) {
        Optional<String> childColumnFor(String parentColumn) {
            return counterpart(parentColumn, parentColumns, childColumns);
        }

        Optional<String> parentColumnFor(String childColumn) {
            return counterpart(childColumn, childColumns, parentColumns);
        }

        private static Optional<String> counterpart(String column, List<String> side, List<String> otherSide) {
            return side.contains(column) ? Optional.of(otherSide.get(side.indexOf(column))) : Optional.empty();
        }
    }

    /** A unique index or an exclusion constraint. */
    record Index(String name, String table, boolean primary, List<String> columns) {}

    /** The database must have the catalog. */
    static Schema read(Connection database) throws SQLException {
        Map<String, Table> tables = new LinkedHashMap<>();
        Rows.records(database, sql("tables"), Table.class).forEach(table -> tables.put(table.name(), table));
        return new Schema(
                tables,
                Rows.records(database, sql("columns"), Column.class).stream()
                        .filter(column -> tables.containsKey(column.table()))
                        .toList(),
                Rows.records(database, sql("foreign-keys"), Link.class).stream()
                        .filter(link -> tables.containsKey(link.child()) && tables.containsKey(link.parent()))
                        .toList(),
                Rows.records(database, sql("indexes"), Index.class));
    }

    Table table(String name) {
        return Objects.requireNonNull(tables.get(name), name);
    }

    Optional<Table> table(long oid) {
        return tables.values().stream().filter(table -> table.oid() == oid).findFirst();
    }

    Column column(String table, String name) {
        return columns.stream()
                .filter(column -> column.table().equals(table) && column.name().equals(name))
                .findFirst()
                .orElseThrow();
    }

    List<Link> linksFrom(String child) {
        return links.stream().filter(link -> link.child().equals(child)).toList();
    }

    List<Link> linksTo(String parent) {
        return links.stream().filter(link -> link.parent().equals(parent)).toList();
    }

    /** The indexes that no node could check alone if this were the shard key. */
    List<Index> indexesWithout(Column key) {
        return indexes.stream()
                .filter(index ->
                        index.table().equals(key.table()) && !index.columns().contains(key.name()))
                .toList();
    }

    boolean leadsPrimaryKey(Column column) {
        return indexes.stream()
                .anyMatch(index -> index.primary()
                        && index.table().equals(column.table())
                        && index.columns().indexOf(column.name()) == 0);
    }

    /** All tables, each after those that it refers to, as far as cycles allow. */
    List<String> parentsFirst() {
        List<String> order = new ArrayList<>();
        Set<String> visited = new HashSet<>();
        tables.keySet().forEach(name -> visit(name, visited, order));
        return order;
    }

    private void visit(String name, Set<String> visited, List<String> order) {
        if (visited.add(name)) {
            linksFrom(name).forEach(link -> visit(link.parent(), visited, order));
            order.add(name);
        }
    }

    static String sql(String name) {
        return SqlFile.read(Schema.class, name + ".sql");
    }
}
