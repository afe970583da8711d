package io.shardfold.cli;

import io.shardfold.cli.text.Amounts;
import io.shardfold.internal.metadata.Rows;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code shardfold rebalance}. */
@Command(
        name = "rebalance",
        description = {
            "Moves buckets until the nodes are even, while applications keep running.",
            "It is safe to interrupt, and to run again."
        })
final class RebalanceCommand extends DatabaseCommand {
    private static final String PLAN =
            "SELECT source_node, target_node, buckets, row_count AS rows, bytes FROM shardfold_rebalance_plan()";
    private static final String PROGRESS =
            "SELECT buckets_done, buckets_total, rows_done FROM shardfold.move_progress WHERE running";

    @Option(names = "--dry-run", description = "Show the plan and move nothing.")
    private boolean dryRun;

    @Override
    public Integer call() throws SQLException {
        try (Connection connection = connectToCluster()) {
            Grid plan = Grid.query(connection, PLAN);
            boolean even = plan.rows().isEmpty();
            if (!json) {
                out().println(
                                even
                                        ? "The nodes are even: nothing to move."
                                        : plan.withSizes("bytes").text() + "\n");
            }
            // An even cluster may still hold the leftovers of an interrupted run, which this call removes.
            if (!dryRun) {
                rebalance(connection);
            }
            if (json) {
                out().println(Json.object("plan", plan.objects(), "dry_run", dryRun));
            } else if (!even) {
                out().println((dryRun ? "Would move " : "Moved ")
                        + Amounts.count(plan.numbers("buckets").sum(), "bucket") + " with "
                        + Amounts.count(plan.numbers("rows").sum(), "row") + ".");
            }
            return Main.OK;
        }
    }

    private void rebalance(Connection connection) throws SQLException {
        try (Connection watcher = connectToHome();
                ProgressBar bar = ProgressBar.onTerminal(err())) {
            ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
            Future<?> polling =
                    timer.scheduleWithFixedDelay(() -> showProgress(watcher, bar), 0, 250, TimeUnit.MILLISECONDS);
            try {
                Rows.run(connection, "SELECT shardfold_rebalance()");
            } finally {
                polling.cancel(false);
                timer.shutdown();
            }
        }
    }

    private static void showProgress(Connection watcher, ProgressBar bar) {
        try (Statement statement = watcher.createStatement();
                ResultSet row = statement.executeQuery(PROGRESS)) {
            if (row.next()) {
                bar.show(
                        row.getLong("buckets_done"),
                        row.getLong("buckets_total"),
                        Amounts.count(row.getLong("rows_done"), "row"));
            }
        } catch (SQLException e) {
            // The move does not depend on its progress bar, and reports its own failures.
        }
    }
}
