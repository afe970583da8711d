package io.shardfold;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Await;
import io.shardfold.harness.Database;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.io.File;
import java.io.OutputStream;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Properties;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.postgresql.PGConnection;

/**
 * Memory, threads and connections, each watched in a JVM of its own. The sizes are small by default;
 * {@code -Drows=10000000 -Dheap=128m -Dcycles=10000} gives the full ones.
 */
@ShardfoldTest
@Timeout(900)
class ResourcesTest {
    @Test
    void resultsAndStagesPassThroughASmallHeap(TestCluster cluster) throws Exception {
        long rows = Long.getLong("rows", 600_000);
        cluster.execute(
                "CREATE TABLE seed (id int)",
                "SELECT create_distributed_table('seed', 'id')",
                "INSERT INTO seed SELECT generate_series(1, 1000)");
        assertThat(inOwnJvm(
                        Streaming.class, System.getProperty("heap", "40m"), cluster.url(), String.valueOf(rows / 1000)))
                .containsExactly("unordered " + rows, "ordered " + rows, "staged " + rows, "wide 1");
    }

    @Test
    void writesLoopsAndLongTextsPassThroughASmallHeap(TestCluster cluster) throws Exception {
        long rows = Long.getLong("rows", 600_000) / 10;
        cluster.execute(
                "CREATE TABLE item (shelf int, id int, label text, PRIMARY KEY (shelf, id)); CREATE TABLE delivery (id int, shelf int)",
                "SELECT create_distributed_table('item', 'shelf'), create_distributed_table('delivery', 'id')");
        assertThat(inOwnJvm(Writing.class, System.getProperty("heap", "40m"), cluster.url(), String.valueOf(rows)))
                .containsExactly(
                        "inserted " + rows,
                        "upserted " + rows / 2,
                        "merged " + rows,
                        "moved " + rows * 9 / 10,
                        "copied " + rows * 9 / 10);
        assertThat(
                        cluster.value(
                                "SELECT count(*) FROM item WHERE shelf = id % 100 + 1 AND id % 10 <> 0 AND label = repeat('y', 100) || id"))
                .isEqualTo(String.valueOf(rows * 9 / 10));
    }

    @Test
    void returnedRowsPassThroughASmallHeap(TestCluster cluster) throws Exception {
        cluster.execute("CREATE TABLE item (id int, label text)", "SELECT create_distributed_table('item', 'id')");
        assertThat(inOwnJvm(Returning.class, "64m", cluster.url(), "45000")).containsExactly("in order 45000");
    }

    @Test
    void openingAndClosingLeavesNothingBehind(TestCluster cluster) throws Exception {
        cluster.execute("CREATE TABLE seed (id int)", "SELECT create_distributed_table('seed', 'id')");
        assertThat(inOwnJvm(Container.class, "96m", cluster.url(), System.getProperty("cycles", "50")))
                .containsExactly("connections 0", "threads 0", "class loader gone");
        for (Database node : cluster.nodes()) {
            assertThat(node.value("SELECT count(*) FROM pg_prepared_xacts WHERE database = current_database()"))
                    .isEqualTo("0");
        }
    }

    private static List<String> inOwnJvm(Class<?> main, String heap, String url, String size) throws Exception {
        Process process = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx" + heap,
                        "-XX:SoftRefLRUPolicyMSPerMB=0",
                        "-cp",
                        System.getProperty("java.class.path"),
                        main.getName(),
                        url,
                        size)
                .start();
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

    /** Reads far more than its heap holds. */
    static final class Streaming {
        private Streaming() {}

        public static void main(String[] arguments) throws SQLException {
            String rows = "SELECT id, n, repeat('x', 60) AS pad FROM seed, generate_series(1, " + arguments[1] + ") n";
            try (Connection connection = DriverManager.getConnection(arguments[0])) {
                connection.setAutoCommit(false);
                System.out.println("unordered " + count(connection, rows));
                System.out.println("ordered " + count(connection, rows + " ORDER BY n, id"));
                String window = "SELECT max(pad) OVER (ORDER BY n) FROM (" + rows + ") wide";
                System.out.println("staged " + count(connection, window));
                String wide =
                        "SELECT DISTINCT repeat(n::text, 1000) FROM seed, generate_series(id * 10000, id * 10000 + 5) n";
                System.out.println("wide " + count(connection, "SELECT length(max(repeat)) FROM (" + wide + ") rows"));
            }
        }

