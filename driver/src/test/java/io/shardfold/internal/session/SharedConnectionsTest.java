package io.shardfold.internal.session;

import static io.shardfold.harness.Jdbc.execute;
import static io.shardfold.harness.Jdbc.rows;
import static io.shardfold.harness.Jdbc.value;
import static io.shardfold.internal.session.Attempts.assertFails;
import static io.shardfold.internal.session.Attempts.inBackground;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Await;
import io.shardfold.harness.Database;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Between transactions, sessions share their connections to the nodes, and nothing else. */
@ShardfoldTest(nodes = 2, proxied = true)
class SharedConnectionsTest extends WithBank {

    private static final String SESSIONS = """
            SELECT count(*) FROM pg_stat_activity
            WHERE datname = current_database() AND application_name = 'PostgreSQL JDBC Driver' AND pid <> pg_backend_pid()""";

    private final List<Connection> connections = new ArrayList<>();

    private Connection open(String... statements) throws SQLException {
        Connection connection = DriverManager.getConnection(cluster.url() + "&shardfold.dedicatedConnections=0");
        connections.add(connection);
        execute(connection, statements);
        return connection;
    }

    @AfterEach
    void close() throws SQLException {
        for (Connection connection : connections) {
            connection.close();
        }
    }

    private static String onNode(String expression) {
        return "SELECT %s FROM accounts WHERE id = %s".formatted(expression, bank.id(0));
    }

    private static void awaitSessions(Database server, int count) {
        Await.until(count + " connections to " + server, () -> Integer.parseInt(server.value(SESSIONS)) == count);
    }

    @Test
    void sixtyFourClientsOnEightNodesNeedLessThanHalfOfAConnectionToEach() throws Exception {
        int clients = 64;
        try (TestCluster large = TestCluster.builder().nodes(8).start()) {
            new Bank(large);
            List<Future<String>> work = new ArrayList<>();
            for (int client = 0; client < clients; client++) {
                connections.add(large.connect());
            }
            for (Connection connection : connections) {
                work.add(inBackground(() -> {
                    for (int id : new Random().ints(30, 1, 31).toArray()) {
                        execute(connection, "SELECT balance FROM accounts WHERE id = " + id);
                    }
                }));
            }
            for (Future<String> done : work) {
                assertThat(done.get()).isEqualTo(Attempts.OK);
            }
            int total = Integer.parseInt(large.home().value(SESSIONS));
            for (Database node : large.nodes()) {
                total += Integer.parseInt(node.value(SESSIONS));
            }
            assertThat(total).isLessThanOrEqualTo(clients * 9 / 2);
        }
    }

    @Test
    void takingTurnsCostsNoRoundTripAndHomeIsLetGo() throws SQLException {
        List<Connection> sessions = List.of(open(bank.balance(0)), open(bank.balance(0)), open(bank.balance(0)));
        cluster.resetTraffic();
        for (Connection session : sessions) {
            execute(session, bank.add(0, 1));
        }
        assertThat(cluster.roundTrips()).containsExactly(0L, 3L, 0L);
        awaitSessions(cluster.node(0), 1);

        execute(sessions.get(0), "CREATE TEMP TABLE kept (id int)");
        awaitSessions(cluster.home(), 1);
        for (Connection session : sessions) {
            assertThat(rows(session, "TABLE journal")).isEmpty();
        }
        assertThat(rows(sessions.get(0), "TABLE kept")).isEmpty();
    }

    @Test
    void aNewDefaultDoesNotReachASessionThatHasLetHomeGo() throws SQLException {
        Connection session = open(bank.balance(0));
        String usual = value(session, onNode("current_setting('bytea_output')"));
        awaitSessions(cluster.home(), 0);
        String alter = "ALTER DATABASE " + cluster.home().name();
        cluster.home().execute(alter + " SET bytea_output = escape");
        try {
            assertThat(value(session, "SELECT current_setting('bytea_output')")).isEqualTo(usual);
        } finally {
            cluster.home().execute(alter + " RESET bytea_output");
        }
    }

    @Test
    void transactionsAndOpenRowsKeepTheirConnections() throws SQLException {
        Connection writer = open("BEGIN", bank.add(0, 5));
        try (Statement reader = open().createStatement()) {
            ResultSet rows = reader.executeQuery(bank.balance(0));
            ResultSetMetaData columns = rows.getMetaData();
            Connection third = open();
            assertThat(value(third, bank.balance(0))).isEqualTo("0");
            awaitSessions(cluster.node(0), 3);

            rows.close();
            execute(third, "BEGIN");
            assertFails("22012", () -> execute(third, onNode("1 / balance")));
            assertThat(columns.getTableName(1)).isEqualTo("accounts");
        }
        execute(writer, "COMMIT");
        assertThat(bank.balances()).containsExactly(5, 0);
    }

    @Test
    void noSettingOrRoleReachesAnotherSession() throws SQLException {
        String role = cluster.createRole("");
        cluster.execute("GRANT SELECT ON accounts TO " + role);
        String seen = onNode("concat_ws('/', current_user, coalesce(current_setting('app.tenant', true), 'none'), "
                + "timestamptz '2020-01-01' = '2020-01-01 00:00+09')");
        Connection plain = open();
        String usual = value(plain, seen);
        Connection one = open("SET app.tenant = 1", "SET ROLE " + role);
        Connection other = open("SET app.tenant = 2");
        Connection zoned = open(bank.balance(0), "SET TIME ZONE 'Asia/Tokyo'");
        for (int round = 0; round < 7; round++) {
            execute(one, "SET app.tenant = " + round);
            assertThat(prepared(one, seen)).isEqualTo(role + "/" + round + "/f");
            execute(other, "BEGIN", "SET LOCAL app.tenant = 1" + round);
            assertThat(prepared(other, seen)).isEqualTo("postgres/1" + round + "/f");
            execute(other, "COMMIT");
            assertThat(prepared(other, seen)).isEqualTo("postgres/2/f");
            assertThat(prepared(zoned, seen)).isEqualTo("postgres/none/t");
            assertThat(prepared(plain, seen)).isEqualTo(usual).isEqualTo("postgres/none/f");
        }
    }

    private static String prepared(Connection session, String sql) throws SQLException {
        try (PreparedStatement statement = session.prepareStatement(sql);
                ResultSet row = statement.executeQuery()) {
            row.next();
            return row.getString(1);
        }
    }

    @Test
    void newSessionDoesNotMeetADeadConnection() throws SQLException {
        open(bank.balance(0));
        cluster.node(0).proxy().cutAll();
        open(bank.add(0, 1));
        assertThat(bank.balances()).containsExactly(1, 0);
    }

    @Test
    void deadlockOnBorrowedConnectionsIsBroken() throws Exception {
        Connection one = open("BEGIN", bank.add(0, 1));
        Connection other = open("BEGIN", bank.add(1, 1));
        Future<String> first = inBackground(() -> execute(one, bank.add(1, 1), "COMMIT"));
        Future<String> second = inBackground(() -> execute(other, bank.add(0, 1), "COMMIT"));
        assertThat(List.of(first.get(), second.get())).containsExactlyInAnyOrder(Attempts.OK, "40P01");
        assertThat(bank.balances()).containsExactly(1, 1);
    }
}
