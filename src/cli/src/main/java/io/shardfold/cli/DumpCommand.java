package io.shardfold.cli;

import io.shardfold.cli.backup.Programs;
import io.shardfold.cli.backup.Progress;
import io.shardfold.cli.text.Amounts;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** A subcommand that works on a backup with PostgreSQL's own programs. */
@SuppressWarnings("NullAway.Init") // picocli fills the fields.
abstract class DumpCommand extends DatabaseCommand {
    @Parameters(paramLabel = "DIRECTORY", description = "The backup's folder.")
    Path directory;

    @Option(
            names = "--pg-bin",
            paramLabel = "FOLDER",
            description = "Where pg_dump and pg_restore are. The default is the PATH.")
    private @Nullable Path programs;

    final Programs programs() {
        return new Programs(programs);
    }

    static Progress shownOn(ProgressBar bar) {
        return (done, tables) -> bar.show(done, tables, done + " of " + Amounts.count(tables, "table"));
    }
}
