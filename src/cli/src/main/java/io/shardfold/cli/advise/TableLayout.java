package io.shardfold.cli.advise;

import io.shardfold.cli.advise.Schema.Column;
import io.shardfold.internal.metadata.RoutineBody;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.code.Uses;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Where each table goes. Parents come before their children.
 *
 * @param keys the sharded tables, each with its key
 */
record TableLayout(Map<String, Column> keys, List<String> references, List<String> local) {
    /**
     * Shards the tables that have a key, and copies to every node what those refer to or look up. The rest stays on home.
     *
     * @param code a map of the database, by which the tables that policies and checks read are found
     * @param unshardable tables that are at most copied
     * @param uncopyable tables that are never copied
     */
    static TableLayout of(
            Schema schema, KeyChoice choice, ShardMap code, Set<String> unshardable, Set<String> uncopyable) {
        List<String> order = schema.parentsFirst();
        Map<String, Column> keys = new LinkedHashMap<>();
        order.stream().filter(table -> !unshardable.contains(table)).forEach(table -> choice.keyOf(table)
                .ifPresent(key -> keys.put(table, key)));
        Set<String> onNodes = new HashSet<>(keys.keySet());
        for (Deque<String> unvisited = new ArrayDeque<>(onNodes); !unvisited.isEmpty(); ) {
            String table = unvisited.remove();
            Stream.concat(schema.linksFrom(table).stream().map(Schema.Link::parent), lookups(schema, code, table))
                    .filter(needed -> !uncopyable.contains(needed) && onNodes.add(needed))
                    .forEach(unvisited::add);
        }
        return new TableLayout(
                keys,
                order.stream()
                        .filter(table -> onNodes.contains(table) && !keys.containsKey(table))
                        .toList(),
                schema.tables().keySet().stream()
                        .filter(table -> !onNodes.contains(table))
                        .toList());
    }

    /** The unique indexes that no node can check alone. */
    List<Schema.Index> claims(Schema schema) {
        return keys.values().stream()
                .flatMap(key -> schema.indexesWithout(key).stream())
                .toList();
    }

    /** How the rows of a foreign key lie. Only those of a sharded table are counted. */
    Census.Count count(Schema.Link link, Census census) throws SQLException {
        Column childKey = keys.get(link.child());
        return childKey == null ? Census.Count.NOTHING : census.count(link, childKey, keys.get(link.parent()));
    }

    /** The tables that a table's policies and checks read, also through functions and views. */
    private static Stream<String> lookups(Schema schema, ShardMap code, String table) {
        List<String> texts = new ArrayList<>(schema.table(table).conditions());
        Set<Long> read = new HashSet<>();
        for (int i = 0; i < texts.size(); i++) {
            for (Uses uses : code.code().withViews(Uses.of(texts.get(i)))) {
                code.namedBy(uses).forEach(relation -> read.add(relation.root()));
                code.possiblyCalledBy(uses)
                        .flatMap(routine -> routine.bodies().stream())
                        .map(RoutineBody::text)
                        .filter(text -> !texts.contains(text))
                        .forEach(texts::add);
            }
        }
        return read.stream().flatMap(oid -> schema.table(oid).stream()).map(Schema.Table::name);
    }
}
