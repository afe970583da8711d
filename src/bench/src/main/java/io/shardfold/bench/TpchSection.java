package io.shardfold.bench;

import io.shardfold.harness.Oracle;
import io.shardfold.harness.TestCluster;
import io.shardfold.harness.Tpch;
import io.shardfold.harness.WireProxy;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The 22 queries of TPC-H, on one server and on two nodes. */
final class TpchSection {
    private static final int RUNS = 3;

    private record Timing(double plainMillis, double shardedMillis, long heapBytes) {}

    private TpchSection() {}

    /** With {@code more}, the customers and the parts are sharded too. */
    static Table measure(double scale, boolean more) throws SQLException, IOException {
        String sharded = more ? "`orders`, `lineitem`, `customer`, `part` and `partsupp`" : "`orders` and `lineitem`";
        Table table = new Table(
                "TPC-H at scale " + scale + (more ? ", with five tables sharded" : ""),
                "The median of three runs on two nodes, with " + sharded + " sharded and the rest copied. "
                        + "Heap is the peak above the idle level, garbage included.",
                "Query",
                "pgjdbc, ms",
                "Shardfold, ms",
                "Speed-up",
                "Rows from nodes",
                "Heap, MB");
        try (TestCluster cluster = TestCluster.builder().nodes(2).start()) {
            TpchLoader.load(cluster.plain(), scale);
            TpchLoader.load(cluster.home(), scale);
            if (more) {
                Tpch.dropForeignKeys(cluster.home());
            }
            Oracle both = cluster.oracle();
            both.execute(more ? Tpch.DISTRIBUTE_MORE : Tpch.DISTRIBUTE, "VACUUM ANALYZE");
            List<Timing> timings = new ArrayList<>();
            for (int number = 1; number <= Tpch.QUERIES; number++) {
                timings.add(time(both, Tpch.query(number)));
            }
            long[] rows = countRowsFromNodes(cluster);
            for (int i = 0; i < Tpch.QUERIES; i++) {
                Timing timing = timings.get(i);
                table.add(
                        String.valueOf(i + 1),
                        Table.number(timing.plainMillis()),
                        Table.number(timing.shardedMillis()),
                        Table.number(timing.plainMillis() / timing.shardedMillis()),
                        String.valueOf(rows[i]),
                        Table.number(timing.heapBytes() / 1e6));
            }
        }
        return table;
    }

    private static Timing time(Oracle both, String sql) throws SQLException {
        both.assertSame(sql);
        double[] plain = new double[RUNS];
        double[] sharded = new double[RUNS];
        long heap = 0;
        for (int run = 0; run < RUNS; run++) {
            plain[run] = millis(both.plain(), sql);
            long idle = resetHeapPeak();
            sharded[run] = millis(both.sharded(), sql);
            heap = Math.max(heap, heapPeak() - idle);
        }
        return new Timing(Race.median(plain), Race.median(sharded), heap);
    }

    /** Proxies would slow the timed runs, so they are put in front of the nodes only now. */
    private static long[] countRowsFromNodes(TestCluster cluster) throws SQLException {
        List<WireProxy> proxies = cluster.nodes().stream()
                .map(node -> WireProxy.to(node.host(), node.port()))
                .toList();
        for (int i = 0; i < proxies.size(); i++) {
            cluster.execute("SELECT shardfold_update_node(%d, '%s', %d)"
                    .formatted(i + 1, proxies.get(i).host(), proxies.get(i).port()));
        }
        long[] rows = new long[Tpch.QUERIES];
        try (Connection connection = cluster.connect()) {
            for (int number = 1; number <= Tpch.QUERIES; number++) {
                proxies.forEach(WireProxy::reset);
                millis(connection, Tpch.query(number));
                rows[number - 1] = proxies.stream().mapToLong(WireProxy::rows).sum();
            }
            return rows;
        } finally {
            proxies.forEach(WireProxy::close);
        }
    }

    private static double millis(Connection connection, String sql) throws SQLException {
        long start = System.nanoTime();
        try (Statement statement = connection.createStatement()) {
            Operation.readAll(statement.executeQuery(sql));
        }
        return (System.nanoTime() - start) / 1e6;
    }

    private static long resetHeapPeak() {
        System.gc();
        heapPools().forEach(MemoryPoolMXBean::resetPeakUsage);
        return heapPeak();
    }

    private static long heapPeak() {
        return heapPools().mapToLong(pool -> pool.getPeakUsage().getUsed()).sum();
    }

    private static Stream<MemoryPoolMXBean> heapPools() {
        return ManagementFactory.getMemoryPoolMXBeans().stream().filter(pool -> pool.getType() == MemoryType.HEAP);
    }
}
