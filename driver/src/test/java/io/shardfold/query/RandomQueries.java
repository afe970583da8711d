package io.shardfold.query;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.StringJoiner;
import java.util.stream.Stream;

/**
 * Nested queries over {@link RandomSchema}. Each has exactly one right answer: LIMIT and DISTINCT ON sort by all
 * columns, and windows and aggregates do not depend on the order of equal rows.
 *
 * <p>Every query returns {@code k}, {@code x}, {@code t} and {@code id}. Choices lean toward {@code k}, the shard key
 * of most tables, so that many queries can be pushed down and many only nearly. Some set traps for a rewrite: COLLATE,
 * two spellings of one expression, and names like those that the planner invents.
 */
final class RandomQueries {
    private static final List<String> NUMBERS = List.of("k", "k", "k", "k", "x", "id");

    private static final List<String> PLANNER_LABELS =
            List.of("\"#\"", "\"#1#\"", "\"#found\"", "\"#table 1\"", "shardfold_stage", "u", "groups", "one");
    private static final List<String> PLANNER_COLUMNS =
            List.of("\"#\"", "\"#0\"", "\"#1\"", "\"#2\"", "c0", "c1", "ordinality", "\"#key\"");

    /** Pairs of texts that PostgreSQL takes for one expression over a number. */
    private static final List<List<String>> SPELLINGS = List.of(
            List.of("%s", "(%s)"),
            List.of("%s %% 3", "(%s) %% 03"),
            List.of("%s + 1", "%s + 01"),
            List.of("%s::text", "CAST(%s AS text)"),
            List.of("%s::numeric", "\"numeric\"(%s)"),
            List.of("abs(%s)", "pg_catalog.abs(%s)"));

    private final SplittableRandom random;
    private final List<String> unusedLabels = new ArrayList<>();
    private final List<String> ctes = new ArrayList<>();
    private int aliases;

    /** What an expression can name: the labels of its own FROM clause, and those of the blocks around it. */
    private record Labels(List<String> own, List<String> outer) {
        List<String> all() {
            return Stream.concat(own.stream(), outer.stream()).toList();
        }
    }

    RandomQueries(long seed) {
        this.random = new SplittableRandom(seed);
    }

    String next() {
        aliases = 0;
        ctes.clear();
        unusedLabels.clear();
        unusedLabels.addAll(PLANNER_LABELS);
        int depth = 1 + random.nextInt(3);
        StringJoiner with = new StringJoiner(", ", "WITH RECURSIVE ", " ").setEmptyValue("");
        while (chance(15)) {
            String name = "w" + ctes.size();
            with.add(name + " AS " + pick("", "", "MATERIALIZED ") + "("
                    + (chance(20) ? recursive(name) : query(depth - 1, List.of())) + ")");
            ctes.add(name);
        }
        if (chance(20)) {
            return with + (chance(50) ? respelled(depth) : renamed(depth));
        }
        return with + (chance(20) ? fromUnsharded(depth) : chance(25) ? summary(depth) : query(depth, List.of()));
    }

    /** Is valid, or has its rows, only because PostgreSQL sees that two spellings are one expression. */
    private String respelled(int depth) {
        List<String> own = new ArrayList<>();
        String from = " FROM " + from(depth - 1, own, List.of());
        String column = number(own);
        List<String> spellings = pick(SPELLINGS);
        return pick(
                        "SELECT %1$s, count(*)%3$s GROUP BY %2$s",
                        "SELECT %1$s, %4$s, count(*)%3$s GROUP BY GROUPING SETS ((%1$s, %4$s), (%2$s))",
                        "SELECT %1$s, %5$s, grouping(%1$s), count(*)%3$s GROUP BY ROLLUP (%5$s, %2$s)",
                        "SELECT DISTINCT %1$s%3$s ORDER BY %2$s",
                        "SELECT DISTINCT ON (%1$s) %1$s, count(*)%3$s GROUP BY 1, %4$s ORDER BY %2$s, 2",
                        "SELECT DISTINCT count(%1$s)%3$s GROUP BY %4$s ORDER BY count(%2$s)",
                        "SELECT max(%1$s), max(%2$s)%3$s GROUP BY %4$s ORDER BY max",
                        "SELECT array_agg(DISTINCT %1$s ORDER BY %2$s)%3$s")
                .formatted(
                        spellings.get(0).formatted(column),
                        spellings.get(1).formatted(column),
                        from,
                        text(own),
                        column);
    }

