package io.shardfold.harness;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Assumptions;

/** One PostgreSQL server, whose superuser is {@code postgres}. Closing it removes it with all its data. */
public final class PostgresServer implements AutoCloseable {
    private final String host;
    private final int port;
    private final @Nullable String password;
    /** Null for a server that somebody else runs. */
    private final @Nullable Sandbox sandbox;

    private PostgresServer(String host, int port, @Nullable String password, @Nullable Sandbox sandbox) {
        this.host = host;
        this.port = port;
        this.password = password;
        this.sandbox = sandbox;
    }

    /** Creates and starts a server, which is removed at the latest when the JVM ends. */
    public static PostgresServer create(ServerOptions options) {
        try {
            Sandbox sandbox = ServerSetup.newSandbox();
            ServerSetup.initialize(sandbox, options);
            PostgresServer server = new PostgresServer(sandbox.host(), sandbox.port(), options.password(), sandbox);
            server.start();
            return server;
        } catch (IOException e) {
            throw new UncheckedIOException("cannot create a PostgreSQL server: " + e.getMessage(), e);
        }
    }

    /**
     * Starts an asynchronous standby of this server. Aborts the calling test unless the programs are installed, since a
     * container cannot reach another at its address.
     */
    public PostgresServer standby() {
        PostgresServer standby = copy("--write-recovery-conf");
        standby.start();
        return standby;
    }

    /** The same, and this server waits for it at each commit from then on. */
    public PostgresServer synchronousStandby() throws SQLException {
        PostgresServer standby = standby();
        execute("ALTER SYSTEM SET synchronous_standby_names = '*'", "SELECT pg_reload_conf()");
        awaitStandby();
        return standby;
    }

    /** A stopped copy of a server that {@linkplain ServerOptions#withArchive archives}, which holds no log of its own. */
    public PostgresServer baseBackup() {
        return copy("--wal-method=none");
    }

    /**
     * Starts a {@link #baseBackup} as a primary, once it has replayed the original's archive up to a restore point, or to
     * its end if that is null.
     */
    public void recover(PostgresServer original, @Nullable String restorePoint) throws SQLException {
        try {
            ServerSetup.prepareRecovery(own(), original.own(), restorePoint);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        start();
        try (Connection connection = connect("postgres")) {
            Await.until("recovery has ended", () -> Jdbc.rows(connection, "SELECT pg_is_in_recovery()")
                    .contains("f"));
        }
    }

    /**
     * Stops this server, and starts a new one that {@code pg_upgrade} has made of it. Both have the same version, since
     * only one is installed, but the new one has another identity, as it would after a real upgrade.
     */
    public PostgresServer upgraded() {
        Path programs = Objects.requireNonNull(program("pg_upgrade").getParent());
        Assumptions.assumeTrue(own() instanceof LocalSandbox, "pg_upgrade needs servers on this machine");
        control("stop", "--mode=fast");
        try {
            LocalSandbox next = new LocalSandbox(programs);
            ServerSetup.initializeUpgraded(next, own(), programs);
            PostgresServer server = new PostgresServer(next.host(), next.port(), null, next);
            server.start();
            return server;
        } catch (IOException e) {
            throw new UncheckedIOException("cannot upgrade a server: " + e.getMessage(), e);
        }
    }

    private PostgresServer copy(String option) {
        Path programs = Objects.requireNonNull(program("pg_basebackup").getParent());
        Assumptions.assumeTrue(own() instanceof LocalSandbox, "a copy needs servers on this machine");
        try {
            Sandbox copy = new LocalSandbox(programs);
            ServerSetup.initializeCopy(copy, host, port, option);
            return new PostgresServer(copy.host(), copy.port(), password, copy);
        } catch (IOException e) {
            throw new UncheckedIOException("cannot copy a server: " + e.getMessage(), e);
        }
    }

    private void awaitStandby() throws SQLException {
        try (Connection connection = connect("postgres")) {
            String states = "SELECT sync_state FROM pg_stat_replication";
            Await.until("the standby is synchronous", () -> Jdbc.rows(connection, states)
                    .contains("sync"));
        }
    }

    /** Makes a running standby a primary. */
    public void promote() {
        control("promote");
    }

    static PostgresServer runningAt(String address) {
        int colon = address.lastIndexOf(':');
        return new PostgresServer(
                address.substring(0, colon), Integer.parseInt(address.substring(colon + 1)), null, null);
    }

    public String host() {
        return host;
    }

    public int port() {
        return port;
    }

    /** The pgjdbc URL of a database here, with the superuser's credentials. */
    public String url(String database) {
        return url(host, port, database);
    }

    String url(String viaHost, int viaPort, String database) {
        String secret = password == null ? "" : "&password=" + URLEncoder.encode(password, StandardCharsets.UTF_8);
        return "jdbc:postgresql://%s:%d/%s?user=postgres%s".formatted(viaHost, viaPort, database, secret);
    }

    public Connection connect(String database) throws SQLException {
        return DriverManager.getConnection(url(database));
    }

    /** Runs statements in the database {@code postgres}. */
    public void execute(String... statements) throws SQLException {
        try (Connection connection = connect("postgres")) {
            Jdbc.execute(connection, statements);
        }
    }

    public int majorVersion() throws SQLException {
        try (Connection connection = connect("postgres")) {
            return connection.getMetaData().getDatabaseMajorVersion();
        }
    }

    /** Stops without a checkpoint, so the next start runs crash recovery. */
    public void crash() {
        control("stop", "--mode=immediate");
    }

    /** Starts a stopped server on its old port, and waits until it takes connections. */
    public void start() {
        control("start");
    }

    /** Shuts down cleanly and starts again. */
    public void restart() {
        control("restart", "--mode=fast");
    }

    public String log() {
        return read("log");
    }

    /** The certificate of a server that was created with TLS, as PEM. */
    public String certificate() {
        return read("data/server.crt");
    }

    /**
     * The path of a client program such as pg_dump. Aborts the calling test if none is installed, since neither
     * containers nor the embedded PostgreSQL give us one.
     */
    public Path program(String name) {
        return Programs.installed()
                .map(folder -> folder.resolve(name))
                .filter(Files::isExecutable)
                .orElseGet(() -> Assumptions.abort(name + " is not installed"));
    }

    @Override
    public void close() {
        if (sandbox != null) {
            sandbox.close();
        }
    }

    private void control(String... action) {
        List<String> arguments = new ArrayList<>(List.of(action));
        arguments.addAll(List.of("--wait", "--timeout=120", "-D", own().path("data"), "-l", own().path("log")));
        try {
            own().run("pg_ctl", arguments);
        } catch (IOException e) {
            throw new UncheckedIOException(e.getMessage() + log(), e);
        }
    }

    private String read(String file) {
        try {
            return own().read(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private Sandbox own() {
        if (sandbox == null) {
            throw new IllegalStateException("this server is not the harness's own; build the cluster with ownServers");
        }
        return sandbox;
    }
}
