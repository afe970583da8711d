package io.shardfold.cli.advise;

import io.shardfold.cli.advise.Schema.Table;
import io.shardfold.cli.text.Amounts;
import io.shardfold.internal.metadata.Quote;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Writes the advice as SQL with comments. Each statement does nothing if it has run before. */
final class Script {
    private static final long LARGE_TABLE = 1L << 30;

    private final Advice.Findings findings;
    private final TableLayout layout;
    private final List<NodeAddress> nodes;
    private final StringJoiner lines = new StringJoiner("\n");

    Script(Advice.Findings findings, List<NodeAddress> nodes) {
        this.findings = findings;
        this.layout = findings.layout();
        this.nodes = nodes;
    }

    String text() {
        lines.add(comment("Read this script, then run it with: shardfold sql -f FILE"));
        lines.add(comment("It drops nothing and adds no column, and can be run again."));
        lines.add(comment(skewSentence(findings.skew())));
        findings.obstacles().forEach(obstacle -> lines.add("\n" + comment("OBSTACLE: " + obstacle)));
        list(
                "This role cannot see all rows of these tables, so they were not checked.",
                placed(table -> !table.readable()));
        list("This role does not own these tables. Run the script as one that does.", placed(table -> !table.owned()));
        section(
                "The nodes. Each needs an empty database, and max_prepared_transactions above 0.",
                nodes.isEmpty()
                        ? List.of(
                                comment("If there is none yet, the rows stay on home until one statement adds them:"),
                                comment("SELECT shardfold_add_node('host1', 5432), shardfold_add_node('host2', 5432);"))
                        : nodes.stream().map(NodeAddress::addStatement).toList());
        section("The tables are locked while their rows move. If that fails, they stay as they were.", placements());
        lines.add("\nANALYZE;");
        list(
                "Left on home. If queries join one to sharded tables, create_reference_table makes them faster.",
                layout.local().stream().map(table -> table + " (" + sizeOf(table) + ")"));
        findings.costs().stream()
                .collect(Collectors.groupingBy(Costs.Cost::kind, LinkedHashMap::new, Collectors.toList()))
                .forEach((kind, costs) -> list(
                        "What each %s will cost:".formatted(kind),
                        costs.stream().map(cost -> cost.name() + ": " + cost.cost() + ".")));
        return lines.toString();
    }

    private static String skewSentence(Skew skew) {
        if (skew.largestKey() == null) {
            return "There are no rows from which to estimate the skew.";
        }
        return String.format(
                Locale.ROOT,
                "Expected skew on %s: the fullest holds %.2f times the mean. The largest key, %s, has %.1f%% of the rows.",
                Amounts.count(skew.nodes(), "node"),
                skew.fullestNode(),
                skew.largestKey(),
                100 * skew.largestKeyShare());
    }

    /** One statement places all tables or none, so any one of them tells whether it has run. */
    private List<String> placements() {
        Map<String, String> remarksByCall = new LinkedHashMap<>();
        for (String table : layout.references()) {
            String warning = findings.schema().table(table).bytes() > LARGE_TABLE ? ", which is a lot" : "";
            remarksByCall.put(
                    "create_reference_table(%s)".formatted(Quote.literal(table)),
                    sizeOf(table) + " on every node" + warning);
        }
        layout.keys()
                .forEach((table, key) -> remarksByCall.put(
                        "create_distributed_table(%s, %s)".formatted(Quote.literal(table), Quote.literal(key.name())),
                        sizeOf(table)));
        List<String> statement = new ArrayList<>();
        remarksByCall.forEach((call, remark) -> statement.add((statement.isEmpty() ? "SELECT " : "       ")
                + call
                + (statement.size() == remarksByCall.size() - 1 ? "  " : ",  ")
                + comment(remark)));
        statement.add("WHERE NOT EXISTS (SELECT FROM shardfold.wanted_placement WHERE relation = %s::regclass);"
                .formatted(Quote.literal(layout.keys().keySet().iterator().next())));
        return statement;
    }

    private Stream<String> placed(Predicate<Table> test) {
        return findings.schema().tables().values().stream()
                .filter(table -> !layout.local().contains(table.name()) && test.test(table))
                .map(Table::name);
    }

    private String sizeOf(String table) {
        return Amounts.size(findings.schema().table(table).bytes());
    }

    private void list(String title, Stream<String> items) {
        section(title, items.map(item -> comment("  " + item)).toList());
    }

    private void section(String title, List<String> body) {
        if (!body.isEmpty()) {
            lines.add("\n" + comment(title));
            body.forEach(lines::add);
        }
    }

    /** A name or a key may hold a line break, after which the rest would run as SQL. */
    private static String comment(String text) {
        return "-- " + text.replaceAll("\\R", " ");
    }
}