    /** Reads a relation whose columns have names that the planner might invent. */
    private String renamed(int depth) {
        List<String> columns = new ArrayList<>(PLANNER_COLUMNS);
        Collections.shuffle(columns, new Random(random.nextLong()));
        String from = " FROM %s %s (%s)"
                .formatted(
                        chance(60) ? relation() : "(" + query(depth - 1, List.of()) + ")",
                        label("r"),
                        String.join(", ", columns.subList(0, 3)));
        return pick(
                        "SELECT %3$s%4$s ORDER BY %1$s + 0, %2$s, 1 LIMIT 5",
                        "SELECT %2$s, sum(%1$s) AS %1$s, max(%3$s)%4$s GROUP BY %2$s ORDER BY 1",
                        "SELECT %3$s, generate_series(1, 2) AS %1$s%4$s ORDER BY %2$s, 1, 2",
                        "SELECT %1$s, rank() OVER (ORDER BY %3$s), (SELECT %2$s + z FROM (SELECT 1 AS z) %5$s)%4$s",
                        "SELECT %1$s, count(*), sum(b.id)%4$s LEFT JOIN b ON b.x = %2$s GROUP BY 1",
                        "SELECT %1$s, (SELECT sum(b.id) + %1$s FROM b WHERE b.x = %2$s)%4$s")
                .formatted(columns.get(0), columns.get(1), columns.get(2), from, label("s"));
    }

    private String label(String stem) {
        return !unusedLabels.isEmpty() && chance(15)
                ? unusedLabels.remove(random.nextInt(unusedLabels.size()))
                : stem + ++aliases;
    }

    /** Starts from a table that is not sharded and often filtered, so that stages are narrowed or grouped for it. */
    private String fromUnsharded(int depth) {
        String table = pick("ref", "ref", "loc");
        String label = table + "_" + ++aliases;
        List<String> own = new ArrayList<>(List.of(label));
        String from = joined(table + " " + label, depth - 1, own, List.of());
        Labels labels = new Labels(own, List.of());
        String filter = chance(70) ? comparison(new Labels(List.of(label), List.of())) : "true";
        String rest =
                " FROM %s WHERE %s AND %s".formatted(from, filter, chance(50) ? predicate(depth, labels) : "true");
        if (own.size() > 1 && chance(60)) {
            Labels last = new Labels(own.subList(own.size() - 1, own.size()), List.of());
            return "SELECT %s, %s, %s%s GROUP BY 1".formatted(number(own), aggregate(last), aggregate(last), rest);
        }
        return "SELECT %s, %s, %s%s".formatted(number(own), text(own), scalar(depth, labels), rest);
    }

    private String recursive(String name) {
        return "SELECT k::bigint, x, t, id FROM %s WHERE id < 4 UNION SELECT s.k, s.x, s.t, s.id FROM %s p JOIN %s s ON s.parent = p.id"
                .formatted(pick(RandomSchema.SHARDED), name, pick(RandomSchema.SHARDED));
    }

    /** Aggregates whose types and scales must come out as PostgreSQL's. */
    private String summary(int depth) {
        List<String> own = new ArrayList<>();
        String from = from(depth, own, List.of());
        Labels labels = new Labels(own, List.of());
        String value = pick(number(own), number(own) + " / 4.0", number(own) + "::float8");
        String aggregate = pick("avg", "sum", "stddev", "var_pop", "variance", "stddev_pop", "max");
        String key = pick(number(own), text(own), number(own) + " % 3");
        String totals = "%s(%s%s), %s, bool_or(%s), bit_or(%s)"
                .formatted(
                        aggregate,
                        pick("", "", "DISTINCT "),
                        value,
                        aggregate(labels),
                        comparison(labels),
                        number(own));
        return chance(30)
                ? "SELECT " + totals + " FROM " + from + where(depth, labels)
                : "SELECT %s, %s FROM %s%s GROUP BY %s"
                        .formatted(key, totals, from, where(depth, labels), pick("1", key, "ROLLUP (" + key + ")"));
    }

    private String query(int depth, List<String> outer) {
        String body = depth > 0 && chance(15)
                ? "(%s) %s%s (%s)"
                        .formatted(
                                query(depth - 1, outer),
                                pick("UNION", "UNION", "INTERSECT", "EXCEPT"),
                                pick("", " ALL"),
                                query(depth - 1, outer))
                : select(depth, outer);
        if (body.endsWith("/* sorted */") || !chance(20)) {
            return body;
        }
        // Before version 18, PostgreSQL can drop a sort key next to grouping sets, taking it to equal another.
        boolean sets = Stream.of("ROLLUP", "CUBE", "GROUPING SETS").anyMatch(body::contains) && !body.startsWith("(");
        return (sets ? "SELECT * FROM (" + body + ") sets" : body) + " ORDER BY "
                + pick("1, 2, 3, 4", "2 DESC, 4, 1, 3", "3, 1 NULLS FIRST, 2, 4", "4 DESC, 3 DESC, 2, 1")
                + pick("", " LIMIT 3", " LIMIT 1", " LIMIT 4 OFFSET 2", " OFFSET 3");
    }

