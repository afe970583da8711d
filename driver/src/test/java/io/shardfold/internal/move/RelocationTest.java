package io.shardfold.internal.move;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardfold.harness.Database;
import io.shardfold.harness.Fault;
import io.shardfold.harness.Jdbc;
import io.shardfold.harness.Oracle;
import io.shardfold.harness.TestCluster;
import io.shardfold.harness.WireProxy;
import io.shardfold.internal.metadata.SqlFile;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Each move is stopped at some step, while clients do what they like. */
class RelocationTest {
    private static final String LEFTOVERS = """
            SELECT tgname FROM pg_trigger WHERE tgname = 'shardfold_log'
            UNION ALL SELECT 'log' FROM shardfold.change_log
            UNION ALL SELECT nspname FROM pg_namespace WHERE nspname LIKE 'shardfold_draft%'
            UNION ALL SELECT relname FROM pg_class WHERE relname ~ '^shardfold_(move|changes)'""";

    private final ExecutorService threads = Executors.newCachedThreadPool();

    @AfterEach
    void stopThreads() {
        threads.shutdownNow();
    }

    @Test
    void writesDuringEachKindOfMoveAreKept() throws Exception {
        try (TestCluster cluster = TestCluster.builder().nodes(2).proxied().start()) {
            Oracle oracle = cluster.oracle();
            oracle.runScript(SqlFile.read(RelocationTest.class, "busy-tables.sql"));
            int round = 0;
            for (String call : List.of(
                    "SELECT shardfold_distribute('owner', 'farms', 'fields', 'rainfall')",
                    "SELECT alter_distributed_table('farms', 'id'), alter_distributed_table('fields', 'farm'), alter_distributed_table('rainfall', 'farm')",
                    "SELECT undistribute_table('farms'), undistribute_table('fields'), undistribute_table('rainfall')")) {
                WireProxy target = (call.contains("undistribute") ? cluster.home() : cluster.node(1)).proxy();
                Fault copying = target.holdBefore("FROM STDIN", 1);
                Fault switching =
                        cluster.home().proxy().holdBefore("IN SHARE UPDATE EXCLUSIVE MODE", round == 0 ? 3 : 0);
                Future<?> move = threads.submit(() -> cluster.rows(call));
                copying.awaitReached();
                assertThat(cluster.value("SELECT running, phase FROM shardfold.move_progress"))
                        .isEqualTo("t|copying");
                write(oracle, ++round);
                copying.release();
                switching.awaitReached();
                write(oracle, ++round);
                switching.release();
                move.get(2, TimeUnit.MINUTES);

                for (String table : List.of("farms", "fields", "rainfall", "visits", "sizes")) {
                    oracle.assertSame("SELECT t::text FROM %s t".formatted(table));
                }
                oracle.assertSame("UPDATE farms SET name = 'farm 99' WHERE id BETWEEN 90 AND 90");
                oracle.assertSame("INSERT INTO fields VALUES (0, 1, 1000, 'no such farm')");
                assertThat(cluster.rows("SELECT * FROM shardfold_verify()"))
                        .as(call)
                        .isEmpty();
                assertThat(cluster.value("SELECT running, phase, rows_done = rows_total FROM shardfold.move_progress"))
                        .isEqualTo("f|done|t");
                assertNothingIsLeft(cluster);
            }
            assertThat(cluster.node(0).value("SELECT count(*) FROM shardfold.claim"))
                    .isEqualTo("0");
        }
    }

    private static void write(Oracle oracle, int round) throws SQLException {
        oracle.execute("""
                UPDATE farms SET name = name || '!' WHERE id %% 10 = %1$d
                DELETE FROM farms WHERE id = 20 + %1$d
                INSERT INTO farms (id, owner, name, region) OVERRIDING SYSTEM VALUE VALUES (200 + %1$d, 7, 'new %1$d', 'south')
                INSERT INTO fields VALUES (2000 + %1$d, 7, 200 + %1$d, E'tab\\t"quote" \\\\')
                UPDATE fields SET notes = notes || %1$d WHERE id %% 3 = 0
                UPDATE fields SET farm = 50, owner = 10 WHERE id = %1$d
                INSERT INTO rainfall SELECT * FROM rainfall WHERE owner = %1$d OR owner IS NULL AND %1$d = 1
                UPDATE rainfall SET year = 1 - year, amount = amount / 3 WHERE owner = 1 + %1$d
                DELETE FROM rainfall WHERE owner = 10 - %1$d AND %1$d < 3
                """.formatted(round).split("\n"));
    }

