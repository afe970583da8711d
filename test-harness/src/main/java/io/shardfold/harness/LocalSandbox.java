package io.shardfold.harness;

import java.io.IOException;
import java.net.BindException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.nio.file.attribute.UserPrincipal;
import java.nio.file.attribute.UserPrincipalLookupService;
import java.nio.file.attribute.UserPrincipalNotFoundException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/** A temporary folder and a loopback port on this machine. */
final class LocalSandbox implements Sandbox {
    private static final String LOOPBACK = "127.0.0.1";
    private static final boolean ROOT = "root".equals(System.getProperty("user.name"));

    private final Path programs;
    private final Path folder;
    private final DatagramSocket reservation;
    private final int port;
    private final Janitor janitor;

    LocalSandbox(Path programs) throws IOException {
        this(programs, true);
    }

    private LocalSandbox(Path programs, boolean forPostgres) throws IOException {
        this.programs = programs.toAbsolutePath();
        this.reservation = reservePort();
        this.port = reservation.getLocalPort();
        this.folder = Files.createTempDirectory("shardfold-pg");
        if (ROOT) {
            Files.setOwner(folder, unprivilegedUser());
        }
        this.janitor = Janitor.watch(
                folder,
                forPostgres
                        ? command("pg_ctl", List.of("stop", "-m", "immediate", "-D", path("data")))
                        : List.of("sh", "-c", "kill -KILL \"$(cat \"$0\")\"", path("pid")));
    }

    /** For another program than PostgreSQL, which writes its process id to the file {@code pid}. */
    static LocalSandbox forDaemon(Path programs) throws IOException {
        return new LocalSandbox(programs, false);
    }

    @Override
    public String host() {
        return LOOPBACK;
    }

    @Override
    public int port() {
        return port;
    }

    @Override
    public String listenSettings() {
        return "listen_addresses = '%s'\nport = %d\n".formatted(LOOPBACK, port);
    }

    @Override
    public String path(String file) {
        return folder.resolve(file).toString();
    }

    @Override
    public void write(String file, String text) throws IOException {
        Path written = Files.writeString(folder.resolve(file), text);
        Files.setPosixFilePermissions(written, PosixFilePermissions.fromString("rw-------"));
        Files.setOwner(written, Files.getOwner(folder));
    }

    @Override
    public String read(String file) throws IOException {
        return new String(Files.readAllBytes(folder.resolve(file)), StandardCharsets.UTF_8);
    }

    @Override
    public void run(String program, List<String> arguments) throws IOException {
        Commands.run(command(program, arguments));
    }

    /** The same for a program that writes to its working folder. */
    void runInside(String program, List<String> arguments) throws IOException {
        Commands.run(Commands.builder(command(program, arguments)).directory(folder.toFile()));
    }

    @Override
    public void close() {
        janitor.cleanUp();
        reservation.close();
    }

    private List<String> command(String program, List<String> arguments) throws IOException {
        List<String> command = new ArrayList<>();
        if (ROOT) {
            // PostgreSQL refuses to run as root.
            command.addAll(List.of("runuser", "-u", Files.getOwner(folder).getName(), "--"));
        }
        command.add(programs.resolve(program).toString());
        command.addAll(arguments);
        return command;
    }

    private UserPrincipal unprivilegedUser() throws IOException {
        UserPrincipalLookupService users = folder.getFileSystem().getUserPrincipalLookupService();
        try {
            return users.lookupPrincipalByName("postgres");
        } catch (UserPrincipalNotFoundException e) {
            return users.lookupPrincipalByName("nobody");
        }
    }

    /**
     * Nobody may take the port while the server is down. So it is below those that the kernel gives to clients, and
     * holding the UDP port of the same number keeps the harnesses of other JVMs off it.
     */
    private static DatagramSocket reservePort() throws IOException {
        InetAddress loopback = InetAddress.getLoopbackAddress();
        for (int attempt = 0; attempt < 1000; attempt++) {
            int port = ThreadLocalRandom.current().nextInt(20_000, 32_000);
            try (ServerSocket probe = new ServerSocket(port, 1, loopback)) {
                return new DatagramSocket(probe.getLocalPort(), loopback);
            } catch (BindException taken) {
                // Try another.
            }
        }
        throw new IOException("no free port on " + LOOPBACK);
    }
}
