package io.shardfold.harness;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Starts other JVMs like this one. */
public final class Jvm {
    private Jvm() {}

    /** The command that runs a main class on this JVM's class path. {@code options} are the JVM's own, such as {@code -Xmx1g}. */
    public static List<String> command(List<String> options, Class<?> main, String... arguments) {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(options);
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
        command.addAll(List.of(arguments));
        return command;
    }
}
