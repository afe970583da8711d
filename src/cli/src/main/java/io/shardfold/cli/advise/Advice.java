package io.shardfold.cli.advise;

import io.shardfold.cli.advise.Schema.Column;
import io.shardfold.internal.metadata.Catalog;
import io.shardfold.internal.metadata.Rows;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** A layout for one database and what it will cost, as a script or as facts. */
public final class Advice {
    /**
     * All that was found out.
     *
     * @param obstacles why some tables are not where they would best be
     */
    record Findings(Schema schema, TableLayout layout, List<String> obstacles, List<Costs.Cost> costs, Skew skew) {}

    private final Findings findings;
    private final List<NodeAddress> nodes;

    private Advice(Findings findings, List<NodeAddress> nodes) {
        this.findings = findings;
        this.nodes = nodes;
    }

    /**
     * Reads the definitions and the rows, and changes nothing.
     *
     * @param database a connection to home alone, in autocommit
     * @param keys names of the key, as {@code column} or {@code table.column}; with none, it is chosen too
     * @param nodes those that the script should add
     * @param nodeCount how many nodes the skew is estimated for
     */
    public static Advice of(Connection database, List<String> keys, List<NodeAddress> nodes, int nodeCount)
            throws SQLException {
        refuseIfSharded(database);
        try (Rehearsal rehearsal = Rehearsal.begin(database)) {
            Schema schema = Schema.read(database);
            Census census = Census.of(database, schema);
            List<Column> named = keys.isEmpty() ? List.of(bestKey(schema)) : named(schema, keys);
            KeyChoice choice = new KeyChoice(
                    schema,
                    census,
                    named.stream().filter(key -> key.kind() != null).toList());
            choice.addDependents();
            Rehearsal.Result result = rehearsal.settle(schema, choice, census);
            TableLayout layout = result.layout();
            List<String> obstacles = Stream.concat(
                            named.stream().filter(key -> key.kind() == null).map(Advice::unfit),
                            result.obstacles().stream())
                    .toList();
            if (layout.keys().isEmpty()) {
                throw new SQLException(String.join("\n", obstacles));
            }
            List<Costs.Cost> costs = Costs.of(database, schema, census, result);
            Skew skew = Skew.estimate(database, schema, layout, nodeCount);
            return new Advice(new Findings(schema, layout, obstacles, costs, skew), nodes);
        }
    }

    /** Home holds only empty shells of sharded tables, so the sizes and the skew would be wrong. */
    private static void refuseIfSharded(Connection database) throws SQLException {
        if (Catalog.version(database) > 0 && Rows.test(database, "SELECT EXISTS (SELECT FROM shardfold.tables)")) {
            throw new SQLException("this database is sharded already. See shardfold status.");
        }
    }

    private static Column bestKey(Schema schema) throws SQLException {
        return KeyChoice.best(schema)
                .orElseThrow(() -> new SQLException("no foreign key suggests a shard key. Name one with --key."));
    }

    /** Of each table, the column that is named first. */
    private static List<Column> named(Schema schema, List<String> keys) throws SQLException {
        Map<String, Column> byTable = new LinkedHashMap<>();
        for (String key : keys) {
            List<Column> found = Stream.of(key, key.toLowerCase(Locale.ROOT))
                    .flatMap(name -> schema.columns().stream()
                            .filter(column ->
                                    name.equals(column.name()) || name.equals(column.table() + "." + column.name())))
                    .toList();
            if (found.isEmpty()) {
                throw new SQLException("no table has a column " + key);
            }
            found.forEach(column -> byTable.putIfAbsent(column.table(), column));
        }
        return List.copyOf(byTable.values());
    }

    private static String unfit(Column key) {
        return "%s cannot be sharded by %s (%s). A key must have a type that Shardfold can hash and a deterministic collation, and not be generated."
                .formatted(key.table(), key.name(), key.type());
    }

    public int obstacleCount() {
        return findings.obstacles().size();
    }

    public String script() {
        return new Script(findings, nodes).text();
    }

    /** The same advice as maps and lists. */
    public Map<String, Object> facts() {
        TableLayout layout = findings.layout();
        Map<String, String> sharded = new LinkedHashMap<>();
        layout.keys().forEach((table, key) -> sharded.put(table, key.name()));
        Map<String, Object> facts = new LinkedHashMap<>();
        facts.put("sharded", sharded);
        facts.put("reference", layout.references());
        facts.put("local", layout.local());
        facts.put(
                "claims",
                layout.claims(findings.schema()).stream()
                        .map(Schema.Index::name)
                        .toList());
        facts.put("obstacles", findings.obstacles());
        facts.put(
                "costs",
                findings.costs().stream()
                        .map(cost ->
                                new TreeMap<>(Map.of("kind", cost.kind(), "name", cost.name(), "cost", cost.cost())))
                        .toList());
        facts.put("skew", Math.round(findings.skew().fullestNode() * 100) / 100.0);
        facts.put("script", script());
        return facts;
    }
}
