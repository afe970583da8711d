package io.shardfold.query;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/**
 * Small tables of all three kinds, with NULLs, duplicates and nodes without rows. All have the same columns, so that
 * any two can be joined in any way. The seed decides the rows, and which constraints there are.
 */
final class RandomSchema {
    static final List<String> SHARDED = List.of("a", "b", "c", "sparse", "by_x", "by_text");
    static final List<String> OTHERS = List.of("ref", "loc", "v_plain", "v_grouped", "v_off_key", "v_nested");

    private final SplittableRandom random;
    private final List<String> statements = new ArrayList<>();

    private RandomSchema(long seed) {
        this.random = new SplittableRandom(seed);
    }

    static String[] statements(long seed) {
        return new RandomSchema(seed).create().toArray(String[]::new);
    }

    private List<String> create() {
        table("a", "int NOT NULL", "id int PRIMARY KEY, parent int", 14, 9);
        table("b", "int", "id int %s, parent int".formatted(maybe("UNIQUE")), 14, 9);
        table(
                "c",
                "bigint NOT NULL",
                "id int NOT NULL %s, parent int %s %s"
                        .formatted(maybe("UNIQUE"), maybe("NOT NULL"), maybe("REFERENCES a")),
                0,
                0);
        table("sparse", "int", "id int, parent int", 3, 1);
        table("by_x", "int", "id int %s, parent int".formatted(maybe("PRIMARY KEY")), 10, 9);
        table("by_text", "int", "id int, parent int", 10, 9);
        table("ref", "int", "id int %s, parent int".formatted(maybe("PRIMARY KEY")), 7, 12);
        table("loc", "int", "id int %s, parent int".formatted(maybe("PRIMARY KEY")), 6, 12);
        statements.addAll(List.of(
                "INSERT INTO c SELECT k, (x + n) % 5, t, n, id * 2 + copy, id FROM a, generate_series(0, 1) copy WHERE (id + copy) % 3 <> 0",
                "UPDATE b SET id = NULL WHERE id % 4 = 0",
                "CREATE VIEW v_plain AS SELECT k, x, t, n, id, parent FROM b WHERE x IS DISTINCT FROM 2",
                "CREATE VIEW v_grouped AS SELECT k, max(x) AS x, min(t) AS t, max(n) AS n, min(id) AS id, max(parent) AS parent FROM a GROUP BY k",
                "CREATE VIEW v_off_key AS SELECT min(k) AS k, x, max(t) AS t, min(n) AS n, max(id) AS id, min(parent) AS parent FROM b GROUP BY x",
                "CREATE VIEW v_nested AS SELECT k, p.x, g.t, p.n, g.id, p.parent FROM v_grouped g LEFT JOIN v_plain p USING (k)",
                "SELECT shardfold_distribute('k', 'a', 'b', 'c', 'sparse')",
                "SELECT create_distributed_table('by_x', 'x')",
                "SELECT create_distributed_table('by_text', 't')",
                "SELECT create_reference_table('ref')"));
        return statements;
    }

    private void table(String name, String keyType, String ids, int rows, int keys) {
        statements.add("CREATE TABLE %s (k %s, x int, t text, n numeric(6, 2), %s)".formatted(name, keyType, ids));
        for (int id = 1; id <= rows; id++) {
            String key = String.valueOf(1 + random.nextInt(keys));
            statements.add("INSERT INTO %s VALUES (%s, %s, %s, %s, %d, %s)"
                    .formatted(
                            name,
                            keyType.contains("NOT") ? key : orNull(key),
                            orNull(random.nextInt(7)),
                            orNull("'" + "aAbBé".charAt(random.nextInt(5)) + "'"),
                            orNull(random.nextInt(24) / 4.0),
                            id,
                            orNull(1 + random.nextInt(14))));
        }
    }

    private String orNull(Object value) {
        return random.nextInt(6) == 0 ? "NULL" : value.toString();
    }

    private String maybe(String constraint) {
        return random.nextInt(4) == 0 ? "" : constraint;
    }
}
