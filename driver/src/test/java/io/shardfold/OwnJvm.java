package io.shardfold;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Jvm;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Runs a class of the tests in a JVM of its own, and gives the lines that it prints. */
final class OwnJvm {
    private OwnJvm() {}

    static List<String> run(Class<?> main, String heap, String... arguments) throws Exception {
        return run(List.of(), main, heap, arguments);
    }

    /** The system refuses to let any of its files grow beyond about a megabyte. */
    static List<String> runWithLittleDisk(Class<?> main, String heap, String... arguments) throws Exception {
        return run(List.of("sh", "-c", "ulimit -f 2048 && exec \"$@\"", "sh"), main, heap, arguments);
    }

    private static List<String> run(List<String> launcher, Class<?> main, String heap, String... arguments)
            throws Exception {
        List<String> command = new ArrayList<>(launcher);
        command.addAll(Jvm.command(
                List.of("-Xmx" + heap, "-XX:SoftRefLRUPolicyMSPerMB=0", "-XX:TieredStopAtLevel=1"), main, arguments));
        Process process = new ProcessBuilder(command).start();
        try {
            List<String> lines = process.inputReader().lines().toList();
            assertThat(process.waitFor())
                    .as(() -> process.errorReader().lines().collect(Collectors.joining("\n")))
                    .isZero();
            return lines;
        } finally {
            process.destroyForcibly();
        }
    }
}
