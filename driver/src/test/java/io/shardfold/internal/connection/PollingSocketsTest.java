package io.shardfold.internal.connection;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.shardfold.harness.Jvm;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import io.shardfold.internal.core.Settings;
import io.shardfold.internal.core.UnconnectedSockets;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.session.Session;
import java.io.InputStream;
import java.lang.reflect.Field;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URL;
import java.net.URLClassLoader;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicInteger;
import javax.net.SocketFactory;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.postgresql.Driver;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.PGStream;
import org.postgresql.core.QueryExecutorBase;

/** Which connections get sockets that poll, and on which reads. */
@ShardfoldTest(nodes = 1)
class PollingSocketsTest {
    private static String url;
    private static Node node;

    /** An application's own factory. */
    public static final class OwnSockets extends UnconnectedSockets {
        @Override
        public Socket createSocket() {
            return new Socket();
        }
    }

    /** A JVM of its own can be told how many cores it has. */
    public static final class PrintUsable {
        private PrintUsable() {}

        public static void main(String[] arguments) {
            System.out.print(PollingSockets.USABLE);
        }
    }

    @BeforeAll
    static void findNode(TestCluster cluster) throws SQLException {
        assumeTrue(Runtime.getRuntime().availableProcessors() > 1);
        url = cluster.home().url();
        Properties none = new Properties();
        try (Session session = Session.open(url, none, Settings.of(none))) {
            node = session.betweenStatements().map().nodes().get(0);
        }
    }

    private static Endpoint endpoint(String... property) throws SQLException {
        Properties properties = new Properties();
        properties.setProperty("shardfold.busyPoll", "true");
        if (property.length > 0) {
            properties.setProperty(property[0], property[1]);
        }
        return Endpoint.of(url, properties, Settings.of(properties));
    }

    private static SocketFactory socketsOf(Connection connection) throws Exception {
        try (connection) {
            var stream = QueryExecutorBase.class.getDeclaredField("pgStream");
            stream.setAccessible(true);
            return ((PGStream) stream.get(((BaseConnection) connection).getQueryExecutor())).getSocketFactory();
        }
    }

    @Test
    void onlyASessionsConnectionsToNodesPoll() throws Exception {
        assertThat(socketsOf(endpoint().connect(node, ""))).isInstanceOf(PollingSockets.class);
        assertThat(socketsOf(endpoint().connect(Node.HOME, ""))).isSameAs(SocketFactory.getDefault());
        assertThat(socketsOf(endpoint().connectForService(node))).isSameAs(SocketFactory.getDefault());
    }

    @Test
    void isOffUnlessAskedFor() throws Exception {
        Properties none = new Properties();
        assertThat(socketsOf(Endpoint.of(url, none, Settings.of(none)).connect(node, "")))
                .isSameAs(SocketFactory.getDefault());
    }

    @Test
    void anApplicationKeepsItsOwnFactory() throws Exception {
        assertThat(socketsOf(
                        endpoint("socketFactory", OwnSockets.class.getName()).connect(node, "")))
                .isInstanceOf(OwnSockets.class);
    }

    @Test
    void isOffWherePgjdbcWouldNotFindTheFactory() throws Exception {
        URL[] driver = {location(PollingSockets.class), location(UnconnectedSockets.class)};
        try (URLClassLoader container =
                        new URLClassLoader(new URL[] {location(Driver.class)}, ClassLoader.getPlatformClassLoader());
                URLClassLoader application = new URLClassLoader(driver, container)) {
            Field usable = application.loadClass(PollingSockets.class.getName()).getDeclaredField("USABLE");
            usable.setAccessible(true);
            assertThat(usable.getBoolean(null)).isFalse();
        }
    }

    @ParameterizedTest
    @CsvSource({"1, false", "2, true"})
    void needsASecondCore(int cores, String usable) throws Exception {
        Process java = new ProcessBuilder(Jvm.command(List.of("-XX:ActiveProcessorCount=" + cores), PrintUsable.class))
                .start();
        assertThat(java.getInputStream()).hasContent(usable);
    }

    private static URL location(Class<?> type) {
        return type.getProtectionDomain().getCodeSource().getLocation();
    }

    @Test
    void onlyTheFirstReadAfterAWriteMayPoll() throws Exception {
        AtomicInteger timed = new AtomicInteger();
        try (ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                Socket client = new PollingSockets.PollingSocket(new Polling(timed::incrementAndGet))) {
            client.connect(listener.getLocalSocketAddress());
            try (Socket server = listener.accept()) {
                server.getOutputStream().write(new byte[] {1, 2, 3});
                InputStream in = client.getInputStream();
                assertThat(in.readNBytes(1)).containsExactly(1);
                assertThat(timed).hasValue(0);

                client.getOutputStream().write(new byte[1], 0, 1);
                assertThat(in.readNBytes(1)).containsExactly(2);
                assertThat(timed.getAndSet(0)).isPositive();

                assertThat(in.readNBytes(1)).containsExactly(3);
                assertThat(timed).hasValue(0);
            }
        }
    }
}
