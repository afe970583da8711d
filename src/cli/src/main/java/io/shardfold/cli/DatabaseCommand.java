package io.shardfold.cli;

import io.shardfold.internal.core.Settings;
import io.shardfold.internal.jdbc.Urls;
import io.shardfold.internal.metadata.Catalog;
import io.shardfold.internal.session.Session;
import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Optional;
import java.util.Properties;
import java.util.concurrent.Callable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** A subcommand that works on the database at a URL, and can answer in JSON. */
@SuppressWarnings("NullAway.Init") // picocli fills the fields.
abstract class DatabaseCommand implements Callable<Integer> {
    private static final Pattern URL =
            Pattern.compile("(?:jdbc:)?(?:shardfold:)?postgres(?:ql)?:(//[^@/?]*(?:[/?].*)?)");

    @Spec
    CommandSpec spec;

    @Option(
            names = {"-u", "--url"},
            paramLabel = "URL",
            description = {
                "The home database, as jdbc:shardfold:postgresql://HOST:PORT/DATABASE?user=NAME.",
                "The default is $SHARDFOLD_URL. A password can come from $PGPASSWORD or ~/.pgpass."
            })
    private @Nullable String url = System.getenv("SHARDFOLD_URL");

    @Option(names = "--json", description = "Print JSON instead of text.")
    boolean json;

    /** Connects through the Shardfold driver. */
    final Connection connect() throws SQLException {
        return connect("jdbc:shardfold:postgresql:");
    }

    /** Connects to home alone, through pgjdbc. */
    final Connection connectToHome() throws SQLException {
        return connect("jdbc:postgresql:");
    }

    /** Connects, and fails with advice if there is no cluster yet. */
    final Connection connectToCluster() throws SQLException {
        Connection connection = connect();
        if (Catalog.version(connection) == 0) {
            connection.close();
            throw new SQLException(
                    "this database has no nodes yet. Add one with SELECT shardfold_add_node('host', port).");
        }
        return connection;
    }

    /** A logical connection as the driver itself sees it. */
    final Session openSession() throws SQLException {
        return Session.open("jdbc:postgresql:" + address(), ownProperties(), Settings.of(connectionProperties()));
    }

    /** The properties of a connection to home, with those in the URL. */
    final Properties connectionProperties() throws SQLException {
        return Urls.properties(Urls.fromPgjdbc("jdbc:postgresql:" + address()), ownProperties());
    }

    private Connection connect(String prefix) throws SQLException {
        // pgjdbc, when it is asked directly, would repeat a mistyped URL.
        connectionProperties();
        return DriverManager.getConnection(prefix + address(), ownProperties());
    }

    /** The URL from its two slashes on. */
    private String address() {
        if (url == null) {
            throw usageError("Name the database with --url, or set SHARDFOLD_URL.");
        }
        Matcher parts = URL.matcher(url.strip());
        if (!parts.matches()) {
            // The URL is not echoed, since it may hold a password.
            throw usageError("The URL must look like jdbc:shardfold:postgresql://HOST:PORT/DATABASE?user=NAME.");
        }
        return parts.group(1);
    }

    private Properties ownProperties() {
        Properties properties = new Properties();
        properties.setProperty("ApplicationName", "shardfold " + spec.name());
        Optional.ofNullable(System.getenv("PGPASSWORD"))
                .ifPresent(secret -> properties.setProperty("password", secret));
        return properties;
    }

    final CommandLine.ParameterException usageError(String message) {
        return new CommandLine.ParameterException(spec.commandLine(), message);
    }

    final PrintWriter out() {
        return spec.commandLine().getOut();
    }

    final PrintWriter err() {
        return spec.commandLine().getErr();
    }
}
