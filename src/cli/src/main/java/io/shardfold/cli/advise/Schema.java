package io.shardfold.cli.advise;

import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.SqlFile;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the advice needs to know about a database. Names of tables, keys and indexes are already quoted for SQL. */
record Schema(Map<String, Table> tables, List<ForeignKey> foreignKeys, List<Index> indexes) {
    /** The key kind is null if the column cannot be a shard key. */
    record Column(String name, String type, @Nullable KeyKind keyKind, boolean required) {}

    record Table(String name, long bytes, boolean inherits, List<Column> columns) {
        Optional<Column> column(String name) {
            return columns.stream().filter(column -> column.name().equals(name)).findFirst();
        }
    }

    record ForeignKey(String name, String child, List<String> childColumns, String parent, List<String> parentColumns) {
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
    record Index(String name, String table, boolean exclusion, List<String> columns) {}

    static Schema read(Connection database) throws SQLException {
        Map<String, Table> tables = new LinkedHashMap<>();
        Rows.query(database, sql("tables"), Schema::table).forEach(table -> tables.put(table.name(), table));
        List<ForeignKey> foreignKeys = Rows.query(
                database,
                sql("foreign-keys"),
                row -> new ForeignKey(
                        row.getString("name"),
                        row.getString("child"),
                        Rows.strings(row, "child_columns"),
                        row.getString("parent"),
                        Rows.strings(row, "parent_columns")));
        List<Index> indexes = Rows.query(
                database,
                sql("indexes"),
                row -> new Index(
                        row.getString("name"),
                        row.getString("relation"),
                        row.getBoolean("exclusion"),
                        Rows.strings(row, "columns")));
        return new Schema(
                tables,
                foreignKeys.stream()
                        .filter(key -> tables.containsKey(key.child()) && tables.containsKey(key.parent()))
                        .toList(),
                indexes);
    }

    Table table(String name) {
        return Objects.requireNonNull(tables.get(name), name);
    }

    Column column(String table, String name) {
        return table(table).column(name).orElseThrow();
    }

    Stream<Index> indexesOf(String table) {
        return indexes.stream().filter(index -> index.table().equals(table));
    }

    /** The given tables, each after those that it refers to, as far as cycles allow. */
    List<String> parentsFirst(Set<String> names) {
        List<String> order = new ArrayList<>();
        Set<String> unvisited = new HashSet<>(names);
        tables.keySet().forEach(name -> visit(name, unvisited, order));
        return order;
    }

    private void visit(String name, Set<String> unvisited, List<String> order) {
        if (unvisited.remove(name)) {
            foreignKeys.stream()
                    .filter(key -> key.child().equals(name))
                    .forEach(key -> visit(key.parent(), unvisited, order));
            order.add(name);
        }
    }

    private static Table table(ResultSet row) throws SQLException {
        List<String> names = Rows.strings(row, "names");
        List<String> types = Rows.strings(row, "types");
        List<String> kinds = Rows.strings(row, "key_kinds");
        List<String> required = Rows.strings(row, "required");
        List<Column> columns = IntStream.range(0, names.size())
                .mapToObj(i -> new Column(
                        names.get(i),
                        types.get(i),
                        kinds.get(i).isEmpty() ? null : KeyKind.named(kinds.get(i)),
                        required.contains(names.get(i))))
                .toList();
        return new Table(row.getString("name"), row.getLong("bytes"), row.getBoolean("inherits"), columns);
    }

    private static String sql(String name) {
        return SqlFile.read(Schema.class, name + ".sql");
    }
}
