package io.shardfold.internal.move;

import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.lex.Lexer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What moving a table's rows needs to know about it. A partitioned table is moved as its partitions.
 *
 * @param name its qualified name as SQL, which is the same on every server
 * @param root the partitioned table that it is part of, or its own name
 * @param columns the columns that travel; a server computes generated ones again
 * @param xmlColumns those of them that hold xml
 * @param bucketSql the expression that gives a row's bucket, or null if every node holds every row
 * @param parents the names of the tables that its foreign keys refer to
 */
public record MovableTable(
        String name,
        String root,
        List<String> columns,
        List<String> xmlColumns,
        @Nullable String bucketSql,
        List<String> parents) {
    /** For the rows {@code (relation, bucket_sql)} of a query. */
    private static final String DESCRIBE = """
            SELECT (pg_identify_object(c.tableoid, c.oid, 0)).identity,
                   (pg_identify_object(c.tableoid, coalesce(pg_partition_root(c.oid), c.oid), 0)).identity,
                   ARRAY(SELECT a.attname::text FROM pg_attribute a
                         WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped AND a.attgenerated = ''
                         ORDER BY a.attnum),
                   ARRAY(SELECT a.attname::text FROM pg_attribute a
                         WHERE a.attrelid = c.oid AND a.attnum > 0 AND shardfold.holds_xml(a.atttypid)),
                   t.bucket_sql,
                   ARRAY(SELECT DISTINCT (pg_identify_object(c.tableoid, k.confrelid, 0)).identity
                         FROM pg_constraint k WHERE k.conrelid = c.oid AND k.contype = 'f')
            FROM (%s) t (relation, bucket_sql) JOIN pg_class c ON c.oid = t.relation
            WHERE c.relkind = 'r' ORDER BY c.oid""";

    private static final String PLACED = """
            SELECT relation, shardfold.bucket_function(relation, key) || '(' || quote_ident(key) || ')'
            FROM shardfold.placed_tables()
            WHERE sharded = ? AND coalesce(relation = ANY (?::oid[]), true)""";

    /** Equal for tables with the same rows in any order. */
    public record Digest(long rows, String hash) {}

    /** The sharded tables that home or a node knows of, or those of them with these OIDs, parents first. */
    public static List<MovableTable> sharded(Connection server, @Nullable List<Long> oids) throws SQLException {
        return placed(server, true, oids);
    }

    /** These tables on home with their partitions, as OIDs. */
    public static List<Long> family(Connection home, List<Long> roots) throws SQLException {
        String query = "SELECT oid FROM shardfold.with_partitions(?::oid[]::regclass[])";
        return Rows.query(home, query, row -> row.getLong(1), (Object) roots.toArray(Long[]::new));
    }

    /** The reference tables, or those of them with these OIDs. */
    public static List<MovableTable> reference(Connection home, @Nullable List<Long> oids) throws SQLException {
        return placed(home, false, oids);
    }

    /** All that moves with a bucket: the rows of the tables that home calls sharded, and the node's claims. */
    static List<MovableTable> byBucket(Connection home, Connection node) throws SQLException {
        List<MovableTable> tables = new ArrayList<>(sharded(home, null));
        tables.addAll(Rows.records(
                node,
                DESCRIBE.formatted(
                        "SELECT unnest('{shardfold.claim, shardfold.provisional_claim}'::regclass[]), 'bucket'"),
                MovableTable.class));
        return tables;
    }

    private static List<MovableTable> placed(Connection server, boolean sharded, @Nullable List<Long> oids)
            throws SQLException {
        Long[] wanted = oids == null ? null : oids.toArray(Long[]::new);
        return parentsFirst(Rows.records(server, DESCRIBE.formatted(PLACED), MovableTable.class, sharded, wanted));
    }

    /** The order in which to load. Where foreign keys form a cycle, {@link RawRows} defers the ones that point ahead. */
    private static List<MovableTable> parentsFirst(List<MovableTable> tables) {

        List<MovableTable> ordered = new ArrayList<>();
        Set<String> seen = new HashSet<>();
        tables.forEach(table -> table.addAfterParents(tables, seen, ordered));
        return ordered;
    }

    private void addAfterParents(List<MovableTable> tables, Set<String> seen, List<MovableTable> ordered) {
        if (seen.add(name)) {
            for (MovableTable other : tables) {
                if (parents.contains(other.name) || parents.contains(other.root)) {
                    other.addAfterParents(tables, seen, ordered);
                }
            }
            ordered.add(this);
        }
    }

    public static void lock(Connection server, List<MovableTable> tables, String mode) throws SQLException {
        if (!tables.isEmpty()) {
            Rows.run(server, lockSql(roots(tables), mode));
        }
    }

    public static String lockSql(List<String> names, String mode) {
        return "LOCK TABLE %s IN %s MODE".formatted(String.join(", ", names), mode);
    }

    public static List<String> roots(List<MovableTable> tables) {
        return tables.stream().map(MovableTable::root).distinct().toList();
    }

    public static String[] names(List<MovableTable> tables) {
        return tables.stream().map(MovableTable::name).toArray(String[]::new);
    }

    /** {@code FROM} and {@code WHERE} for the rows in these buckets, in a form that the {@link MoveIndexes} serve. */
    String rowsIn(Collection<Integer> buckets) {
        String list = buckets.stream().map(String::valueOf).collect(Collectors.joining(","));
        return "FROM ONLY %s WHERE %s = ANY ('{%s}'::int[]) AND %s".formatted(name, bucketSql, list, spanning(buckets));
    }

    /** A condition for these buckets and those between them. */
    String spanning(Collection<Integer> buckets) {
        return "%s BETWEEN %d AND %d".formatted(bucketSql, Collections.min(buckets), Collections.max(buckets));
    }

    /** Its schema's name, as SQL. */
    public String schema() {
        return name.substring(0, Lexer.lex(name).get(0).end());
    }

    /** The query for the columns that travel. */
    public String select(String from) {
        return "SELECT " + exactValues("") + " " + from;
    }

    /** Those columns, each after the prefix, in a form whose text gives the same values back. */
    public String exactValues(String prefix) {
        return SqlText.list(columns, column -> {
            String value = prefix + Quote.name(column);
            return xmlColumns.contains(column) ? "shardfold.text_with_xml(" + value + ")" : value;
        });
    }

    /** The same table under the name that it has elsewhere. */
    public MovableTable renamed(UnaryOperator<String> naming) {
        return new MovableTable(
                naming.apply(name),
                naming.apply(root),
                columns,
                xmlColumns,
                bucketSql,
                parents.stream().map(naming).toList());
    }

    public String allRows() {
        return "FROM ONLY " + name;
    }

    /** Whether a server's table is whole enough to be asked the next two questions. */
    public boolean hasColumnsOn(Connection server) throws SQLException {
        return Rows.test(server, """
                SELECT coalesce(array_agg(attname::text) @> ?::text[], false)
                FROM pg_attribute WHERE attrelid = to_regclass(?)
                """, columns.toArray(String[]::new), name);
    }

    /** Whether a server has just these columns, in this order, so that the text of a whole row means the same there. */
    public boolean isInOrderOn(Connection server) throws SQLException {
        return columns.equals(Rows.texts(server, """
                SELECT attname FROM pg_attribute
                WHERE attrelid = to_regclass(?) AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum
                """, name));
    }

    /** Counts a server's rows of other buckets than these, whatever guards and policies would hide. */
    public long rowsOutside(Connection server, List<Integer> buckets) throws SQLException {
        String query = "SELECT count(*) FROM (SELECT %s %s) r (bucket) WHERE bucket NOT IN (SELECT unnest(?::int[]))"
                .formatted(bucketSql, allRows());
        Object owned = buckets.toArray(Integer[]::new);
        return RawRows.reading(server, List.of(this), () -> Rows.one(server, query, row -> row.getLong(1), owned));
    }

    public Digest digestOn(Connection server) throws SQLException {
        String query = "SELECT count(*), coalesce(sum(hashtextextended(ROW(%s)::text COLLATE \"C\", 0)), 0) %s"
                .formatted(Quote.names(columns), allRows());
        return RawRows.reading(server, List.of(this), () -> Rows.records(server, query, Digest.class)
                .get(0));
    }
}
