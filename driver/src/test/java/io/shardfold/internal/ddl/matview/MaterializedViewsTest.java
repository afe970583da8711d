package io.shardfold.internal.ddl.matview;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Await;
import io.shardfold.harness.Jdbc;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

@ShardfoldTest
class MaterializedViewsTest {
    private static TestCluster cluster;

    @BeforeAll
    static void create(TestCluster shared) throws SQLException {
        cluster = shared;
        cluster.execute(
                "CREATE TABLE reading AS SELECT n AS meter, n % 7 AS units FROM generate_series(1, 5000) n",
                "SELECT create_distributed_table('reading', 'meter')");
    }

    @Test
    void moreRowsThanTheClientMayHoldComeInParts() throws SQLException {
        try (Connection small = DriverManager.getConnection(cluster.url() + "&shardfold.maxStagedBytes=100000")) {
            Jdbc.execute(
                    small,
                    "CREATE MATERIALIZED VIEW padded AS SELECT meter, repeat('x', 100) FROM reading ORDER BY meter");
            assertThat(
                            Jdbc.value(
                                    small,
                                    "SELECT count(*), bool_and(meter = place) FROM (SELECT *, row_number() OVER () AS place FROM padded) p"))
                    .isEqualTo("5000|t");
        }
    }

    @Test
    void aConcurrentRefreshLetsReadersGoOnAndMakesAnotherWait() throws Exception {
        cluster.execute(
                "CREATE MATERIALIZED VIEW bill AS SELECT count(*) FROM reading WHERE meter < 0",
                "CREATE UNIQUE INDEX ON bill (count)");
        try (Connection first = cluster.connect()) {
            first.setAutoCommit(false);
            Jdbc.execute(first, "INSERT INTO reading VALUES (-1, 1)", "REFRESH MATERIALIZED VIEW CONCURRENTLY bill");
            assertThat(cluster.value("TABLE bill")).isEqualTo("0");

            FutureTask<String> second = new FutureTask<>(() -> {
                cluster.execute("REFRESH MATERIALIZED VIEW CONCURRENTLY bill");
                return cluster.value("TABLE bill");
            });
            new Thread(second).start();
            Await.until("the second refresh waits", () -> !cluster.home()
                    .rows("SELECT pid FROM pg_locks WHERE NOT granted")
                    .isEmpty());
            first.commit();
            assertThat(second.get()).isEqualTo("1");
        } finally {
            cluster.execute("DELETE FROM reading WHERE meter < 0");
        }
    }
}
