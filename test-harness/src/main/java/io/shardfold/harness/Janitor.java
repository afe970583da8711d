package io.shardfold.harness;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * A shell that waits for this JVM to let go of a pipe, then runs a last command and removes a folder. A shutdown hook
 * alone would leave servers behind after {@code kill -9}.
 */
final class Janitor {
    private static final String SCRIPT = """
            trap '' HUP INT TERM
            folder=$1; shift
            read -r _
            "$@"
            rm -rf "$folder"
            """;
    private static final Set<Janitor> WAITING = ConcurrentHashMap.newKeySet();

    static {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> WAITING.forEach(Janitor::cleanUp), "harness-cleanup"));
    }

    private final Process shell;

    private Janitor(Process shell) {
        this.shell = shell;
    }

    static Janitor watch(Path folder, List<String> lastCommand) throws IOException {
        List<String> command = new ArrayList<>(List.of("sh", "-c", SCRIPT, "janitor", folder.toString()));
        command.addAll(lastCommand);
        Janitor janitor = new Janitor(Commands.builder(command)
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start());
        WAITING.add(janitor);
        return janitor;
    }

    /** Cleans up now, and waits until that is done. */
    void cleanUp() {
        try {
            shell.getOutputStream().close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        shell.onExit().join();
        WAITING.remove(this);
    }
}