    private String select(int depth, List<String> outer) {
        List<String> own = new ArrayList<>();
        String from = from(depth, own, outer);
        Labels labels = new Labels(own, outer);
        String rest = " FROM " + from + where(depth, labels);
        String key = chance(75) ? pick(own) + ".k" : number(own);
        String id = chance(70) ? pick(own) + ".id" : number(own);
        int shape = random.nextInt(20);
        if (shape < 4) {
            return grouped(depth, labels, key, rest);
        }
        if (shape == 4) {
            return "SELECT %s AS k, %s AS x, min(%s) AS t, %s AS id%s"
                    .formatted(aggregate(labels), aggregate(labels), text(own), aggregate(labels), rest);
        }
        String value = shape < 7
                ? window(own)
                : shape == 7 && depth > 0
                        ? scalar(depth, labels)
                        : pick(number(own), number(own), number(labels.all()) + " + 1");
        String items = "%s AS k, %s AS x, %s AS t, %s AS id".formatted(key, value, text(own), id);
        if (shape == 8) {
            int first = pick(1, 1, 2, 4);
            return "SELECT DISTINCT ON (%d) %s%s ORDER BY %d, 3, 2 DESC, 4, 1 /* sorted */"
                    .formatted(first, items, rest, first);
        }
        return "SELECT " + (shape == 9 || shape == 10 ? "DISTINCT " : "") + items + rest;
    }

    private String grouped(int depth, Labels labels, String key, String rest) {
        String second = number(labels.own);
        String groups = pick(
                        "%s, %s", "%s, %s", "%s, %s", "ROLLUP (%s, %s)", "%s, CUBE (%s)", "GROUPING SETS ((%s), (%s))")
                .formatted(key, second);
        String having = pick(
                "",
                "",
                "",
                " HAVING count(*) > 1",
                " HAVING " + aggregate(labels) + " > 3",
                depth > 0 ? " HAVING %s IN (SELECT k FROM %s)".formatted(key, relation()) : "");
        return chance(50)
                ? "SELECT %s AS k, %s AS x, max(%s) AS t, %s AS id%s GROUP BY %s%s"
                        .formatted(key, aggregate(labels), text(labels.own), second, rest, groups, having)
                : "SELECT %s AS k, %s AS x, min(%s) AS t, %s AS id%s GROUP BY %s%s"
                        .formatted(key, aggregate(labels), text(labels.own), aggregate(labels), rest, key, having);
    }

    /** Always over a column of its own block, or it would belong to an outer one. */
    private String aggregate(Labels labels) {
        String value = number(labels.own);
        return pick(
                        "count(*)",
                        "count(%s)",
                        "count(DISTINCT %s)",
                        "sum(%s)::bigint",
                        "min(%s)",
                        "max(%s)",
                        "round(avg(%s))::int",
                        "count(*) FILTER (WHERE %s > 2)",
                        "percentile_disc(0.5) WITHIN GROUP (ORDER BY %s)",
                        "cardinality(array_agg(DISTINCT %s))")
                .formatted(value);
    }

    private String window(List<String> own) {
        return "%s OVER (%s ORDER BY %s)"
                .formatted(
                        pick("rank()", "count(*)", "max(" + number(own) + ")"),
                        chance(80) ? "PARTITION BY " + number(own) : "",
                        number(own));
    }

    private String from(int depth, List<String> own, List<String> outer) {
        return joined(item(depth, own, outer, false), depth, own, outer);
    }

    private String joined(String first, int depth, List<String> own, List<String> outer) {
        String from = first;
        for (int joins = pick(0, 0, 1, 1, 1, 2); joins > 0; joins--) {
            List<String> left = List.copyOf(own);
            String kind = pick("JOIN", "JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN");
            boolean lateral = depth > 0 && (kind.equals("JOIN") || kind.equals("LEFT JOIN")) && chance(15);
            String right = item(
                    depth,
                    own,
                    lateral ? Stream.concat(left.stream(), outer.stream()).toList() : outer,
                    lateral);
            from += " %s %s %s".formatted(kind, right, on(left, own, lateral, !kind.startsWith("FULL")));
        }
        return from;
    }

