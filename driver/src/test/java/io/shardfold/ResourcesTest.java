package io.shardfold;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Await;
import io.shardfold.harness.Database;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.io.File;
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
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Threads and connections, watched in a JVM of their own. {@code -Dcycles=10000} gives the full size. */
@ShardfoldTest
@Timeout(900)
class ResourcesTest {
    @Test
    void openingAndClosingLeavesNothingBehind(TestCluster cluster) throws Exception {
        cluster.execute("CREATE TABLE seed (id int)", "SELECT create_distributed_table('seed', 'id')");
        assertThat(OwnJvm.run(Container.class, "96m", cluster.url(), System.getProperty("cycles", "50")))
                .containsExactly("connections 0", "threads 0", "class loader gone");
        for (Database node : cluster.nodes()) {
            assertThat(node.value("SELECT count(*) FROM pg_prepared_xacts WHERE database = current_database()"))
                    .isEqualTo("0");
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
