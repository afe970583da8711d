package io.shardfold.bench;

import io.shardfold.harness.Database;
import io.shardfold.harness.TestCluster;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.BitSet;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Future;

/** What the same two nodes give through pgjdbc alone, when routing is free and nothing is combined. */
final class LimitSection {
    private interface Contender {
        void run(SplittableRandom random) throws SQLException;
    }

    private static final List<Workload> OF_ONE_USER = List.of(Workload.POINT_READ, Workload.TENANT_TRANSACTION);
    private static final List<Workload> OF_ALL_USERS = List.of(Workload.FUNNEL, Workload.GROUP, Workload.TOP);

    private final Connection first;
    private final Connection second;
    private final BitSet usersOfSecond = new BitSet();

    private LimitSection(Connection first, Connection second, Database ofSecond) throws SQLException {
        this.first = first;
        this.second = second;
        ofSecond.rows("SELECT user_id FROM users").forEach(user -> usersOfSecond.set(Integer.parseInt(user)));
    }

    static Table measure(Contenders contenders, Race race) throws SQLException {
        Table table = new Table(
                "The machine's limit",
                "Speed as a multiple of one PostgreSQL. By hand, pgjdbc goes straight to the same nodes, and their answers are not combined.",
                "Workload",
                "Shardfold",
                "With polling",
                "By hand");
        TestCluster cluster = contenders.cluster();
        try (Connection plain = cluster.plain().connect();
                Connection shardfold = cluster.connect();
                Connection polling = DriverManager.getConnection(contenders.urlWithPolling());
                Connection first = cluster.node(0).connect();
                Connection second = cluster.node(1).connect()) {
            LimitSection nodes = new LimitSection(first, second, cluster.node(1));
            for (Workload workload : Workload.ALL) {
                Operation operation = workload.operation();
                boolean routed = OF_ONE_USER.contains(workload);
                if (routed || OF_ALL_USERS.contains(workload)) {
                    List<Contender> all = List.of(
                            random -> operation.run(plain, random),
                            random -> operation.run(shardfold, random),
                            random -> operation.run(polling, random),
                            routed ? random -> nodes.onOwner(operation, random) : random -> nodes.onBoth(operation));
                    double[] rates = race.ratesOn(Contender::run, all);
                    table.add(
                            workload.name(),
                            Table.number(rates[1] / rates[0]),
                            Table.number(rates[2] / rates[0]),
                            Table.number(rates[3] / rates[0]));
                }
            }
        }
        return table;
    }

    /** The operation's first draw is its user. */
    private void onOwner(Operation operation, SplittableRandom random) throws SQLException {
        long seed = random.nextLong();
        boolean onSecond = usersOfSecond.get((int) Workload.user(new SplittableRandom(seed)));
        operation.run(onSecond ? second : first, new SplittableRandom(seed));
    }

    private void onBoth(Operation query) throws SQLException {
        Future<Boolean> other = ForkJoinPool.commonPool().submit(() -> {
            query.run(second, new SplittableRandom());
            return true;
        });
        query.run(first, new SplittableRandom());
        try {
            other.get();
        } catch (ExecutionException | InterruptedException e) {
            throw new SQLException(e);
        }
    }
}