        private static long count(Connection connection, String sql) throws SQLException {
            try (Statement statement = connection.createStatement()) {
                statement.setFetchSize(2000);
                long count = 0;
                for (ResultSet rows = statement.executeQuery(sql); rows.next(); ) {
                    count++;
                }
                return count;
            }
        }
    }

    /** Changes more rows than its heap could hold, in ways that need the client. */
    static final class Writing {
        private Writing() {}

        public static void main(String[] arguments) throws Exception {
            int rows = Integer.parseInt(arguments[1]);
            // The text grows with the rows only up to ten megabytes.
            int listed = Math.min(rows, 600_000);
            String values = IntStream.rangeClosed(1, listed)
                    .mapToObj(id -> "(" + id + ", " + id % 100 + ")")
                    .collect(Collectors.joining(", "));
            try (Connection connection = DriverManager.getConnection(arguments[0]);
                    Statement statement = connection.createStatement()) {
                int inserted = statement.executeUpdate("INSERT INTO delivery VALUES " + values)
                        + statement.executeUpdate("INSERT INTO delivery SELECT n, n % 100 FROM generate_series("
                                + (listed + 1) + ", " + rows + ") n");
                System.out.println("inserted " + inserted);
                System.out.println("upserted " + statement.executeUpdate("""
                    INSERT INTO item SELECT shelf, id, repeat('x', 100) FROM delivery WHERE id % 2 = 0
                    ON CONFLICT (shelf, id) DO UPDATE SET label = NULL"""));
                System.out.println("merged " + statement.executeUpdate("""
                    MERGE INTO item i USING delivery d ON i.shelf = d.shelf AND i.id = d.id
                    WHEN MATCHED AND d.id % 10 = 0 THEN DELETE
                    WHEN MATCHED THEN UPDATE SET label = repeat('y', 100) || d.id
                    WHEN NOT MATCHED THEN INSERT VALUES (d.shelf, d.id, repeat('y', 100) || d.id)"""));
                System.out.println(
                        "moved "
                                + statement.executeUpdate(
                                        "UPDATE item i SET shelf = i.shelf + 1 FROM delivery d, generate_series(1, 2) WHERE d.id = i.id"));
                statement.execute("DO $$ DECLARE r record; BEGIN FOR r IN SELECT * FROM item LOOP END LOOP; END $$");
                System.out.println("copied "
                        + connection
                                .unwrap(PGConnection.class)
                                .getCopyAPI()
                                .copyOut(
                                        "COPY (SELECT DISTINCT label FROM item) TO STDOUT",
                                        OutputStream.nullOutputStream()));
            }
        }
    }

    /** Gets more rows back from an INSERT than its heap holds. */
    static final class Returning {
        private Returning() {}

        public static void main(String[] arguments) throws SQLException {
            String insert = "INSERT INTO item SELECT generate_series(1, %s), repeat('z', 1500) RETURNING *"
                    .formatted(arguments[1]);
            try (Connection connection = DriverManager.getConnection(arguments[0]);
                    Statement statement = connection.createStatement()) {
                connection.setAutoCommit(false);
                statement.execute("EXPLAIN ANALYZE " + insert);
                statement.setFetchSize(500);
                int inOrder = 0;
                for (ResultSet rows = statement.executeQuery(insert); rows.next(); ) {
                    inOrder += rows.getInt("id") == inOrder + 1 ? 1 : 0;
                }
                System.out.println("in order " + inOrder);
            }
        }
    }

    /** Runs an application in a class loader of its own and unloads it, as a servlet container does. */
    static final class Container {
        private record Other(Other next) {}

