package io.shardfold.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.TestCluster;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MainTest {
    @ParameterizedTest
    @ValueSource(strings = {"demo", "sql", "status", "import", "advise", "rebalance", "verify", "backup", "restore"})
    void everyCommandHasHelp(String command) {
        assertThat(Run.of("--help").ok()).contains(command);
        assertThat(Run.of(command, "--help").ok()).contains("Usage: shardfold " + command);
    }

    @Test
    void wrongArgumentsExitWithTwo() {
        assertThat(Run.of().status()).isEqualTo(2);
        assertThat(Run.of("stats").err()).contains("Did you mean", "status");
        assertThat(Run.of("sql", "-c", "SELECT 'Zo\uFFFD'").err()).contains("LC_ALL");
        assertThat(Run.of("import", "t").status()).isEqualTo(2);
    }

    @Test
    void aBadUrlIsNotEchoed() {
        Run run = Run.of("status", "--url", "postgresql://ada:hunter2@localhost/app");
        assertThat(run.status()).isEqualTo(2);
        assertThat(run.err()).contains("must look like").doesNotContain("hunter2");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "status --ulr=postgresql://127.0.0.1:1/app?password=hunter2",
                "status postgresql://ada:hunter2@127.0.0.1:1/app",
                "status --password=hunter2",
                "import people postgresql://127.0.0.1:1/app?password=hunter2",
                "advise --url postgresql://127.0.0.1:1/app?sslmode=disable;password=hunter2"
            })
    void aMistypedCommandDoesNotEchoThePassword(String command) {
        Run run = Run.of(command.split(" "));
        assertThat(run.status()).isNotZero();
        assertThat(run.err()).isNotBlank().doesNotContain("hunter2");
    }

    @Test
    void aDatabaseWithoutNodesIsToldHowToGetOne() throws SQLException {
        try (TestCluster cluster = TestCluster.builder().nodes(0).start()) {
            assertThat(Run.on(cluster, "status").failure()).contains("shardfold_add_node");
        }
    }

    @Test
    void theDemoGetsTheSameAnswersAfterSharding() {
        assertThat(Run.of("demo").ok()).contains("Brazil", "Ada", "Every answer was the same");
    }

    @Test
    void theProgressBarRedrawsOneLine() {
        StringWriter screen = new StringWriter();
        try (ProgressBar bar = new ProgressBar(new PrintWriter(screen), true)) {
            bar.show(1, 2, "7 rows");
        }
        assertThat(screen.toString())
                .contains("[###############               ]  50%  7 rows")
                .doesNotContain("\n");
    }
}
