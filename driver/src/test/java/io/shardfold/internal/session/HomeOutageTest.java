package io.shardfold.internal.session;

import static io.shardfold.harness.Jdbc.execute;
import static io.shardfold.harness.Jdbc.rows;
import static io.shardfold.harness.Jdbc.value;
import static io.shardfold.internal.session.Attempts.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardfold.harness.Await;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.WireProxy;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Without home, all that needs only nodes goes on, and nobody acts on a map that has been replaced. */
@ShardfoldTest(nodes = 2, proxied = true)
class HomeOutageTest extends WithBank {
    private static void takeDown(WireProxy server) {
        server.refuseConnections(true);
        server.cutAll();
    }

    /** Returns once the JVM has noticed, which a new connection shows by getting no process on home. */
    private static void takeDownHome() {
        takeDown(cluster.home().proxy());
        Await.until("the driver to miss home", () -> {
            try (Connection fresh = cluster.connect()) {
                return Attempts.stateOf(() -> fresh.createArrayOf("int4", new Integer[] {1}))
                        .equals(Attempts.OK);
            }
        });
    }

    @AfterEach
    void bringBack() {
        cluster.home().proxy().refuseConnections(false);
        cluster.node(1).proxy().refuseConnections(false);
        Await.until("home to be back", () -> Attempts.stateOf(() -> cluster.execute("TABLE journal"))
                .equals(Attempts.OK));
    }

    private static void assertNames(String words, ThrowingCallable call) {
        assertThatThrownBy(call).isInstanceOfSatisfying(SQLException.class, error -> {
            assertThat(error.getSQLState()).startsWith("08");
            assertThat(error.getMessage()).contains(words);
        });
    }

    @Test
    void workOnTheNodesOutlastsTheLease() throws SQLException {
        try (Connection old = cluster.connect();
                Connection unused = cluster.connect()) {
            execute(old, bank.add(0, 1), bank.add(1, -1));
            takeDownHome();
            String afterLease = cluster.node(0).value("SELECT now() + interval '6 s'");
            Await.until("a node to extend the lease after its end", () -> !cluster.node(0)
                    .rows("SELECT 1 FROM shardfold.node_lease WHERE expires > ?::timestamptz", afterLease)
                    .isEmpty());

            try (Connection fresh = cluster.connect()) {
                fresh.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
                for (Connection connection : List.of(old, unused, fresh)) {
                    execute(connection, "BEGIN", bank.add(0, 1), bank.add(1, -1), "COMMIT");
                    assertThat(connection.isValid(1)).isTrue();
                    assertNames("home is not available", () -> execute(connection, "TABLE journal"));
                }
                assertThat(bank.balances()).containsExactly(4, -4);

                // None of these has a plan yet.
                execute(
                        old,
                        "UPDATE accounts SET balance = 0 WHERE balance = 0 AND id > 0",
                        "INSERT INTO accounts VALUES (15 + 16, 0), (32, 0)");
                assertThat(value(unused, "SELECT count(*) || '/' || avg(abs(balance))::float4 FROM accounts"))
                        .isEqualTo("32/0.25");
                assertThat(value(old, "SELECT id FROM accounts WHERE balance = (SELECT max(balance) FROM accounts)"))
                        .isEqualTo(bank.id(0));
                assertThat(value(old, "SELECT count(DISTINCT now) FROM (SELECT now() FROM accounts) times"))
                        .isEqualTo("1");
                assertThat(value(fresh, "SELECT 1 + 1")).isEqualTo("2");
                assertNames("home is not available", () -> execute(old, "SELECT * FROM accounts, journal"));
                execute(
                        old,
                        "INSERT INTO accounts VALUES (31, 0), (32, 0), (33, 0), (34, 0) ON CONFLICT (id) DO UPDATE SET balance = 0");
                execute(old, "INSERT INTO accounts VALUES (40 + length(gen_random_uuid()::text), 0)");
                execute(old, "INSERT INTO accounts SELECT id + 100, 0 FROM accounts");
                execute(old, "DELETE FROM accounts WHERE id > 30");

                // The commit is decided, and recovery must finish it.
                cluster.node(1).proxy().cutBefore("COMMIT PREPARED");
                execute(old, "BEGIN", bank.add(0, 1), bank.add(1, -1), "COMMIT");
                bank.awaitNothingPrepared();
                assertThat(bank.balances()).containsExactly(5, -5);

                takeDown(cluster.node(1).proxy());
                execute(fresh, bank.add(0, 1));
                bringBack();
                assertThat(value(fresh, "SHOW transaction_isolation")).isEqualTo("repeatable read");
            }
        }
    }

