package io.shardfold.internal.write;

import io.shardfold.harness.Await;
import io.shardfold.harness.Database;
import io.shardfold.harness.Jdbc;
import io.shardfold.harness.TestCluster;
import io.shardfold.internal.core.threads.Parallel;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;

/** A transaction that makes some writes, and commits once another statement waits for its locks. */
public record Rival(TestCluster cluster, List<String> writes) {
    static final String WAITING =
            "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";

    public static Rival writing(TestCluster cluster, String... writes) {
        return new Rival(cluster, List.of(writes));
    }

    /** Runs statements, of which one must come to wait, and gives the rows of the last. */
    public List<String> blocks(String... statements) throws Exception {
        return blocks(waiter -> {
            Jdbc.execute(waiter, Arrays.copyOf(statements, statements.length - 1));
            return Jdbc.rows(waiter, statements[statements.length - 1]);
        });
    }

    /** The same for any work on a connection. */
    public <T> T blocks(Parallel.Task<Connection, T> work) throws Exception {
        try (Connection waiter = connectForConsistentReads(cluster);
                Connection rival = cluster.connect()) {
            rival.setAutoCommit(false);
            Jdbc.execute(rival, writes.toArray(String[]::new));
            FutureTask<T> waiting = new FutureTask<>(() -> work.run(waiter));
            new Thread(waiting).start();
            Await.until("a statement waits for the rival", () -> someoneWaits(cluster));
            rival.commit();
            return waiting.get(60, TimeUnit.SECONDS);
        }
    }

    static Connection connectForConsistentReads(TestCluster cluster) throws SQLException {
        Properties properties = new Properties();
        properties.setProperty("shardfold.consistentReads", "true");
        return cluster.connect(properties);
    }

    static boolean someoneWaits(TestCluster cluster) throws SQLException {
        for (Database node : cluster.nodes()) {
            if (!node.rows(WAITING).isEmpty()) {
                return true;
            }
        }
        return false;
    }
}
