package io.shardfold.bench;

import com.zaxxer.hikari.HikariDataSource;
import io.shardfold.harness.Database;
import io.shardfold.harness.TestCluster;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;

/** How many server connections many clients need, and whether sharing them costs speed. */
final class ConnectionsSection {
    private static final int NODES = 8;
    private static final int ROUNDS = 5;

    private static final String COUNT = """
            SELECT count(*) FROM pg_stat_activity
            WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()""";

    /** A pool on a cluster of its own, so that its connections can be counted. */
    private record Contender(TestCluster cluster, HikariDataSource pool) implements AutoCloseable {
        static Contender start(String properties) throws SQLException {
            TestCluster cluster = TestCluster.builder().nodes(NODES).start();
            Contenders.load(cluster, 1000);
            HikariDataSource pool = new HikariDataSource();
            pool.setJdbcUrl(cluster.url() + properties);
            pool.setMaximumPoolSize(Contenders.MOST_CLIENTS);
            return new Contender(cluster, pool);
        }

        double rate(Workload workload, Duration length) throws InterruptedException, ExecutionException {
            return ClientsSection.latencies(pool, workload.operation(), Contenders.MOST_CLIENTS, length).length
                    * 1e9
                    / length.toNanos();
        }

        int connections() throws SQLException {
            int count = Integer.parseInt(cluster.home().value(COUNT));
            for (Database node : cluster.nodes()) {
                count += Integer.parseInt(node.value(COUNT));
            }
            return count;
        }

        @Override
        public void close() throws SQLException {
            pool.close();
            cluster.close();
        }
    }

    private ConnectionsSection() {}

    static Table measure(Duration length) throws SQLException, InterruptedException, ExecutionException {
        Table table = new Table(
                "Server connections",
                "64 clients through HikariCP on 8 nodes, which share three servers. Operations a second, and the connections"
                        + " on all servers, the driver's own included.",
                "Workload",
                "Connections",
                "Operations",
                "Server connections");
        // The servers have no room for the connections of both at once.
        for (Workload workload : List.of(Workload.POINT_READ, Workload.TENANT_TRANSACTION, Workload.TRANSFER)) {
            add(table, workload, "dedicated", "&shardfold.dedicatedConnections=" + Contenders.MOST_CLIENTS, length);
            add(table, workload, "shared", "", length);
        }
        return table;
    }

    private static void add(Table table, Workload workload, String name, String properties, Duration length)
            throws SQLException, InterruptedException, ExecutionException {
        try (Contender contender = Contender.start(properties)) {
            // The clients need time to open their connections, and to prepare their statements on each.
            contender.rate(workload, length.multipliedBy(4));
            double[] rates = new double[ROUNDS];
            int most = 0;
            for (int round = 0; round < ROUNDS; round++) {
                rates[round] = contender.rate(workload, length.dividedBy(2));
                most = Math.max(most, contender.connections());
            }
            table.add(workload.name(), name, Table.number(Race.median(rates)), String.valueOf(most));
        }
    }
}
