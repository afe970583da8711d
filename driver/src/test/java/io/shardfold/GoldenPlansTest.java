package io.shardfold;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.shardfold.harness.CaseScript;
import io.shardfold.harness.Jdbc;
import io.shardfold.harness.Oracle;
import io.shardfold.harness.TestCluster;
import io.shardfold.harness.Tpch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Pins the plans in the scripts under {@code plans/}. A statement with lines below it that start with {@code --|} is
 * explained, and those lines are its plan or its refusal. Any other statement is run. {@code -DrewritePlans} writes
 * today's plans into the files, and {@code -Dplans=a,b} keeps the files whose names start so.
 */
class GoldenPlansTest {
    private static final Path FOLDER = Path.of("src/test/resources/plans");
    private static final String MARK = "--|";
    private static final Pattern WRITE = Pattern.compile("\\b(INSERT|(?<!FOR |KEY )UPDATE|DELETE|MERGE|CALL)\\b");
    private static final String UNCHANGED = "(the statement)";

    /** Plans hold the text of views, which each major version of PostgreSQL prints in its own way. */
    private static final int VERSION = 15;

    static List<String> files() throws IOException {
        List<String> wanted = List.of(System.getProperty("plans", "").split(","));
        try (Stream<Path> files = Files.list(FOLDER)) {
            return files.map(file -> file.getFileName().toString())
                    .filter(name -> wanted.stream().anyMatch(name::startsWith))
                    .sorted()
                    .toList();
        }
    }

    @ParameterizedTest
    @MethodSource("files")
    void plansAreThoseInTheFile(String file) throws IOException, SQLException {
        String script = Files.readString(FOLDER.resolve(file));
        List<String> lines = script.lines().toList();
        List<String> rewritten = new ArrayList<>();
        SoftAssertions differences = new SoftAssertions();
        try (TestCluster cluster = TestCluster.start();
                Connection home = cluster.home().connect()) {
            Oracle oracle = cluster.oracle();
            Connection connection = oracle.sharded();
            assumeTrue(connection.getMetaData().getDatabaseMajorVersion() == VERSION);
            if (file.startsWith("tpch")) {
                Tpch.load(cluster.home(), 0.01);
                Tpch.load(cluster.plain(), 0.01);
            }
            int copied = 0;
            for (CaseScript.Step step : steps(script)) {
                List<String> golden = lines.subList(step.line(), lines.size()).stream()
                        .takeWhile(line -> line.startsWith(MARK))
                        .toList();
                rewritten.addAll(lines.subList(copied, step.line()));
                copied = step.line() + golden.size();
                if (golden.isEmpty()) {
                    oracle.execute(step.sql());
                } else {
                    List<String> explained = explain(connection, step.sql()).toList();
                    List<String> plan =
                            explained.stream().map(line -> MARK + " " + line).toList();
                    rewritten.addAll(plan);
                    differences
                            .assertThat(String.join("\n", plan))
                            .as("%s:%d %s", file, step.line(), step.sql())
                            .isEqualTo(String.join("\n", golden));
                    checkTypes(oracle.plain(), home, step.sql(), explained, differences);
                }
            }
        }
        assertThat(rewritten).anyMatch(line -> line.startsWith(MARK));
        if (System.getProperty("rewritePlans") == null) {
            differences.assertAll();
        } else {
            Files.write(FOLDER.resolve(file), rewritten);
        }
    }

    /** However a query is rewritten, its last step must give columns of the same types and collations. */
    private static void checkTypes(
            Connection plain, Connection home, String sql, List<String> plan, SoftAssertions differences)
            throws SQLException {
        Optional<String> last = ResultTypes.lastStep(plan).filter(step -> !step.equals(UNCHANGED));
        boolean isQuery = !WRITE.matcher(sql).find();
        if (isQuery && last.isPresent()) {
            // Only home has the functions that stand in for the clock.
            Connection server = last.get().contains("shardfold.") ? home : plain;
            differences.assertThat(ResultTypes.of(server, last.get())).as(sql).isEqualTo(ResultTypes.of(plain, sql));
        }
    }

    private static List<CaseScript.Step> steps(String script) {
        return CaseScript.parse(script).cases().stream()
                .flatMap(each -> each.steps().stream())
                .toList();
    }

    /** Leaves out a server's address, its own plan, and the wording of its errors. */
    private static Stream<String> explain(Connection connection, String sql) {
        try {
            return Jdbc.rows(connection, "EXPLAIN " + sql).stream()
                    .filter(line -> !line.stripLeading().startsWith("|"))
                    .flatMap(String::lines)
                    .map(line -> line.replaceFirst("(Routed to node \\d+) \\(.*?\\)", "$1"))
                    .map(line -> line.replace("SQL: " + sql.replaceAll("\\s+", " "), "SQL: " + UNCHANGED));
        } catch (SQLException e) {
            return "0A001".equals(e.getSQLState())
                    ? ("Refused: " + e.getMessage()).lines()
                    : Stream.of("Fails with " + e.getSQLState());
        }
    }
}
