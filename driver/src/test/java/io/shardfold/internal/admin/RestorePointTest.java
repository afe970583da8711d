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
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A standby that is told to stop at a restore point recovers as a base backup with an archive would. */
class RestorePointTest {
    private final ExecutorService threads = Executors.newCachedThreadPool();

    @AfterEach
    void stopThreads() {
        threads.shutdownNow();
    }

    @Test
    void recoveryToItSplitsNoTransaction() throws Exception {
        try (TestCluster cluster = TestCluster.builder()
                        .nodes(2)
                        .proxied()
                        .ownServers(ServerOptions.defaults())
                        .start();
                PostgresServer home = stoppingAtThePoint(cluster.home());
                PostgresServer first = stoppingAtThePoint(cluster.node(0));
                PostgresServer second = stoppingAtThePoint(cluster.node(1))) {
            cluster.execute(
                    "CREATE TABLE tally (id serial, marks int)",
                    "SELECT create_distributed_table('tally', 'id')",
                    "INSERT INTO tally (marks) SELECT 0 FROM generate_series(1, 20)");

            // The point is asked for while a commit has been decided, and has yet to reach one node.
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
            cluster.execute("UPDATE tally SET marks = 2");

            assertThat(recovered(home, cluster.home(), "SELECT last_value >= 20 FROM tally_id_seq"))
                    .isEqualTo("t");
            String marks =
                    "SELECT string_agg(DISTINCT marks::text, ',') || ' ' || (SELECT count(*) FROM pg_prepared_xacts) FROM tally";
            assertThat(recovered(first, cluster.node(0), marks)).isEqualTo("1 0");
            assertThat(recovered(second, cluster.node(1), marks)).isEqualTo("1 0");
        }
    }

    private static PostgresServer stoppingAtThePoint(Database primary) throws SQLException {
        PostgresServer standby = primary.server().synchronousStandby();
        primary.server().execute("ALTER SYSTEM RESET synchronous_standby_names", "SELECT pg_reload_conf()");
        standby.execute("ALTER SYSTEM SET recovery_target_name = 'noon'");
        standby.restart();
        return standby;
    }

    private static String recovered(PostgresServer standby, Database database, String query) throws SQLException {
        try (Connection connection = standby.connect(database.name())) {
            Await.until("recovery has reached the point", () -> Jdbc.rows(
                            connection, "SELECT pg_get_wal_replay_pause_state()")
                    .contains("paused"));
            return Jdbc.rows(connection, query).get(0);
        }
    }
}
