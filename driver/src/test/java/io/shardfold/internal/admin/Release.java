package io.shardfold.internal.admin;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;

/** An earlier release of the driver, compiled from the repository's history and run in a JVM of its own. */
record Release(String commit) {
    static final Release FORMAT_1 = new Release("6a1b5850ca2bfbdf691de44f3f0a3c544263a7f5");

    /** Runs statements on one connection, and returns the error of the first that fails, or nothing. */
    String run(String url, List<String> statements) throws Exception {
        Path sources = build();
        String classPath = Stream.of(
                        sources.resolve("classes"),
                        sources.resolve("driver/src/main/resources"),
                        sources.resolve("metadata/src/main/resources"),
                        Path.of(Client.class
                                .getProtectionDomain()
                                .getCodeSource()
                                .getLocation()
                                .toURI()),
                        libraries())
                .map(Object::toString)
                .collect(Collectors.joining(File.pathSeparator));
        List<String> command = new ArrayList<>(
                List.of(jdk("java"), "-XX:TieredStopAtLevel=1", "-cp", classPath, Client.class.getName(), url));
        command.addAll(statements);
        return output(new ProcessBuilder(command));
    }

    private Path build() throws Exception {
        Path folder = Path.of("target", "releases", commit).toAbsolutePath();
        Path done = folder.resolve("done");
        if (!Files.exists(done)) {
            Assumptions.assumeTrue(
                    new ProcessBuilder("git", "cat-file", "-e", commit).start().waitFor() == 0,
                    "this checkout lacks the release's commit");
            Files.createDirectories(folder);
            String script = """
                    git archive "$1" driver/src/main metadata/src/main | tar -x -C "$2" && cd "$2" &&
                    "$3" -J-XX:TieredStopAtLevel=1 -proc:none -nowarn -encoding UTF-8 -cp "$4" -d classes $(find . -name '*.java')""";
            output(new ProcessBuilder("sh", "-c", script, "sh", commit, folder.toString(), jdk("javac"), libraries())
                    .directory(new File("..")));
            Files.createFile(done);
        }
        return folder;
    }

    private static String libraries() {
        return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .filter(entry ->
                        entry.endsWith(".jar") && !new File(entry).getName().startsWith("shardfold"))
                .collect(Collectors.joining(File.pathSeparator));
    }

    private static String jdk(String program) {
        return Path.of(System.getProperty("java.home"), "bin", program).toString();
    }

    private static String output(ProcessBuilder command) throws Exception {
        Process process = command.redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
        return output;
    }

    static final class Client {
        public static void main(String[] arguments) {
            try (Connection connection = DriverManager.getConnection(arguments[0]);
                    Statement statement = connection.createStatement()) {
                for (int i = 1; i < arguments.length; i++) {
                    statement.execute(arguments[i]);
                }
            } catch (SQLException e) {
                System.out.print(e.getMessage());
            }
        }
    }
}