        private Container() {}

        public static void main(String[] arguments) throws Exception {
            WeakReference<ClassLoader> application = run(arguments[0], Integer.parseInt(arguments[1]));
            Await.until("the driver's threads end", () -> threadsOfDriver() == 0);
            System.out.println("threads " + threadsOfDriver());
            // Java 17 itself holds on to the types of the last record whose methods it has linked, until it links
            // another.
            assertThat(new Other(new Other(null)))
                    .isEqualTo(new Other(new Other(null)))
                    .hasSameHashCodeAs(new Other(new Other(null)));
            Await.until("the class loader is collected", () -> {
                System.gc();
                return application.get() == null;
            });
            System.out.println("class loader gone");
        }

        private static WeakReference<ClassLoader> run(String url, int cycles) throws Exception {
            List<URL> path = new ArrayList<>();
            for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
                path.add(Path.of(entry).toUri().toURL());
            }
            // pgjdbc belongs to the container, as it asks to: it keeps threads of its own for a while.
            ClassLoader shared = new ClassLoader(ClassLoader.getPlatformClassLoader()) {
                @Override
                protected Class<?> findClass(String name) throws ClassNotFoundException {
                    return name.startsWith("org.postgresql.") ? Class.forName(name) : super.findClass(name);
                }
            };
            DriverManager.getConnection(url.replace("shardfold:", "")).close();
            try (URLClassLoader loader = new URLClassLoader(path.toArray(URL[]::new), shared)) {
                Callable<?> application = (Callable<?>) loader.loadClass(Application.class.getName())
                        .getConstructor(String.class, int.class)
                        .newInstance(url, cycles);
                System.out.println("connections " + application.call());
                return new WeakReference<>(loader);
            }
        }

        private static long threadsOfDriver() {
            return Thread.getAllStackTraces().keySet().stream()
                    .filter(thread -> thread.getName().toLowerCase(Locale.ROOT).matches(".*(shardfold|hikari).*"))
                    .count();
        }
    }

    /** Opens and closes connections, some in the middle of a transaction. Gives how many its servers still have. */
    public record Application(String url, int cycles) implements Callable<Long> {
        @Override
        public Long call() throws Exception {
            Driver driver = new ShardfoldDriver();
            List<String> servers = new ArrayList<>(List.of(url.replace("shardfold:", "")));
            for (int i = 0; i < cycles; i++) {
                try (Connection connection = driver.connect(url, new Properties());
                        Statement statement = connection.createStatement()) {
                    connection.setAutoCommit(i % 2 == 0);
                    statement.execute(
                            i % 10 < 2
                                    ? "INSERT INTO seed VALUES (1), (2), (3), (4)"
                                    : "SELECT * FROM seed WHERE id = " + i);
                    for (ResultSet nodes = statement.executeQuery("SELECT host, port, database FROM shardfold.node");
                            i == 0 && nodes.next(); ) {
                        servers.add(servers.get(0)
                                .replaceFirst(
                                        "//[^?]*",
                                        "//%s:%s/%s"
                                                .formatted(
                                                        nodes.getString(1), nodes.getString(2), nodes.getString(3))));
                    }
                }
            }
            for (Driver registered : Collections.list(DriverManager.getDrivers())) {
                if (registered instanceof ShardfoldDriver) {
                    DriverManager.deregisterDriver(registered);
                }
            }
            Await.until("the servers lose our connections", () -> connections(servers) == 0);
            return connections(servers);
        }

        private static long connections(List<String> servers) throws SQLException {
            long count = 0;
            for (String server : servers) {
                try (Connection connection = new org.postgresql.Driver().connect(server, new Properties());
                        ResultSet rows = connection.createStatement().executeQuery("""
                                SELECT count(*) FROM pg_stat_activity
                                WHERE datname = current_database() AND pid <> pg_backend_pid() AND backend_type = 'client backend'""")) {
                    rows.next();
                    count += rows.getLong(1);
                }
            }
            return count;
        }
    }
}
