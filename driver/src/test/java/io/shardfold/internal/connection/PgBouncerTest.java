package io.shardfold.internal.connection;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardfold.harness.Jdbc;
import io.shardfold.harness.PgBouncer;
import io.shardfold.harness.TestCluster;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PgBouncerTest {
    private static final String TOTAL = "SELECT sum(balance) FROM accounts";

    @Test
    void sessionModeServesEveryServer() throws Exception {
        try (TestCluster cluster = TestCluster.builder().nodes(2).unattached().start();
                PgBouncer pooler = before(cluster, "pool_mode = session")) {
            try (Connection first = DriverManager.getConnection(pooler.url("home"))) {
                Jdbc.execute(
                        first,
                        add(pooler, "one"),
                        add(pooler, "two"),
                        "CREATE TABLE accounts (id serial PRIMARY KEY, name text UNIQUE, balance int)",
                        "SELECT create_distributed_table('accounts', 'id')",
                        "INSERT INTO accounts (name, balance) SELECT n, 1 FROM generate_series(1, 20) n",
                        "SET app.tenant = 'first'");
                assertThat(Jdbc.rows(first, "SELECT DISTINCT current_setting('app.tenant') || balance FROM accounts"))
                        .containsExactly("first1");
            }
            // These get the processes that the first connection has left.
            try (Connection second = DriverManager.getConnection(pooler.url("home"));
                    Connection third = DriverManager.getConnection(pooler.url("home"));
                    Statement statement = second.createStatement()) {
                assertThat(
                                Jdbc.value(
                                        second,
                                        "SELECT max(current_setting('app.tenant', true) || balance) = 'first1' IS TRUE FROM accounts"))
                        .isEqualTo("f");
                second.setAutoCommit(false);
                second.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
                statement.execute("UPDATE accounts SET balance = 2");
                assertThat(Jdbc.value(third, TOTAL)).isEqualTo("20");
                second.commit();
                assertThat(Jdbc.value(third, TOTAL)).isEqualTo("40");

                Jdbc.execute(
                        third,
                        "ALTER TABLE accounts ADD note text",
                        "SELECT shardfold_drain_node(%s)".formatted(at(pooler, "two")));
                assertThat(Jdbc.value(second, "SELECT count(*) FROM accounts WHERE note IS NULL"))
                        .isEqualTo("20");
                assertThat(Jdbc.rows(third, "SELECT * FROM shardfold_verify()")).isEmpty();

                statement.setQueryTimeout(1);
                assertFails(() -> statement.execute("SELECT pg_sleep(60) FROM accounts"), "57014", "canceling");
            }
        }
    }

    @Test
    void aConnectionThatThePoolerLosesIsReplaced() throws Exception {
        try (TestCluster cluster =
                        TestCluster.builder().nodes(2).unattached().proxied().start();
                PgBouncer pooler = before(cluster, "pool_mode = session");
                Connection connection = DriverManager.getConnection(pooler.url("home"))) {
            Jdbc.execute(
                    connection,
                    add(pooler, "one"),
                    "CREATE TABLE accounts (id int, balance int)",
                    "SELECT create_distributed_table('accounts', 'id')",
                    "INSERT INTO accounts VALUES (1, 5)");
            cluster.node(0).proxy().cutBefore("sum(balance)");
            assertThat(Jdbc.value(connection, TOTAL)).isEqualTo("5");
            cluster.node(0).proxy().cutBefore("UPDATE accounts");
            assertFails(() -> Jdbc.execute(connection, "UPDATE accounts SET balance = 6"), "08006", "node 1");
        }
    }

    @ParameterizedTest
    @CsvSource({"transaction, 0", "transaction, 1", "statement, 0"})
    void otherModesAreRefusedAtConnect(String mode, int roundRobin) throws SQLException {
        try (TestCluster cluster = TestCluster.builder().nodes(2).unattached().start();
                PgBouncer pooler = before(
                        cluster, "pool_mode = " + mode, "server_round_robin = " + roundRobin, "min_pool_size = 2")) {
            assertFails(() -> DriverManager.getConnection(pooler.url("home")), "08004", "pool_mode = session");
            assertFails(() -> cluster.execute(add(pooler, "one")), "08004", "pool_mode = session");
        }
    }

    private static PgBouncer before(TestCluster cluster, String... settings) {
        return PgBouncer.start(
                Map.of("home", cluster.home(), "one", cluster.node(0), "two", cluster.node(1)), settings);
    }

    private static String add(PgBouncer pooler, String database) {
        return "SELECT shardfold_add_node(%s)".formatted(at(pooler, database));
    }

    private static String at(PgBouncer pooler, String database) {
        return "'%s', %d, '%s'".formatted(pooler.host(), pooler.port(), database);
    }

    private static void assertFails(ThrowingCallable call, String state, String words) {
        assertThatThrownBy(call).hasMessageContaining(words).hasFieldOrPropertyWithValue("SQLState", state);
    }
}
