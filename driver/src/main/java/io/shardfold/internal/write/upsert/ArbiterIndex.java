package io.shardfold.internal.write.upsert;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.SqlFile;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.common.BaseClauses;
import io.shardfold.internal.write.common.BoundWrite;
import io.shardfold.internal.write.common.KeyRouter;
import io.shardfold.internal.write.common.WriteContext;
import io.shardfold.internal.write.update.RowLocator;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A unique index that decides an ON CONFLICT clause, and the search of the nodes for the rows that clash under it.
 *
 * @param stored its key expressions, over a stored row
 * @param proposed the same over a row whose generated columns have not been computed
 */
record ArbiterIndex(String name, List<String> stored, List<String> proposed, String predicate, boolean nullsClash) {
    /**
     * What one proposed row clashes with.
     *
     * @param first the first proposed row with the same value, counted from 0
     * @param holder the stored row that has the value, or null
     * @param sameKey whether that row has the shard key that was proposed
     */
    record Clash(int first, @Nullable RowLocator holder, boolean sameKey) {
        private static Clash of(@Nullable String[] found) {
            return new Clash(
                    Integer.parseInt(found[RowLocator.WIDTH + 1]),
                    found[0] == null ? null : RowLocator.of(found),
                    "t".equals(found[RowLocator.WIDTH + 2]));
        }

        /** Of two answers about one row, the one that has found a holder. */
        private Clash or(Clash other) {
            return holder == null ? other : this;
        }
    }

    private static final String INFERRED = "Conflict Arbiter Indexes: ";

    /** The indexes that PostgreSQL chooses for the clause. */
    static List<ArbiterIndex> of(WriteContext context, BoundWrite bound, Write.OnConflict conflict)
            throws SQLException {
        List<ArbiterIndex> all = Rows.records(
                context.statement().describer(),
                SqlFile.read(ArbiterIndex.class, "arbiters.sql"),
                ArbiterIndex.class,
                bound.base().oid());
        if (conflict.keys().isEmpty() && conflict.constraint() == null) {
            return all;
        }
        Request explain = context.rewritten("EXPLAIN INSERT INTO %s DEFAULT VALUES %s DO NOTHING"
                .formatted(bound.intoBase(), new BaseClauses(bound).conflictTarget(conflict, true)));
        String inferred = context.askHome(explain).stream()
                .map(line -> String.valueOf(line[0]).strip())
                .filter(line -> line.startsWith(INFERRED))
                .map(line -> ", " + line.substring(INFERRED.length()) + ",")
                .collect(Collectors.joining());
        return all.stream()
                .filter(arbiter -> inferred.contains(", " + arbiter.name + ","))
                .toList();
    }

    /**
     * What each proposed row clashes with, by its position. It looks without locks first, so that only the nodes that
     * have a holder take part in the commit.
     *
     * @param proposed a query that gives each proposed row's {@code shardfold_number} and the table's columns
     * @param lock whether to lock the holders
     */
    Map<Integer, Clash> clashes(WriteContext context, Relation table, Request proposed, boolean lock)
            throws SQLException {
        List<Node> nodes = context.map().nodesWithRows();
        Map<Node, Map<Integer, Clash>> found = search(context, nodes, table, proposed, false);
        List<Node> holding = nodes.stream()
                .filter(node ->
                        found.getOrDefault(node, Map.of()).values().stream().anyMatch(clash -> clash.holder() != null))
                .toList();
        if (lock && !holding.isEmpty()) {
            found.putAll(search(context, holding, table, proposed, lock));
        }
        Map<Integer, Clash> clashes = new HashMap<>();
        found.values().forEach(ofNode -> ofNode.forEach((row, clash) -> clashes.merge(row, clash, Clash::or)));
        return clashes;
    }

    private Map<Node, Map<Integer, Clash>> search(
            WriteContext context, List<Node> nodes, Relation table, Request proposed, boolean lock)
            throws SQLException {
        Request query = proposed.with(
                Source.canonical(searchSql(table, proposed.source().canonical(), lock)));
        Map<Node, Request> queries = new LinkedHashMap<>();
        nodes.forEach(node -> queries.put(node, query));
        List<Result> results = lock
                ? context.lockOrder(queries).run()
                : context.statement().onEach(nodes, Access.READ, (node, connection) -> context.queries()
                        .send(connection, query));
        Map<Node, Map<Integer, Clash>> found = new LinkedHashMap<>();
        for (int i = 0; i < nodes.size(); i++) {
            Map<Integer, Clash> clashes = new HashMap<>();
            for (@Nullable String[] row : context.rowsOf(results.get(i))) {
                clashes.merge(Integer.parseInt(row[RowLocator.WIDTH]), Clash.of(row), Clash::or);
            }
            found.put(nodes.get(i), clashes);
        }
        return found;
    }

    /** A query that gives a row if two of these proposed rows have the same value. */
    String repeatedValueSql(String rows) {
        return "SELECT true FROM (%s) proposed WHERE %s GROUP BY %s HAVING count(*) > 1 LIMIT 1"
                .formatted(rows, canClash(), String.join(", ", proposed));
    }

    /** The condition that a proposed row has a value which the index keeps unique. */
    private String canClash() {
        StringJoiner all = new StringJoiner(" AND ").add("(" + predicate + ")");
        if (!nullsClash) {
            proposed.forEach(value -> all.add(value + " IS DISTINCT FROM NULL"));
        }
        return all.toString();
    }

    private String searchSql(Relation table, String rows, boolean lock) {
        String key = Quote.name(KeyRouter.of(table).column().name());
        StringJoiner values = new StringJoiner(", ");
        StringJoiner equal = new StringJoiner(" AND ").add("(" + predicate + ")");
        for (int i = 0; i < stored.size(); i++) {
            String value = "shardfold_wanted.shardfold_" + i;
            values.add(proposed.get(i) + " AS shardfold_" + i);
            if (nullsClash) {
                equal.add("(%1$s = %2$s OR %1$s IS NULL AND %2$s IS NULL)".formatted(stored.get(i), value));
            } else {
                equal.add(stored.get(i) + " = " + value);
            }
        }
        return """
                SELECT holder.*, shardfold_number - 1, shardfold_first - 1, holder.key IS NOT DISTINCT FROM shardfold_key
                FROM (SELECT shardfold_number, %1$s AS shardfold_key, %2$s,
                             min(shardfold_number) OVER (PARTITION BY %3$s) AS shardfold_first
                      FROM (%4$s) proposed WHERE %5$s ORDER BY shardfold_number) shardfold_wanted
                LEFT JOIN LATERAL (SELECT tableoid, ctid, %1$s AS key FROM %6$s WHERE %7$s%8$s) holder ON true
                WHERE holder.ctid IS NOT NULL OR shardfold_first <> shardfold_number""".formatted(
                        key,
                        values,
                        String.join(", ", proposed),
                        rows,
                        canClash(),
                        table.sqlName(),
                        equal,
                        lock ? " FOR NO KEY UPDATE" : "");
    }
}
