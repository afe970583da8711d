package io.shardfold.internal.session;

import static io.shardfold.harness.Jdbc.execute;
import static io.shardfold.harness.Jdbc.rows;
import static io.shardfold.internal.session.Attempts.assertFails;
import static io.shardfold.internal.session.Attempts.stateOf;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.ShardfoldTest;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.util.Properties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** JDBC's own calls for transactions. Their forms in SQL are in the case files. */
@ShardfoldTest
class JdbcTransactionTest extends WithBank {

    @Test
    void savepointCoversNodesThatJoinAfterIt() throws SQLException {
        try (Connection connection = bank.begin()) {
            execute(connection, bank.add(0, 1));
            Savepoint outer = connection.setSavepoint("an \"odd\"; name");
            execute(connection, bank.add(1, 1));
            Savepoint inner = connection.setSavepoint();
            execute(connection, bank.add(2, 1), "INSERT INTO journal VALUES ('undone')");
            connection.releaseSavepoint(inner);
            assertFails("3B000", () -> connection.rollback(inner));

            connection.rollback(outer);
            execute(connection, bank.add(2, 5));
            connection.setAutoCommit(true);
        }
        assertThat(bank.balances()).containsExactly(1, 0, 5);
        assertThat(cluster.rows("TABLE journal")).isEmpty();
    }