    private String on(List<String> left, List<String> own, boolean lateral, boolean anyCondition) {
        String right = own.get(own.size() - 1);
        if (left.size() == 1 && chance(20)) {
            return pick("USING (k)", "USING (k)", "USING (k, x)", "USING (id)", "USING (t)");
        }
        if (lateral && chance(60)) {
            return "ON true";
        }
        String column = pick("k", "k", "k", "k", "id", "t", "x");
        String equality = chance(80)
                ? "%s.%s = %s.%s".formatted(pick(left), column, right, column)
                : number(left) + " = " + number(List.of(right));
        if (pick(left).startsWith("c") && right.startsWith("a") && chance(70)) {
            equality = left.stream()
                            .filter(label -> label.startsWith("c"))
                            .findFirst()
                            .orElseThrow() + ".parent = " + right + ".id";
        }
        String more = chance(25) ? " AND " + comparison(new Labels(own, List.of())) : "";
        return "ON " + equality + (anyCondition && chance(4) ? " OR " + comparison(new Labels(own, List.of())) : more);
    }

    private String item(int depth, List<String> own, List<String> outer, boolean lateral) {
        if (lateral || (depth > 0 && chance(30))) {
            String query = query(depth - 1, outer);
            own.add(label("q"));
            return (lateral ? "LATERAL (" : "(") + query + ") " + own.get(own.size() - 1);
        }
        String relation = relation();
        own.add(label(relation + "_"));
        return relation + " " + own.get(own.size() - 1);
    }

    private String relation() {
        if (!ctes.isEmpty() && chance(35)) {
            return pick(ctes);
        }
        return chance(55)
                ? pick("a", "a", "b", "c")
                : chance(45) ? pick(RandomSchema.SHARDED) : pick(RandomSchema.OTHERS);
    }

    private String where(int depth, Labels labels) {
        StringJoiner where = new StringJoiner(" AND ", " WHERE ", "").setEmptyValue("");
        if (!labels.outer.isEmpty() && chance(75)) {
            where.add(number(labels.own) + " = " + number(labels.outer));
        }
        if (chance(10)) {
            where.add("%s.k IN (%d, %d)".formatted(pick(labels.own), random.nextInt(10), random.nextInt(10)));
        }
        while (chance(40)) {
            where.add(predicate(depth, labels));
        }
        return where.toString();
    }

    private String predicate(int depth, Labels labels) {
        if (chance(12)) {
            return pick("(%s OR %s)", "NOT (%s AND %s)").formatted(predicate(depth, labels), predicate(0, labels));
        }
        if (depth == 0 || chance(50)) {
            return comparison(labels);
        }
        String inner = query(depth - 1, chance(60) ? labels.own : List.of());
        return chance(35)
                ? pick("", "NOT ") + "EXISTS (" + inner + ")"
                : chance(15)
                        ? number(labels.own) + " >= " + scalar(depth, labels)
                        : "%s %s (SELECT %s FROM (%s) s)"
                                .formatted(
                                        number(labels.own),
                                        pick("IN", "IN", "IN", "NOT IN", "> ALL", "< ANY"),
                                        pick(NUMBERS),
                                        inner);
    }

    private String scalar(int depth, Labels labels) {
        List<String> own = new ArrayList<>();
        List<String> outer = chance(70) ? labels.own : List.of();
        String from = from(depth - 1, own, outer);
        Labels inner = new Labels(own, outer);
        return chance(70)
                ? "(SELECT %s FROM %s%s)".formatted(aggregate(inner), from, where(depth - 1, inner))
                : "(SELECT %s FROM %s%s ORDER BY 1 LIMIT 1)".formatted(number(own), from, where(depth - 1, inner));
    }

    private String comparison(Labels labels) {
        String column = number(labels.own);
        int value = random.nextInt(10);
        return pick(
                column + " = " + value,
                column + " = " + value,
                column + " IN (%d, %d)".formatted(value, random.nextInt(10)),
                column + " IS NULL",
                column + " IS NOT NULL",
                column + " > " + value / 2,
                column + " <> " + value,
                column + " = " + number(labels.all()),
                text(labels.own) + pick(" = 'a'", " < 'B'", " IN ('b', 'é')"),
                "coalesce(" + column + ", 0) < 5");
    }

    private String number(List<String> labels) {
        return pick(labels) + "." + pick(NUMBERS);
    }

    private String text(List<String> labels) {
        return pick(labels) + (chance(15) ? ".t COLLATE \"C\"" : ".t");
    }

    private boolean chance(int percent) {
        return random.nextInt(100) < percent;
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    @SafeVarargs
    private <T> T pick(T... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
