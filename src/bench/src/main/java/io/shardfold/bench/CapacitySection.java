package io.shardfold.bench;

import io.shardfold.harness.Database;
import io.shardfold.harness.Jdbc;
import io.shardfold.harness.TestCluster;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/** What four nodes do for transactions as an ORM writes them: by a key that lacks the tenant. */
final class CapacitySection {
    private static final int NODES = 4;
    private static final int SHOPS = 400;
    private static final int ORDERS = 4_000;
    private static final int ROUNDS = 5;
    /** Enough for the system's clock of CPU time, which ticks every 10 ms. */
    private static final int RUNS_IN_A_ROUND = 6_000;

    private static final int DELAYED_RUNS = 41;
    private static final Duration DELAY = Duration.ofMillis(5);
    private static final String TABLES = """
            CREATE TABLE carrier (id bigint PRIMARY KEY, name text NOT NULL);
            CREATE TABLE purchase (
                id bigserial PRIMARY KEY, shop bigint NOT NULL, carrier bigint NOT NULL REFERENCES carrier, revision int NOT NULL);
            CREATE TABLE parcel (id bigint PRIMARY KEY, shop bigint NOT NULL, purchase bigint NOT NULL REFERENCES purchase);
            CREATE INDEX ON purchase (shop);
            CREATE INDEX ON parcel (purchase)""";
    private static final String DISTRIBUTE =
            "SELECT create_reference_table('carrier'), shardfold_distribute('shop', 'purchase', 'parcel')";
    private static final String ROWS = """
            INSERT INTO carrier VALUES (1, 'road'), (2, 'air');
            INSERT INTO purchase (shop, carrier, revision) SELECT n %% %d, 1, 0 FROM generate_series(1, %d) n;
            INSERT INTO parcel SELECT -id, shop, id FROM purchase""".formatted(SHOPS, ORDERS);

    /** The statements of one transaction, about an order that exists. */
    private interface Work {
        void run(Connection connection, long shop, long order) throws SQLException;
    }

    private record UseCase(String name, Work work) {}

    private long lastParcel;

    private CapacitySection() {}

    static Table measure() throws SQLException {
        Table table = new Table(
                "Capacity",
                "An ORM's transactions on four nodes. Speed is a multiple of one PostgreSQL's with 5 ms added to every round trip. "
                        + "Capacity is the CPU time that one PostgreSQL needs over that of the cluster's busiest server.",
                "Transaction",
                "Speed",
                "Capacity");
        try (TestCluster sharded = load(TestCluster.builder().nodes(NODES));
                TestCluster plain = load(TestCluster.builder().nodes(0).unattached());
                TestCluster shardedFar = load(TestCluster.builder().nodes(NODES).proxied());
                TestCluster plainFar =
                        load(TestCluster.builder().nodes(0).unattached().proxied())) {
            for (UseCase use : new CapacitySection().useCases()) {
                table.add(
                        use.name,
                        Table.number(delayedNanos(plainFar, use.work) / delayedNanos(shardedFar, use.work)),
                        Table.number(capacity(plain, sharded, use.work)));
            }
        }
        return table;
    }

    private List<UseCase> useCases() {
        return List.of(
                new UseCase("lock and update an order by shop and id", (connection, shop, order) -> {
                    Operation.call(
                            connection, "SELECT * FROM purchase WHERE shop = ? AND id = ? FOR UPDATE", shop, order);
                    Operation.call(
                            connection,
                            "UPDATE purchase SET revision = revision + 1 WHERE shop = ? AND id = ?",
                            shop,
                            order);
                }),
                new UseCase("list a shop's orders", (connection, shop, order) -> {
                    Operation.call(connection, "SELECT * FROM purchase WHERE shop = ? ORDER BY id LIMIT 10", shop);
                    Operation.call(connection, "SELECT * FROM carrier WHERE id = ?", 1);
                }),
                new UseCase("read an order and its parcels by id", (connection, shop, order) -> {
                    Operation.call(connection, "SELECT * FROM purchase WHERE id = ?", order);
                    Operation.call(connection, "SELECT * FROM parcel WHERE purchase = ?", order);
                }),
                new UseCase("edit an order by id", (connection, shop, order) -> {
                    Operation.call(connection, "SELECT * FROM purchase WHERE id = ? FOR UPDATE", order);
                    Operation.call(
                            connection,
                            "UPDATE purchase SET shop = ?, carrier = ?, revision = revision + 1 WHERE id = ?",
                            shop,
                            1,
                            order);
                }),
                new UseCase("add a parcel", (connection, shop, order) -> {
                    Operation.call(connection, "SELECT * FROM purchase WHERE id = ?", order);
                    addParcel(connection, shop, order);
                }),
                new UseCase("create an order with a parcel", (connection, shop, order) -> {
                    String insert = "INSERT INTO purchase (shop, carrier, revision) VALUES (?, 1, 0) RETURNING id";
                    addParcel(
                            connection,
                            shop,
                            Long.parseLong(Jdbc.rows(connection, insert, shop).get(0)));
                }));
    }

