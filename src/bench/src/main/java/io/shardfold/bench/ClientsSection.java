package io.shardfold.bench;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.LongStream;
import javax.sql.DataSource;

/** Many clients at once, each borrowing a connection from HikariCP for every operation. */
final class ClientsSection {
    private ClientsSection() {}

    static Table measure(Contenders contenders, Duration length) throws InterruptedException, ExecutionException {
        List<String> columns = new ArrayList<>(List.of("Workload", "Clients"));
        columns.addAll(Contenders.NAMES);
        Table table = new Table(
                "Many clients",
                "Operations a second through HikariCP, then p50 and p99 in milliseconds.",
                columns.toArray(String[]::new));
        for (Workload workload : List.of(Workload.POINT_READ, Workload.TENANT_TRANSACTION)) {
            for (int clients : List.of(1, 8, Contenders.MOST_CLIENTS)) {
                List<String> cells = new ArrayList<>(List.of(workload.name(), String.valueOf(clients)));
                for (DataSource source : contenders.sources()) {
                    // Many clients need longer to open their connections, and to prepare their statements on each.
                    latencies(source, workload.operation(), clients, length.multipliedBy(1 + clients / 32));
                    long[] nanos = latencies(source, workload.operation(), clients, length);
                    cells.add("%s (%s, %s)"
                            .formatted(
                                    Table.number(nanos.length * 1e9 / length.toNanos()),
                                    Table.number(nanos[nanos.length / 2] / 1e6),
                                    Table.number(nanos[(int) (nanos.length * 0.99)] / 1e6)));
                }
                table.add(cells.toArray(String[]::new));
            }
        }
        return table;
    }

    /** The time of each operation, sorted. */
    static long[] latencies(DataSource source, Operation operation, int clients, Duration length)
            throws InterruptedException, ExecutionException {
        ExecutorService threads = Executors.newFixedThreadPool(clients);
        long end = System.nanoTime() + length.toNanos();
        try {
            Callable<LongStream> client = () -> runUntil(end, source, operation);
            LongStream.Builder all = LongStream.builder();
            for (Future<LongStream> result : threads.invokeAll(Collections.nCopies(clients, client))) {
                result.get().forEach(all);
            }
            return all.build().sorted().toArray();
        } finally {
            threads.shutdown();
        }
    }

    private static LongStream runUntil(long end, DataSource source, Operation operation) throws SQLException {
        SplittableRandom random = new SplittableRandom();
        LongStream.Builder nanos = LongStream.builder();
        for (long start = System.nanoTime(); start < end; start = System.nanoTime()) {
            try (Connection connection = source.getConnection()) {
                operation.run(connection, random);
            }
            nanos.add(System.nanoTime() - start);
        }
        return nanos.build();
    }
}
