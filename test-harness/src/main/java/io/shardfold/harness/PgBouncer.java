package io.shardfold.harness;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;

/** The installed PgBouncer, on a loopback port, in front of databases that ask for no password. */
public final class PgBouncer implements AutoCloseable {
    /** pgjdbc sends {@code extra_float_digits} when it logs in. */
    private static final String SETTINGS = """
            [pgbouncer]
            listen_addr = %s
            listen_port = %d
            unix_socket_dir =
            auth_type = any
            ignore_startup_parameters = extra_float_digits
            logfile = %s
            pidfile = %s
            """;

    private final LocalSandbox sandbox;

    private PgBouncer(LocalSandbox sandbox) {
        this.sandbox = sandbox;
    }

    /**
     * Aborts the calling test if PgBouncer is not installed.
     *
     * @param databases each by the name that clients ask for
     * @param settings lines for its configuration, such as {@code pool_mode = session}
     */
    public static PgBouncer start(Map<String, Database> databases, String... settings) {
        Path folder = Stream.concat(Programs.onPath(), Stream.of(Path.of("/usr/sbin")))
                .filter(candidate -> Files.isExecutable(candidate.resolve("pgbouncer")))
                .findFirst()
                .orElseGet(() -> Assumptions.abort("pgbouncer is not installed"));
        StringBuilder text = new StringBuilder("[databases]\n");
        databases.forEach((name, database) -> text.append("%s = host=%s port=%d dbname=%s user=postgres\n"
                .formatted(name, database.host(), database.port(), database.name())));
        try {
            LocalSandbox sandbox = LocalSandbox.forDaemon(folder);
            text.append(SETTINGS.formatted(sandbox.host(), sandbox.port(), sandbox.path("log"), sandbox.path("pid")));
            sandbox.write("pgbouncer.ini", text + String.join("\n", settings) + "\n");
            sandbox.run("pgbouncer", List.of("--daemon", "--quiet", sandbox.path("pgbouncer.ini")));
            Await.until("PgBouncer listens", () -> sandbox.read("log").contains("process up"));
            return new PgBouncer(sandbox);
        } catch (IOException e) {
            throw new UncheckedIOException("cannot start PgBouncer: " + e.getMessage(), e);
        }
    }

    public String host() {
        return sandbox.host();
    }

    public int port() {
        return sandbox.port();
    }

    /** The {@code jdbc:shardfold:} URL of one of its databases. */
    public String url(String database) {
        return "jdbc:shardfold:postgresql://%s:%d/%s?user=postgres".formatted(host(), port(), database);
    }

    @Override
    public void close() {
        sandbox.close();
    }
}
