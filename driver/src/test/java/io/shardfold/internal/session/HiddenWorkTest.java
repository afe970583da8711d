package io.shardfold.internal.session;

import static io.shardfold.harness.Jdbc.execute;
import static io.shardfold.internal.session.Attempts.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Database;
import io.shardfold.harness.ShardfoldTest;
import java.sql.Connection;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;

/** The commit of a server that seemed only to read can fail, and the application must learn of it. */
@ShardfoldTest(nodes = 2, proxied = true)
class HiddenWorkTest extends WithBank {
    @Test
    void foreignTableThatAFunctionWroteCommitsWithTheNodesOrNotAtAll() throws SQLException {
        Database home = cluster.home();
        home.execute(
                "CREATE TABLE seats (seat int UNIQUE DEFERRABLE INITIALLY DEFERRED)",
                "CREATE EXTENSION postgres_fdw",
                """
                DO $$BEGIN EXECUTE format(
                    'CREATE SERVER itself FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host %L, port %L, dbname %L)',
                    '127.0.0.1', current_setting('port'), current_database()); END$$""",
                "CREATE USER MAPPING FOR CURRENT_USER SERVER itself",
                "CREATE FOREIGN TABLE far_seats (seat int) SERVER itself OPTIONS (table_name 'seats')",
                "CREATE FUNCTION book() RETURNS void LANGUAGE sql AS 'INSERT INTO far_seats VALUES (1)'");
        try (Connection connection = bank.begin()) {
            execute(connection, "SELECT book()", bank.add(0, 1));
            connection.commit();
            execute(connection, "SELECT book()", bank.add(0, 1));

            assertFails("23505", connection::commit);
        }
        assertThat(bank.balances()).containsExactly(1, 0);
        assertThat(home.rows("TABLE seats")).containsExactly("1");
    }

    @Test
    void cursorThatFailsAtTheCommitUndoesTheNodes() throws SQLException {
        try (Connection connection = bank.begin()) {
            execute(connection, "DECLARE c CURSOR WITH HOLD FOR SELECT 1 / n FROM generate_series(0, 1) n");
            execute(connection, bank.add(0, 1));

            assertFails("22012", connection::commit);
        }
        assertThat(bank.balances()).containsExactly(0, 0);
    }

    @Test
    void notificationThatIsLostAfterTheWritesIsReported() throws SQLException {
        try (Connection connection = bank.begin()) {
            execute(connection, "SELECT pg_notify('paid', '')", bank.add(0, 1));
            cluster.home().proxy().cutBefore("COMMIT");

            assertThat((Throwable) assertFails("08007", connection::commit))
                    .hasMessageContaining("writes have committed");
        }
        assertThat(bank.balances()).containsExactly(1, 0);
    }
}
