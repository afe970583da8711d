package io.shardfold.cli.advise;

import io.shardfold.cli.text.Amounts;
import io.shardfold.internal.metadata.Catalog;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** A layout for one database, as a script or as facts. */
public final class Advice {
    private static final long LARGE_TABLE = 1L << 30;

    private final Schema schema;
    private final TableLayout layout;
    private final Skew skew;
    private final List<NodeAddress> nodes;
    private final int nodeCount;

    private Advice(Schema schema, TableLayout layout, Skew skew, List<NodeAddress> nodes, int nodeCount) {
        this.schema = schema;
        this.layout = layout;
        this.skew = skew;
        this.nodes = nodes;
        this.nodeCount = nodeCount;
    }

    /**
     * Reads the schema, and a sample of the keys.
     *
     * @param nodes those that the script should add
     * @param nodeCount how many nodes the skew is estimated for
     */
    public static Advice of(Connection database, List<String> keys, List<NodeAddress> nodes, int nodeCount)
            throws SQLException {
        refuseIfSharded(database);
        Schema schema = Schema.read(database);
        TableLayout layout = new TableLayout(schema, keys);
        if (layout.keys().isEmpty()) {
            throw new SQLException(
                    layout.obstacles().isEmpty()
                            ? "no table has a column " + String.join(" or ", keys)
                            : layout.obstacles().get(0).problem());
        }
        return new Advice(schema, layout, Skew.estimate(database, schema, layout, nodeCount), nodes, nodeCount);
    }

    /** Home holds only empty shells of sharded tables, so the sizes and the skew would be wrong. */
    private static void refuseIfSharded(Connection database) throws SQLException {
        if (Catalog.version(database) > 0
                && !Rows.query(database, "SELECT FROM shardfold.tables", row -> true)
                        .isEmpty()) {
            throw new SQLException("this database is sharded already. See shardfold status.");
        }
    }

    public int obstacleCount() {
        return (int) layout.obstacles().stream()
                .filter(obstacle -> !obstacle.remedy().isEmpty())
                .count();
    }

    public String script() {
        List<String> lines = new ArrayList<>();
        lines.add(comment("Read this script, then run it with: shardfold sql -f FILE"));
        lines.add(comment("The tables are locked while their rows move. If a step fails, they stay as they were."));
        lines.add(comment(skewSentence()));
        section(
                lines,
                "The nodes. Each needs an empty database, and max_prepared_transactions above 0.",
                nodes.isEmpty()
                        ? List.of(comment("SELECT shardfold_add_node('host', 5432);"))
                        : nodes.stream().map(NodeAddress::addCall).toList());
        lines.add("\nBEGIN;");
        layout.obstacles().forEach(obstacle -> {
            lines.add("\n" + comment("OBSTACLE: " + obstacle.problem()));
            lines.addAll(obstacle.remedy());
        });
        section(
                lines,
                "One statement moves them all, so that no foreign key is ever left between home and a node.",
                placements());
        lines.add("\nCOMMIT;\nANALYZE;");
        section(
                lines,
                "These unique keys omit the shard key, so they need claims: an insert also writes to a second node.",
                layout.claims().stream()
                        .map(index -> comment("  " + index.name() + " on " + index.table()))
                        .toList());
        section(
                lines,
                "Left on home. If queries join one to sharded tables, create_reference_table makes them faster.",
                layout.local().stream()
                        .map(table -> comment("  " + table + " (" + sizeOf(table) + ")"))
                        .toList());
        return String.join("\n", lines);
    }

    /** The same advice as maps and lists. */
    public Map<String, Object> facts() {
        Map<String, String> sharded = new LinkedHashMap<>();
        layout.keys().forEach((table, key) -> sharded.put(table, key.name()));
        Map<String, Object> facts = new LinkedHashMap<>();
        facts.put("sharded", sharded);
        facts.put("reference", layout.references());
        facts.put("local", layout.local());
        facts.put("claims", layout.claims().stream().map(Schema.Index::name).toList());
        facts.put(
                "obstacles",
                layout.obstacles().stream().map(TableLayout.Obstacle::problem).toList());
        facts.put("skew", Math.round(skew.fullestNode() * 100) / 100.0);
        facts.put("script", script());
        return facts;
    }

    private String skewSentence() {
        if (skew.largestKey() == null) {
            return "The tables are empty, so there is no skew to estimate.";
        }
        return String.format(
                Locale.ROOT,
                "Expected skew on %s: the fullest holds %.2f times the mean. The largest key, %s, has %.1f%% of the rows.",
                Amounts.count(nodeCount, "node"),
                skew.fullestNode(),
                skew.largestKey(),
                100 * skew.largestKeyShare());
    }

    private List<String> placements() {
        Map<String, String> remarksByCall = new LinkedHashMap<>();
        for (String table : layout.references()) {
            String warning = schema.table(table).bytes() > LARGE_TABLE ? ", which is a lot" : "";
            remarksByCall.put(
                    "create_reference_table(%s)".formatted(Quote.literal(table)),
                    sizeOf(table) + " on every node" + warning);
        }
        layout.keys()
                .forEach((table, key) -> remarksByCall.put(
                        "create_distributed_table(%s, %s)".formatted(Quote.literal(table), Quote.literal(key.name())),
                        sizeOf(table)));
        List<String> lines = new ArrayList<>();
        remarksByCall.forEach((call, remark) -> lines.add((lines.isEmpty() ? "SELECT " : "       ")
                + call
                + (lines.size() == remarksByCall.size() - 1 ? ";  " : ",  ")
                + comment(remark)));
        return lines;
    }

    private String sizeOf(String table) {
        return Amounts.size(schema.table(table).bytes());
    }

    private static void section(List<String> lines, String title, List<String> body) {
        if (!body.isEmpty()) {
            lines.add("\n" + comment(title));
            lines.addAll(body);
        }
    }

    /** A name or a key may hold a line break, after which the rest would run as SQL. */
    private static String comment(String text) {
        return "-- " + text.replaceAll("\\R", " ");
    }
}
