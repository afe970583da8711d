package io.shardfold.cli;

import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.Objects;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;

/** The entry point. Exit status 0 is success, 1 a failure or a finding, and 2 a mistake in the arguments. */
@Command(
        name = "shardfold",
        description = "Makes several PostgreSQL databases act as one.",
        mixinStandardHelpOptions = true,
        scope = CommandLine.ScopeType.INHERIT,
        versionProvider = Main.Version.class,
        usageHelpWidth = 100,
        exitCodeListHeading = "%nExit status:%n",
        exitCodeList = {"0:Success", "1:The command failed, or found a problem", "2:The arguments are wrong"},
        subcommands = {
            DemoCommand.class,
            SqlCommand.class,
            StatusCommand.class,
            ImportCommand.class,
            AdviseCommand.class,
            RebalanceCommand.class,
            VerifyCommand.class
        })
public final class Main {
    static final int OK = 0;
    static final int FAILED = 1;

    private Main() {}

    public static void main(String[] arguments) {
        System.exit(run(utf8(System.out), utf8(System.err), arguments));
    }

    static int run(PrintWriter out, PrintWriter err, String... arguments) {
        // The JVM replaces what the locale cannot decode, and SQL damaged that way would still run.
        if (Stream.of(arguments).anyMatch(argument -> argument.contains("\uFFFD"))) {
            err.println("shardfold: an argument is not valid text in this locale. Run with LC_ALL=C.UTF-8.");
            return CommandLine.ExitCode.USAGE;
        }
        return new CommandLine(new Main())
                .setOut(out)
                .setErr(err)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExpandAtFiles(false)
                .setExecutionExceptionHandler((failure, command, parsed) -> report(failure, err))
                .execute(arguments);
    }

    /** Only a bug earns a stack trace. */
    private static int report(Exception failure, PrintWriter err) throws Exception {
        if (!(failure instanceof SQLException
                || failure instanceof IOException
                || failure instanceof UncheckedIOException)) {
            throw failure;
        }
        err.println("shardfold: " + failure.getMessage());
        return FAILED;
    }

    private static PrintWriter utf8(OutputStream stream) {
        return new PrintWriter(new OutputStreamWriter(stream, StandardCharsets.UTF_8), true);
    }

    static final class Version implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() {
            String version = Main.class.getPackage().getImplementationVersion();
            return new String[] {"Shardfold " + Objects.requireNonNullElse(version, "(not packaged)")};
        }
    }
}