    @Test
    void whatTheLogCannotTellStartsTheMoveAgain() throws Exception {
        try (TestCluster cluster = TestCluster.builder().nodes(2).proxied().start()) {
            cluster.execute(
                    "CREATE TABLE t (k int, pad text)",
                    "INSERT INTO t SELECT n % 50, repeat('x', 600) FROM generate_series(1, 1000) n");
            WireProxy node = cluster.node(0).proxy();
            List<Fault> copied = List.of(
                    node.holdBefore("ANALYZE public.t"),
                    node.holdBefore("ANALYZE public.t", 1),
                    node.holdBefore("ANALYZE public.t", 2));
            Future<?> move = threads.submit(() -> cluster.rows("SELECT create_distributed_table('t', 'k')"));
            List<String> changes = List.of(
                    "TRUNCATE t; INSERT INTO t SELECT n % 10 FROM generate_series(1, 100) n",
                    "ALTER TABLE t ADD later int DEFAULT 1",
                    "DELETE FROM t WHERE ctid IN (SELECT ctid FROM t WHERE k = 3 LIMIT 4)");
            for (int i = 0; i < changes.size(); i++) {
                copied.get(i).awaitReached();
                cluster.home().execute(changes.get(i));
                copied.get(i).release();
            }
            move.get(2, TimeUnit.MINUTES);
            assertThat(cluster.value("SELECT count(*), sum(later), count(*) FILTER (WHERE k = 3) FROM t"))
                    .isEqualTo("96|96|6");
            assertNothingIsLeft(cluster);
        }
    }

    /** The nodes' widened key would cascade, and take the orders away from their customer. */
    @Test
    void aRowThatBeginsToCrossDuringTheCopyIsNotLost() throws Exception {
        try (TestCluster cluster = TestCluster.builder().nodes(2).proxied().start()) {
            cluster.execute("""
                    CREATE TABLE customers (id int PRIMARY KEY, shop int NOT NULL);
                    CREATE TABLE orders (shop int NOT NULL, customer int REFERENCES customers ON DELETE CASCADE ON UPDATE CASCADE, pad text);
                    INSERT INTO customers SELECT n, n FROM generate_series(0, 9) n;
                    INSERT INTO orders SELECT n % 10, n % 10, repeat('x', 600) FROM generate_series(1, 1000) n""");
            Fault indexed = cluster.node(0).proxy().holdBefore("CREATE UNLOGGED TABLE public.shardfold_changes");
            Future<?> move =
                    threads.submit(() -> cluster.rows("SELECT shardfold_distribute('shop', 'customers', 'orders')"));
            indexed.awaitReached();
            cluster.execute("UPDATE customers SET shop = shop + 100");
            indexed.release();
            move.get(2, TimeUnit.MINUTES);
            assertThat(cluster.value("SELECT count(*), max(o.shop) FROM orders o JOIN customers c ON c.id = customer"))
                    .isEqualTo("1000|9");
            assertThat(cluster.rows("SELECT * FROM shardfold_verify()")).isEmpty();
        }
    }

    @Test
    void aCancelledMoveLeavesNothingAndAnOpenTransactionOnlyDelaysOne() throws Exception {
        try (TestCluster cluster = TestCluster.builder().nodes(2).proxied().start();
                Connection mover = cluster.connect();
                Statement call = mover.createStatement();
                Connection slow = cluster.connect()) {
            Shop.create(cluster, 2000);
            Fault copying = cluster.home().proxy().holdBefore("TO STDOUT");
            Future<?> move = threads.submit(() -> call.execute(Shop.distribute()));
            copying.awaitReached();
            cluster.execute("UPDATE orders SET note = 'kept' WHERE id = 1");
            call.cancel();
            copying.release();
            assertThatThrownBy(move::get).hasMessageContaining("canceling statement");
            assertThat(cluster.rows("SELECT * FROM shardfold.tables")).isEmpty();
            assertNothingIsLeft(cluster);

            copying = cluster.home().proxy().holdBefore("TO STDOUT");

            move = threads.submit(() -> call.execute(Shop.distribute()));
            copying.awaitReached();
            Fault secondTry = cluster.home().proxy().holdBefore("SELECT DISTINCT virtualtransaction");
            slow.setAutoCommit(false);
            Jdbc.execute(slow, "UPDATE orders SET note = 'kept' WHERE id = 2");
            copying.release();
            secondTry.awaitReached();
            slow.commit();
            secondTry.release();
            move.get(2, TimeUnit.MINUTES);
            assertThat(cluster.rows("SELECT id FROM orders WHERE note = 'kept' ORDER BY id"))
                    .containsExactly("1", "2");
            Shop.assertWhole(cluster, 2000);
        }
    }

