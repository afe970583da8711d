package io.shardfold.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardfold.harness.Await;
import io.shardfold.harness.Connectable;
import io.shardfold.harness.Database;
import io.shardfold.harness.Jdbc;
import io.shardfold.harness.Jvm;
import io.shardfold.harness.PgBouncer;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@ShardfoldTest(nodes = 2)
class BackupTest {
    /** Each must give the same rows in a restored database as in the original. */
    private static final List<String> PROBES = List.of(
            "SELECT count(*), sum(coins) FROM purse",
            "SELECT count(*), count(DISTINCT id), min(memo), sum(doubled) FROM \"odd.\"\"Books\".entry WHERE day < 0",
            "SELECT * FROM guild ORDER BY 1",
            "SELECT title, encode(lo_get(scan), 'hex') FROM charter",
            "SELECT * FROM members ORDER BY 1",
            "SELECT count(*) FROM all_members()",
            "SELECT * FROM \"\u00e4\u672cb\" ORDER BY 1",
            "SELECT obj_description(oid, 'pg_constraint') FROM pg_constraint WHERE conname = 'backed'",
            "SELECT indexname FROM pg_indexes WHERE schemaname !~ '^(pg_|shardfold)' ORDER BY 1",
            "SELECT relacl::text, obj_description(oid, 'pg_class') FROM pg_class WHERE relname = 'purse'");

    private static TestCluster source;
    private static Path backup;

    @BeforeAll
    static void backUpUnderWrites(TestCluster cluster, @TempDir Path folder) throws Exception {
        source = cluster;
        backup = folder.resolve("nightly");
        cluster.execute(
                "CREATE TYPE rank AS ENUM ('low', 'high')",
                "CREATE TABLE guild (id int PRIMARY KEY, rank rank)",
                "CREATE TABLE purse (id int PRIMARY KEY, guild int REFERENCES guild, seal text UNIQUE, coins int, changes int DEFAULT 0)",
                "CREATE SCHEMA \"odd.\"\"Books\"",
                """
                CREATE TABLE "odd.""Books".entry (id bigint GENERATED ALWAYS AS IDENTITY, purse int REFERENCES purse, day int,
                    memo text, doubled int GENERATED ALWAYS AS (2 * day) STORED, PRIMARY KEY (purse, id, day)) PARTITION BY RANGE (day)""",
                "CREATE TABLE old_entry PARTITION OF \"odd.\"\"Books\".entry FOR VALUES FROM (MINVALUE) TO (0)",
                "CREATE TABLE new_entry PARTITION OF \"odd.\"\"Books\".entry DEFAULT",
                "CREATE TABLE charter (title text, scan oid, CONSTRAINT one_title UNIQUE (title) DISABLE)",
                "SELECT create_reference_table('guild'), create_distributed_table('purse', 'id'), create_distributed_table('\"odd.\"\"Books\".entry', 'purse')",
                "CREATE FUNCTION count_change() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.changes := NEW.changes + 1;\nRETURN NEW; END'",
                "INSERT INTO guild VALUES (0, 'low'), (1, 'high')",
                "INSERT INTO purse SELECT n, n % 2, 'seal ' || n, 100 FROM generate_series(1, 40) n",
                "CREATE TRIGGER counted BEFORE INSERT OR UPDATE ON purse FOR EACH ROW EXECUTE FUNCTION count_change()",
                "INSERT INTO \"odd.\"\"Books\".entry (purse, day, memo) SELECT n, -n, E'\\\\.\\n\\r\\t\u00e9?' FROM generate_series(1, 40) n",
                "INSERT INTO charter VALUES ('first', lo_from_bytea(0, '\\x00275cff'))",
                "CREATE MATERIALIZED VIEW members AS SELECT guild, count(*) FROM purse GROUP BY guild",
                "ALTER MATERIALIZED VIEW members RENAME count TO heads",
                "CREATE FUNCTION all_members() RETURNS SETOF members LANGUAGE sql BEGIN ATOMIC SELECT 1; TABLE members; END",
                "CREATE TABLE pledge (purse int CONSTRAINT backed REFERENCES purse ON DELETE CASCADE)",
                "COMMENT ON CONSTRAINT backed ON pledge IS 'from home to the nodes'",
                "CREATE TABLE gift (giver int, seal text CONSTRAINT sealed REFERENCES purse (seal))",
                "SELECT create_distributed_table('gift', 'giver')",
                "SELECT shardfold_allow_crossing('gift', 'sealed')",
                "INSERT INTO pledge VALUES (3), (4)",
                "INSERT INTO gift VALUES (1, 'seal 7'), (2, 'seal 8')",
                "CREATE TABLE \"\u00e4\u672cb\" AS SELECT generate_series(1, 9) k",
                "SELECT create_distributed_table('\u00e4\u672cb', 'k')",
                "CREATE TABLE tally (purses bigint)",
                "CREATE FUNCTION take_tally() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO tally SELECT count(*) FROM purse; RETURN NULL; END'",
                "CREATE TRIGGER tallied AFTER INSERT ON guild FOR EACH ROW WHEN (NEW.id > 5) EXECUTE FUNCTION take_tally()",
                "CREATE TRIGGER shardfold_tallied AFTER DELETE ON purse EXECUTE FUNCTION take_tally()",
                "COMMENT ON TABLE purse IS 'it''s; full'",
                "GRANT SELECT ON purse TO PUBLIC");
        assertThat(Run.on(cluster, "status").ok()).contains("Last backup: none");

        AtomicBoolean done = new AtomicBoolean();
        CompletableFuture<Void> writer = CompletableFuture.runAsync(() -> transferUntil(done));
        try {
            Await.until("transfers have begun", () -> !"0".equals(cluster.value("SELECT count(*) FROM new_entry")));
            assertThat(run(cluster, "backup", backup).ok()).contains("Backed up");
        } finally {
            done.set(true);
            writer.get();
        }
    }