    @Test
    void rejectsWhatPgjdbcRejects() throws SQLException {
        try (Connection connection = cluster.connect()) {
            assertFails("25P01", connection::commit);
            assertFails("25P01", connection::rollback);
            assertFails("25P01", connection::setSavepoint);

            connection.setAutoCommit(false);
            execute(connection, bank.add(0, 1));
            assertFails("25001", () -> connection.setReadOnly(true));
            assertFails("25001", () -> connection.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE));
            assertFails(
                    "22023",
                    () -> connection.prepareStatement(bank.balance(1) + " + ?").executeQuery());

            // None of those errors came from a server, so the transaction goes on.
            connection.commit();
        }
        assertThat(bank.balances()).containsExactly(1, 0, 0);
    }

    @ParameterizedTest(name = "{0}, autocommit {1}")
    @CsvSource({"transaction, false, 25006", "transaction, true, ok", "always, true, 25006", "ignore, false, ok"})
    void readOnlyFollowsPgjdbcsMode(String mode, boolean autoCommit, String outcome) throws SQLException {
        try (Connection connection =
                DriverManager.getConnection(cluster.url() + "&readOnly=true&readOnlyMode=" + mode)) {
            connection.setAutoCommit(autoCommit);
            assertThat(stateOf(() -> execute(connection, "UPDATE accounts SET balance = 1")))
                    .isEqualTo(outcome);

            connection.setAutoCommit(true);
            connection.setReadOnly(false);
            execute(connection, "UPDATE accounts SET balance = 2");
        }
        assertThat(bank.balances()).containsOnly(2);
    }

    @Test
    void autosaveUndoesAFailedStatementOnAllNodes() throws SQLException {
        try (Connection connection = DriverManager.getConnection(cluster.url() + "&autosave=always")) {
            connection.setAutoCommit(false);
            execute(connection, bank.add(0, 1));
            assertFails(
                    "22012",
                    () -> execute(connection, "UPDATE accounts SET balance = 100 / (id - " + bank.id(2) + ")"));
            assertFails("22012", () -> execute(connection, "SELECT 1 / 0"));
            execute(connection, bank.add(1, 1));
            connection.commit();
        }
        assertThat(bank.balances()).containsExactly(1, 1, 0);
    }

    @Test
    void autosaveKeepsNoStatementThatTheDriverFailed() throws SQLException {
        cluster.execute(
                "CREATE TABLE badges (id int, code int UNIQUE DEFERRABLE INITIALLY DEFERRED)",
                "SELECT create_distributed_table('badges', 'id')");
        try (Connection connection = DriverManager.getConnection(cluster.url() + "&autosave=always")) {
            connection.setAutoCommit(false);
            execute(connection, "INSERT INTO badges VALUES (%s, 1), (%s, 1)".formatted(bank.id(0), bank.id(1)));
            assertFails("23505", () -> execute(connection, "SET CONSTRAINTS ALL IMMEDIATE"));
            stateOf(connection::commit);

            connection.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
            execute(connection, bank.add(0, 1));
            assertFails("0A001", () -> execute(connection, bank.add(1, 1)));
            stateOf(connection::commit);
        }
        assertThat(cluster.rows("TABLE badges")).isEmpty();
        assertThat(bank.balances()).containsOnly(0);
    }

    @Test
    void commitIsAtomicAfterReadOnlyHasEndedWithItsSavepoint() throws SQLException {
        cluster.execute(
                "CREATE TABLE pins (id int UNIQUE DEFERRABLE INITIALLY DEFERRED)",
                "SELECT create_distributed_table('pins', 'id')");
        try (Connection connection = bank.begin()) {
            execute(
                    connection,
                    "SAVEPOINT a",
                    "SET TRANSACTION READ ONLY",
                    "TABLE journal",
                    "ROLLBACK TO a",
                    bank.add(0, 1),
                    "INSERT INTO pins VALUES (%1$s), (%1$s)".formatted(bank.id(1)));
            assertFails("23505", connection::commit);
        }
        assertThat(bank.balances()).containsOnly(0);
    }

    @Test
    void errorWhileFetchingFailsTheTransaction() throws SQLException {
        try (Connection connection = bank.begin();
                Statement statement = connection.createStatement()) {
            execute(connection, bank.add(0, 1));
            statement.setFetchSize(1);
            ResultSet streaming = statement.executeQuery(
                    "SELECT 1 / (5 - generate_series(1, 9)) FROM accounts WHERE id = " + bank.id(1));
            assertFails("22012", () -> rows(streaming));

            assertFails("25P02", () -> execute(connection, bank.balance(0)));
            connection.commit();
        }
        assertThat(bank.balances()).containsOnly(0);
    }

    @Test
    void nodesFollowWhatHomeGivesAtLogin() throws SQLException {
        String role = cluster.createRole("LOGIN");
        cluster.execute("GRANT SELECT ON accounts TO " + role);
        cluster.home()
                .execute(
                        "ALTER ROLE " + role + " SET app.region = 'north'",
                        "ALTER ROLE " + role + " SET intervalstyle = iso_8601");
        Properties login = new Properties();
        login.setProperty("user", role);
        try (Connection connection = cluster.connect(login)) {
            execute(connection, "SELECT 1");
            rows(connection, "SELECT set_config(?, ?, false)", "app.tenant", "it's");
            String sql =
                    "SELECT current_setting('app.region'), current_setting('app.tenant'), (balance * interval '1 day')::text"
                            + " FROM accounts WHERE id = " + bank.id(1);
            assertThat(rows(connection, sql)).containsExactly("north|it's|PT0S");
        }
    }

    @Test
    void preparedStatementFollowsTheSearchPath() throws SQLException {
        cluster.execute(
                "CREATE SCHEMA archive",
                "CREATE TABLE archive.accounts (id int, closed text)",
                "SELECT create_distributed_table('archive.accounts', 'id')",
                "INSERT INTO archive.accounts VALUES (" + bank.id(0) + ", 'long ago')");
        String sql = "SELECT * FROM accounts WHERE id = ?";
        int id = Integer.parseInt(bank.id(0));
        try (Connection connection = bank.begin()) {
            for (int i = 0; i < 7; i++) {
                assertThat(rows(connection, sql, id)).containsExactly(id + "|0");
            }
            connection.setSchema("archive");
            assertThat(rows(connection, sql, id)).containsExactly(id + "|long ago");
        }
    }
}
