package io.shardfold.bench;

import io.shardfold.harness.Jdbc;
import io.shardfold.harness.ServerOptions;
import io.shardfold.harness.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.flywaydb.core.Flyway;
import org.springframework.util.FileSystemUtils;

/** What a change of the schema costs as the schema grows, and against one server. */
final class DdlSection {
    private static final int WARM_UP = 10;
    private static final int ROUNDS = 21;
    private static final int MIGRATIONS = 300;

    /** As an ORM would have it: the key lacks the tenant, and so has claims. */
    private static final String TABLE = """
            CREATE TABLE t%1$d (
                id bigserial PRIMARY KEY, tenant int NOT NULL, name text NOT NULL, made timestamptz DEFAULT now());
            CREATE INDEX ON t%1$d (tenant);
            """;

    /** What happens to each table of the history. The placeholder makes a comment of its line on one server. */
    private static final List<String> LIFE = List.of(
            TABLE + "${ifSharded} SELECT create_distributed_table('t%1$d', 'tenant');",
            "ALTER TABLE t%1$d ADD COLUMN state text NOT NULL DEFAULT 'new'",
            "CREATE INDEX ON t%1$d (tenant, state)",
            "ALTER TABLE t%1$d ADD COLUMN first_id bigint REFERENCES t0",
            "CREATE TABLE setting%1$d (name text PRIMARY KEY, value text); INSERT INTO setting%1$d VALUES ('mode', 'on')",
            "ALTER TABLE t%1$d RENAME COLUMN name TO title");

    private record Change(String name, String sql, String undo) {}

    private static final List<Change> CHANGES = List.of(
            new Change("`ADD COLUMN`", "ALTER TABLE t1 ADD COLUMN note text", "ALTER TABLE t1 DROP COLUMN note"),
            new Change("local `CREATE TABLE`", "CREATE TABLE note (id int PRIMARY KEY, body text)", "DROP TABLE note"));

    private DdlSection() {}

    static Table measure() throws SQLException, IOException {
        Table table = new Table(
                "Schema changes",
                "Milliseconds on two nodes. A single statement's time includes the wait of the next one for the new map.",
                "Change",
                "Against",
                "Shardfold",
                "Ratio");
        Path folder = Files.createTempDirectory("shardfold-migrations");
        try (TestCluster cluster = TestCluster.builder().nodes(2).start()) {
            for (int i = 0; i < MIGRATIONS; i++) {
                Files.writeString(
                        folder.resolve("V%d__change.sql".formatted(i + 1)),
                        LIFE.get(i % LIFE.size()).formatted(i / LIFE.size()));
            }
            // The first run warms Flyway up.
            migrate(cluster.newDatabase().url(), folder, false);
            addRow(
                    table,
                    "Flyway's 300 migrations, against one server",
                    migrate(cluster.plain().url(), folder, false),
                    migrate(cluster.url(), folder, true));
        } finally {
            FileSystemUtils.deleteRecursively(folder);
        }
        try (TestCluster small = withTables(10);
                TestCluster large = withTables(1_000);
                Connection few = small.connect();
                Connection many = large.connect()) {
            for (Change change : CHANGES) {
                double[] withFew = new double[WARM_UP + ROUNDS];
                double[] withMany = new double[WARM_UP + ROUNDS];
                for (int round = 0; round < WARM_UP + ROUNDS; round++) {
                    withFew[round] = time(few, change);
                    withMany[round] = time(many, change);
                }
                addRow(
                        table,
                        change.name + " among 1,000 sharded tables, against 10",
                        median(withFew),
                        median(withMany));
            }
        }
        return table;
    }

    private static double migrate(String url, Path folder, boolean sharded) {
        Flyway flyway = Flyway.configure()
                .dataSource(url, null, null)
                .locations("filesystem:" + folder)
                .placeholders(Map.of("ifSharded", sharded ? " " : "--"))
                .load();
        long start = System.nanoTime();
        flyway.migrate();
        return (System.nanoTime() - start) / 1e6;
    }

    private static TestCluster withTables(int count) throws SQLException {
        TestCluster cluster = TestCluster.builder()
                .nodes(2)
                .ownServers(ServerOptions.defaults().withSetting("max_locks_per_transaction", "1024"))
                .start();
        cluster.home()
                .execute(IntStream.range(0, count).mapToObj(TABLE::formatted).collect(Collectors.joining()));
        cluster.execute(IntStream.range(0, count)
                .mapToObj(n -> "t" + n)
                .collect(Collectors.joining(
                        ",", "SELECT shardfold_distribute('tenant', VARIADIC '{", "}'::regclass[])")));
        return cluster;
    }

    private static double time(Connection connection, Change change) throws SQLException {
        long start = System.nanoTime();
        Jdbc.execute(connection, change.sql, "SELECT 1");
        double millis = (System.nanoTime() - start) / 1e6;
        Jdbc.execute(connection, change.undo, "SELECT 1");
        return millis;
    }

    private static double median(double[] times) {
        return Race.median(Arrays.copyOfRange(times, WARM_UP, times.length));
    }

    private static void addRow(Table table, String name, double against, double measured) {
        table.add(name, Table.number(against), Table.number(measured), Table.number(measured / against));
    }
}
