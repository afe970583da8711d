package io.shardfold.internal.effects;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardfold.OtherThread;
import io.shardfold.harness.Await;
import io.shardfold.harness.Database;
import io.shardfold.harness.Fault;
import io.shardfold.harness.TestCluster;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class CaptureTest {
    private static TestCluster cluster;

    @BeforeAll
    static void createTables() throws SQLException {
        cluster = TestCluster.builder().nodes(2).proxied().start();
        cluster.execute(
                "CREATE TABLE rate (code text PRIMARY KEY, value float8)", "SELECT create_reference_table('rate')");
    }

    @AfterAll
    static void stop() throws SQLException {
        cluster.close();
    }

    @Test
    void copiesAreExactWhateverTheSessionPrints() throws SQLException {
        cluster.execute(
                "SET extra_float_digits = -5",
                "INSERT INTO rate SELECT 'r' || n, random() FROM generate_series(1, 50) n");
        assertCopiesAgree();
    }

    @Test
    void anotherClientCannotWriteOnHome() {
        for (String sql : List.of("INSERT INTO rate VALUES ('behind', 1)", "TRUNCATE rate")) {
            assertThatThrownBy(() -> cluster.home().execute(sql))
                    .isInstanceOfSatisfying(SQLException.class, error -> assertThat(error.getSQLState())
                            .isEqualTo("0A001"))
                    .hasMessageContaining("rate");
        }
    }

    @Test
    void aChangeWaitsForARowThatIsStillPreparedOnANode() throws Exception {
        Database node = cluster.node(0);
        Fault slowCommit = node.proxy().holdBefore("COMMIT PREPARED");
        Future<?> insert = OtherThread.execute(cluster, "INSERT INTO rate VALUES ('late', 1)");
        slowCommit.awaitReached();
        Future<?> update = OtherThread.execute(cluster, "UPDATE rate SET value = 2 WHERE code = 'late'");
        Await.until(
                "the update waits",
                () -> update.isDone() || node.proxy().statements().stream().anyMatch(sql -> sql.contains("pg_sleep")));
        slowCommit.release();
        insert.get(60, TimeUnit.SECONDS);
        update.get(60, TimeUnit.SECONDS);
        assertThat(node.value("SELECT value FROM rate WHERE code = 'late'")).isEqualTo("2");
        assertCopiesAgree();
    }

    private static void assertCopiesAgree() throws SQLException {
        String query = "SELECT * FROM rate ORDER BY code";
        List<String> original = cluster.home().rows(query);
        assertThat(original).isNotEmpty();
        for (Database node : cluster.nodes()) {
            assertThat(node.rows(query)).isEqualTo(original);
        }
    }
}