    @Test
    void sessionKeepsItsSettings() throws SQLException {
        String settings = "SELECT current_setting('app.tenant') || current_setting('TimeZone')";
        try (Connection session = cluster.connect()) {
            execute(session, settings.replace("'app.tenant'", "'app.tenant', true"), bank.balance(1));
            execute(session, "SELECT pg_advisory_lock(3)", "SELECT pg_advisory_unlock(3)");
            execute(session, "SET TIME ZONE 'Asia/Tokyo'", "SELECT set_config('app.tenant', '7', false)");
            takeDownHome();
            assertThat(value(session, settings + " FROM accounts WHERE id = 1")).isEqualTo("7Asia/Tokyo");
            execute(session, "SET app.tenant = 8", "SET statement_timeout = 60000");
            assertFails("22023", () -> execute(session, "SET TIME ZONE 'nowhere'"));
            assertNames("home is not available", () -> execute(session, "RESET ALL"));
            assertThat(value(session, settings + " FROM accounts WHERE id = 1")).isEqualTo("8Asia/Tokyo");
            bringBack();
            assertThat(value(session, settings + " FROM (SELECT count(*) FROM journal) one"))
                    .isEqualTo("8Asia/Tokyo");
            assertThat(value(session, "SHOW statement_timeout")).isEqualTo("1min");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "SELECT pg_advisory_lock(1), an advisory lock",
        "DO 'BEGIN PERFORM pg_advisory_lock(1); END', an advisory lock",
        "CREATE TEMP TABLE accounts (id int), a temporary table",
        "LISTEN news, a LISTEN"
    })
    void sessionEndsWithWhatItHeld(String taking, String held) throws SQLException {
        try (Connection session = cluster.connect()) {
            execute(session, bank.balance(0), taking);
            takeDownHome();
            assertNames("home was lost, and with it " + held, () -> execute(session, bank.add(0, 1)));
            assertThat(session.isClosed()).isTrue();
            assertThat(bank.balances()).containsOnly(0);
        }
    }

    @Test
    void transactionFailsOnlyIfHomeWasPartOfIt() throws SQLException {
        try (Connection withHome = bank.begin();
                Connection without = bank.begin()) {
            execute(withHome, "INSERT INTO journal VALUES ('lost')", bank.add(0, 1));
            execute(without, bank.add(1, 1));
            takeDownHome();
            // The session learns of the loss before its commit or during it, and the message says which.
            assertThatThrownBy(withHome::commit).isInstanceOfSatisfying(SQLException.class, error -> {
                assertThat(error.getSQLState()).startsWith("08");
                assertThat(error.getMessage())
                        .containsAnyOf("home is not available", "the connection to home was lost during the commit");
            });
            without.commit();
            assertThat(bank.balances()).containsExactly(0, 1);
            bringBack();
            assertThat(rows(withHome, "TABLE journal")).isEmpty();
        }
    }

    @Test
    void clientThatIsCutOffStopsBeforeTheMapChanges() throws SQLException {
        try (WireProxy ownWay =
                        WireProxy.to(cluster.home().host(), cluster.home().port());
                Connection cutOff = DriverManager.getConnection(
                        cluster.url().replace(":" + cluster.home().port() + "/", ":" + ownWay.port() + "/"))) {
            cluster.execute("CREATE TABLE cards AS SELECT 1 AS id", "SELECT create_distributed_table('cards', 'id')");
            assertThat(value(cutOff, "SELECT id FROM cards WHERE id = 1")).isEqualTo("1");
            takeDown(ownWay);

            cluster.execute("ALTER TABLE cards RENAME id TO number");
            assertNames("home", () -> execute(cutOff, bank.balance(0)));
            ownWay.refuseConnections(false);
            assertThat(value(cutOff, "SELECT number FROM cards WHERE number = 1"))
                    .isEqualTo("1");
        }
    }
}
