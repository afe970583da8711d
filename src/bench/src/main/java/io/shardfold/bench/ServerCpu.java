package io.shardfold.bench;

import io.shardfold.harness.Database;
import io.shardfold.harness.TestCluster;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The CPU time that each of some databases' sessions use from now on. They must run on this machine, and stay open. */
final class ServerCpu {
    private static final String SESSIONS =
            "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()";

    private final List<List<ProcessHandle>> sessions = new ArrayList<>();
    private final long[] before;

    ServerCpu(List<Database> databases) throws SQLException {
        for (Database database : databases) {
            sessions.add(database.rows(SESSIONS).stream()
                    .flatMap(pid -> ProcessHandle.of(Long.parseLong(pid)).stream())
                    .toList());
        }
        before = totals();
    }

    /** Home and the nodes. */
    static List<Database> serversOf(TestCluster cluster) {
        return Stream.concat(Stream.of(cluster.home()), cluster.nodes().stream())
                .toList();
    }

    long millisOfBusiest() {
        long[] now = totals();
        return IntStream.range(0, now.length)
                .mapToLong(i -> now[i] - before[i])
                .max()
                .orElseThrow();
    }

    private long[] totals() {
        return sessions.stream()
                .mapToLong(ofOne -> ofOne.stream()
                        .flatMap(session -> session.info().totalCpuDuration().stream())
                        .mapToLong(Duration::toMillis)
                        .sum())
                .toArray();
    }
}
