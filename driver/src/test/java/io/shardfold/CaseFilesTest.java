package io.shardfold;

import static org.junit.jupiter.api.DynamicContainer.dynamicContainer;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.shardfold.harness.CaseScript;
import io.shardfold.harness.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicNode;
import org.junit.jupiter.api.TestFactory;

/**
 * Runs each SQL script under {@code cases/} on a cluster of its own and on one PostgreSQL. {@code -Dcases=a,b/c} keeps
 * those whose path starts with {@code a} or {@code b/c}.
 */
class CaseFilesTest {
    private static final Path FOLDER = Path.of("src/test/resources/cases");

    @TestFactory
    Stream<DynamicNode> cases() throws IOException {
        List<String> wanted = List.of(System.getProperty("cases", "").split(","));
        return Files.walk(FOLDER)
                .map(file -> FOLDER.relativize(file).toString())
                .filter(name -> name.endsWith(".sql") && wanted.stream().anyMatch(name::startsWith))
                .sorted()
                .map(CaseFilesTest::casesOf);
    }

    /** JUnit asks for one file at a time and closes its stream, so only one cluster exists at once. */
    private static DynamicNode casesOf(String file) {
        try {
            CaseScript script = CaseScript.parse(Files.readString(FOLDER.resolve(file)));
            TestCluster cluster = TestCluster.builder().proxied().start();
            return dynamicContainer(
                    file,
                    script.cases().stream()
                            .map(each -> dynamicTest(file + ": " + each.name(), () -> cluster.oracle()
                                    .run(each)))
                            .onClose(() -> close(cluster)));
        } catch (IOException | SQLException | IllegalArgumentException e) {
            return dynamicTest(file, () -> {
                throw e;
            });
        }
    }

    private static void close(TestCluster cluster) {
        try {
            cluster.close();
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }
}
