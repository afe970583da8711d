package io.shardfold.internal.session;

import static io.shardfold.harness.Jdbc.execute;
import static io.shardfold.harness.Jdbc.value;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Await;
import io.shardfold.harness.PostgresServer;
import io.shardfold.harness.ServerOptions;
import io.shardfold.harness.TestCluster;
import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.PGConnection;

/** A value that has reached a node is not drawn again after a crash of home, and that takes few flushes. */
class SequenceCrashTest {
    private static final String AHEAD = "SELECT max(nextval('entry_id_seq')) FROM generate_series(1, 40)";

    private static TestCluster cluster;

    private interface Path {
        void store(Connection connection) throws SQLException, IOException;
    }

    @BeforeAll
    static void start() throws SQLException {
        cluster = TestCluster.builder()
                .nodes(2)
                .proxied()
                .ownServers(ServerOptions.defaults().withSetting("wal_writer_delay", "10s"))
                .start();
        cluster.execute(
                "CREATE TABLE entry (tenant int NOT NULL, id bigserial)",
                "SELECT create_distributed_table('entry', 'tenant')",
                "CREATE TABLE ticket (tenant int NOT NULL, id bigint GENERATED ALWAYS AS IDENTITY)",
                "SELECT create_distributed_table('ticket', 'tenant')",
                "CREATE FUNCTION next_id() RETURNS bigint LANGUAGE sql AS $$SELECT nextval('entry_id_seq')$$",
                "CREATE TABLE parent (id bigint DEFAULT nextval('entry_id_seq'))",
                "CREATE VIEW fresh AS SELECT nextval('entry_id_seq')",
                "CREATE PROCEDURE take(INOUT id bigint) LANGUAGE sql AS 'SELECT next_id()'");
    }

    @AfterAll
    static void stop() throws SQLException {
        cluster.close();
    }

    private static Map<String, Path> paths() {
        Map<String, Path> paths = new LinkedHashMap<>();
        for (String sql : new String[] {
            "INSERT INTO entry VALUES (1)",
            "INSERT INTO entry VALUES (1), (2), (3)",
            "INSERT INTO entry VALUES (1, nextval('entry_id_seq'))",
            "INSERT INTO entry VALUES (1, next_id())",
            "INSERT INTO entry SELECT generate_series(1, 3)",
            "INSERT INTO entry SELECT 1, nextval('entry_id_seq')",
            "UPDATE entry SET id = DEFAULT WHERE id = (SELECT min(id) FROM entry)",
            "BEGIN; INSERT INTO entry VALUES (1); COMMIT",
            "PREPARE put(bigint) AS INSERT INTO entry VALUES (1, $1); EXECUTE put(nextval('entry_id_seq'))",
            "INSERT INTO staging VALUES (nextval('entry_id_seq')); INSERT INTO entry SELECT 1, id FROM staging"
        }) {
            paths.put(sql, connection -> execute(connection, sql));
        }
        for (String sql : new String[] {
            "SELECT nextval('entry_id_seq')",
            "SELECT nextval(pg_get_serial_sequence('entry', 'id'))",
            "SELECT next_id()",
            "TABLE fresh",
            "CALL take(NULL)"
        }) {
            paths.put(sql, connection -> store(connection, value(connection, sql)));
        }
        for (String sql : List.of("SELECT nextval('entry_id_seq')", "INSERT INTO parent DEFAULT VALUES RETURNING id")) {
            paths.put(sql + ", uncommitted", connection -> {
                connection.setAutoCommit(false);
                try (Connection other = cluster.connect()) {
                    store(other, value(connection, sql));
                }
            });
        }
        paths.put("batch", connection -> {
            try (PreparedStatement insert = connection.prepareStatement("INSERT INTO entry VALUES (?)")) {
                for (int tenant = 0; tenant < 3; tenant++) {
                    insert.setInt(1, tenant);
                    insert.addBatch();
                }
                insert.executeBatch();
            }
        });
        paths.put("COPY FROM", connection -> connection
                .unwrap(PGConnection.class)
                .getCopyAPI()
                .copyIn("COPY entry (tenant) FROM STDIN", new StringReader("1\n2\n")));
        paths.put("COPY TO", connection -> {
            StringWriter id = new StringWriter();
            connection.unwrap(PGConnection.class).getCopyAPI().copyOut("COPY (TABLE fresh) TO STDOUT", id);
            store(connection, id.toString().strip());
        });
        return paths;
    }

