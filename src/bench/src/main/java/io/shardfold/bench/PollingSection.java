package io.shardfold.bench;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import javax.sql.DataSource;

/** What polling for a node's answer gains and what it costs, as the cores fill up. */
final class PollingSection {
    private static final int ROUNDS = 9;

    private PollingSection() {}

    static Table measure(Contenders contenders, Duration length) throws InterruptedException, ExecutionException {
        Table table = new Table(
                "Polling",
                "Point reads through HikariCP. CPU time is that of the whole client, in µs a read.",
                "Clients",
                "Reads a second",
                "With polling",
                "CPU time",
                "With polling");
        List<DataSource> sources =
                List.of(contenders.pool(contenders.cluster().url()), contenders.pool(contenders.urlWithPolling()));
        for (int clients : List.of(1, 2, 4, 8)) {
            List<List<Round>> rounds = List.of(new ArrayList<>(), new ArrayList<>());
            for (DataSource source : sources) {
                Round.of(source, clients, length);
            }
            for (int i = 0; i < 2 * ROUNDS; i++) {
                rounds.get(i % 2).add(Round.of(sources.get(i % 2), clients, length.dividedBy(ROUNDS)));
            }
            List<String> cells = new ArrayList<>(List.of(String.valueOf(clients)));
            rounds.forEach(own -> cells.add(Table.number(
                    Race.median(own.stream().mapToDouble(Round::rate).toArray()))));
            rounds.forEach(own -> cells.add(Table.number(
                    Race.median(own.stream().mapToDouble(Round::cpuMicros).toArray()))));
            table.add(cells.toArray(String[]::new));
        }
        return table;
    }

    private record Round(double rate, double cpuMicros) {
        static Round of(DataSource source, int clients, Duration length)
                throws InterruptedException, ExecutionException {
            long before = cpuNanos();
            int reads = ClientsSection.latencies(source, Workload.POINT_READ.operation(), clients, length).length;
            return new Round(reads * 1e9 / length.toNanos(), (cpuNanos() - before) / 1e3 / reads);
        }

        private static long cpuNanos() {
            return ProcessHandle.current()
                    .info()
                    .totalCpuDuration()
                    .orElseThrow()
                    .toNanos();
        }
    }
}
