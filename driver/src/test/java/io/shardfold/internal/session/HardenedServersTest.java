package io.shardfold.internal.session;

import static io.shardfold.harness.Jdbc.execute;
import static io.shardfold.harness.Jdbc.rows;
import static io.shardfold.harness.Jdbc.value;
import static io.shardfold.internal.session.Attempts.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Await;
import io.shardfold.harness.Database;
import io.shardfold.harness.PostgresServer;
import io.shardfold.harness.ServerOptions;
import io.shardfold.harness.TestCluster;
import io.shardfold.internal.cluster.commit.GlobalId;
import io.shardfold.internal.connection.AdvisoryLock;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A cluster as it runs in production: SCRAM and TLS, a plain owner, and an application that has only table grants. */
class HardenedServersTest {
    private static final String PASSWORD = "p'ss;word &1";

    private static TestCluster cluster;
    private static String owner;
    private static String application;

    @BeforeAll
    static void install() throws SQLException {
        ServerOptions options =
                ServerOptions.defaults().withPassword("superuser's").withTls();
        cluster =
                TestCluster.builder().nodes(2).unattached().ownServers(options).start();
        owner = cluster.createRole("LOGIN PASSWORD " + Quote.literal(PASSWORD));
        application = cluster.createRole("LOGIN PASSWORD " + Quote.literal(PASSWORD));
        for (Database server : List.of(cluster.home(), cluster.node(0), cluster.node(1))) {
            server.execute("ALTER DATABASE " + server.name() + " OWNER TO " + owner);
        }
        try (Connection connection = connectAs(owner)) {
            for (Database node : cluster.nodes()) {
                rows(connection, "SELECT shardfold_add_node(?, ?, ?)", node.host(), node.port(), node.name());
            }
            execute(
                    connection,
                    "CREATE TABLE accounts (id int PRIMARY KEY, balance int NOT NULL)",
                    "SELECT create_distributed_table('accounts', 'id')",
                    "INSERT INTO accounts SELECT n, 0 FROM generate_series(1, 30) n",
                    "GRANT SELECT, UPDATE ON accounts TO " + application);
        }
    }

    @AfterAll
    static void stop() throws SQLException {
        cluster.close();
    }

    private static Properties login(String role) {
        Properties properties = new Properties();
        properties.putAll(Map.of("user", role, "password", PASSWORD, "sslmode", "require"));
        return properties;
    }

    private static Connection connectAs(String role) throws SQLException {
        return cluster.connect(login(role));
    }

    private static Connection bypassDriver(Database server, String role) throws SQLException {
        return DriverManager.getConnection(
                server.url().substring(0, server.url().indexOf('?')), login(role));
    }

    @Test
    void applicationCommitsAcrossNodesOverTls() throws SQLException {
        try (Connection connection = connectAs(application)) {
            execute(connection, "BEGIN ISOLATION LEVEL REPEATABLE READ", "UPDATE accounts SET balance = 5", "COMMIT");

            assertThat(value(connection, Bank.TOTAL)).isEqualTo("150");
            String encrypted =
                    "SELECT bool_and(ssl) FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE usename = ?";
            assertThat(cluster.node(1).value(encrypted, application)).isEqualTo("t");
            Await.until("its decision to be dropped", () -> Stream.of(0, 1)
                    .allMatch(node -> hasNoDecisions(cluster.node(node))));
        }
    }

    private static boolean hasNoDecisions(Database node) {
        try {
            return node.rows("SELECT FROM shardfold.decision WHERE committed AND owner = ?", application)
                    .isEmpty();
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "UPDATE shardfold.node SET port = port",
                "UPDATE shardfold.bucket_range SET node_id = 1",
                "DELETE FROM shardfold.placement",
                "DELETE FROM shardfold.lease",
                "DELETE FROM shardfold.decision",
                "UPDATE shardfold.decision SET committed = true",
                "INSERT INTO shardfold.decision (serial, owner) VALUES ('1-1', 'postgres')",
                "SELECT shardfold.settle('1-1', 'postgres')"
            })
    void applicationCannotChangeTheCatalog(String sql) throws SQLException {
        try (Connection home = bypassDriver(cluster.home(), application)) {
            assertFails("42501", () -> execute(home, sql));
        }
    }

    @Test
    void applicationCannotAddANode() throws SQLException {
        Database spare = cluster.newDatabase();
        try (Connection connection = connectAs(application)) {
            assertFails(
                    "42501",
                    () -> rows(
                            connection,
                            "SELECT shardfold_add_node(?, ?, ?)",
                            spare.host(),
                            spare.port(),
                            spare.name()));
        }
    }

    @Test
    void decisionOfOneRoleSaysNothingAboutAnother() throws SQLException {
        try (Connection asApplication = bypassDriver(cluster.home(), application);
                Connection asOwner = bypassDriver(cluster.home(), owner)) {
            execute(asApplication, "INSERT INTO shardfold.decision (serial) VALUES ('2-2')");
            assertThat(value(asOwner, "SELECT shardfold.settle('2-2', session_user)"))
                    .isEqualTo("f");
        }
    }

    @Test
    void everyFunctionThatRunsAsTheOwnerPinsItsSearchPath() throws SQLException {
        String unpinned = """
                SELECT proname FROM pg_proc
                WHERE pronamespace = 'shardfold'::regnamespace AND prosecdef AND prosqlbody IS NULL
                    AND NOT EXISTS (SELECT FROM unnest(proconfig) entry WHERE entry LIKE 'search_path=%pg_temp')""";
        assertThat(cluster.home().rows(unpinned)).isEmpty();
        assertThat(cluster.node(0).rows(unpinned)).isEmpty();
    }

    @ParameterizedTest(name = "decided: {0}")
    @ValueSource(booleans = {false, true})
    void preparedWorkOutlivesACrashAndIsFinished(boolean decided) throws SQLException {
        Database node = cluster.node(1);
        String balance = "SELECT balance FROM accounts WHERE id = " + node.value("SELECT min(id) FROM accounts");
        int before = Integer.parseInt(node.value(balance));
        GlobalId id = GlobalId.next(Node.HOME);
        PostgresServer server = node.server();
        try (Connection home = bypassDriver(cluster.home(), application);
                Connection participant = bypassDriver(node, application)) {
            // The first two steps of a commit, by hand, since no proxy can stop one under TLS.
            execute(
                    participant,
                    "BEGIN",
                    "UPDATE accounts SET balance = balance + 1",
                    "SELECT pg_advisory_lock_shared(%d, 1)".formatted(AdvisoryLock.SESSION_KEY),
                    "PREPARE TRANSACTION '" + id.preparedName(new Node(2, "", 0, "", ""), 1) + "'");
            if (decided) {
                rows(home, "INSERT INTO shardfold.decision (serial) VALUES (?) RETURNING 1", id.serial());
            }
            server.crash();
        }
        server.start();

        try (Connection connection = connectAs(application)) {
            Bank.awaitPrepared(node, 0);
            assertThat(value(connection, balance)).isEqualTo(String.valueOf(decided ? before + 1 : before));
        }
    }
}