    private void addParcel(Connection connection, long shop, long order) throws SQLException {
        Operation.call(
                connection, "INSERT INTO parcel (id, shop, purchase) VALUES (?, ?, ?)", ++lastParcel, shop, order);
    }

    private static TestCluster load(TestCluster.Builder servers) throws SQLException {
        TestCluster cluster = servers.start();
        try (Connection connection = connect(cluster)) {
            Jdbc.execute(connection, TABLES, cluster.nodes().isEmpty() ? "" : DISTRIBUTE, ROWS, "VACUUM ANALYZE");
        }
        return cluster;
    }

    /** Without nodes it is pgjdbc's own, and still passes any proxy. */
    private static Connection connect(TestCluster cluster) throws SQLException {
        return cluster.nodes().isEmpty()
                ? DriverManager.getConnection(cluster.url().replace("shardfold:", ""))
                : cluster.connect();
    }

    private static double delayedNanos(TestCluster cluster, Work work) throws SQLException {
        List<Database> servers = ServerCpu.serversOf(cluster);
        try (Connection connection = connect(cluster)) {
            // The same orders come again, so the client has seen them before.
            repeat(work, List.of(connection), 10 * DELAYED_RUNS);
            servers.forEach(server -> server.proxy().delay(DELAY));
            return Race.median(repeat(work, List.of(connection), DELAYED_RUNS));
        } finally {
            servers.forEach(server -> server.proxy().delay(Duration.ZERO));
        }
    }

    /** Processes that take turns on one core slow each other down, so the one server has as many sessions as there are nodes. */
    private static double capacity(TestCluster plain, TestCluster sharded, Work work) throws SQLException {
        List<Connection> connections = new ArrayList<>(List.of(connect(sharded)));
        try {
            while (connections.size() <= NODES) {
                connections.add(connect(plain));
            }
            double[] ratios = new double[ROUNDS];
            for (int round = 0; round < ROUNDS; round++) {
                ratios[round] = cpuMillis(plain, connections.subList(1, NODES + 1), work)
                        / cpuMillis(sharded, connections.subList(0, 1), work);
            }
            return Race.median(ratios);
        } finally {
            for (Connection connection : connections) {
                connection.close();
            }
        }
    }

    private static double cpuMillis(TestCluster cluster, List<Connection> connections, Work work) throws SQLException {
        // This opens the connections to the nodes.
        repeat(work, connections, 100);
        ServerCpu cpu = new ServerCpu(ServerCpu.serversOf(cluster));
        repeat(work, connections, RUNS_IN_A_ROUND);
        return cpu.millisOfBusiest();
    }

    /** Gives the nanoseconds of each run. */
    private static double[] repeat(Work work, List<Connection> connections, int runs) throws SQLException {
        SplittableRandom random = new SplittableRandom(1);
        double[] nanos = new double[runs];
        for (int run = 0; run < runs; run++) {
            long order = random.nextLong(1, ORDERS + 1);
            Connection connection = connections.get((int) (order % connections.size()));
            long start = System.nanoTime();
            connection.setAutoCommit(false);
            work.run(connection, order % SHOPS, order);
            connection.commit();
            nanos[run] = System.nanoTime() - start;
        }
        return nanos;
    }
}
