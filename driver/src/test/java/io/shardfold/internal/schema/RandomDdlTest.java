package io.shardfold.internal.schema;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Jdbc;
import io.shardfold.harness.Oracle;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import io.shardfold.internal.metadata.MapLoader;
import io.shardfold.internal.schema.blueprint.NodeBlueprint;
import io.shardfold.internal.schema.blueprint.SchemaSql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Random DDL, alone and in DO blocks, succeeds or fails as on one PostgreSQL, and leaves no drift. */
@ShardfoldTest
class RandomDdlTest {
    private static final int STEPS = Integer.getInteger("steps", 30);
    private static final long SEED = Long.getLong("seed", 1);

    /** Each capital letter after a $ stands for one of a few names, so that statements often meet. */
    private static final List<String> FORMS = List.of(
            "ALTER TABLE $T ADD $C int DEFAULT 7",
            "ALTER TABLE $T ADD $C $E DEFAULT 'a'",
            "ALTER TABLE $T ADD $C int GENERATED ALWAYS AS (k + 1) STORED",
            "ALTER TABLE $T DROP $C CASCADE",
            "ALTER TABLE $T RENAME $C TO $C",
            "ALTER TABLE $T ALTER $C TYPE text",
            "ALTER TABLE $T ALTER $C SET NOT NULL",
            "ALTER TABLE $T ALTER $C DROP NOT NULL",
            "ALTER TABLE $T ALTER $C SET DEFAULT $F(1)",
            "ALTER TABLE $T ALTER $C SET DEFAULT nextval('$Q')",
            "ALTER TABLE $T ALTER $C DROP DEFAULT",
            "ALTER TABLE $T ADD CONSTRAINT $I UNIQUE (k, $C)",
            "ALTER TABLE $T ADD CONSTRAINT $I CHECK ($F(k) > 0 OR $C IS NULL)",
            "ALTER TABLE $T DROP CONSTRAINT $I CASCADE",
            "ALTER TABLE $T RENAME TO $T",
            "ALTER TABLE $T SET SCHEMA $S",
            "CREATE INDEX $I ON $T ($C, $F(k))",
            "ALTER INDEX $I RENAME TO $I",
            "DROP INDEX $I",
            "CREATE TYPE $E AS ENUM ('a')",
            "ALTER TYPE $E RENAME TO $E",
            "ALTER TYPE $E SET SCHEMA $S",
            "DROP TYPE $E CASCADE",
            "CREATE OR REPLACE FUNCTION $F(int) RETURNS int LANGUAGE sql IMMUTABLE RETURN $1",
            "ALTER FUNCTION $F RENAME TO $F",
            "ALTER FUNCTION $F SET SCHEMA $S",
            "DROP FUNCTION $F CASCADE",
            "CREATE SEQUENCE $Q OWNED BY $T.$C",
            "ALTER SEQUENCE $Q OWNED BY NONE",
            "ALTER SEQUENCE $Q RENAME TO $Q",
            "DROP SEQUENCE $Q CASCADE",
            "CREATE OR REPLACE VIEW $V AS SELECT k, $C::text AS a FROM $T",
            "CREATE OR REPLACE VIEW $V AS SELECT k, 'x'::text AS a FROM $T",
            "CREATE VIEW $V AS SELECT k, a FROM $V",
            "ALTER VIEW $V RENAME TO $V",
            "ALTER VIEW $V ALTER a SET DEFAULT 'v'",
            "DROP VIEW $V CASCADE",
            "GRANT SELECT ON $V, $T TO PUBLIC",
            "GRANT SELECT ($C) ON $T TO PUBLIC",
            "REVOKE SELECT ON $T FROM PUBLIC",
            "CREATE POLICY $I ON $T USING ($C IS NULL)",
            "ALTER POLICY $I ON $T USING (k > 0)",
            "ALTER SCHEMA $S RENAME TO $S");

    private static final Map<String, Integer> NAMES =
            Map.of("T", 4, "C", 3, "E", 2, "F", 2, "I", 3, "Q", 2, "V", 3, "S", 3);

    private final Random random = new Random(SEED);

