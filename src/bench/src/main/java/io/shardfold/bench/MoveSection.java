package io.shardfold.bench;

import io.shardfold.harness.TestCluster;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/** A rebalance from two nodes to three, and what a client that writes all the while notices of it. */
final class MoveSection {
    private static final int ROWS_PER_TENANT = 100;

    private MoveSection() {}

    static Table measure(int rows) throws SQLException, InterruptedException, ExecutionException {
        Table table = new Table(
                "Rebalance",
                "From two nodes to three, while one client updates rows of random tenants under autocommit.",
                "Rows",
                "Rows moved",
                "Seconds",
                "Rows a second",
                "Writes meanwhile",
                "Slowest write, ms");
        int tenants = Math.max(1, rows / ROWS_PER_TENANT);
        try (TestCluster cluster = TestCluster.builder().nodes(2).start();
                Connection writer = cluster.connect();
                PreparedStatement update = writer.prepareStatement(
                        "UPDATE orders SET total = total + 1 WHERE tenant = ? AND number = 0")) {
            load(cluster, rows, tenants);
            cluster.addNode(cluster.newDatabase());
            SplittableRandom random = new SplittableRandom(1);
            write(update, 0);

            FutureTask<?> move = new FutureTask<>(() -> cluster.rows("SELECT shardfold_rebalance()"));
            long start = System.nanoTime();
            new Thread(move).start();
            long writes = 0;
            long slowest = 0;
            for (; !move.isDone(); writes++) {
                slowest = Math.max(slowest, write(update, random.nextInt(tenants)));
            }
            double seconds = (System.nanoTime() - start) / 1e9;
            move.get();

            if (!cluster.value("SELECT count(*), sum(total) FROM orders").equals(rows + "|" + (writes + 1))) {
                throw new SQLException("the rebalance lost a row or a write");
            }
            long moved = Long.parseLong(cluster.node(2).value("SELECT count(*) FROM orders"));
            table.add(
                    Table.number(rows),
                    Table.number((double) moved),
                    Table.number(seconds),
                    Table.number(moved / seconds),
                    Table.number((double) writes),
                    Table.number(slowest / 1e6));
        }
        return table;
    }

    private static void load(TestCluster cluster, int rows, int tenants) throws SQLException {
        cluster.execute(
                "CREATE TABLE orders (tenant int, number int, total int, note text, PRIMARY KEY (tenant, number))",
                "INSERT INTO orders SELECT n %% %1$d, n / %1$d, 0, repeat(md5(n::text), 2) FROM generate_series(0, %2$d) n"
                        .formatted(tenants, rows - 1),
                "SELECT create_distributed_table('orders', 'tenant')");
    }

    /** Returns the nanoseconds that it took. */
    private static long write(PreparedStatement update, int tenant) throws SQLException {
        long start = System.nanoTime();
        update.setInt(1, tenant);
        update.executeUpdate();
        return System.nanoTime() - start;
    }
}
