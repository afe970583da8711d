package io.shardfold.bench;

import io.shardfold.harness.Database;
import io.shardfold.harness.Jdbc;
import io.shardfold.harness.TestCluster;
import io.shardfold.internal.metadata.MapLoader;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** What the driver itself costs, apart from the network and the servers. */
final class DriverShare {
    private static final int TABLES = 1000;

    private record Cost(double micros, double bytes) {}

    private DriverShare() {}

    static Table measure(Duration length) throws SQLException, RunnerException {
        Table table = new Table(
                "The driver's own share",
                "Statements are measured by JMH, with the server's answer replayed from memory.",
                "Work",
                "pgjdbc alone",
                "With Shardfold",
                "Shardfold's share");
        try (TestCluster cluster = TestCluster.builder().nodes(2).start()) {
            Contenders.load(cluster, 1000);
            cluster.plain().execute(Contenders.tables(1000, "true"));
            Cost plain = cost("cachedStatement", cluster.plain().url(), length);
            Cost sharded = cost("cachedStatement", cluster.url(), length);
            addRow(table, "Cached routed statement, µs", plain.micros(), sharded.micros());
            addRow(table, "Cached routed statement, bytes allocated", plain.bytes(), sharded.bytes());
            addRow(
                    table,
                    "New routed join, µs",
                    cost("newStatement", cluster.plain().url(), length).micros(),
                    cost("newStatement", cluster.url(), length).micros());
            table.add("Loading the map of 1,000 tables, ms", "", "", Table.number(millisToLoadMap(cluster.home())));
        }
        return table;
    }

    private static void addRow(Table table, String work, double plain, double sharded) {
        table.add(work, Table.number(plain), Table.number(sharded), Table.number(sharded - plain));
    }

    private static Cost cost(String benchmark, String url, Duration length) throws RunnerException {
        TimeValue iteration = TimeValue.milliseconds(length.toMillis());
        RunResult result = new Runner(new OptionsBuilder()
                        .include(benchmark)
                        .param("url", url)
                        .mode(Mode.AverageTime)
                        .timeUnit(TimeUnit.MICROSECONDS)
                        .forks(1)
                        .warmupIterations(4)
                        .warmupTime(iteration)
                        .measurementIterations(2)
                        .measurementTime(iteration)
                        .addProfiler(GCProfiler.class)
                        .shouldFailOnError(true)
                        .verbosity(VerboseMode.SILENT)
                        .build())
                .runSingle();
        return new Cost(
                result.getPrimaryResult().getScore(),
                Objects.requireNonNull(result.getSecondaryResults().get("gc.alloc.rate.norm"))
                        .getScore());
    }

    /** The map comes from home alone, so the tables are entered there without being copied to the nodes. */
    private static double millisToLoadMap(Database home) throws SQLException {
        try (Connection connection = home.connect()) {
            for (int i = 0; i < TABLES; i++) {
                Jdbc.execute(connection, """
                        CREATE TABLE t%1$d (user_id bigint, id bigint, name text, at timestamptz, PRIMARY KEY (user_id, id));
                        INSERT INTO shardfold.placement VALUES ('t%1$d', 'sharded', 'user_id')""".formatted(i));
            }
            Operation load = (server, random) -> MapLoader.load(server);
            return 1000 / new Race(Duration.ofMillis(100)).rates(load, List.of(connection))[0];
        }
    }
}
