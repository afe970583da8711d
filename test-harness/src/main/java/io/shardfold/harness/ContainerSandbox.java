package io.shardfold.harness;

import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.Container.ExecResult;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.wait.strategy.Wait;
import org.testcontainers.images.builder.Transferable;

/** A container that only idles, so that a server can crash and start again inside it without changing its port. */
final class ContainerSandbox implements Sandbox {
    private static final int PORT = 5432;
    private static final String FOLDER = "/tmp/shardfold";

    private final GenericContainer<?> container;

    ContainerSandbox() throws IOException {
        container = new GenericContainer<>(Setting.IMAGE.value().orElse("postgres:17"));
        container
                .withExposedPorts(PORT)
                .withCommand("sh", "-c", "echo idle; exec sleep infinity")
                .waitingFor(Wait.forLogMessage("idle\\s*", 1))
                .start();
        exec(List.of("install", "-d", "-o", "postgres", FOLDER));
    }

    static boolean isAvailable() {
        return DockerClientFactory.instance().isDockerAvailable();
    }

    @Override
    public String host() {
        return container.getHost();
    }

    @Override
    public int port() {
        return container.getMappedPort(PORT);
    }

    @Override
    public String listenSettings() {
        return "listen_addresses = '*'\nport = %d\n".formatted(PORT);
    }

    @Override
    public String path(String file) {
        return FOLDER + "/" + file;
    }

    @Override
    public void write(String file, String text) throws IOException {
        container.copyFileToContainer(Transferable.of(text), path(file));
        exec(List.of("chown", "postgres", path(file)));
        exec(List.of("chmod", "600", path(file)));
    }

    @Override
    public String read(String file) throws IOException {
        return exec(List.of("cat", path(file)));
    }

    @Override
    public void run(String program, List<String> arguments) throws IOException {
        exec(Stream.concat(Stream.of("gosu", "postgres", program), arguments.stream())
                .toList());
    }

    @Override
    public void close() {
        container.stop();
    }

    private String exec(List<String> command) throws IOException {
        try {
            ExecResult result = container.execInContainer(command.toArray(String[]::new));
            if (result.getExitCode() != 0) {
                throw new IOException(String.join(" ", command) + " failed:\n" + result.getStderr());
            }
            return result.getStdout();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IOException(e);
        }
    }
}
