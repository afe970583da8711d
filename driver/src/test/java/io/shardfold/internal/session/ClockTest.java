package io.shardfold.internal.session;

import static io.shardfold.harness.Jdbc.execute;
import static io.shardfold.harness.Jdbc.value;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.io.IOException;
import java.io.StringReader;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyManager;

/** One now() for what case files cannot send. The rest is in {@code sessions/one-clock.sql}. */
@ShardfoldTest(nodes = 2, proxied = true)
class ClockTest {
    private static final String SAME = "SELECT count(*) FROM beat WHERE at = now() AND touched = now()";

    private static TestCluster cluster;

    @BeforeAll
    static void create(TestCluster shared) throws SQLException {
        cluster = shared;
        cluster.execute(
                "CREATE TABLE beat (k int NOT NULL, at timestamptz DEFAULT now(), touched timestamptz)",
                "CREATE TABLE log (n int, at timestamptz DEFAULT now())",
                "CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.touched = now(); RETURN NEW; END'",
                "CREATE TRIGGER touch BEFORE INSERT ON beat FOR EACH ROW EXECUTE FUNCTION touch()",
                "SELECT create_distributed_table('beat', 'k')");
    }

    @Test
    void preparedStatementsAndBatchesGetEachTransactionsTime() throws SQLException {
        try (Connection connection = cluster.connect();
                PreparedStatement defaulted = connection.prepareStatement("INSERT INTO beat VALUES (?)");
                PreparedStatement spelled = connection.prepareStatement("INSERT INTO beat VALUES (?, now())");
                Statement plain = connection.createStatement()) {
            connection.setAutoCommit(false);
            for (int round = 0; round < 2; round++) {
                for (int k = 1; k <= 12; k++) {
                    defaulted.setInt(1, k);
                    defaulted.execute();
                    spelled.setInt(1, k);
                    spelled.execute();
                    spelled.addBatch();
                    plain.addBatch("INSERT INTO beat VALUES (" + k + ", 'now')");
                }
                spelled.executeBatch();
                plain.executeBatch();
                assertThat(value(connection, SAME)).isEqualTo("48");
                connection.commit();
            }
        }
    }

    @Test
    void eachEntryOfABatchAgreesWithHomesDefault() throws SQLException {
        cluster.execute("CREATE TABLE arrival (own timestamptz, given timestamptz DEFAULT statement_timestamp())");
        try (Connection connection = cluster.connect();
                Statement batch = connection.createStatement()) {
            connection.setAutoCommit(false);
            batch.addBatch("INSERT INTO arrival VALUES (statement_timestamp())");
            batch.addBatch("INSERT INTO arrival SELECT statement_timestamp()");
            batch.executeBatch();
            assertThat(value(connection, "SELECT count(*) FROM arrival WHERE own = given"))
                    .isEqualTo("2");
        }
    }

    @Test
    void aParameterThatSaysNowIsTheTransactionsTime() throws SQLException {
        try (Connection connection = cluster.connect();
                PreparedStatement cast = connection.prepareStatement("INSERT INTO beat VALUES (?, ?::timestamptz)");
                PreparedStatement untyped = connection.prepareStatement("INSERT INTO beat VALUES (?, ?)")) {
            connection.setAutoCommit(false);
            value(connection, "SELECT now()");
            for (int k = 1; k <= 6; k++) {
                cast.setInt(1, k);
                cast.setString(2, "      Now           ");
                cast.execute();
                cast.addBatch();
                untyped.setInt(1, k);
                untyped.setObject(2, "now", Types.OTHER);
                untyped.execute();
            }
            cast.executeBatch();
            assertThat(value(connection, SAME)).isEqualTo("18");
            connection.rollback();
        }
    }

    @Test
    void askingHomeForALiteralsTypeLeavesTheTransactionWhole() throws SQLException {
        try (Connection connection =
                        DriverManager.getConnection(cluster.url() + "&autosave=always&cleanupSavepoints=true");
                PreparedStatement count = connection.prepareStatement(
                        "SELECT count(*) FROM beat WHERE k > ? AND at = coalesce(NULL::timestamptz, 'now')")) {
            connection.setAutoCommit(false);
            for (int round = 0; round < 7; round++) {
                execute(connection, "INSERT INTO beat VALUES (1)", "INSERT INTO log VALUES (1)");
                execute(connection, "INSERT INTO beat SELECT generate_series(2, 6)");
                assertThat(value(connection, "SELECT concat('now', count(*)) FROM log"))
                        .isEqualTo("now1");
                count.setInt(1, 1);
                try (ResultSet row = count.executeQuery()) {
                    row.next();
                    assertThat(row.getInt(1)).isEqualTo(5);
                }
                connection.rollback();
            }
        }
    }

    @Test
    void copyGetsTheTransactionsTimeOrIsRefused() throws SQLException, IOException {
        try (Connection connection = cluster.connect()) {
            connection.setAutoCommit(false);
            CopyManager copy = connection.unwrap(PGConnection.class).getCopyAPI();
            execute(connection, "INSERT INTO beat VALUES (1)");
            copy.copyIn("COPY beat (k) FROM STDIN", new StringReader("1\n2\n3\n4\n5\n6\n"));
            assertThat(value(connection, SAME)).isEqualTo("7");
            assertThatThrownBy(() -> copy.copyIn("COPY log (n) FROM STDIN", new StringReader("1\n")))
                    .hasMessageContaining("log.at would read home's clock");
        }
    }

    @Test
    void aTransactionOnOneNodeAsksNobodyForTheTime() throws SQLException {
        try (Connection connection = cluster.connect()) {
            connection.setAutoCommit(false);
            for (int round = 0; round < 2; round++) {
                cluster.resetTraffic();
                execute(connection, "INSERT INTO beat VALUES (1)", "UPDATE beat SET at = now() WHERE k = 1");
                connection.rollback();
            }
            assertThat(cluster.roundTrips()).containsExactlyInAnyOrder(0L, 3L, 0L);
        }
    }

    @Test
    void aClientCannotMakeUpTheTime() throws SQLException {
        try (Connection node = cluster.node(0).connect()) {
            String sealed = value(node, "SELECT shardfold.sealed_now()");
            execute(node, "SET shardfold.now = '" + sealed.substring(0, 32) + "1000000'");
            assertThatThrownBy(() -> value(node, "SELECT shardfold.transaction_time()"))
                    .hasMessageContaining("no server of this cluster has sealed");
        }
    }
}
