package io.shardfold.cli.advise;

import io.shardfold.cli.advise.Schema.Column;
import io.shardfold.cli.advise.Schema.Link;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Carries a shard key along foreign keys: {@code l_orderkey} refers to {@code o_orderkey}, so it is the same key. Where a
 * table has it in several columns, as {@code order_line} has its own warehouse and its supplier, the one wins that sends
 * the fewest inserts to a second node.
 */
final class KeyChoice {
    /** A table counts as this large at least, so that an empty schema is judged by its number of foreign keys. */
    private static final long LEAST_BYTES = 1 << 20;

    /**
     * @param otherNodes how many other nodes an insert uses on average, for its parents and its claims
     * @param distance the foreign keys between it and a column that was named
     */
    private record Candidate(Column column, double otherNodes, int distance) {}

    private final Schema schema;
    private final Census census;
    private final Map<String, Candidate> chosen = new HashMap<>();

    /** @param named at most one column of each table */
    KeyChoice(Schema schema, Census census, List<Column> named) throws SQLException {
        this.schema = schema;
        this.census = census;
        named.forEach(column -> chosen.put(column.table(), new Candidate(column, 0, 0)));
        List<String> order = schema.parentsFirst();
        for (int known = -1; known < chosen.size(); ) {
            known = chosen.size();
            for (int i = order.size() - 1; i >= 0; i--) {
                takeFromChildren(order.get(i));
            }
            for (String table : order) {
                takeFromParents(table, link -> keyOf(link.parent()).flatMap(key -> link.childColumnFor(key.name())));
            }
        }
    }

    /** The column whose key keeps most foreign keys on one node, each weighed by the size of its table. */
    static Optional<Column> best(Schema schema) throws SQLException {
        Column best = null;
        long most = 0;
        List<Column> candidates = schema.links().stream()
                .map(link -> schema.column(link.parent(), link.parentColumns().get(0)))
                .filter(column -> column.kind() != null)
                .distinct()
                .toList();
        for (Column column : candidates) {
            long kept = new KeyChoice(schema, Census.NONE, List.of(column)).bytesKeptTogether();
            if (kept > most) {
                best = column;
                most = kept;
            }
        }
        return Optional.ofNullable(best);
    }

    /**
     * Shards the tables that lack the key, but each of whose rows belongs to a sharded one, by the column that says which.
     * Those that others refer to are better copied.
     */
    void addDependents() throws SQLException {
        Set<String> lookedUp = schema.links().stream()
                .filter(link -> chosen.containsKey(link.child()))
                .map(Link::parent)
                .collect(Collectors.toSet());
        for (String table : schema.parentsFirst()) {
            if (!lookedUp.contains(table)) {
                takeFromParents(table, link -> keyOf(link.parent())
                        .map(key -> link.childColumnFor(key.name())
                                .orElse(link.childColumns().get(0)))
                        .filter(name -> schema.column(table, name).required()));
            }
        }
    }

    Optional<Column> keyOf(String table) {
        return Optional.ofNullable(chosen.get(table)).map(Candidate::column);
    }

    /** {@code tenant_id} refers to {@code tenants.id}. If a row also refers to some other tenant, {@code tenants} is better copied. */
    private void takeFromChildren(String table) {
        List<Link> links = schema.linksTo(table).stream()
                .filter(link -> chosen.containsKey(link.child()) || link.child().equals(table))
                .toList();
        Set<Optional<String>> columns = links.stream()
                .map(link -> keyOf(link.child()).flatMap(key -> link.parentColumnFor(key.name())))
                .collect(Collectors.toSet());
        if (!chosen.containsKey(table) && columns.size() == 1) {
            columns.iterator()
                    .next()
                    .map(name -> schema.column(table, name))
                    .filter(column -> column.kind() != null)
                    .ifPresent(column -> chosen.put(
                            table,
                            new Candidate(column, 0, distance(links.get(0).child()) + 1)));
        }
    }

    private void takeFromParents(String table, Function<Link, Optional<String>> offer) throws SQLException {
        if (chosen.containsKey(table)) {
            return;
        }
        List<Candidate> candidates = new ArrayList<>();
        for (Link link : schema.linksFrom(table)) {
            Column column =
                    offer.apply(link).map(name -> schema.column(table, name)).orElse(null);
            if (column != null && column.kind() != null) {
                candidates.add(new Candidate(column, otherNodes(column), distance(link.parent()) + 1));
            }
        }
        candidates.stream()
                .min(Comparator.comparingDouble(Candidate::otherNodes)
                        .thenComparing(candidate -> !schema.leadsPrimaryKey(candidate.column()))
                        .thenComparing(candidate -> !candidate.column().required())
                        .thenComparingInt(Candidate::distance))
                .ifPresent(candidate -> chosen.put(table, candidate));
    }

    private double otherNodes(Column key) throws SQLException {
        long rows = 1;
        long apart = 0;
        for (Link link : schema.linksFrom(key.table())) {
            Optional<Column> parentKey = keyOf(link.parent());
            if (parentKey.isPresent()) {
                Census.Count count = census.count(link, key, parentKey.get());
                rows = Math.max(rows, count.rows());
                apart += count.apart();
            }
        }
        return schema.indexesWithout(key).size() + (double) apart / rows;
    }

    private long bytesKeptTogether() {
        return schema.links().stream()
                .filter(link -> keyOf(link.parent())
                        .flatMap(key -> link.childColumnFor(key.name()))
                        .filter(name -> keyOf(link.child()).map(Column::name).equals(Optional.of(name)))
                        .isPresent())
                .mapToLong(
                        link -> Math.max(LEAST_BYTES, schema.table(link.child()).bytes()))
                .sum();
    }

    private int distance(String table) {
        return Objects.requireNonNull(chosen.get(table)).distance();
    }
}