    @Test
    void leavesNoDrift(TestCluster cluster) throws SQLException {
        Oracle oracle = cluster.oracle();
        oracle.execute("CREATE SCHEMA s0", "CREATE SCHEMA s1", "SET search_path = public, s0, s1, s2");
        for (int i = 0; i < 3; i++) {
            oracle.execute(
                    "CREATE TABLE t%d AS SELECT n AS k, n %% 3 AS c0 FROM generate_series(1, 12) n".formatted(i));
        }
        oracle.execute("SELECT create_distributed_table('t0', 'k')", "SELECT create_reference_table('t1')");
        List<String> history = new ArrayList<>();
        while (history.size() < STEPS) {
            String sql = next(oracle.plain());
            try {
                Jdbc.execute(oracle.sharded(), sql);
            } catch (SQLException e) {
                assertThat(e.getSQLState())
                        .as("%s: %s after %s", sql, e, history)
                        .isEqualTo("0A001");
                continue;
            }
            Jdbc.execute(oracle.plain(), sql);
            history.add(sql);
            assertRememberedIsFresh(cluster, history);
            assertThat(Drift.of(cluster, List.of(cluster.node(0))))
                    .as("after %s", history)
                    .isEmpty();
        }
        for (int i = 0; i < NAMES.get("T"); i++) {
            oracle.assertSame("SELECT * FROM t" + i);
        }
    }

    @Test
    void sessionsThatChangeTheSchemaAtOnceTakeTurns(TestCluster cluster) throws SQLException {
        cluster.execute("CREATE TABLE t (k int)", "SELECT create_distributed_table('t', 'k')");
        CompletableFuture.allOf(IntStream.range(0, 3)
                        .mapToObj(n -> CompletableFuture.runAsync(
                                () -> {
                                    try {
                                        cluster.execute(
                                                "CREATE TYPE e%d AS ENUM ('a')".formatted(n),
                                                "ALTER TABLE t ADD c%d e%1$d".formatted(n),
                                                "ALTER TABLE t RENAME c%d TO d%1$d".formatted(n));
                                    } catch (SQLException e) {
                                        throw new CompletionException(e);
                                    }
                                },
                                task -> new Thread(task).start()))
                        .toArray(CompletableFuture[]::new))
                .join();
        assertThat(Drift.of(cluster, cluster.nodes())).isEmpty();
    }

    /** Up to five statements that one PostgreSQL accepts in a row. */
    private String next(Connection plain) throws SQLException {
        int count = random.nextBoolean() ? 1 : 2 + random.nextInt(4);
        List<String> accepted = new ArrayList<>();
        plain.setAutoCommit(false);
        while (accepted.size() < count) {
            String sql = Pattern.compile("\\$([A-Z])")
                    .matcher(FORMS.get(random.nextInt(FORMS.size())))
                    .replaceAll(
                            slot -> slot.group(1).toLowerCase(Locale.ROOT) + random.nextInt(NAMES.get(slot.group(1))));
            if (SchemaSql.attempt(plain, List.of(sql)).isEmpty()) {
                accepted.add(sql);
            }
        }
        plain.rollback();
        plain.setAutoCommit(true);
        return count == 1 ? accepted.get(0) : "DO $$ BEGIN " + String.join("; ", accepted) + "; END $$";
    }

    /** Nothing that was printed under another setting is reused. */
    private static void assertRememberedIsFresh(TestCluster cluster, List<String> history) throws SQLException {
        try (Connection home = cluster.home().connect()) {
            home.setAutoCommit(false);
            List<Object> remembered = definitions(home);
            Jdbc.execute(home, "SET bytea_output = escape");
            assertThat(remembered).as("after %s", history).containsExactlyInAnyOrderElementsOf(definitions(home));
        }
    }

    private static List<Object> definitions(Connection home) throws SQLException {
        NodeBlueprint blueprint = NodeBlueprint.read(home);
        List<Object> all = new ArrayList<>(MapLoader.load(home).relations());
        all.addAll(blueprint.tables());
        all.addAll(blueprint.foreignKeys());
        blueprint
                .objects()
                .forEach(object ->
                        all.add(List.of(object, blueprint.dependencies().of(object))));
        return all;
    }
}