    private static void transferUntil(AtomicBoolean done) {
        try (Connection connection = source.connect()) {
            connection.setAutoCommit(false);
            for (int i = 0; !done.get(); i++) {
                int from = 1 + i % 40;
                Jdbc.execute(
                        connection,
                        "UPDATE purse SET coins = coins - 1 WHERE id = " + from,
                        "UPDATE purse SET coins = coins + 1 WHERE id = " + (1 + (7 * i + 3) % 40),
                        "INSERT INTO \"odd.\"\"Books\".entry (purse, day) VALUES (%d, 1)".formatted(from));
                connection.commit();
            }
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    @Test
    void statusShowsTheBackup() {
        assertThat(Run.on(source, "status", "--json").ok()).contains("\"last_backup\":\"2");
    }

    @Test
    void restoresToMoreNodes() throws SQLException {
        try (TestCluster target = TestCluster.builder().nodes(3).start()) {
            run(target, "restore", backup).ok();

            assertWhole(target);
            assertThat(Run.on(target, "verify").ok()).contains("No problems");
            assertThat(target.node(2).value("SELECT count(*) FROM purse")).isNotEqualTo("0");
            for (String sql : List.of(
                    "TABLE shardfold.tables",
                    "SELECT name, enforcement FROM shardfold.foreign_keys WHERE parent = 'purse'::regclass ORDER BY 1",
                    "SELECT * FROM shardfold.constraints ORDER BY 1, 2, 3")) {
                assertThat(target.rows(sql)).isEqualTo(source.rows(sql));
            }
            assertThat(run(target, "restore", backup).failure()).contains("not empty");
        }
    }

    @Test
    void restoresToPlainPostgres() throws SQLException {
        try (TestCluster target = TestCluster.builder().nodes(0).start()) {
            assertThat(run(target, "restore", backup).ok()).contains("Left out constraint one_title");

            assertWhole(target.home());
            assertThat(target.home().value("SELECT to_regnamespace('shardfold') IS NULL"))
                    .isEqualTo("t");
        }
    }

    @Test
    void theShardedTableOfAnExtensionKeepsItsRows(@TempDir Path folder) throws SQLException {
        String[] extension = {
            "CREATE EXTENSION pg_trgm", "CREATE TABLE setting (k int)", "ALTER EXTENSION pg_trgm ADD TABLE setting"
        };
        try (TestCluster original = TestCluster.builder().nodes(2).start();
                TestCluster target = TestCluster.builder().nodes(0).start()) {
            original.execute(extension);
            original.execute(
                    "SELECT create_distributed_table('setting', 'k')",
                    "INSERT INTO setting SELECT generate_series(1, 10)");
            run(original, "backup", folder.resolve("all")).ok();
            target.home().execute(extension);

            run(target, "restore", folder.resolve("all")).ok();

            assertThat(target.home().value("SELECT sum(k) FROM setting")).isEqualTo("55");
        }
    }

    private static void assertWhole(Connectable restored) throws SQLException {
        for (String probe : PROBES) {
            assertThat(restored.rows(probe)).as(probe).isEqualTo(source.rows(probe));
        }
        assertThat(restored.value("SELECT sum(changes) - 2 * (SELECT count(*) FROM new_entry) FROM purse"))
                .isEqualTo("0");
        String last = restored.value("SELECT max(id) FROM new_entry");
        assertThat(restored.value(
                        "INSERT INTO \"odd.\"\"Books\".entry (purse, day) VALUES (1, 1) RETURNING id > " + last))
                .isEqualTo("t");
        assertThatThrownBy(() -> restored.execute("INSERT INTO purse (id, seal) VALUES (99, 'seal 1')"))
                .hasMessageContaining("purse_seal_key");
        assertThatThrownBy(() -> restored.execute("INSERT INTO pledge VALUES (99)"))
                .hasMessageContaining("backed");
        assertThatThrownBy(() -> restored.execute("INSERT INTO gift VALUES (1, 'none')"))
                .hasMessageContaining("sealed");
        restored.execute("INSERT INTO guild VALUES (5, 'low'), (6, 'low')", "DELETE FROM purse WHERE id = 0");
        assertThat(restored.rows("TABLE tally")).containsExactly("40", "40");
    }

    @Test
    void aFailedRestoreLeavesNothing() throws SQLException {
        try (TestCluster target = TestCluster.builder().nodes(1).start()) {
            // Triggers are made when all rows are in place.
            target.home()
                    .execute(
                            "CREATE FUNCTION refuse() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN IF current_query() ~ ''counted'' THEN RAISE ''no such trigger here''; END IF; END'",
                            "CREATE EVENT TRIGGER refuse ON ddl_command_start EXECUTE FUNCTION refuse()");

            assertThat(run(target, "restore", backup).failure()).contains("no such trigger here");

            String tables = "SELECT count(*) FROM pg_tables WHERE schemaname = 'public'";
            assertThat(List.of(target.home().value(tables), target.node(0).value(tables)))
                    .containsOnly("0");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "SHA256SUMS, true, not a complete backup",
        "SHA256SUMS, false, damaged",
        "node-2.dump, true, node-2.dump is missing",
        "node-1.dump, false, node-1.dump does not match",
        "backup.properties, false, backup.properties does not match"
    })
    void aDamagedBackupIsRefused(String name, boolean removed, String message, @TempDir Path copy) throws IOException {
        try (Stream<Path> files = Files.list(backup)) {
            for (Path file : files.toList()) {
                Files.copy(file, copy.resolve(file.getFileName()));
            }
        }
        byte[] bytes = Files.readAllBytes(copy.resolve(name));
        Files.delete(copy.resolve(name));
        if (!removed) {
            Files.write(copy.resolve(name), Arrays.copyOf(bytes, bytes.length - 3));
        }
        assertThat(run(source, "restore", copy).failure()).contains(message);
    }

    @Test
    void aFailedBackupIsNotComplete(@TempDir Path folder) {
        assertThat(run(source, "backup", backup).failure()).contains("not empty");

        assertThat(Run.on(source, "backup", "--pg-bin=" + folder, folder.toString())
                        .failure())
                .contains("cannot run", "--pg-bin");
        assertThat(run(source, "restore", folder).failure()).contains("not a complete backup");
    }

    /** As cron starts it, in a locale that has only ASCII. */
    @Test
    void aNightlyJobBacksUpThroughPgBouncer(@TempDir Path folder) throws Exception {
        try (PgBouncer pooler = PgBouncer.start(Map.of("home", source.home()), "pool_mode = session")) {
            ProcessBuilder job = new ProcessBuilder(Jvm.command(
                    List.of("-XX:TieredStopAtLevel=1"),
                    Main.class,
                    "backup",
                    "--url=" + pooler.url("home"),
                    "--pg-bin=" + source.home().server().program("pg_dump").getParent(),
                    folder.toString()));
            job.environment().put("LC_ALL", "C");
            Process process = job.redirectErrorStream(true).start();

            assertThat(new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8))
                    .contains("Backed up");
            assertThat(process.waitFor()).isZero();
        }
    }

    @Test
    void aRoleThatOnlyReadsCanBackUpButNotDumpHome(@TempDir Path folder) throws Exception {
        String role = source.createRole("LOGIN IN ROLE pg_read_all_data");
        source.execute(
                "GRANT SELECT ON LARGE OBJECT %s TO %s".formatted(source.value("SELECT scan FROM charter"), role));
        Path pgDump = source.home().server().program("pg_dump");
        Run backedUp = Run.of(
                "backup",
                "--url",
                source.url().replace("user=postgres", "user=" + role),
                "--pg-bin=" + pgDump.getParent(),
                folder.toString());
        assertThat(backedUp.ok()).contains("Backed up");
        assertThat(backedUp.err()).isEmpty();

        Database home = source.home();
        Process dump = new ProcessBuilder(
                        pgDump.toString(),
                        "-h",
                        home.host(),
                        "-p",
                        String.valueOf(home.port()),
                        "-U",
                        role,
                        home.name())
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start();
        assertThat(new String(dump.getErrorStream().readAllBytes(), StandardCharsets.UTF_8))
                .contains("use shardfold backup");
        assertThat(dump.waitFor()).isNotZero();
    }

    private static Run run(TestCluster cluster, String command, Path folder) {
        return Run.on(
                cluster,
                command,
                "--pg-bin=" + cluster.home().server().program("pg_dump").getParent(),
                folder.toString());
    }
}
