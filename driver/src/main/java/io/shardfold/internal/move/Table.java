package io.shardfold.internal.move;

import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What moving a table's rows needs to know about it. A partitioned table is moved as its partitions.
 *
 * @param name its qualified name as SQL, which is the same on every server
 * @param root the partitioned table that it is part of, or its own name
 * @param columns the columns that travel; a server computes generated ones again
 * @param bucketSql the expression that gives a row's bucket, or null if every node holds every row
 * @param parents the names of the tables that its foreign keys refer to
 */
public record Table(
        String name,
        String root,
        List<String> columns,
        @Nullable String bucketSql,
        Set<String> parents) {
    private static final String DESCRIBE = """
            SELECT (pg_identify_object(c.tableoid, c.oid, 0)).identity,
                   (pg_identify_object(c.tableoid, coalesce(pg_partition_root(c.oid), c.oid), 0)).identity,
                   ARRAY(SELECT a.attname::text FROM pg_attribute a
                         WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped AND a.attgenerated = ''
                         ORDER BY a.attnum) AS columns,
                   ARRAY(SELECT DISTINCT (pg_identify_object(c.tableoid, k.confrelid, 0)).identity
                         FROM pg_constraint k WHERE k.conrelid = c.oid AND k.contype = 'f') AS parents
            FROM pg_class c
            WHERE c.oid = ?::regclass
            """;

    /** Reads the definition that this server has. */
    static Table read(Connection server, String name, @Nullable String bucketSql) throws SQLException {
        return Rows.one(
                server,
                DESCRIBE,
                row -> new Table(
                        row.getString(1),
                        row.getString(2),
                        Rows.strings(row, "columns"),
                        bucketSql,
                        Set.copyOf(Rows.strings(row, "parents"))),
                name);
    }

    /** The sharded tables that home or a node knows of, parents first. */
    public static List<Table> sharded(Connection server) throws SQLException {
        return placed(server, "sharded");
    }

    /** Those of them with these OIDs. */
    public static List<Table> sharded(Connection home, List<Long> oids) throws SQLException {
        return placed(home, "sharded AND relation = ANY (?::oid[])", (Object) oids.toArray(Long[]::new));
    }

    /** All that moves with a bucket: the rows of the tables that home calls sharded, and the node's claims. */
    static List<Table> byBucket(Connection home, Connection node) throws SQLException {
        List<Table> tables = new ArrayList<>(sharded(home));
        tables.add(read(node, "shardfold.claim", "bucket"));
        return tables;
    }

    /** The reference tables, parents first. */
    public static List<Table> reference(Connection home) throws SQLException {
        return placed(home, "NOT sharded");
    }

    /** Those of them with these OIDs. */
    public static List<Table> reference(Connection home, List<Long> oids) throws SQLException {
        return placed(home, "NOT sharded AND relation = ANY (?::oid[])", (Object) oids.toArray(Long[]::new));
    }

    private static List<Table> placed(Connection server, String condition, Object... parameters) throws SQLException {
        record Placed(String name, @Nullable String key) {}
        List<Table> tables = new ArrayList<>();
        for (Placed placed : Rows.query(
                server, """
                SELECT p.relation::regclass::text, p.key
                FROM shardfold.placed_tables() p JOIN pg_class c ON c.oid = p.relation
                WHERE %s AND c.relkind = 'r' ORDER BY c.oid
                """.formatted(condition), row -> new Placed(row.getString(1), row.getString(2)), parameters)) {
            tables.add(read(server, placed.name(), bucketOf(placed.key())));
        }
        return parentsFirst(tables);
    }

    private static @Nullable String bucketOf(@Nullable String key) {
        return key == null ? null : "shardfold.bucket(" + Quote.name(key) + ")";
    }

    /** The order in which to load. Where foreign keys form a cycle, {@link Quiet} defers the ones that point ahead. */
    private static List<Table> parentsFirst(List<Table> tables) {

        List<Table> ordered = new ArrayList<>();
        Set<String> seen = new HashSet<>();
        tables.forEach(table -> table.addAfterParents(tables, seen, ordered));
        return ordered;
    }

    private void addAfterParents(List<Table> tables, Set<String> seen, List<Table> ordered) {
        if (seen.add(name)) {
            for (Table other : tables) {
                if (parents.contains(other.name) || parents.contains(other.root)) {
                    other.addAfterParents(tables, seen, ordered);
                }
            }
            ordered.add(this);
        }
    }

    public static void lock(Connection server, List<Table> tables, String mode) throws SQLException {
        if (!tables.isEmpty()) {
            String roots = tables.stream().map(Table::root).distinct().collect(Collectors.joining(", "));
            Rows.run(server, "LOCK TABLE %s IN %s MODE".formatted(roots, mode));
        }
    }

    public static String[] names(List<Table> tables) {
        return tables.stream().map(Table::name).toArray(String[]::new);
    }

    /** {@code FROM} and {@code WHERE} for the rows in these buckets, in a form that {@link Scaffold}'s index serves. */
    String rowsIn(Collection<Integer> buckets) {
        String list = buckets.stream().map(String::valueOf).collect(Collectors.joining(","));
        return "FROM ONLY %s WHERE %s = ANY ('{%s}'::int[])".formatted(name, bucketSql, list);
    }

    String allRows() {
        return "FROM ONLY " + name;
    }
}
