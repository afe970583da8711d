package io.shardfold.internal.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Database;
import io.shardfold.harness.Oracle;
import io.shardfold.harness.Outcome;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/**
 * Random writes, to tables and through random views, leave the same rows as on one server and report the same. Run more
 * with {@code -Dwrites=5000 -Dseed=7}.
 */
@ShardfoldTest
class RandomWritesTest {
    private static final int STATEMENTS = Integer.getInteger("writes", 150);
    private static final int STATEMENTS_PER_VIEW = 15;

    /** A table or view, with its names for the shard key and two other columns, and whether it has a unique key on the first of those. */
    private record Shape(String name, String k, String a, String b, boolean unique) {}

    private static final List<Shape> TABLES = List.of(
            new Shape("loose", "k", "a", "b", false),
            new Shape("keyed", "k", "a", "b", true),
            new Shape("copied", "k", "a", "b", false));

    private final Random random = new Random(Long.getLong("seed", 1));

    @Test
    void agreeWithOneServer(TestCluster cluster) throws SQLException {
        Oracle oracle = cluster.oracle();
        oracle.execute(
                "CREATE TABLE loose (k int DEFAULT 3, a int, b int DEFAULT 5)",
                "CREATE TABLE keyed (k bigint DEFAULT 4, a int UNIQUE, b int DEFAULT 6)",
                "CREATE TABLE copied (k int, a int, b int DEFAULT 7)",
                "SELECT create_distributed_table('loose', 'k')",
                "SELECT create_distributed_table('keyed', 'k')",
                "SELECT create_reference_table('copied')");
        int succeeded = 0;
        Shape view = TABLES.get(0);
        for (int i = 0; i < STATEMENTS; i++) {
            if (i % STATEMENTS_PER_VIEW == 0) {
                view = view(oracle, "v" + i, random.nextBoolean() || i == 0 ? TABLES.get(random.nextInt(2)) : view);
                for (Shape table : TABLES) {
                    oracle.assertSame(
                            "DELETE FROM %1$s WHERE (SELECT count(*) FROM %1$s) > 60".formatted(table.name()));
                }
            }
            Outcome outcome = oracle.assertSame(write(random.nextInt(3) == 0 ? view : pick(TABLES)));
            succeeded += outcome instanceof Outcome.Failure ? 0 : 1;
            oracle.assertSame(
                    "SELECT 1, * FROM loose UNION ALL SELECT 2, * FROM keyed UNION ALL SELECT 3, * FROM copied");
        }
        assertThat(succeeded).isGreaterThan(STATEMENTS / 2);
        List<String> copied = cluster.plain().rows("SELECT * FROM copied ORDER BY 1, 2, 3");
        for (Database node : cluster.nodes()) {
            assertThat(node.rows("SELECT * FROM copied ORDER BY 1, 2, 3")).isEqualTo(copied);
        }
    }

    /** Renames and reorders the columns, and may filter them and give one a default. */
    private Shape view(Oracle oracle, String name, Shape below) throws SQLException {
        Shape view = new Shape(name, name + "_k", name + "_a", name + "_b", below.unique());
        List<String> items = new ArrayList<>(List.of(
                below.k() + " AS " + view.k(),
                below.a() + " AS " + view.a(),
                below.b() + " AS " + view.b(),
                below.k() + " + " + below.b() + " AS sum"));
        Collections.shuffle(items, random);
        String filter = pick(List.of(
                "true",
                below.b() + " IS DISTINCT FROM 2",
                below.k() + " < 25",
                below.b() + " <= (SELECT 4 + count(*) FROM " + (below.unique() ? "loose" : "keyed") + ")"));
        oracle.execute("CREATE VIEW %s AS SELECT %s FROM %s WHERE %s %s"
                .formatted(
                        name,
                        String.join(", ", items),
                        below.name(),
                        filter,
                        pick(List.of("", "", "WITH LOCAL CHECK OPTION", "WITH CASCADED CHECK OPTION"))));
        if (random.nextBoolean()) {
            oracle.execute("ALTER VIEW %s ALTER %s SET DEFAULT %s"
                    .formatted(name, pick(List.of(view.k(), view.b())), number()));
        }
        return view;
    }

