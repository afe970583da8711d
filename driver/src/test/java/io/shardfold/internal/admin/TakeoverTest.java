package io.shardfold.internal.admin;

import static io.shardfold.internal.admin.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Jdbc;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A node serves one home. */
@ShardfoldTest(nodes = 2)
class TakeoverTest {
    private static final String TAKE_OVER = "SELECT shardfold_take_over_nodes()";
    private static final String COUNT = "SELECT count(*) FROM members";

    @BeforeEach
    void fill(TestCluster cluster) throws SQLException {
        cluster.execute(
                "CREATE TABLE plans (name text PRIMARY KEY)",
                "SELECT create_reference_table('plans')",
                "INSERT INTO plans VALUES ('free')",
                "CREATE TABLE members (id bigserial PRIMARY KEY, team int NOT NULL, plan text REFERENCES plans)",
                "SELECT create_distributed_table('members', 'team')",
                "INSERT INTO members (team, plan) SELECT n, 'free' FROM generate_series(1, 40) n",
                "CREATE VIEW teams AS SELECT team, count(*) FROM members GROUP BY team");
    }

    @Test
    void dumpsRestoreToAWorkingCluster(TestCluster cluster) throws Exception {
        try (TestCluster restored = TestCluster.builder().nodes(2).unattached().start()) {
            Dumps.copy(cluster, restored);
            assertFails(() -> restored.execute(COUNT), "08004", "shardfold_take_over_nodes");
            restored.execute(
                    TAKE_OVER,
                    "INSERT INTO plans VALUES ('paid')",
                    "ALTER TABLE members ADD note text",
                    "INSERT INTO members (team, plan) SELECT n, 'paid' FROM generate_series(41, 50) n");
            assertThat(restored.rows("SELECT * FROM shardfold_verify()")).isEmpty();
            assertThat(restored.value("SELECT count(*) FROM teams")).isEqualTo("50");
            assertFails(
                    () -> restored.execute("INSERT INTO members (id, team) VALUES (1, 99)"), "23505", "members_pkey");
            assertThat(cluster.value(COUNT)).isEqualTo("40");
        }
    }

    @Test
    void aCopyOfHomeLeavesTheNodesAlone(TestCluster cluster) throws Exception {
        try (TestCluster staging = TestCluster.builder().nodes(0).unattached().start()) {
            Dumps.copy(cluster.home(), staging.home());
            for (String sql : List.of(
                    "TRUNCATE members",
                    "DELETE FROM members WHERE team = 1",
                    "INSERT INTO plans VALUES ('paid')",
                    "DROP TABLE members CASCADE",
                    "SELECT undistribute_table('members')",
                    COUNT)) {
                assertFails(() -> staging.execute(sql), "08004", "does not know this database as its home");
            }
            assertThat(staging.rows("SELECT result FROM run_command_on_workers('TRUNCATE members')"))
                    .hasSize(2)
                    .allMatch(result -> result.contains("does not know this database"));
            assertThat(staging.rows("SELECT kind FROM shardfold_verify()")).containsExactly("node", "node");
            assertThat(cluster.value(COUNT)).isEqualTo("40");
            assertThat(cluster.rows("SELECT * FROM shardfold_verify()")).isEmpty();
        }
    }

    @Test
    void takingOverShutsOutTheOldHomeAndItsOpenConnections(TestCluster cluster) throws Exception {
        try (TestCluster successor = TestCluster.builder().nodes(0).unattached().start();
                Connection old = cluster.connect()) {
            assertThat(Jdbc.value(old, COUNT)).isEqualTo("40");
            Dumps.copy(cluster.home(), successor.home());
            successor.execute(TAKE_OVER, TAKE_OVER);
            assertFails(() -> Jdbc.execute(old, "DELETE FROM members"), "08004", "another home has taken over");
            assertThat(successor.value(COUNT)).isEqualTo("40");
        }
    }

    @Test
    void aCopyFromBeforeRowsMovedCannotTakeOver(TestCluster cluster) throws Exception {
        try (TestCluster stale = TestCluster.builder().nodes(0).unattached().start()) {
            Dumps.copy(cluster.home(), stale.home());
            cluster.execute("SELECT shardfold_drain_node(%s)".formatted(Failures.at(cluster.node(1))));
            assertFails(() -> stale.execute(TAKE_OVER), "55000", "other sharded tables or buckets");
            assertThat(cluster.value(COUNT)).isEqualTo("40");
        }
    }
}