    private static void store(Connection connection, String id) throws SQLException {
        execute(connection, "INSERT INTO entry VALUES (1, " + id + ")");
    }

    /** A crash for each path would be slow, and the server can say how much of its log a crash would leave. */
    @Test
    void everyPathFlushesTheRecordThatAnotherSessionWrote() throws Exception {
        List<String> unflushed = new ArrayList<>();
        for (Map.Entry<String, Path> path : paths().entrySet()) {
            try (Connection ahead = cluster.home().connect();
                    Connection connection = cluster.connect()) {
                execute(connection, "CREATE TEMP TABLE staging (id bigint)", "INSERT INTO entry VALUES (1)");
                ahead.setAutoCommit(false);
                String logged = drawAhead(ahead);

                path.getValue().store(connection);

                if (!isFlushed(logged)) {
                    unflushed.add(path.getKey());
                }
            }
        }
        assertThat(unflushed).isEmpty();
    }

    @Test
    void valuesThatAreDrawnAsTheyAreFetchedAreFlushedBeforeTheCommit() throws SQLException {
        try (Connection ahead = cluster.home().connect();
                Connection connection = cluster.connect();
                Statement statement = connection.createStatement()) {
            ahead.setAutoCommit(false);
            connection.setAutoCommit(false);
            drawAhead(ahead);
            statement.setFetchSize(1);
            ResultSet ids = statement.executeQuery("SELECT nextval('entry_id_seq') FROM generate_series(1, 2)");
            ids.next();
            String logged = drawAhead(ahead);
            ids.next();
            store(connection, ids.getString(1));

            connection.commit();

            assertThat(isFlushed(logged)).isTrue();
        }
    }

    /** Leaves a new record that covers 32 more values, and says where it ends. */
    private static String drawAhead(Connection home) throws SQLException {
        do {
            execute(home, "SELECT nextval('entry_id_seq')");
        } while (!value(home, "SELECT log_cnt FROM entry_id_seq").equals("32"));
        return value(home, "SELECT pg_current_wal_insert_lsn()");
    }

    private static boolean isFlushed(String position) throws SQLException {
        return cluster.home()
                .value("SELECT pg_current_wal_flush_lsn() >= '" + position + "'")
                .equals("t");
    }

    @ParameterizedTest
    @ValueSource(strings = {"on", "off"})
    void noValueComesAgainAfterACrash(String synchronousCommit) throws SQLException {
        try (Connection ahead = cluster.home().connect();
                Connection connection = cluster.connect()) {
            execute(connection, "SET synchronous_commit = " + synchronousCommit, "INSERT INTO entry VALUES (1)");
            ahead.setAutoCommit(false);
            execute(ahead, AHEAD);
            execute(connection, "INSERT INTO entry VALUES (1)");
            cluster.home().server().crash();
            cluster.home().server().start();
        }
        Await.until("the cluster answers", () -> cluster.value("SELECT 1").equals("1"));

        cluster.execute("INSERT INTO entry SELECT generate_series(1, 99)");

        assertThat(cluster.value("SELECT count(*) - count(DISTINCT id) FROM entry"))
                .isEqualTo("0");
    }

    /** With a standby, home can never say that its whole log is safe. */
    @Test
    void oneFlushServesManyValuesAndNeedsNoRightToTheSequence() throws SQLException {
        Properties clerk = new Properties();
        clerk.setProperty("user", cluster.createRole("LOGIN"));
        cluster.execute("GRANT INSERT ON ticket TO " + clerk.getProperty("user"));
        PostgresServer home = cluster.home().server();
        PostgresServer standby = home.synchronousStandby();
        try (Connection connection = cluster.connect(clerk)) {
            home.execute("ALTER SYSTEM SET log_statement = 'mod'", "SELECT pg_reload_conf()");
            execute(connection, "INSERT INTO ticket VALUES (1)");
            int before = home.log().length();
            cluster.resetTraffic();

            for (int row = 0; row < 99; row++) {
                execute(connection, "INSERT INTO ticket VALUES (1)");
            }

            long flushes = home.log()
                    .substring(before)
                    .lines()
                    .filter(line -> line.contains("INSERT INTO shardfold.decision"))
                    .count();
            assertThat(flushes).isBetween(3L, 9L);
            assertThat(cluster.roundTrips().get(0)).isBetween(99L, 120L);
        } finally {
            home.execute("ALTER SYSTEM RESET ALL", "SELECT pg_reload_conf()");
            standby.close();
        }
    }
}
