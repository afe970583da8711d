package io.shardfold.internal.schema;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardfold.harness.Await;
import io.shardfold.harness.Database;
import io.shardfold.harness.ServerOptions;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Clients that reach home without the driver. */
@ShardfoldTest
class OtherClientsTest {
    private static final String CAUSE = "are not on this server";

    private record Run(int status, String output) {}

    private static TestCluster cluster;

    @BeforeAll
    static void create(TestCluster shared) throws SQLException {
        cluster = shared;
        cluster.execute(
                "CREATE TABLE photo (album int PRIMARY KEY, image oid)",
                "CREATE TABLE tag (album int REFERENCES photo, day int) PARTITION BY RANGE (day)",
                "CREATE TABLE old_tag PARTITION OF tag DEFAULT",
                "CREATE INDEX ON tag (day)",
                "SELECT create_distributed_table('photo', 'album'), create_distributed_table('tag', 'album')",
                "INSERT INTO photo VALUES (1, lo_from_bytea(0, 'sunset'))",
                "CREATE MATERIALIZED VIEW albums AS SELECT album FROM photo",
                "REFRESH MATERIALIZED VIEW albums WITH NO DATA");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT count(*) FROM photo",
                "SELECT * FROM tag",
                "SELECT * FROM old_tag",
                "UPDATE photo SET image = NULL",
                "DELETE FROM photo",
                "TRUNCATE tag",
                "COPY (TABLE photo) TO STDOUT",
                "CREATE TEMP TABLE kept AS TABLE photo",
                "CREATE MATERIALIZED VIEW kept AS (SELECT * FROM photo)",
                "REFRESH MATERIALIZED VIEW albums",
                "ANALYZE photo; SELECT * FROM photo",
                "/* VACUUM */ SELECT '; --', * FROM photo",
                "DO 'BEGIN PERFORM FROM photo; END'"
            })
    void aUseOfTheRowsFails(String sql) throws Exception {
        assertThat(run(cluster.home(), "psql", "--no-psqlrc", "--command=" + sql)
                        .output())
                .contains("ERROR", "sharded table", CAUSE);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "VACUUM ANALYZE",
                "-- it's nightly; mostly\n VACUUM FULL photo",
                "REINDEX TABLE photo",
                "CLUSTER photo USING photo_pkey",
                "BEGIN; CREATE INDEX ON photo (image) WHERE image::text <> 'a;b'; ROLLBACK"
            })
    void upkeepWorks(String sql) throws Exception {
        assertSucceeds(run(cluster.home(), "psql", "--no-psqlrc", "--command=" + sql));
    }

    @Test
    void aRefreshTakesNoRowsThatAnotherRoleHasStaged() throws Exception {
        String forgery = """
                CREATE TEMP TABLE shardfold_rows_1 AS SELECT 1::int8 AS number, 7 AS c0;
                ALTER TABLE shardfold_rows_1 OWNER TO pg_monitor;
                SET shardfold.staged = shardfold_rows_1;
                REFRESH MATERIALIZED VIEW albums""";
        assertThat(run(cluster.home(), "psql", "--no-psqlrc", "--command=" + forgery)
                        .output())
                .contains("ERROR", "names no rows that the owner of the view has staged");
    }

    @Test
    void vacuumloDeletesNothing() throws Exception {
        Run run = run(cluster.home(), "vacuumlo");
        assertThat(run.status()).isNotZero();
        assertThat(run.output()).contains(CAUSE);
        assertThat(cluster.value("SELECT encode(lo_get(image), 'escape') FROM photo"))
                .isEqualTo("sunset");
    }

    @ParameterizedTest
    @ValueSource(strings = {"--no-sync", "--inserts"})
    void aDumpIsRestoredWithItsGuards(String option, @TempDir Path folder) throws Exception {
        String file = folder.resolve("home.sql").toString();
        Database copy = cluster.newDatabase();
        assertSucceeds(run(cluster.home(), "pg_dump", option, "--file=" + file));
        assertSucceeds(run(copy, "psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", "--file=" + file));
        assertThatThrownBy(() -> copy.execute("TABLE photo")).hasMessageContaining(CAUSE);
    }

    /** Rows are put into the shell, so that it is due and its statistics have something to be computed from. */
    @Test
    void autovacuumAnalyzesAShell() throws Exception {
        ServerOptions eager =
                ServerOptions.defaults().withSetting("autovacuum", "on").withSetting("autovacuum_naptime", "1");
        try (TestCluster own = TestCluster.builder().nodes(1).ownServers(eager).start()) {
            own.execute("CREATE TABLE t (k int)", "SELECT create_distributed_table('t', 'k')");
            own.home().execute("SET shardfold.maintenance = on", "INSERT INTO t SELECT generate_series(1, 500)");
            Await.until("autovacuum has analyzed the shell", () -> !"0"
                    .equals(own.home().value("SELECT autoanalyze_count FROM pg_stat_user_tables WHERE relname = 't'")));
        }
    }

    private static void assertSucceeds(Run run) {
        assertThat(run.status()).as(run.output()).isZero();
    }

    private static Run run(Database database, String program, String... arguments) throws Exception {
        List<String> command = new ArrayList<>(List.of(
                database.server().program(program).toString(),
                "--host=" + database.host(),
                "--port=" + database.port(),
                "--username=postgres"));
        command.addAll(List.of(arguments));
        command.add(database.name());
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        return new Run(process.waitFor(), output);
    }
}
