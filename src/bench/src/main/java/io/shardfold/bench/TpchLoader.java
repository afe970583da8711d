package io.shardfold.bench;

import io.shardfold.harness.Database;
import io.shardfold.harness.Jvm;
import io.shardfold.harness.Tpch;
import java.io.IOException;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;

/**
 * Fills a database with TPC-H from a JVM of its own. The generator keeps 300 MB of text for good, which would leave no
 * way to measure the driver in a smaller heap.
 */
final class TpchLoader {
    private TpchLoader() {}

    static void load(Database database, double scale) throws IOException {
        Process loader = new ProcessBuilder(
                        Jvm.command(List.of("-Xmx1g"), TpchLoader.class, database.url(), String.valueOf(scale)))
                .inheritIO()
                .start();
        if (loader.onExit().join().exitValue() != 0) {
            throw new IOException("could not load TPC-H into " + database);
        }
    }

    /** Takes a database's URL and the scale. */
    public static void main(String[] arguments) throws SQLException {
        Tpch.load(() -> DriverManager.getConnection(arguments[0]), Double.parseDouble(arguments[1]));
    }
}
