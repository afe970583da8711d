package io.shardfold.cli.backup;

import io.shardfold.internal.metadata.Node;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Starts pg_dump and pg_restore.
 *
 * @param folder where they are, or null to look on the PATH
 */
public record Programs(@Nullable Path folder) {
    /** The properties of pgjdbc that libpq has too. The environment keeps the password out of the list of processes. */
    private static final Map<String, String> VARIABLES = Map.of(
            "user", "PGUSER",
            "password", "PGPASSWORD",
            "sslmode", "PGSSLMODE",
            "sslcert", "PGSSLCERT",
            "sslkey", "PGSSLKEY",
            "sslrootcert", "PGSSLROOTCERT",
            "connectTimeout", "PGCONNECT_TIMEOUT",
            "PGHOST", "PGHOST",
            "PGPORT", "PGPORT",
            "PGDBNAME", "PGDATABASE");

    /**
     * For a program that connects to a server in the way that these properties of pgjdbc's connect to home.
     *
     * @param hasStandardStrings whether it need not ask for them, which PgBouncer would refuse like any option
     */
    static Map<String, String> connection(Properties home, Node server, boolean hasStandardStrings) {
        Map<String, String> variables = new HashMap<>();
        if (Set.of("", "true").contains(home.getProperty("ssl", "false"))) {
            variables.put("PGSSLMODE", "verify-full");
        }
        VARIABLES.forEach((property, variable) ->
                Optional.ofNullable(home.getProperty(property)).ifPresent(value -> variables.put(variable, value)));
        if (!server.isHome()) {
            List<Node> hosts = server.atEachHost();
            variables.put("PGHOST", hosts.stream().map(Node::host).collect(Collectors.joining(",")));
            variables.put(
                    "PGPORT",
                    hosts.stream().map(host -> String.valueOf(host.port())).collect(Collectors.joining(",")));
            variables.put("PGDATABASE", server.database());
        }
        variables.computeIfPresent("PGHOST", (name, hosts) -> hosts.replaceAll("[\\[\\]]", ""));
        variables.put("PGTARGETSESSIONATTRS", "primary");
        variables.put(
                "PGOPTIONS",
                home.getProperty("options", "") + (hasStandardStrings ? "" : " -c standard_conforming_strings=on"));
        return variables;
    }

    /** @param listener gets each line that the program writes to its standard error */
    Running start(String program, List<String> arguments, Map<String, String> variables, Consumer<String> listener)
            throws IOException {
        List<String> command = new ArrayList<>(
                List.of(folder == null ? program : folder.resolve(program).toString()));
        command.addAll(arguments);
        ProcessBuilder builder = new ProcessBuilder(command);
        // The first two would override the address, and the others translate the messages that show progress.
        builder.environment().keySet().removeAll(Set.of("PGSERVICE", "PGHOSTADDR", "LC_ALL", "LANGUAGE"));
        builder.environment().put("LC_MESSAGES", "C");
        builder.environment().putAll(variables);
        try {
            return new Running(program, builder.start(), listener);
        } catch (IOException e) {
            throw new IOException(
                    "cannot run %s. Install PostgreSQL's client programs, or name their folder with --pg-bin."
                            .formatted(command.get(0)),
                    e);
        }
    }

    /** Starts pg_restore on a dump, without a database. */
    Running read(Path dump, String... options) throws IOException {
        List<String> arguments = new ArrayList<>(List.of(options));
        arguments.addAll(List.of("--file=-", dump.toAbsolutePath().toString()));
        return start("pg_restore", arguments, Map.of(), line -> {});
    }

    /** A program that has been started. Closing it ends it. */
    static final class Running implements AutoCloseable {
        private static final int MESSAGES_KEPT = 5;

        private final String name;
        private final Process process;
        private final Deque<String> lastMessages = new ArrayDeque<>();
        private final Thread messageReader;

        private Running(String name, Process process, Consumer<String> listener) {
            this.name = name;
            this.process = process;
            this.messageReader = new Thread(() -> readMessages(listener), name + " messages");
            messageReader.start();
        }

        private void readMessages(Consumer<String> listener) {
            try (BufferedReader messages = process.errorReader(StandardCharsets.UTF_8)) {
                for (String line = messages.readLine(); line != null; line = messages.readLine()) {
                    listener.accept(line);
                    if (line.startsWith(name + ": error:") || lastMessages.size() == MESSAGES_KEPT) {
                        lastMessages.removeIf(earlier -> !earlier.startsWith(name + ": error:"));
                    }
                    lastMessages.add(line);
                }
            } catch (IOException closed) {
                // The program was ended, which its exit status shows.
            }
        }

        BufferedReader output() {
            return process.inputReader(StandardCharsets.UTF_8);
        }

        /** All of its output, once it has succeeded. */
        String text() throws IOException {
            String text = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
            awaitSuccess();
            return text;
        }

        void awaitSuccess() throws IOException {
            try {
                messageReader.join();
                if (process.waitFor() != 0) {
                    throw new IOException(name + " failed:\n" + String.join("\n", lastMessages));
                }
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new InterruptedIOException(name + " was interrupted");
            }
        }

        @Override
        public void close() {
            process.destroy();
        }
    }
}
