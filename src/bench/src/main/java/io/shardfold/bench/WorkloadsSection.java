package io.shardfold.bench;

import io.shardfold.harness.Outcome;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Each workload, with one client. */
final class WorkloadsSection {
    private WorkloadsSection() {}

    static Table measure(Contenders contenders, Race race, @Nullable Path chartFile) throws SQLException, IOException {
        Table table = new Table(
                "One client, two nodes",
                "Speed as a multiple of one PostgreSQL through pgjdbc. ShardingSphere's two-user transaction is not atomic.",
                "Workload",
                "pgjdbc, per second",
                "Shardfold",
                "ShardingSphere");
        Chart chart = new Chart();
        try (Connection plain = contenders.sources().get(0).getConnection();
                Connection shardfold = contenders.sources().get(1).getConnection();
                Connection peer = contenders.sources().get(2).getConnection()) {
            for (Workload workload : Workload.ALL) {
                Optional<String> ourFault = difference(workload, shardfold, plain);
                if (ourFault.isPresent()) {
                    throw new SQLException(workload.name() + ": " + ourFault.get());
                }
                boolean peerAgrees = difference(workload, peer, plain).isEmpty();
                double[] rates = race.rates(
                        workload.operation(), peerAgrees ? List.of(plain, shardfold, peer) : List.of(plain, shardfold));
                double peerRatio = peerAgrees ? rates[2] / rates[0] : Double.NaN;
                table.add(
                        workload.name(),
                        Table.number(rates[0]),
                        Table.number(rates[1] / rates[0]),
                        peerAgrees ? Table.number(peerRatio) : Chart.DIFFERS);
                chart.add(workload.name(), rates[1] / rates[0], peerRatio);
            }
        }
        if (chartFile != null) {
            Files.writeString(chartFile, chart.svg());
        }
        return table;
    }

    private static Optional<String> difference(Workload workload, Connection contender, Connection plain) {
        return Optional.ofNullable(workload.query()).flatMap(sql -> {
            Outcome got = Outcome.of(contender, sql);
            Outcome right = Outcome.of(plain, sql);
            // Only the rows count here: a column's label or type may differ.
            boolean sameRows = got instanceof Outcome.Rows a
                    && right instanceof Outcome.Rows b
                    && a.rows().equals(b.rows());
            return sameRows ? Optional.empty() : got.differenceFrom(right);
        });
    }
}
