package io.shardfold.internal.session;

import static io.shardfold.harness.Jdbc.execute;
import static io.shardfold.harness.Jdbc.value;
import static io.shardfold.internal.session.Attempts.inBackground;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardfold.harness.Await;
import io.shardfold.harness.Jdbc;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import io.shardfold.internal.core.Failures;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Seeing and stopping a session's work on the nodes. */
@ShardfoldTest(nodes = 2)
@Timeout(60)
class ActivityTest {
    private static final String SLEEP = "SELECT pg_sleep(50) FROM accounts";

    private static TestCluster cluster;
    private static Bank bank;

    @BeforeAll
    static void start(TestCluster shared) throws SQLException {
        cluster = shared;
        bank = new Bank(cluster);
        cluster.execute("GRANT SELECT ON accounts TO PUBLIC");
    }

    @Test
    void showsWhoWaitsForWhom() throws Exception {
        try (Connection holder = bank.begin();
                Connection waiter = cluster.connect()) {
            String waiting = idOf(waiter);
            execute(holder, bank.add(1, 1));
            Future<String> update = inBackground(() -> execute(waiter, bank.add(1, -1)));
            Bank.awaitLockWaits(cluster.node(1), 1);

            assertThat(cluster.rows("""
                    SELECT session, node_id, lock_relation, blocked_by, query FROM shardfold.activity
                    WHERE blocking_pids <> '{}'"""))
                    .containsExactly("%s|2|public.accounts|{%s}|%s".formatted(waiting, idOf(holder), bank.add(1, -1)));

            // The holder is idle, and must lose its locks all the same.
            assertThat(cluster.rows("SELECT pg_terminate_backend(id) FROM shardfold.activity, unnest(blocked_by) id"))
                    .containsExactly("t");
            assertThat(update.get()).isEqualTo(Attempts.OK);
            assertThatThrownBy(holder::commit).isInstanceOf(SQLException.class);
            assertThat(bank.balances()).containsExactly(0, -1);
        }
    }

    @Test
    void cancelReachesEveryNodeAndSparesTheSession() throws Exception {
        try (Connection victim = cluster.connect();
                Connection operator = cluster.connect();
                PreparedStatement cancel = operator.prepareStatement("SELECT pg_catalog.pg_cancel_backend(?)")) {
            cancel.setInt(1, Integer.parseInt(idOf(victim)));
            Future<String> query = sleep(victim);
            assertThat(Jdbc.rows(cancel.executeQuery())).containsExactly("t");
            assertThat((Object) cancel.getWarnings()).isNull();
            assertThat(query.get()).isEqualTo("57014");
            assertThat(value(victim, "SELECT count(*) FROM accounts")).isEqualTo("30");
        }
    }

    @Test
    void aTerminatedReadDoesNotStartAgain() throws Exception {
        try (Connection victim = cluster.connect()) {
            String id = idOf(victim);
            execute(victim, Bank.TOTAL);
            Future<String> query = sleep(victim);
            // A signal is not undone by a later error.
            assertThatThrownBy(() -> cluster.execute("SELECT 1 / (NOT pg_terminate_backend(%s))::int".formatted(id)))
                    .hasMessageContaining("division by zero");
            assertThat(query.get()).isEqualTo("57P01");
            assertThat(victim.isClosed()).isTrue();
            awaitSleepers(0);
        }
    }

    @Test
    void aSessionThatSharesConnectionsIsFoundEvenWithoutAProcessOnHome() throws Exception {
        List<Connection> crowd = new ArrayList<>();
        try {
            while (crowd.size() < 5) {
                crowd.add(Attempts.connectElsewhere(cluster));
            }
            Connection victim = crowd.get(4);
            PreparedStatement sleep = victim.prepareStatement("SELECT pg_sleep(?) FROM accounts");
            sleep.setInt(1, 0);
            sleep.execute();
            String onHome =
                    "SELECT count(*) FROM shardfold.activity WHERE node_id = 0 AND application_name <> 'Shardfold'";
            Await.until("it has left home", () -> value(crowd.get(0), onHome).equals("4"));
            sleep.setInt(1, 50);
            Future<String> query = inBackground(sleep::execute);
            String sessions = "(SELECT DISTINCT session FROM shardfold.activity WHERE wait_event = 'PgSleep') sleeping";
            awaitSleepers(2);

            assertThat(cluster.rows(
                            "SELECT pg_terminate_backend(session), pg_cancel_backend(999999999) FROM " + sessions))
                    .containsExactly("t|f");
            assertThat(query.get()).isEqualTo("57P01");
            assertThat(victim.isClosed()).isTrue();
        } finally {
            crowd.forEach(Failures::discard);
        }
    }

    @Test
    void theRightsAreThoseOfPostgres() throws Exception {
        String worker = cluster.createRole("LOGIN");
        String stranger = cluster.createRole("LOGIN");
        String operator = cluster.createRole("LOGIN IN ROLE pg_signal_backend");
        try (Connection victim = DriverManager.getConnection(cluster.url().replace("user=postgres", "user=" + worker));
                Connection other = cluster.connect()) {
            String id = idOf(victim);
            Future<String> query = sleep(victim);

            execute(other, "SET ROLE " + stranger);
            assertThat(Jdbc.rows(other, "SELECT DISTINCT query FROM shardfold.activity WHERE session = " + id))
                    .containsExactly("<insufficient privilege>");
            assertThatThrownBy(() -> execute(other, "SELECT pg_cancel_backend(" + id + ")"))
                    .hasFieldOrPropertyWithValue("SQLState", "42501");
            awaitSleepers(2);

            execute(other, "SET ROLE " + operator, "SELECT pg_cancel_backend(" + id + ")");
            assertThat(query.get()).isEqualTo("57014");
        }
    }

    @Test
    void storedCodeIsRefusedSinceItWouldReachOnlyHome() throws SQLException {
        cluster.execute("CREATE FUNCTION stop(id int) RETURNS boolean RETURN pg_cancel_backend(id)");
        for (String sql : List.of("SELECT stop(1)", "DO 'BEGIN PERFORM pg_terminate_backend(1); END'")) {
            assertThatThrownBy(() -> cluster.execute(sql)).hasMessageContaining("would not reach the nodes");
        }
    }

    private static String idOf(Connection connection) throws SQLException {
        return value(connection, "SELECT pg_backend_pid()");
    }

    private static Future<String> sleep(Connection connection) {
        Future<String> query = inBackground(() -> execute(connection, SLEEP));
        awaitSleepers(2);
        return query;
    }

    private static void awaitSleepers(int count) {
        String sleepers = "SELECT count(*) FROM shardfold.activity WHERE wait_event = 'PgSleep'";
        Await.until(count + " sleep", () -> cluster.value(sleepers).equals(String.valueOf(count)));
    }
}
