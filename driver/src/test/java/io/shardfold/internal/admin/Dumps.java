package io.shardfold.internal.admin;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Database;
import io.shardfold.harness.TestCluster;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Copies databases as the manual's backup procedure does. */
final class Dumps {
    private Dumps() {}

    static void copy(Database from, Database to) throws Exception {
        Path file = Files.createTempFile("shardfold", ".dump");
        try {
            run(from, "pg_dump", "--format=custom", "--file=" + file);
            run(to, "pg_restore", "--exit-on-error", file.toString());
        } finally {
            Files.delete(file);
        }
    }

    /** Restores home and every node, and gives home the nodes' new addresses. */
    static void copy(TestCluster from, TestCluster to) throws Exception {
        copy(from.home(), to.home());
        for (int i = 0; i < from.nodes().size(); i++) {
            copy(from.node(i), to.node(i));
            to.execute("SELECT shardfold_update_node(%d, %s)".formatted(i + 1, Failures.at(to.node(i))));
        }
    }

    private static void run(Database database, String program, String... arguments) throws Exception {
        List<String> command = new ArrayList<>(List.of(
                database.server().program(program).toString(),
                "--host=" + database.host(),
                "--port=" + database.port(),
                "--username=postgres",
                "--dbname=" + database.name()));
        command.addAll(List.of(arguments));
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
    }
}
