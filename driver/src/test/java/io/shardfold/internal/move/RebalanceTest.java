package io.shardfold.internal.move;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardfold.harness.Await;
import io.shardfold.harness.Database;
import io.shardfold.harness.Fault;
import io.shardfold.harness.Jdbc;
import io.shardfold.harness.TestCluster;
import io.shardfold.harness.WireProxy;
import io.shardfold.internal.connection.AdvisoryLock;
import io.shardfold.internal.metadata.SqlFile;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Properties;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class RebalanceTest {
    private final ExecutorService threads = Executors.newCachedThreadPool();

    @AfterEach
    void stopThreads() {
        threads.shutdownNow();
    }

    @Test
    void clientsKeepWorkingAndNeverSeeARowTwiceOrNotAtAll() throws Exception {
        try (TestCluster cluster = TestCluster.builder().nodes(2).start()) {
            Shop.create(cluster, 4000);
            AtomicBoolean moving = new AtomicBoolean(true);
            AtomicInteger orders = new AtomicInteger(4000);
            List<Future<?>> clients = List.of(
                    threads.submit(() -> transfer(cluster, moving, 1)),
                    threads.submit(() -> transfer(cluster, moving, 2)),
                    threads.submit(() -> order(cluster, moving, orders)),
                    threads.submit(() -> count(cluster, moving)));
            try {
                cluster.execute(Shop.distribute());
                cluster.addNode(cluster.newDatabase());
                cluster.execute("SELECT shardfold_rebalance(batch_rows => 300)");
                assertThat(cluster.value("SELECT running, buckets_done = buckets_total FROM shardfold.move_progress"))
                        .isEqualTo("f|t");
                assertThat(Integer.parseInt(cluster.node(2).value("SELECT count(*) FROM tenants")))
                        .isBetween(80, 120);
                cluster.execute("SELECT alter_distributed_table('orders', 'id')");
                assertThat(cluster.rows("SELECT * FROM shardfold_verify()")).isEmpty();
                cluster.execute(
                        "SELECT undistribute_table('orders'), undistribute_table('tenants')", Shop.distribute());
            } finally {
                moving.set(false);
            }
            for (Future<?> client : clients) {
                client.get(2, TimeUnit.MINUTES);
            }

            Shop.assertWhole(cluster, orders.get());
            assertThat(cluster.node(0).rows("SELECT relname FROM pg_class WHERE relname LIKE 'shardfold_move%'"))
                    .isEmpty();
            assertThatThrownBy(() ->
                            cluster.execute("INSERT INTO orders SELECT id, 1 + id % 7 FROM generate_series(8, 8) id"))
                    .hasMessageContaining("orders_pkey");
        }
    }

    @Test
    void keysStayUniqueWhileTheirClaimsMove() throws Exception {
        try (TestCluster cluster = TestCluster.builder().nodes(1).proxied().start()) {
            Fault copying = growShop(cluster).proxy().holdBefore("COPY public.orders");
            Future<?> move = threads.submit(() -> cluster.rows("SELECT shardfold_rebalance(batch_rows => 200)"));
            copying.awaitReached();
            Fault turnedBack = cluster.node(0).proxy().holdAfter("orders");
            Future<?> writes = threads.submit(() -> {
                cluster.execute(
                        "INSERT INTO orders SELECT n, 7 FROM generate_series(601, 660) n",
                        "DELETE FROM orders WHERE id <= 60");
                return null;
            });
            turnedBack.awaitReached();
            turnedBack.release();
            copying.release();
            writes.get(2, TimeUnit.MINUTES);
            try (Connection rival = cluster.connect()) {
                for (int i = 0; !move.isDone(); i++) {
                    String duplicate =
                            "INSERT INTO orders VALUES (%d, %d)".formatted(660 - i % 600, 1 + i * 7 % Shop.TENANTS);
                    assertThatThrownBy(() -> Jdbc.execute(rival, duplicate))
                            .isInstanceOfSatisfying(SQLException.class, e -> assertThat(e.getSQLState())
                                    .as(e.getMessage())
                                    .isEqualTo("23505"));
                }
            }
            move.get();

            cluster.execute("INSERT INTO orders SELECT n, 9 FROM generate_series(1, 660) n ON CONFLICT DO NOTHING");
            Shop.assertWhole(cluster, 660);
        }
    }

    /** The move is stopped when the old node has deleted the rows, and just before it commits. */
    @Test
    void onlyWritersOfTheBucketsThatMoveWait() throws Exception {
        try (TestCluster cluster = TestCluster.builder().nodes(1).proxied().start();
                Connection reader = cluster.connect();
                Connection stays = cluster.connect();
                Connection moves = cluster.connect()) {
            growShop(cluster);
            String byBucket = "SELECT tenant FROM tenants ORDER BY shardfold.bucket(tenant) %s LIMIT 1";
            String staying = cluster.value(byBucket.formatted("ASC"));
            String moving = cluster.value(byBucket.formatted("DESC"));
            String update = "UPDATE tenants SET balance = balance + %d WHERE tenant = %s";
            reader.setAutoCommit(false);
            Jdbc.execute(reader, "SELECT count(*) FROM orders");

            Fault switching = cluster.home().proxy().holdBefore("INSERT INTO shardfold.handover");
            Future<?> move = threads.submit(() -> cluster.rows("SELECT shardfold_rebalance()"));
            switching.awaitReached();
            assertThat(cluster.value("SELECT running, buckets_done FROM shardfold.move_progress"))
                    .isEqualTo("t|0");
            assertThat(cluster.value("SELECT count(*) FROM orders")).isEqualTo("600");
            assertThat(cluster.value("SELECT count(*) FROM orders WHERE tenant = " + moving))
                    .isEqualTo("2");
            cluster.execute(update.formatted(1, staying));
            stays.setAutoCommit(false);
            Jdbc.execute(stays, update.formatted(1, staying));

            moves.setAutoCommit(false);
            Jdbc.execute(moves, "SELECT count(*) FROM tenants");
            Fault turnedBack = cluster.node(0).proxy().holdAfter("balance + -2");
            Future<?> held =
                    threads.submit(() -> Jdbc.value(moves, update.formatted(-2, moving) + " RETURNING balance"));
            turnedBack.awaitReached();
            turnedBack.release();
            assertThat(held).isNotDone();
            switching.release();
            move.get(2, TimeUnit.MINUTES);

            assertThat(held.get(2, TimeUnit.MINUTES)).isEqualTo("-2");
            assertThat(Jdbc.value(reader, "SELECT count(*) FROM orders")).isEqualTo("600");
            assertThatThrownBy(() -> cluster.node(0).execute("INSERT INTO tenants VALUES (%s)".formatted(moving)))
                    .hasMessageContaining("shardfold_bucket");
            for (Connection open : List.of(reader, stays, moves)) {
                open.commit();
            }
            Shop.assertWhole(cluster, 600);
        }
    }

    /** Home has committed the new map, and the new node has not yet committed the rows. */
    @Test
    void nobodyReadsANodeThatHasYetToCommitAMove() throws Exception {
        try (TestCluster cluster = TestCluster.builder().nodes(1).proxied().start()) {
            WireProxy added = growShop(cluster).proxy();
            String moving = cluster.value("SELECT tenant FROM tenants ORDER BY shardfold.bucket(tenant) DESC LIMIT 1");
            Fault committing = added.holdBefore("COMMIT PREPARED");
            Fault asked = added.holdAfter(AdvisoryLock.HANDOVER.call("pg_try_advisory_xact_lock_shared"));
            Future<?> move = threads.submit(() -> cluster.rows("SELECT shardfold_rebalance()"));
            committing.awaitReached();
            Future<String> read =
                    threads.submit(() -> cluster.value("SELECT count(*) FROM orders WHERE tenant = " + moving));
            Await.until("the reader waits or is done", () -> asked.reached() || read.isDone());
            asked.release();
            committing.release();
            assertThat(read.get(2, TimeUnit.MINUTES)).isEqualTo("2");
            move.get(2, TimeUnit.MINUTES);
        }
    }

    @Test
    void anOpenTransactionDelaysTheMoveAndLosesNothing() throws Exception {
        try (TestCluster cluster = TestCluster.builder().nodes(1).proxied().start();
                Connection slow = cluster.connect()) {
            Shop.create(cluster, 300);
            cluster.execute(Shop.distribute());
            cluster.addNode(cluster.newDatabase());
            slow.setAutoCommit(false);
            Jdbc.execute(slow, "UPDATE orders SET note = 'late'");
            Fault backingOff = cluster.node(0).proxy().holdBefore("SELECT DISTINCT virtualtransaction", 1);
            Future<?> move = threads.submit(() -> cluster.rows("SELECT shardfold_rebalance()"));
            backingOff.awaitReached();
            slow.commit();
            backingOff.release();
            move.get(2, TimeUnit.MINUTES);

            Shop.assertWhole(cluster, 300);
            assertThat(cluster.rows("SELECT DISTINCT note FROM orders")).containsExactly("late");
        }
    }

    @Test
    void thePlanIsWhatMovesAndATransactionCanTakeItBack() throws SQLException {
        try (TestCluster cluster = TestCluster.builder().nodes(1).start();
                Connection connection = cluster.connect()) {
            cluster.execute(
                    "CREATE TABLE t (k int); INSERT INTO t SELECT generate_series(1, 1000)",
                    "SELECT create_distributed_table('t', 'k')");
            cluster.addNode(cluster.newDatabase());
            String planned = cluster.value("SELECT row_count FROM shardfold_rebalance_plan() WHERE target_node = 2");

            connection.setAutoCommit(false);
            Jdbc.execute(connection, "SELECT shardfold_rebalance()", "INSERT INTO t SELECT generate_series(1, 1000)");
            assertThat(Jdbc.value(connection, "SELECT count(*) FROM t")).isEqualTo("2000");
            connection.rollback();
            assertThat(cluster.node(1).value("SELECT count(*) FROM t")).isEqualTo("0");

            cluster.execute("SELECT shardfold_rebalance()");
            assertThat(cluster.node(1).value("SELECT count(*) FROM t")).isEqualTo(planned);
            assertThat(cluster.rows("SELECT * FROM shardfold_rebalance_plan()")).isEmpty();
        }
    }

    @Test
    void anIsolatedKeyKeepsItsNodeToItself() throws SQLException {
        try (TestCluster cluster = TestCluster.builder().nodes(2).start()) {
            cluster.execute(
                    "CREATE TABLE t (k int) PARTITION BY LIST (k); CREATE TABLE rest PARTITION OF t DEFAULT",
                    "INSERT INTO t SELECT generate_series(1, 40)",
                    "SELECT create_distributed_table('t', 'k')");
            // A killed mover's index, which the user's then adopts.
            cluster.node(0).execute("CREATE INDEX shardfold_move_left ON rest (k)");
            cluster.execute(
                    "CREATE INDEX ON t (k)", "SELECT shardfold_isolate_key('t', 7)", "SELECT shardfold_rebalance()");
            assertThat(
                            cluster.rows(
                                    "SELECT result FROM run_command_on_workers('SELECT count(*) || '':'' || bool_or(k = 7) FROM t')"))
                    .containsExactlyInAnyOrder("1:true", "39:false");

            cluster.execute(
                    "SELECT shardfold_undrain_node(host, port, database) FROM shardfold_node_sizes() WHERE state = 'isolated'",
                    "SELECT shardfold_rebalance()");
            assertThat(cluster.rows("SELECT buckets > 100 FROM shardfold.nodes"))
                    .containsExactly("t", "t");
        }
    }

    /** An owner who is no superuser moves rows past everything that could notice, hide or reject them. */
    @Test
    void rowsArriveUnchangedAndUnnoticed() throws SQLException {
        try (TestCluster cluster = TestCluster.builder().nodes(2).unattached().start()) {
            String owner = cluster.createRole("LOGIN");
            for (Database database : List.of(cluster.home(), cluster.node(0), cluster.node(1))) {
                database.execute("ALTER DATABASE %s OWNER TO %s".formatted(database.name(), owner));
            }
            Properties login = new Properties();
            login.setProperty("user", owner);
            try (Connection connection = cluster.connect(login)) {
                Jdbc.execute(
                        connection, addNode(cluster.node(0)), SqlFile.read(RebalanceTest.class, "awkward-tables.sql"));
                String everything = """
                        SELECT t::text FROM teams t UNION ALL SELECT p::text FROM players p
                        UNION ALL SELECT g::text FROM games g ORDER BY 1""";
                Jdbc.execute(connection, "SET app.all_rows = on");
                List<String> before = Jdbc.rows(connection, everything);

                for (String change : List.of(
                        "SELECT shardfold_distribute('team', 'teams', 'players', 'games')",
                        addNode(cluster.node(1)) + ", shardfold_rebalance()",
                        "SELECT undistribute_table('teams', cascade_via_foreign_keys => true)")) {
                    Jdbc.execute(
                            connection,
                            "SET app.all_rows = off; SET extra_float_digits = -5; SET quote_all_identifiers = on",
                            change,
                            "SET app.all_rows = on; RESET extra_float_digits");
                    assertThat(Jdbc.rows(connection, everything))
                            .as(change)
                            .hasSize(240)
                            .isEqualTo(before);
                    assertThat(Jdbc.rows(connection, "SELECT * FROM shardfold_verify()"))
                            .as(change)
                            .isEmpty();
                    assertThatThrownBy(() -> Jdbc.execute(connection, "INSERT INTO teams (team) VALUES (99)"))
                            .hasMessageContaining("a trigger fired");
                }
            }
        }
    }

    /** Shards a shop of 600 orders, and returns a new node that has none of them. */
    private static Database growShop(TestCluster cluster) throws SQLException {
        Shop.create(cluster, 600);
        cluster.execute(Shop.distribute());
        Database added = cluster.newDatabase();
        cluster.addNode(added);
        return added;
    }

    private static String addNode(Database node) {
        return "SELECT shardfold_add_node('%s', %d, '%s')".formatted(node.host(), node.port(), node.name());
    }

    private static Void transfer(TestCluster cluster, AtomicBoolean moving, int seed) throws SQLException {
        Random random = new Random(seed);
        try (Connection connection = cluster.connect()) {
            connection.setAutoCommit(false);
            while (moving.get()) {
                int from = random.nextInt(1, Shop.TENANTS);
                Jdbc.execute(
                        connection,
                        "UPDATE tenants SET balance = balance - 1 WHERE tenant = " + from,
                        "UPDATE tenants SET balance = balance + 1 WHERE tenant = "
                                + random.nextInt(from + 1, Shop.TENANTS + 1));
                connection.commit();
            }
        }
        return null;
    }

    private static Void order(TestCluster cluster, AtomicBoolean moving, AtomicInteger orders) throws SQLException {
        try (Connection connection = cluster.connect()) {
            while (moving.get()) {
                int id = orders.get() + 1;
                Jdbc.execute(connection, "INSERT INTO orders VALUES (%d, %d)".formatted(id, 1 + id % Shop.TENANTS));
                orders.set(id);
            }
        }
        return null;
    }

    private static Void count(TestCluster cluster, AtomicBoolean moving) throws SQLException {
        try (Connection connection = cluster.connect()) {
            while (moving.get()) {
                assertThat(Jdbc.value(connection, "SELECT count(*) FROM tenants"))
                        .isEqualTo(String.valueOf(Shop.TENANTS));
            }
        }
        return null;
    }
}
