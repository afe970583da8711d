package io.shardfold.internal.write.joinview;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Jdbc;
import io.shardfold.harness.Oracle;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Seeded random writes through views, against one server. */
@ShardfoldTest
class RandomViewWritesTest {
    private final Random random = new Random(Long.getLong("seed", 1));

    @Test
    void simpleViewsAgreeWithOneServer(TestCluster cluster) throws SQLException {
        Oracle oracle = cluster.oracle();
        oracle.execute(
                "CREATE TABLE base (k int PRIMARY KEY, a int DEFAULT 3, b int DEFAULT 4)",
                "INSERT INTO base SELECT n, n % 7, n % 5 FROM generate_series(1, 40) n",
                "SELECT create_distributed_table('base', 'k')");
        for (int stack = 0; stack < 8; stack++) {
            String view = "base";
            // What the key, a and b are called in the topmost view.
            List<String> names = List.of("k", "a", "b");
            for (int depth = random.nextInt(3); depth >= 0; depth--) {
                List<String> renamed = shuffled(names);
                List<String> items = new ArrayList<>();
                for (int i = 0; i < 3; i++) {
                    items.add(names.get(i) + " AS " + renamed.get(i));
                }
                String filter = pick("true", condition(names), names.get(1) + " <= (SELECT max(b) FROM base)");
                String check = filter.contains("SELECT")
                        ? ""
                        : pick("", "WITH LOCAL CHECK OPTION", "WITH CASCADED CHECK OPTION");
                String name = "v" + stack + '_' + depth;
                oracle.execute("CREATE VIEW %s AS SELECT %s FROM %s WHERE %s %s"
                        .formatted(name, String.join(", ", shuffled(items)), view, filter, check));
                view = name;
                names = renamed;
            }
            for (int i = 0; i < 10; i++) {
                oracle.assertSame(simpleWrite(view, names) + pick("", " RETURNING *"));
            }
            oracle.assertSame("SELECT * FROM base ORDER BY k");
        }
    }

    private String simpleWrite(String view, List<String> names) {
        String key = names.get(0);
        String a = names.get(1);
        int id = random.nextInt(60);
        return switch (random.nextInt(4)) {
            case 0 -> "DELETE FROM %s WHERE %s AND %s %% 3 = 0".formatted(view, condition(names), key);
            case 1 ->
                "INSERT INTO %s (%s, %s) VALUES (%d, %d), (%d, DEFAULT) ON CONFLICT (%2$s) DO %s"
                        .formatted(
                                view,
                                key,
                                a,
                                id,
                                random.nextInt(7),
                                id + 1,
                                pick("NOTHING", "UPDATE SET " + a + " = excluded." + a));
            default ->
                "UPDATE %s SET %s = (%s + %d) %% 7 WHERE %s"
                        .formatted(view, a, names.get(random.nextInt(3)), id, condition(names));
        };
    }

    @Test
    void joinViewsAgreeWithWritesToTheirTables(TestCluster cluster) throws SQLException {
        Oracle oracle = cluster.oracle();
        oracle.execute(
                "CREATE TABLE parent (k int PRIMARY KEY, a int)",
                "SELECT create_distributed_table('parent', 'k')",
                "CREATE TABLE child (k int REFERENCES parent, n serial, b int, PRIMARY KEY (k, n))",
                "SELECT create_distributed_table('child', 'k')",
                "INSERT INTO parent SELECT n, n % 7 FROM generate_series(1, 15) n",
                "INSERT INTO child (k, b) SELECT 1 + n % 15, n % 6 FROM generate_series(1, 60) n",
                "CREATE VIEW family AS SELECT k, a, n, b FROM parent JOIN child USING (k)");
        for (int i = 0; i < 80; i++) {
            List<String> pair = joinWrite(100 + i);
            assertThat(Jdbc.rows(oracle.sharded(), pair.get(0) + " RETURNING *"))
                    .as(pair.get(0))
                    .containsExactlyInAnyOrderElementsOf(Jdbc.rows(oracle.plain(), pair.get(1)));
            oracle.assertSame("SELECT * FROM parent LEFT JOIN child USING (k) ORDER BY k, n");
        }
    }

    /** A write through the view, and a query that does the same to the tables and gives the view's rows. */
    private List<String> joinWrite(int freshKey) {
        String where = condition(List.of("k", "a", "b"));
        String old = "WITH old AS (SELECT * FROM family WHERE " + where + "), ";
        int x = random.nextInt(7);
        int k = 1 + random.nextInt(15);
        return switch (random.nextInt(6)) {
            case 0 ->
                List.of(
                        "DELETE FROM family WHERE n % 4 = 0 AND " + where,
                        old
                                + "c AS (DELETE FROM child WHERE n IN (SELECT n FROM old WHERE n % 4 = 0)) SELECT * FROM old WHERE n % 4 = 0");
            case 1 ->
                List.of(
                        "INSERT INTO family (k, b) VALUES (%d, %d)".formatted(k, x),
                        "WITH c AS (INSERT INTO child (k, b) VALUES (%d, %d) RETURNING *) SELECT k, a, n, b FROM c JOIN parent USING (k)"
                                .formatted(k, x));
            case 2 ->
                List.of(
                        "INSERT INTO family (k, a, b) SELECT %d, %d, b FROM generate_series(1, 3) b"
                                .formatted(freshKey, x),
                        """
                    WITH p AS (INSERT INTO parent VALUES (%1$d, %2$d) RETURNING *),
                    c AS (INSERT INTO child (k, b) SELECT %1$d, generate_series(1, 3) RETURNING *)
                    SELECT * FROM p JOIN c USING (k)""".formatted(freshKey, x));
            case 3 ->
                List.of(
                        "UPDATE family SET a = (a + %d) %% 7 WHERE %s".formatted(x, where),
                        old
                                + "p AS (UPDATE parent SET a = (a + %1$d) %% 7 WHERE k IN (SELECT k FROM old)) SELECT k, (a + %1$d) %% 7, n, b FROM old"
                                        .formatted(x));
            default ->
                List.of(
                        "UPDATE family SET a = %d, b = (a + b) %% 7 WHERE %s".formatted(x, where),
                        old + """
                    p AS (UPDATE parent SET a = %1$d WHERE k IN (SELECT k FROM old)),
                    c AS (UPDATE child SET b = (old.a + old.b) %% 7 FROM old WHERE old.n = child.n)
                    SELECT k, %1$d, n, (a + b) %% 7 FROM old""".formatted(x));
        };
    }

    private String condition(List<String> names) {
        String one = names.get(random.nextInt(3)) + pick(" = ", " > ", " <> ", " <= ") + random.nextInt(7);
        return random.nextInt(3) == 0 ? '(' + one + pick(" AND ", " OR ") + condition(names) + ')' : one;
    }

    private List<String> shuffled(List<String> items) {
        List<String> copy = new ArrayList<>(items);
        Collections.shuffle(copy, random);
        return copy;
    }

    private String pick(String... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
