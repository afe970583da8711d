package io.shardfold.internal.tx;

import static io.shardfold.internal.tx.Attempts.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Database;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The procedure that the manual gives for backup and restore. */
@ShardfoldTest(nodes = 2)
class BackupTest {
    @Test
    void dumpsRestoreToAWorkingCluster(TestCluster cluster, @TempDir Path folder) throws Exception {
        cluster.execute(
                "CREATE TABLE plans (name text PRIMARY KEY)",
                "SELECT create_reference_table('plans')",
                "INSERT INTO plans VALUES ('free')",
                "CREATE TABLE members (id bigserial PRIMARY KEY, team int NOT NULL, plan text REFERENCES plans)",
                "SELECT create_distributed_table('members', 'team')",
                "INSERT INTO members (team, plan) SELECT n, 'free' FROM generate_series(1, 40) n",
                "CREATE VIEW teams AS SELECT team, count(*) FROM members GROUP BY team");

        try (TestCluster restored = TestCluster.builder().nodes(2).unattached().start()) {
            copy(cluster.home(), restored.home(), folder.resolve("home.dump"));
            for (int i = 0; i < 2; i++) {
                Database node = restored.node(i);
                copy(cluster.node(i), node, folder.resolve("node" + i + ".dump"));
                restored.home()
                        .rows(
                                "UPDATE shardfold.node SET host = ?, port = ?, database = ? WHERE id = ? RETURNING id",
                                node.host(),
                                node.port(),
                                node.name(),
                                i + 1);
            }

            restored.execute(
                    "INSERT INTO plans VALUES ('paid')",
                    "ALTER TABLE members ADD note text",
                    "INSERT INTO members (team, plan) SELECT n, 'paid' FROM generate_series(41, 50) n");

            assertThat(restored.rows("SELECT * FROM shardfold_verify()")).isEmpty();
            assertThat(restored.value("SELECT count(*) FROM teams")).isEqualTo("50");
            assertFails("23505", () -> restored.execute("INSERT INTO members (id, team) VALUES (1, 99)"));
            assertThat(cluster.value("SELECT count(*) FROM members")).isEqualTo("40");
        }
    }

    private static void copy(Database from, Database to, Path file) throws Exception {
        run(from, "pg_dump", "--format=custom", "--file=" + file);
        run(to, "pg_restore", "--exit-on-error", file.toString());
    }

    private static void run(Database database, String program, String... arguments) throws Exception {
        List<String> command = new ArrayList<>(List.of(
                database.server().program(program).toString(),
                "--host=" + database.host(),
                "--port=" + database.port(),
                "--username=postgres",
                "--dbname=" + database.name()));
        command.addAll(List.of(arguments));
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
    }
}
