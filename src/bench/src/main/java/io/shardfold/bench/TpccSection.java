package io.shardfold.bench;

import io.shardfold.bench.TpccTerminal.Transaction;
import io.shardfold.cli.advise.Advice;
import io.shardfold.harness.Connectable;
import io.shardfold.harness.TestCluster;
import io.shardfold.harness.Tpcc;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** The mix of TPC-C on one server, and on two nodes that {@code advise} has laid out. */
final class TpccSection {
    private static final int ROUND = 100;
    private static final int CLIENTS = 8;

    /** What the same transactions must leave alike on both sides. */
    private static final List<String> TOTALS = List.of(
            "SELECT d_w_id, d_id, d_ytd, d_next_o_id FROM district",
            "SELECT c_w_id, c_d_id, sum(c_id * c_balance), sum(c_delivery_cnt), sum(hashtext(c_data)) FROM customer GROUP BY 1, 2",
            "SELECT s_w_id, sum(s_quantity), sum(s_ytd), sum(s_remote_cnt) FROM stock GROUP BY 1",
            "SELECT ol_w_id, ol_supply_w_id, count(ol_delivery_d), sum(ol_amount) FROM order_line GROUP BY 1, 2",
            "SELECT h_w_id, h_c_w_id, sum(h_amount) FROM history GROUP BY 1, 2");

    /** How many transactions of each kind one client ran, and in how many nanoseconds. */
    private record Tally(long[] counts, long[] nanos) {
        Tally() {
            this(new long[Transaction.values().length], new long[Transaction.values().length]);
        }

        void add(Transaction transaction, long time) {
            counts[transaction.ordinal()]++;
            nanos[transaction.ordinal()] += time;
        }

        double rate(Transaction transaction) {
            return counts[transaction.ordinal()] * 1e9 / nanos[transaction.ordinal()];
        }

        double rate() {
            return LongStream.of(counts).sum() * 1e9 / LongStream.of(nanos).sum();
        }
    }

    private final Tpcc size;
    private final Duration length;
    private final Table table;

    private TpccSection(Tpcc size, Duration length) {
        this.size = size;
        this.length = length;
        this.table = new Table(
                "TPC-C",
                ("Transactions a second on two nodes, with all ten foreign keys and no think time. There are %d warehouses, "
                                + "%d items and %d customers in a district. The twelve consistency conditions held afterwards.")
                        .formatted(size.warehouses(), size.items(), size.customers()),
                "Transaction",
                "pgjdbc",
                "Shardfold",
                "Ratio");
    }

    static Table measure(Tpcc size, Duration length) throws SQLException, InterruptedException, ExecutionException {
        TpccSection section = new TpccSection(size, length);
        try (TestCluster cluster = TestCluster.builder().nodes(2).start()) {
            size.load(cluster.plain());
            size.load(cluster.home());
            try (Connection home = cluster.home().connect()) {
                cluster.execute(Advice.of(home, List.of("w_id"), List.of(), 2).script(), "VACUUM");
            }
            section.withOneClient(cluster);
            for (String query : TOTALS) {
                cluster.oracle().assertSame(query);
            }
            section.addRow(
                    "the mix, %d clients".formatted(CLIENTS),
                    section.rateOfMany(cluster.plain()),
                    section.rateOfMany(cluster));
            requireConsistent(cluster.plain(), "one server");
            requireConsistent(cluster, "the cluster");
        }
        return section.table;
    }

    private void withOneClient(TestCluster cluster) throws SQLException {
        try (Connection plain = cluster.plain().connect();
                Connection sharded = cluster.connect()) {
            List<TpccTerminal> terminals =
                    List.of(new TpccTerminal(size, plain, 0), new TpccTerminal(size, sharded, 0));
            takeTurns(terminals);
            List<Tally> tallies = takeTurns(terminals);
            for (Transaction transaction : Transaction.values()) {
                addRow(
                        transaction.title,
                        tallies.get(0).rate(transaction),
                        tallies.get(1).rate(transaction));
            }
            addRow("the mix, 1 client", tallies.get(0).rate(), tallies.get(1).rate());
        }
    }

    /** Both run the very same transactions, so their tables grow alike. */
    private List<Tally> takeTurns(List<TpccTerminal> terminals) throws SQLException {
        List<Tally> tallies = List.of(new Tally(), new Tally());
        long end = System.nanoTime() + length.toNanos() * terminals.size();
        do {
            for (int side = 0; side < terminals.size(); side++) {
                for (int i = 0; i < ROUND; i++) {
                    long start = System.nanoTime();
                    Transaction done = terminals.get(side).runNext(1 + i % size.warehouses());
                    tallies.get(side).add(done, System.nanoTime() - start);
                }
            }
        } while (System.nanoTime() < end);
        return tallies;
    }

    private double rateOfMany(Connectable database) throws InterruptedException, ExecutionException {
        long start = System.nanoTime() + length.toNanos();
        List<Callable<Long>> clients = new ArrayList<>();
        IntStream.range(0, CLIENTS).forEach(client -> clients.add(() -> countFrom(start, database, client)));
        ExecutorService threads = Executors.newFixedThreadPool(CLIENTS);
        try {
            long count = 0;
            for (Future<Long> result : threads.invokeAll(clients)) {
                count += result.get();
            }
            return count * 1e9 / length.toNanos();
        } finally {
            threads.shutdown();
        }
    }

    /** Warms up until the start, and then counts one client's transactions at its own warehouse. */
    private long countFrom(long start, Connectable database, int client) throws SQLException {
        try (Connection connection = database.connect()) {
            TpccTerminal terminal = new TpccTerminal(size, connection, 1L + client);
            long count = 0;
            for (long now = System.nanoTime(); now < start + length.toNanos(); now = System.nanoTime()) {
                terminal.runNext(1 + client % size.warehouses());
                count += now < start ? 0 : 1;
            }
            return count;
        }
    }

    private void addRow(String name, double plain, double sharded) {
        table.add(name, Table.number(plain), Table.number(sharded), Table.number(sharded / plain));
    }

    private static void requireConsistent(Connectable database, String name) throws SQLException {
        List<Integer> broken = Tpcc.brokenConditions(database);
        if (!broken.isEmpty()) {
            throw new SQLException(name + " breaks the consistency conditions " + broken);
        }
    }
}
