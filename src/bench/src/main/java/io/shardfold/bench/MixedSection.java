package io.shardfold.bench;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import javax.sql.DataSource;

/** Readers of all nodes beside writers whose commits span nodes, which is where the two wait for each other. */
final class MixedSection {
    private static final int CLIENTS = 2;

    private static final Operation READ = (connection, random) -> Operation.call(
            connection, "SELECT sum(balance) FROM users WHERE user_id BETWEEN ? AND 99", random.nextInt(2));

    private MixedSection() {}

    static Table measure(Contenders contenders, Duration length) throws InterruptedException, ExecutionException {
        Table table = new Table(
                "Readers and writers together",
                "Operations a second of %d clients that sum 100 balances and %<d that run two-user transactions."
                        .formatted(CLIENTS),
                "Driver",
                "Reads alone",
                "Writes alone",
                "Reads together",
                "Writes together");
        addRow(table, "pgjdbc", contenders.sources().get(0), length);
        addRow(table, "Shardfold", contenders.sources().get(1), length);
        addRow(
                table,
                "Without consistentReads",
                contenders.pool(contenders.cluster().url() + "&shardfold.consistentReads=false"),
                length);
        return table;
    }

    private static void addRow(Table table, String name, DataSource source, Duration length)
            throws InterruptedException, ExecutionException {
        Operation write = Workload.TRANSFER.operation();
        together(source, write, length);
        String readsAlone = rate(source, READ, length);
        String writesAlone = rate(source, write, length);
        List<String> both = together(source, write, length);
        table.add(name, readsAlone, writesAlone, both.get(0), both.get(1));
    }

    private static List<String> together(DataSource source, Operation write, Duration length)
            throws InterruptedException, ExecutionException {
        FutureTask<String> writes = new FutureTask<>(() -> rate(source, write, length));
        new Thread(writes).start();
        return List.of(rate(source, READ, length), writes.get());
    }

    private static String rate(DataSource source, Operation operation, Duration length)
            throws InterruptedException, ExecutionException {
        return Table.number(
                ClientsSection.latencies(source, operation, CLIENTS, length).length * 1e9 / length.toNanos());
    }
}
