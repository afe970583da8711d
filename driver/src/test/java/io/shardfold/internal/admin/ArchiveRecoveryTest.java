package io.shardfold.internal.admin;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Await;
import io.shardfold.harness.Database;
import io.shardfold.harness.Fault;
import io.shardfold.harness.Jdbc;
import io.shardfold.harness.PostgresServer;
import io.shardfold.harness.ServerOptions;
import io.shardfold.harness.TestCluster;
import io.shardfold.harness.WireProxy;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The manual's procedures for servers that archive their logs. */
@Timeout(180)
class ArchiveRecoveryTest {
    private static final String MARKS = "SELECT marks, count(*) FROM tally GROUP BY marks";
    private static final String VERIFY = "SELECT * FROM shardfold_verify()";

    private final ExecutorService threads = Executors.newCachedThreadPool();

    @AfterEach
    void stopThreads() {
        threads.shutdownNow();
    }

    @Test
    void aNodeRecoversToTheEndAndTheClusterToARestorePoint() throws Exception {
        ServerOptions options = ServerOptions.defaults().withArchive();
        try (TestCluster cluster = TestCluster.builder()
                        .nodes(2)
                        .proxied()
                        .ownServers(options)
                        .start();
                PostgresServer home = cluster.home().server().baseBackup();
                PostgresServer first = cluster.node(0).server().baseBackup();
                PostgresServer second = cluster.node(1).server().baseBackup();
                PostgresServer replacement = cluster.node(1).server().baseBackup()) {
            cluster.execute(
                    "CREATE TABLE tally (id serial PRIMARY KEY, marks int)",
                    "SELECT create_distributed_table('tally', 'id')",
                    "INSERT INTO tally (marks) SELECT 0 FROM generate_series(1, 20)");
            createPointAmidACommit(cluster);
            cluster.execute("UPDATE tally SET marks = 2");
            for (Database each : List.of(cluster.home(), cluster.node(0), cluster.node(1))) {
                awaitArchive(each);
            }

            cluster.node(1).server().crash();
            replacement.recover(cluster.node(1).server(), null);
            cluster.execute(readdress(2, replacement));
            assertThat(cluster.rows(MARKS)).containsExactly("2|20");
            assertThat(cluster.rows(VERIFY)).isEmpty();

            cluster.home().server().crash();
            cluster.node(0).server().crash();
            replacement.crash();
            home.recover(cluster.home().server(), "noon");
            first.recover(cluster.node(0).server(), "noon");
            second.recover(cluster.node(1).server(), "noon");
            try (Connection recovered =
                    DriverManager.getConnection(home.url(cluster.home().name()).replace("jdbc:", "jdbc:shardfold:"))) {
                Jdbc.execute(
                        recovered, readdress(1, first), readdress(2, second), "INSERT INTO tally (marks) VALUES (1)");
                assertThat(Jdbc.rows(recovered, MARKS)).containsExactly("1|21");
                assertThat(Jdbc.rows(recovered, VERIFY)).isEmpty();
                assertThat(Jdbc.value(recovered, "SELECT sum(in_doubt) FROM shardfold_node_sizes()"))
                        .isEqualTo("0");
            }
        }
    }

    /** The point is asked for while a commit has been decided, and has yet to reach one node. */
    private void createPointAmidACommit(TestCluster cluster) throws Exception {
        WireProxy slow = cluster.node(1).proxy();
        Fault halfDone = slow.holdBefore("COMMIT PREPARED");
        Future<?> commit = threads.submit(() -> cluster.rows("UPDATE tally SET marks = 1 RETURNING id"));
        halfDone.awaitReached();
        slow.reset();
        Future<List<String>> point =
                threads.submit(() -> cluster.rows("SELECT node_id FROM shardfold_create_restore_point('noon')"));
        Await.until(
                "the call waits",
                () -> point.isDone() || slow.statements().stream().anyMatch(sql -> sql.contains("for_a_moment")));
        halfDone.release();
        commit.get();
        assertThat(point.get()).containsExactly("0", "1", "2");
    }

    private static void awaitArchive(Database database) throws SQLException {
        String file = database.value("SELECT pg_walfile_name(pg_switch_wal())");
        String archived = "SELECT last_archived_wal >= '%s' FROM pg_stat_archiver".formatted(file);
        Await.until("the log is archived", () -> database.value(archived).equals("t"));
    }

    private static String readdress(int node, PostgresServer server) {
        return "SELECT shardfold_update_node(%d, '%s', %d)".formatted(node, server.host(), server.port());
    }
}
