package io.shardfold.bench;

import io.shardfold.harness.TestCluster;
import io.shardfold.harness.Tpcc;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code shardfold bench}. */
@Command(
        name = "shardfold bench",
        description = "Starts throw-away servers, measures, and prints Markdown tables.",
        mixinStandardHelpOptions = true,
        showDefaultValues = true)
public final class Bench implements Callable<Integer> {
    enum Section {
        WORKLOADS,
        LIMIT,
        POLLING,
        CLIENTS,
        CONNECTIONS,
        MIXED,
        COPY,
        NODES,
        CAPACITY,
        JPA,
        KEYS,
        TRIGGERS,
        DDL,
        TPCC,
        TPCH,
        TPCH_MORE,
        LARGE,
        JMH,
        MOVE
    }

    @Parameters(
            paramLabel = "SECTION",
            description =
                    "Any of workloads, limit, polling, clients, connections, mixed, copy, nodes, capacity, jpa, keys, triggers, ddl, tpcc, tpch, tpch_more, large, jmh, move.")
    private List<Section> sections = List.of(Section.values());

    @Option(names = "--seconds", description = "How long to measure each figure, after as long a warm-up.")
    private double seconds = 3;

    @Option(names = "--events", description = "Rows in the largest table of the workloads.")
    private int events = 600_000;

    @Option(names = "--rows", description = "Rows in the largest table of the sections large and move.")
    private int rows = 1_000_000;

    @Option(names = "--scale", description = "The scale factor of TPC-H, and the share of TPC-C's items and customers.")
    private double scale = 0.1;

    @Option(names = "--warehouses", description = "The warehouses of TPC-C.")
    private int warehouses = 8;

    @Option(names = "--chart", paramLabel = "FILE", description = "Write the workloads' figures to this SVG file.")
    private @Nullable Path chart;

    private @Nullable Contenders contenders;

    private Bench() {}

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new Bench())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .execute(arguments));
    }

    @Override
    public Integer call() throws Exception {
        Race race = new Race(Duration.ofNanos((long) (seconds * 1e9)));
        try (TestCluster probe = TestCluster.builder().nodes(0).unattached().start()) {
            System.out.printf(
                    "PostgreSQL %s with fsync off, Java %s, %d cores for the client and all servers.%n",
                    probe.home().value("SHOW server_version"),
                    Runtime.version(),
                    Runtime.getRuntime().availableProcessors());
        }
        int status = 0;
        for (Section section : sections) {
            try {
                System.out.println("\n" + measure(section, race).markdown());
            } catch (SQLException e) {
                System.err.println("\n" + section + " failed: " + e.getMessage());
                status = 1;
            }
        }
        if (contenders != null) {
            contenders.close();
        }
        return status;
    }

    private Table measure(Section section, Race race) throws Exception {
        return switch (section) {
            case WORKLOADS -> WorkloadsSection.measure(contenders(), race, chart);
            case LIMIT -> LimitSection.measure(contenders(), race);
            case POLLING -> PollingSection.measure(contenders(), race.length());
            case CLIENTS -> ClientsSection.measure(contenders(), race.length());
            case CONNECTIONS -> ConnectionsSection.measure(race.length());
            case MIXED -> MixedSection.measure(contenders(), race.length());
            case COPY -> CopySection.measure(contenders(), race);
            case NODES -> NodesSection.measure(race);
            case CAPACITY -> CapacitySection.measure();
            case JPA -> JpaSection.measure(race);
            case KEYS -> KeysSection.measure(race);
            case TRIGGERS -> TriggersSection.measure(race);
            case DDL -> DdlSection.measure();
            case TPCC -> TpccSection.measure(Tpcc.of(warehouses, scale), race.length());
            case TPCH -> TpchSection.measure(scale, false);
            case TPCH_MORE -> TpchSection.measure(scale, true);
            case LARGE -> LargeSection.measure(rows);
            case JMH -> DriverShare.measure(race.length());
            case MOVE -> MoveSection.measure(rows);
        };
    }

    private Contenders contenders() throws SQLException, IOException {
        if (contenders == null) {
            contenders = new Contenders(events);
        }
        return contenders;
    }
}
