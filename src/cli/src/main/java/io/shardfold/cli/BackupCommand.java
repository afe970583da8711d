package io.shardfold.cli;

import io.shardfold.cli.backup.Backup;
import io.shardfold.cli.backup.BackupFolder;
import io.shardfold.cli.text.Amounts;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.session.Session;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import picocli.CommandLine.Command;

/** {@code shardfold backup}. */
@Command(
        name = "backup",
        description = {
            "Dumps one consistent state of the whole cluster into a new folder, while writes go on.",
            "Rebalancing, and changes that lock a table, wait until it ends."
        })
final class BackupCommand extends DumpCommand {
    @Override
    public Integer call() throws SQLException, IOException {
        // The first connection also brings the catalog up to date.
        connectToCluster().close();
        BackupFolder.Summary summary;
        try (Session session = openSession();
                ProgressBar bar = ProgressBar.onTerminal(err())) {
            summary = new Backup(programs(), connectionProperties(), directory, shownOn(bar)).take(session);
        }
        note(summary);
        long bytes = new BackupFolder(directory).bytes();
        out().println(
                        json
                                ? Json.object("directory", directory, "taken_at", summary.takenAt(), "bytes", bytes)
                                : "Backed up the state of %s into %s (%s)."
                                        .formatted(summary.takenAt(), directory, Amounts.size(bytes)));
        return Main.OK;
    }

    /** The backup is whole even if home cannot be told of it. */
    private void note(BackupFolder.Summary summary) {
        try (Connection home = connectToHome()) {
            Rows.run(home, "SET default_transaction_read_only = off");
            Rows.run(
                    home,
                    "SELECT shardfold.note_backup(?::timestamptz)",
                    summary.takenAt().toString());
        } catch (SQLException e) {
            err().println("shardfold status will not show this backup: " + e.getMessage());
        }
    }
}
