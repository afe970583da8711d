package io.shardfold.harness;

import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;

/** Runs other programs. */
final class Commands {
    private Commands() {}

    /** Returns what the command printed, or throws it if the command failed. */
    static String run(List<String> command) throws IOException {
        return run(builder(command));
    }

    static String run(ProcessBuilder builder) throws IOException {
        Process process = builder.redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        if (process.onExit().join().exitValue() != 0) {
            throw new IOException(String.join(" ", builder.command()) + " failed:\n" + output);
        }
        return output;
    }

    /** Starts in the root folder, because the server's user may be unable to enter ours. */
    static ProcessBuilder builder(List<String> command) {
        return new ProcessBuilder(command).directory(new File("/"));
    }
}
