package io.shardfold.cli;

import io.shardfold.cli.text.TextFile;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import org.jline.terminal.Terminal;
import org.jline.terminal.TerminalBuilder;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code shardfold sql}. */
@Command(
        name = "sql",
        description = {
            "Runs SQL through the driver: in a shell, from a file, or from standard input.",
            "A script stops at its first error."
        })
final class SqlCommand extends DatabaseCommand {
    @Option(
            names = {"-f", "--file"},
            paramLabel = "FILE",
            description = "Run this script.")
    private @Nullable Path file;

    @Option(
            names = {"-c", "--command"},
            paramLabel = "SQL",
            description = "Run this text.")
    private @Nullable String command;

    @Override
    public Integer call() throws IOException, SQLException {
        if (file != null && command != null) {
            throw usageError("Give --file or --command, not both.");
        }
        try (Connection connection = connect()) {
            if (file == null && command == null && Terminals.isInteractive()) {
                try (Terminal terminal = TerminalBuilder.builder().system(true).build()) {
                    new Shell(
                                    terminal,
                                    connection,
                                    Path.of(System.getProperty("user.home"), ".shardfold_history"),
                                    json)
                            .run();
                }
                return Main.OK;
            }
            ScriptRunner runner = new ScriptRunner(connection, out(), err(), json);
            return runner.run(script(), file == null ? null : file.toString()) ? Main.OK : Main.FAILED;
        }
    }

    private String script() throws IOException {
        if (command != null) {
            return command;
        }
        try (TextFile text = file == null ? TextFile.standardInput() : TextFile.open(file, StandardCharsets.UTF_8)) {
            return text.readAll();
        }
    }
}
