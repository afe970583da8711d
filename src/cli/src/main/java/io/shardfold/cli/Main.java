package io.shardfold.cli;

import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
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
            VerifyCommand.class,
            BackupCommand.class,
            RestoreCommand.class
        })
public final class Main {
    static final int OK = 0;
    static final int FAILED = 1;

    /** From where an argument may hold a password: a URL that is in the wrong place, say. */
    private static final Pattern SECRET = Pattern.compile("(?is)(?:postgres(?:ql)?:|password[=:])/*(.+)");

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
        CommandLine line = new CommandLine(new Main());
        CommandLine.IParameterExceptionHandler usual = line.getParameterExceptionHandler();
        return line.setOut(out)
                .setErr(err)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExpandAtFiles(false)
                .setParameterExceptionHandler(
                        (mistake, given) -> usual.handleParseException(withoutSecrets(mistake, given), given))
                .setExecutionExceptionHandler((failure, command, parsed) -> report(failure, err, arguments))
                .execute(arguments);
    }

    /** Only a bug earns a stack trace. */
    private static int report(Exception failure, PrintWriter err, String[] arguments) throws Exception {
        if (!(failure instanceof SQLException
                || failure instanceof IOException
                || failure instanceof UncheckedIOException)) {
            throw failure;
        }
        err.println("shardfold: " + withoutSecrets(String.valueOf(failure.getMessage()), arguments));
        return FAILED;
    }

    private static CommandLine.ParameterException withoutSecrets(
            CommandLine.ParameterException mistake, String[] arguments) {
        String message = String.valueOf(mistake.getMessage());
        String shown = withoutSecrets(message, arguments);
        return shown.equals(message) ? mistake : new CommandLine.ParameterException(mistake.getCommandLine(), shown);
    }

    private static String withoutSecrets(String message, String[] arguments) {
        String shown = message;
        for (String argument : arguments) {
            Matcher secret = SECRET.matcher(argument);
            shown = secret.find() ? shown.replace(secret.group(1), "...") : shown;
        }
        return shown;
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
