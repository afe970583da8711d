package io.shardfold.cli;

import io.shardfold.cli.backup.BackupFolder;
import io.shardfold.cli.backup.Restore;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code shardfold restore}. */
@Command(
        name = "restore",
        description = {
            "Restores a backup into an empty database, over the nodes that were added to it.",
            "Without nodes, the result is a plain PostgreSQL database. A failure leaves it empty."
        })
final class RestoreCommand extends DumpCommand {
    @Option(names = "--no-owner", description = "Leave out owners and privileges, so that their roles need not exist.")
    private boolean noOwner;

    @Override
    public Integer call() throws SQLException, IOException {
        Restore restore;
        List<String> notes;
        try (Connection target = connect();
                ProgressBar bar = ProgressBar.onTerminal(err())) {
            restore = new Restore(programs(), new BackupFolder(directory), target, !noOwner, shownOn(bar));
            notes = restore.run();
        }
        if (json) {
            out().println(Json.object("taken_at", restore.summary().takenAt(), "notes", notes));
        } else {
            out().println("Restored the state of " + restore.summary().takenAt() + ".");
            notes.forEach(out()::println);
        }
        return Main.OK;
    }
}