    private String write(Shape t) {
        String sql =
                switch (random.nextInt(8)) {
                    case 0, 1, 2 -> insert(t);
                    case 3 -> insertSelect(t);
                    case 4, 5, 6 -> update(t);
                    default -> "DELETE FROM %s t WHERE %s AND %s".formatted(t.name(), condition(t), condition(t));
                };
        return sql + pick(List.of("", "", " RETURNING *", " RETURNING t.%s, %s + 1".formatted(t.k(), t.b())));
    }

    /** Values of the unique column are distinct, so a statement has at most one kind of error, whatever the order of its rows. */
    private String insert(Shape t) {
        List<String> columns = new ArrayList<>(List.of(t.k(), t.a(), t.b()));
        Collections.shuffle(columns, random);
        columns = columns.subList(0, random.nextInt(4) == 0 ? 2 : 3);
        int first = random.nextInt(40);
        StringJoiner rows = new StringJoiner(", ");
        for (int row = random.nextInt(5); row >= 0; row--) {
            String unique = Integer.toString(first + row);
            rows.add(columns.stream()
                    .map(column -> column.equals(t.a()) ? unique : cell())
                    .collect(Collectors.joining(", ", "(", ")")));
        }
        return "INSERT INTO %s AS t (%s) VALUES %s%s"
                .formatted(t.name(), String.join(", ", columns), rows, onConflict(t));
    }

    private String cell() {
        return pick(List.of(
                number(),
                number(),
                number(),
                "'" + number() + "'",
                number() + ".5",
                number() + " + 1",
                "DEFAULT",
                "NULL",
                "(SELECT count(*) % 9 FROM " + pick(TABLES).name() + ")"));
    }

    private String onConflict(Shape t) {
        if (!t.unique() || (random.nextInt(4) == 0 && TABLES.contains(t))) {
            return "";
        }
        List<String> actions =
                new ArrayList<>(List.of("NOTHING", "UPDATE SET %1$s = t.%1$s + excluded.%1$s".formatted(t.b())));
        if (TABLES.contains(t)) {
            actions.addAll(
                    List.of("UPDATE SET k = excluded.k", "UPDATE SET k = t.k + 1, b = excluded.k WHERE t.b > 3"));
        }
        return " ON CONFLICT (" + t.a() + ") DO " + pick(actions);
    }

    private String insertSelect(Shape t) {
        return "INSERT INTO %s AS t (%s, %s, %s) SELECT %s, a + %s, b FROM keyed t WHERE %s%s"
                .formatted(
                        t.name(),
                        t.k(),
                        t.a(),
                        t.b(),
                        pick(List.of("k", "b", "k / 2.0", number())),
                        number(),
                        condition(TABLES.get(1)),
                        onConflict(t));
    }

    private String update(Shape t) {
        String key = t.k() + " = "
                + pick(List.of(
                        number(),
                        t.k(),
                        t.k() + " + 1",
                        "coalesce(" + number() + ", " + t.k() + ")",
                        t.b(),
                        "NULL",
                        "DEFAULT"));
        String other = t.b() + " = "
                + pick(List.of(
                        number(),
                        t.k(),
                        "DEFAULT",
                        "(SELECT max(b) % 9 FROM " + pick(TABLES).name() + ")"));
        return "UPDATE %s t SET %s WHERE %s"
                .formatted(t.name(), pick(List.of(key, other, key + ", " + other)), condition(t));
    }

    private String condition(Shape t) {
        String other = pick(TABLES).name();
        return pick(List.of(
                "true",
                "t." + t.k() + " = " + number(),
                "t." + t.a() + " = " + random.nextInt(40),
                "t." + t.k() + " IS NULL",
                "t." + t.b() + " > " + number(),
                "t.%s IN (SELECT b FROM %s)".formatted(t.k(), other),
                "EXISTS (SELECT FROM %s o WHERE o.k = t.%s AND o.a <> t.%s)".formatted(other, t.k(), t.a())));
    }

    private String number() {
        return Integer.toString(random.nextInt(12));
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