    /** The role is no superuser, and does not own the catalog. A warning would say that it had to lock the table. */
    @Test
    void anOwnerMovesItsTableAndASchemaChangeWaitsItsTurn() throws Exception {
        try (TestCluster cluster = TestCluster.builder().nodes(2).proxied().start()) {
            String owner = cluster.createRole("LOGIN");
            cluster.execute(
                    "GRANT CREATE ON SCHEMA public TO " + owner,
                    "GRANT CREATE ON DATABASE %s TO %s".formatted(cluster.home().name(), owner));
            Properties login = new Properties();
            login.setProperty("user", owner);
            try (Connection mover = cluster.connect(login);
                    Statement call = mover.createStatement();
                    Connection migration = cluster.connect(login)) {
                call.execute("CREATE TABLE t (id serial PRIMARY KEY, k int, pad text)");
                call.execute("INSERT INTO t (k, pad) SELECT n % 50, repeat('x', 600) FROM generate_series(1, 1000) n");
                Fault copied = cluster.node(0).proxy().holdBefore("ANALYZE public.t");
                Future<?> move = threads.submit(() -> call.execute("SELECT create_distributed_table('t', 'k')"));
                copied.awaitReached();
                migration.setAutoCommit(false);
                Jdbc.execute(migration, "DELETE FROM t WHERE k = 0");
                Future<?> altered = threads.submit(() -> {
                    Jdbc.execute(migration, "ALTER TABLE t ADD later int DEFAULT 1");
                    migration.commit();
                    return null;
                });
                copied.release();
                altered.get(2, TimeUnit.MINUTES);
                move.get(2, TimeUnit.MINUTES);
                for (String next :
                        List.of("SELECT alter_distributed_table('t', 'id')", "SELECT undistribute_table('t')")) {
                    assertThat((Object) call.getWarnings()).isNull();
                    assertThat(Jdbc.value(mover, "SELECT sum(later) FROM t")).isEqualTo("980");
                    call.execute(next);
                }
                assertThat((Object) call.getWarnings()).isNull();
                assertThat(Jdbc.value(mover, "SELECT sum(later) FROM t")).isEqualTo("980");
            }
        }
    }

    /** On the nodes, a borrowed connection does not show by itself which process on home belongs to it. */
    @Test
    void aMoveGivesWayToASchemaChangeOnBorrowedConnections() throws Exception {
        try (TestCluster cluster = TestCluster.builder().nodes(2).proxied().start();
                Connection migration =
                        DriverManager.getConnection(cluster.url() + "&shardfold.dedicatedConnections=0")) {
            createDistributed(cluster);
            Fault copied = cluster.node(0).proxy().holdBefore("CREATE UNLOGGED TABLE");
            Future<?> move = threads.submit(() -> cluster.rows("SELECT alter_distributed_table('t', 'id')"));
            copied.awaitReached();
            Jdbc.execute(migration, "SET statement_timeout = '25s'", "BEGIN", "DELETE FROM t WHERE k = 0");
            copied.release();
            Jdbc.execute(migration, "ALTER TABLE t ADD later int DEFAULT 1", "COMMIT");
            move.get(2, TimeUnit.MINUTES);
            assertThat(cluster.value("SELECT sum(later) FROM t")).isEqualTo("980");
        }
    }

    @Test
    void anOldSnapshotDoesNotFindATableEmptyThatHasMovedThereAndBack() throws Exception {
        try (TestCluster cluster = TestCluster.builder().nodes(2).start();
                Connection report = cluster.connect()) {
            createDistributed(cluster);
            Jdbc.execute(report, "BEGIN ISOLATION LEVEL REPEATABLE READ", "SELECT 1");
            cluster.execute("CREATE TABLE newer (k int)", "SELECT create_distributed_table('newer', 'k')");
            Jdbc.execute(report, "SELECT 1");

            cluster.execute("SELECT undistribute_table('t')", "SELECT create_distributed_table('t', 'k')");
            assertThatThrownBy(() -> Jdbc.value(report, "SELECT count(*) FROM t"))
                    .hasMessageContaining("rows have moved");
        }
    }

    private static void createDistributed(TestCluster cluster) throws SQLException {
        cluster.execute(
                "CREATE TABLE t (id int, k int, pad text)",
                "SELECT create_distributed_table('t', 'k')",
                "INSERT INTO t SELECT n, n % 50, repeat('x', 600) FROM generate_series(1, 1000) n");
    }

    static void assertNothingIsLeft(TestCluster cluster) throws SQLException {
        assertThat(leftovers(cluster)).isEmpty();
    }

    static List<String> leftovers(TestCluster cluster) throws SQLException {
        List<String> all = new ArrayList<>(cluster.home().rows(LEFTOVERS));
        for (Database node : cluster.nodes()) {
            all.addAll(node.rows(LEFTOVERS));
        }
        return all;
    }
}
