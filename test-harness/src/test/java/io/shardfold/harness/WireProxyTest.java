package io.shardfold.harness;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class WireProxyTest {
    private static TestCluster cluster;
    private static Database database;
    private static WireProxy proxy;
    private Connection connection;

    @BeforeAll
    static void start() throws SQLException {
        cluster = TestCluster.builder().nodes(0).unattached().proxied().start();
        database = cluster.home();
        proxy = database.proxy();
        database.execute("CREATE TABLE t (n int)");
    }

    @AfterAll
    static void stop() throws SQLException {
        cluster.close();
    }

    @BeforeEach
    void connect() throws SQLException {
        database.execute("TRUNCATE t");
        connection = DriverManager.getConnection(database.url());
        proxy.reset();
    }

    @AfterEach
    void disconnect() throws SQLException {
        connection.close();
    }

    @Test
    void recordsEveryRunOfAPreparedStatement() throws SQLException {
        for (int i = 0; i < 8; i++) {
            Jdbc.rows(connection, "SELECT generate_series(1, ?)", 3);
        }
        assertThat(proxy.statements()).hasSize(8).containsOnly("SELECT generate_series(1, $1)");
        assertThat(proxy.rows()).isEqualTo(24);
        assertThat(proxy.roundTrips()).isEqualTo(8);
    }

    @Test
    void leavesOutTheDriversBackgroundConnections() throws SQLException {
        try (Connection background =
                DriverManager.getConnection(database.url() + "&ApplicationName=Shardfold&assumeMinServerVersion=14")) {
            Jdbc.rows(background, "SELECT 1");
        }
        assertThat(proxy.statements()).isEmpty();
        assertThat(proxy.rows() + proxy.roundTrips()).isZero();
    }

    @Test
    void beginSharesTheRoundTripOfTheFirstStatement() throws SQLException {
        connection.setAutoCommit(false);
        Jdbc.execute(connection, "INSERT INTO t VALUES (1)");
        connection.commit();
        assertThat(proxy.roundTrips()).isEqualTo(2);
    }

    @Test
    void aCutBeforeKeepsTheStatementFromTheServer() throws SQLException {
        proxy.cutBefore("INSERT", 1);
        Jdbc.execute(connection, "INSERT INTO t VALUES (1)");
        assertThatThrownBy(() -> Jdbc.execute(connection, "INSERT INTO t VALUES (2)"))
                .isInstanceOf(SQLException.class);
        assertThat(database.rows("TABLE t")).containsExactly("1");
    }

    @Test
    void aCutAfterLosesOnlyTheAnswer() throws SQLException {
        connection.setAutoCommit(false);
        Jdbc.execute(connection, "INSERT INTO t VALUES (1)");
        proxy.cutAfter("COMMIT");
        assertThatThrownBy(connection::commit).isInstanceOf(SQLException.class);
        assertThat(database.rows("TABLE t")).containsExactly("1");
    }

    @Test
    void aHeldStatementRunsOnceReleased() throws SQLException {
        Fault hold = proxy.holdBefore("INSERT");
        var insert = CompletableFuture.supplyAsync(() -> Outcome.of(connection, "INSERT INTO t VALUES (1)"));
        hold.awaitReached();
        assertThat(database.rows("TABLE t")).isEmpty();
        hold.release();
        assertThat(insert.join()).isEqualTo(new Outcome.Count(1));
    }
}
