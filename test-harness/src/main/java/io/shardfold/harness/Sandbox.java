package io.shardfold.harness;

import java.io.IOException;
import java.util.List;

/** A scratch folder and a port, on a machine that has PostgreSQL's programs. It holds one server. */
interface Sandbox extends AutoCloseable {
    /** Where clients find the server. */
    String host();

    int port();

    /** The lines of {@code postgresql.conf} that make the server answer at that host and port. */
    String listenSettings();

    /** The path of a file in the folder, as the programs see it. */
    String path(String file);

    /** Writes a file that only the server's user can read. */
    void write(String file, String text) throws IOException;

    String read(String file) throws IOException;

    /** Runs one of PostgreSQL's programs as the server's user, and throws its output if it fails. */
    void run(String program, List<String> arguments) throws IOException;

    /** Stops whatever still runs, and removes the folder. */
    @Override
    void close();
}
