package io.shardfold.harness;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes a new data directory in a sandbox. */
final class ServerSetup {
    private static final String SETTINGS = """
            unix_socket_directories = ''
            max_connections = 300
            max_prepared_transactions = 100
            max_parallel_workers_per_gather = 0
            work_mem = 32MB
            jit = off
            fsync = off
            full_page_writes = off
            """;

    /** The best that the programs support. A linguistic collation exposes any text that was sorted in Java. */
    private static final List<List<String>> LOCALES = List.of(
            List.of("--locale=C.UTF-8", "--locale-provider=icu", "--icu-locale=en-US"),
            List.of("--locale=en_US.UTF-8"),
            List.of("--locale=C.UTF-8"));

    private ServerSetup() {}

    /** Takes the first that exists of installed programs, Docker, and the programs that come with the harness. */
    static Sandbox newSandbox() throws IOException {
        String source = Setting.SOURCE.value().orElseGet(ServerSetup::bestSource);
        return switch (source) {
            case "installed" ->
                new LocalSandbox(Programs.installed()
                        .orElseThrow(() -> new IOException(
                                "PostgreSQL 14 or later is not installed; name its folder in " + Setting.PG_BIN)));
            case "docker" -> new ContainerSandbox();
            case "embedded" -> new LocalSandbox(Programs.embedded());
            default -> throw new IOException(Setting.SOURCE + " must be installed, docker or embedded, not " + source);
        };
    }

    private static String bestSource() {
        if (Programs.installed().isPresent()) {
            return "installed";
        }
        // A build may exclude Testcontainers, as the command line's does.
        boolean hasTestcontainers =
                ServerSetup.class.getResource("/org/testcontainers/DockerClientFactory.class") != null;
        return hasTestcontainers && ContainerSandbox.isAvailable() ? "docker" : "embedded";
    }

    static void initialize(Sandbox sandbox, ServerOptions options) throws IOException {
        List<String> arguments = new ArrayList<>(
                List.of("-D", sandbox.path("data"), "--no-sync", "--username=postgres", "--encoding=UTF8"));
        if (options.password() != null) {
            sandbox.write("password", options.password());
            arguments.addAll(List.of("--auth=scram-sha-256", "--pwfile=" + sandbox.path("password")));
        }
        initdb(sandbox, arguments);

        StringBuilder settings = new StringBuilder(sandbox.read("data/postgresql.conf"));
        settings.append(sandbox.listenSettings()).append(SETTINGS);
        if (options.tls()) {
            SelfSigned keys = SelfSigned.generate();
            sandbox.write("data/server.crt", keys.certificate());
            sandbox.write("data/server.key", keys.key());
            settings.append("ssl = on\n");
        }
        options.settings().forEach((name, value) -> settings.append(name + " = " + Jdbc.literal(value) + "\n"));
        sandbox.write("data/postgresql.conf", settings.toString());
        sandbox.write(
                "data/pg_hba.conf",
                "%1$s all all all %2$s\n%1$s replication all all %2$s\n"
                        .formatted(
                                options.tls() ? "hostssl" : "host",
                                options.password() == null ? "trust" : "scram-sha-256"));
    }

    /** Copies a running server that asks for no password. */
    static void initializeCopy(Sandbox sandbox, String host, int port, String option) throws IOException {
        sandbox.run(
                "pg_basebackup",
                List.of(
                        "--pgdata=" + sandbox.path("data"),
                        "--host=" + host,
                        "--port=" + port,
                        "--username=postgres",
                        "--checkpoint=fast",
                        "--no-sync",
                        option));
        sandbox.write("data/postgresql.conf", sandbox.read("data/postgresql.conf") + sandbox.listenSettings());
    }

    /** pg_upgrade starts both servers by itself, and reaches them by a socket in its working folder. */
    static void initializeUpgraded(LocalSandbox next, Sandbox stopped, Path programs) throws IOException {
        initialize(next, ServerOptions.defaults());
        for (Sandbox each : List.of(stopped, next)) {
            each.write("data/pg_hba.conf", each.read("data/pg_hba.conf") + "local all all trust\n");
        }
        next.runInside(
                "pg_upgrade",
                List.of(
                        "--old-bindir=" + programs,
                        "--old-datadir=" + stopped.path("data"),
                        "--new-datadir=" + next.path("data"),
                        "--username=postgres",
                        "--link"));
    }

    static void prepareRecovery(Sandbox copy, Sandbox original, @Nullable String restorePoint) throws IOException {
        String settings =
                """
                archive_mode = off
                restore_command = 'cp %s/%%f %%p'
                recovery_target_name = %s
                recovery_target_action = promote
                """.formatted(original.path("archive"), Jdbc.literal(Objects.requireNonNullElse(restorePoint, "")));
        copy.write("data/postgresql.conf", copy.read("data/postgresql.conf") + settings);
        copy.write("data/recovery.signal", "");
    }

    private static void initdb(Sandbox sandbox, List<String> arguments) throws IOException {
        IOException failure = new IOException("initdb failed with every locale");
        for (List<String> locale : LOCALES) {
            try {
                sandbox.run(
                        "initdb",
                        Stream.concat(arguments.stream(), locale.stream()).toList());
                return;
            } catch (IOException e) {
                failure = e;
            }
        }
        throw failure;
    }
}
