package io.shardfold.bench;

import io.shardfold.harness.TestCluster;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/** Each way to move a table's rows, and what clients that work all the while notice of it. */
final class MoveSection {
    private static final int ROWS_PER_TENANT = 100;

    /** Enough for the JVM to compile a client's path, which it would otherwise do during the move, on the same cores. */
    private static final int WARM_UP_RUNS = 30_000;

    private final TestCluster cluster;
    private final int rows;
    private final int tenants;
    private final Table table = new Table(
            "Moves",
            "Meanwhile one client updates and one reads rows of random tenants under autocommit, each up to 1,000 times a second.",
            "Move",
            "Rows moved",
            "Seconds",
            "Rows a second",
            "Longest pause, ms",
            "Slowest write, ms",
            "Slowest read, ms");
    private long writes;

    private MoveSection(TestCluster cluster, int rows) {
        this.cluster = cluster;
        this.rows = rows;
        this.tenants = Math.max(1, rows / ROWS_PER_TENANT);
    }

    static Table measure(int rows) throws SQLException, InterruptedException, ExecutionException {
        try (TestCluster cluster = TestCluster.builder().nodes(2).start()) {
            MoveSection section = new MoveSection(cluster, rows);
            section.load();
            section.move("Shard over two nodes", "create_distributed_table('orders', 'tenant')");
            cluster.addNode(cluster.newDatabase());
            section.move("Rebalance to three", "shardfold_rebalance()");
            cluster.addNode(cluster.newDatabase());
            section.report("Rebalance to four, without the clients", section.seconds("shardfold_rebalance()"), "", "");
            section.move("Change the shard key", "alter_distributed_table('orders', 'number')");
            section.move("Make local again", "undistribute_table('orders')");
            return section.table;
        }
    }

    private void load() throws SQLException {
        cluster.execute(
                "CREATE TABLE orders (tenant int, number int, total int, note text, PRIMARY KEY (tenant, number))",
                "INSERT INTO orders SELECT n %% %1$d, n / %1$d, 0, repeat(md5(n::text), 2) FROM generate_series(0, %2$d) n"
                        .formatted(tenants, rows - 1));
    }

    private void move(String label, String call) throws SQLException, InterruptedException, ExecutionException {
        try (Client writer = new Client("UPDATE orders SET total = total + 1");
                Client reader = new Client("SELECT total FROM orders")) {
            double seconds = seconds(call);
            double slowestWrite = writer.stop();
            double slowestRead = reader.stop();
            writes += writer.runs;
            report(label, seconds, Table.number(slowestWrite), Table.number(slowestRead));
        }
    }

    private double seconds(String call) throws SQLException {
        long start = System.nanoTime();
        cluster.rows("SELECT " + call);
        return (System.nanoTime() - start) / 1e9;
    }

    private void report(String label, double seconds, String slowestWrite, String slowestRead) throws SQLException {
        if (!cluster.value("SELECT count(*), sum(total) FROM orders").equals(rows + "|" + writes)) {
            throw new SQLException(label + " lost a row or a write");
        }
        String[] progress = cluster.value("SELECT rows_done, longest_pause_ms FROM shardfold.move_progress")
                .split("\\|", -1);
        double moved = Double.parseDouble(progress[0]);
        table.add(
                label,
                Table.number(moved),
                Table.number(seconds),
                Table.number(moved / seconds),
                progress[1],
                slowestWrite,
                slowestRead);
    }

    /** Repeats a statement on a thread of its own. */
    private final class Client implements AutoCloseable {
        private final Connection connection = cluster.connect();
        private final PreparedStatement statement;
        private final SplittableRandom random = new SplittableRandom(1);
        private final FutureTask<Long> slowestNanos = new FutureTask<>(this::repeat);
        private volatile boolean stopped;
        private long runs;

        Client(String sql) throws SQLException {
            statement = connection.prepareStatement(sql + " WHERE tenant = ? AND number = 0");
            for (int i = 0; i < WARM_UP_RUNS; i++) {
                run();
            }
            new Thread(slowestNanos).start();
        }

        private long repeat() throws SQLException, InterruptedException {
            long slowest = 0;
            while (!stopped) {
                slowest = Math.max(slowest, run());
                Thread.sleep(1);
            }
            return slowest;
        }

        private long run() throws SQLException {
            long start = System.nanoTime();
            statement.setInt(1, random.nextInt(tenants));
            if (statement.execute() && !statement.getResultSet().next()) {
                throw new SQLException("a read missed its row");
            }
            runs++;
            return System.nanoTime() - start;
        }

        /** Returns the milliseconds of its slowest statement. */
        double stop() throws InterruptedException, ExecutionException {
            stopped = true;
            return slowestNanos.get() / 1e6;
        }

        @Override
        public void close() throws SQLException {
            stopped = true;
            connection.close();
        }
    }
}
