package io.shardfold.internal.move;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Await;
import io.shardfold.harness.Database;
import io.shardfold.harness.Fault;
import io.shardfold.harness.TestCluster;
import io.shardfold.harness.WireProxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

/** The client dies at each step: it loses all its connections at once, and can open no other to clean up. */
class KilledMoverTest {
    /** Where to strike: on home (0), the node that had the rows (1) or the one that gets them (2). */
    private record Point(int server, String sql, boolean afterwards) {}

    private static final List<Point> COMMIT =
            List.of(new Point(2, "PREPARE TRANSACTION", true), new Point(2, "COMMIT PREPARED", false));

    @Test
    void aRebalanceLeavesACorrectClusterAndCanBeRunAgain() throws Exception {
        try (TestCluster cluster = TestCluster.builder().nodes(1).proxied().start()) {
            Shop.create(cluster, 2000);
            cluster.execute(Shop.distribute());
            cluster.addNode(cluster.newDatabase());
            List<Point> points = new ArrayList<>(List.of(
                    new Point(1, "CREATE INDEX CONCURRENTLY", true),
                    new Point(2, "COPY public.orders", false),
                    new Point(1, "AS (DELETE", true),
                    new Point(0, "INSERT INTO shardfold.handover", true)));
            points.addAll(COMMIT);

            for (Point point : points) {
                kill(cluster, "SELECT shardfold_rebalance(batch_rows => 400)", point);
                Shop.assertWhole(cluster, 2000);
            }
            Await.until("the mover is gone", () -> cluster.value("SELECT running FROM shardfold.move_progress")
                    .equals("f"));

            cluster.execute("SELECT shardfold_rebalance()");

            Shop.assertWhole(cluster, 2000);
            assertThat(Integer.parseInt(cluster.node(1).value("SELECT count(*) FROM tenants")))
                    .isBetween(130, 170);
            assertThat(cluster.node(0).rows("SELECT relname FROM pg_class WHERE relname LIKE 'shardfold_move%'"))
                    .isEmpty();
        }
    }

    @Test
    void distributionHappensWhollyOrNotAtAll() throws Exception {
        try (TestCluster cluster = TestCluster.builder().nodes(2).proxied().start()) {
            Shop.create(cluster, 2000);
            for (Point point : List.of(
                    new Point(0, "shardfold.log_changes_of(", true),
                    new Point(2, "COPY public.orders", false),
                    new Point(0, "TRUNCATE ", true),
                    COMMIT.get(0))) {
                kill(cluster, Shop.distribute(), point);
                assertThat(cluster.home().value("SELECT count(*) FROM orders"))
                        .as("%s", point)
                        .isEqualTo("2000");
                assertThat(cluster.node(0).value("SELECT to_regclass('orders') IS NULL"))
                        .isEqualTo("t");
                Shop.assertWhole(cluster, 2000);
            }
            try (Connection survivor = cluster.connect()) {
                Await.until(
                        "the log is gone",
                        () -> survivor.isValid(0)
                                && RelocationTest.leftovers(cluster).isEmpty());
            }
            kill(cluster, Shop.distribute(), COMMIT.get(1));
            assertThat(cluster.home().value("SELECT pg_relation_size('orders')"))
                    .isEqualTo("0");
            Shop.assertWhole(cluster, 2000);
        }
    }

    private static void kill(TestCluster cluster, String call, Point point) throws Exception {
        List<Database> databases = new ArrayList<>(List.of(cluster.home()));
        databases.addAll(cluster.nodes());
        WireProxy proxy = databases.get(point.server()).proxy();
        Fault fault = point.afterwards() ? proxy.holdAfter(point.sql()) : proxy.holdBefore(point.sql());
        CompletableFuture<Void> ended = new CompletableFuture<>();
        new Thread(() -> {
                    try {
                        cluster.execute(call);
                    } catch (SQLException expected) {
                        // How the dying client takes it does not matter.
                    } finally {
                        ended.complete(null);
                    }
                })
                .start();
        fault.awaitReached();
        databases.forEach(database -> database.proxy().refuseConnections(true));
        fault.cut();
        databases.forEach(database -> database.proxy().cutAll());
        ended.get(2, TimeUnit.MINUTES);
        databases.forEach(database -> database.proxy().refuseConnections(false));
        try (Connection survivor = cluster.connect()) {
            for (Database database : databases) {
                Await.until(
                        "recovery after " + point,
                        () -> survivor.isValid(0)
                                && database.rows(
                                                "SELECT gid FROM pg_prepared_xacts WHERE database = current_database()")
                                        .isEmpty());
            }
        }
    }
}
