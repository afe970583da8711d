package io.shardfold.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Database;
import io.shardfold.harness.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the manual's SQL and {@code ./shardfold} commands in order, with our nodes in place of its example hosts. */
class GettingStartedTest {
    private static final Path MANUAL = Path.of("../../docs/getting-started.md");
    private static final Pattern BLOCK = Pattern.compile("(?ms)^```(sql|sh)\\n(.*?)^```");
    private static final Pattern ARGUMENT = Pattern.compile("\"([^\"]*)\"|\\S+");

    @TempDir
    private Path folder;

    @Test
    void everyStepWorks() throws Exception {
        try (TestCluster cluster = TestCluster.builder().unattached().start()) {
            StringBuilder transcript = new StringBuilder();
            for (MatchResult block : BLOCK.matcher(withOurNodes(Files.readString(MANUAL), cluster))
                    .results()
                    .toList()) {
                if (block.group(1).equals("sql")) {
                    transcript.append(
                            Run.on(cluster, "sql", "-c", block.group(2)).ok());
                }
                for (String line : block.group(2)
                        .lines()
                        .filter(each -> each.startsWith("./shardfold "))
                        .toList()) {
                    transcript.append(run(line, cluster));
                }
            }
            assertThat(transcript)
                    .contains("create_distributed_table('tenants', 'id')", "No problems found", "INSERT 3", "Moved");
            assertThat(cluster.home().value("SELECT count(*) FROM orders")).isEqualTo("10003");
        }
    }

    private static String withOurNodes(String manual, TestCluster cluster) {
        String text = manual;
        for (int i = 0; i < cluster.nodes().size(); i++) {
            Database node = cluster.node(i);
            text = text.replace("node%d:5432".formatted(i + 1), node.host() + ":" + node.port())
                    .replace("'node%d', 5432".formatted(i + 1), "'%s', %d".formatted(node.host(), node.port()));
        }
        return text;
    }

    private String run(String line, TestCluster cluster) throws IOException {
        String[] commandAndFile = line.split(" > ");
        String[] arguments = ARGUMENT.matcher(commandAndFile[0])
                .results()
                .skip(1)
                .map(match -> Objects.requireNonNullElse(match.group(1), match.group()))
                .map(argument ->
                        argument.endsWith(".sql") ? folder.resolve(argument).toString() : argument)
                .toArray(String[]::new);
        String output = Run.on(cluster, arguments).ok();
        if (commandAndFile.length > 1) {
            Files.writeString(folder.resolve(commandAndFile[1]), output);
        }
        return output;
    }
}
