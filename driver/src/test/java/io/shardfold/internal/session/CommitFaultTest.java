package io.shardfold.internal.session;

import static io.shardfold.harness.Jdbc.execute;
import static io.shardfold.harness.Jdbc.value;
import static io.shardfold.internal.session.Attempts.assertFails;
import static io.shardfold.internal.session.Attempts.connectElsewhere;
import static io.shardfold.internal.session.Attempts.inBackground;
import static io.shardfold.internal.session.Attempts.stateOf;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Await;
import io.shardfold.harness.Database;
import io.shardfold.harness.Fault;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import io.shardfold.harness.WireProxy;
import io.shardfold.internal.connection.AdvisoryLock;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Breaks each step of a commit, and checks that the transaction ends whole or absent without anyone's help. */
@ShardfoldTest(proxied = true)
class CommitFaultTest extends WithBank {
    private static final String DECIDE = "INSERT INTO shardfold.decision (serial)";
    private static final List<Integer> WHOLE = List.of(-2, 1, 1);
    private static final List<Integer> ABSENT = List.of(0, 0, 0);

    /** The first node is the decider. */
    private static Connection transfer() throws SQLException {
        Connection connection = bank.begin();
        execute(connection, bank.add(0, -2), bank.add(1, 1), bank.add(2, 1));
        return connection;
    }

    @ParameterizedTest(name = "cut {0} {1}")
    @CsvSource({
        "before, PREPARE TRANSACTION,            1, 08006, false",
        "after,  PREPARE TRANSACTION,            1, 08006, false",
        "before, INSERT INTO shardfold.decision, 0, 08007, false",
        "after,  INSERT INTO shardfold.decision, 0, 08007, true",
        "before, COMMIT PREPARED,                2, ok,    true",
        "after,  COMMIT PREPARED,                2, ok,    true"
    })
    void survivesLostConnection(String when, String step, int node, String outcome, boolean whole) throws SQLException {
        try (Connection connection = transfer()) {
            WireProxy proxy = cluster.node(node).proxy();
            Fault fault = when.equals("before") ? proxy.cutBefore(step) : proxy.cutAfter(step);

            assertThat(stateOf(connection::commit)).isEqualTo(outcome);

            assertThat(fault.reached()).isTrue();
            bank.awaitNothingPrepared();
            assertThat(bank.balances()).isEqualTo(whole ? WHOLE : ABSENT);
            assertThat(value(connection, Bank.TOTAL)).isEqualTo("0");
        }
    }

    @ParameterizedTest(name = "cut after the decision: {0}")
    @ValueSource(booleans = {false, true})
    void anotherClientFinishesWhatHomeDecided(boolean decided) throws SQLException {
        try (Connection bystander = connectElsewhere(cluster);
                Connection connection = transfer()) {
            execute(connection, "INSERT INTO journal VALUES ('paid')");
            WireProxy home = cluster.home().proxy();
            Fault fault = decided ? home.cutAfter(DECIDE) : home.cutBefore(DECIDE);

            assertThat((Throwable) assertFails("08007", connection::commit))
                    .hasMessageContaining("connection to home")
                    .hasMessageNotContaining("not available");

            assertThat(fault.reached()).isTrue();
            bank.awaitNothingPrepared();
            assertThat(bank.balances()).isEqualTo(decided ? WHOLE : ABSENT);
            assertThat(value(bystander, "SELECT count(*) FROM journal")).isEqualTo(decided ? "1" : "0");
        }
    }

    /** The manual's procedure, while no client can reach the nodes that have prepared. */
    @ParameterizedTest(name = "decided: {0}")
    @ValueSource(booleans = {false, true})
    void anOperatorEndsItByHand(boolean decided) throws Exception {
        List<Database> prepared = cluster.nodes().subList(1, 3);
        try (Connection connection = transfer()) {
            WireProxy decider = cluster.node(0).proxy();
            Fault frozen = decided ? decider.holdAfter(DECIDE) : decider.holdBefore(DECIDE);
            Future<String> commit = inBackground(connection::commit);
            frozen.awaitReached();
            try {
                for (Database node : prepared) {
                    node.proxy().refuseConnections(true);
                    node.proxy().cutAll();
                }
                for (Database node : prepared) {
                    String gid = node.value("SELECT gid FROM pg_prepared_xacts WHERE database = current_database()");
                    String settle = "SELECT shardfold.settle('%s', 'postgres')".formatted(gid.split(":")[1]);
                    String verb = cluster.node(0).value(settle).equals("t") ? "COMMIT" : "ROLLBACK";
                    node.execute("%s PREPARED '%s'".formatted(verb, gid));
                }
            } finally {
                prepared.forEach(node -> node.proxy().refuseConnections(false));
                frozen.release();
            }
            assertThat(commit.get()).isEqualTo(decided ? Attempts.OK : "40001");
            assertThat(bank.balances()).isEqualTo(decided ? WHOLE : ABSENT);
        }
    }

    @Test
    void slowOwnerLosesToRecovery() throws Exception {
        try (Connection connection = transfer()) {
            Fault stalled = cluster.node(0).proxy().holdBefore(DECIDE);
            Future<String> commit = inBackground(connection::commit);
            stalled.awaitReached();

            // Recovery is patient only with an owner that is still connected.
            cluster.node(1).proxy().cutAll();
            cluster.node(2).proxy().cutAll();
            bank.awaitNothingPrepared();
            stalled.release();

            assertThat(commit.get()).isEqualTo("40001");
            assertThat(bank.balances()).isEqualTo(ABSENT);
        }
    }

    @Test
    void ownerThatHasConnectedAnewIsNotWaitedFor() throws SQLException {
        try (Connection connection = transfer()) {
            Fault looking = cluster.node(1).proxy().holdBefore("FROM pg_prepared_xacts");
            looking.awaitReached();
            cluster.node(1).proxy().cutAfter("PREPARE TRANSACTION");
            assertFails("08006", connection::commit);
            execute(connection, "SET LOCAL lock_timeout = '4500ms'", bank.balance(1));
            looking.release();

            execute(connection, bank.add(1, 1));
        }
    }

    @Test
    void frozenOwnerAgreesWithRecovery() throws Exception {
        try (Connection connection = transfer()) {
            Fault frozen = cluster.node(0).proxy().holdAfter(DECIDE);
            Future<String> commit = inBackground(connection::commit);
            frozen.awaitReached();

            bank.awaitNothingPrepared();
            frozen.release();

            assertThat(commit.get()).isEqualTo(Attempts.OK);
            assertThat(bank.balances()).isEqualTo(WHOLE);
        }
    }

    @Test
    void keepsDecisionWhileParticipantIsOutOfReach() throws SQLException {
        String decisions = "SELECT count(*) FROM shardfold.decision WHERE committed";
        try (Connection connection = transfer();
                Connection direct = cluster.node(2).connect()) {
            WireProxy proxy = cluster.node(2).proxy();
            Fault held = proxy.holdBefore("COMMIT PREPARED");
            Future<String> commit = inBackground(connection::commit);
            held.awaitReached();
            proxy.refuseConnections(true);
            proxy.cutAll();
            held.cut();
            Await.until("the commit to return", commit::isDone);

            // Each run of recovery starts by reading the nodes, so the second has seen the first end.
            for (int run = 0; run < 2; run++) {
                Fault next = cluster.home().proxy().holdAfter("FROM shardfold.node");
                next.release();
                next.awaitReached();
            }
            assertThat(cluster.node(0).value(decisions)).isNotEqualTo("0");
            assertThat(value(direct, bank.balance(2))).isEqualTo("0");

            proxy.refuseConnections(false);
            bank.awaitNothingPrepared();
            assertThat(bank.balances()).isEqualTo(WHOLE);
            Await.until(
                    "the decisions to be dropped",
                    () -> cluster.node(0).value(decisions).equals("0"));
        }
    }

    @ParameterizedTest(name = "on node {0}")
    @ValueSource(ints = {0, 1})
    void deferredViolationUndoesAllServers(int node) throws SQLException {
        try (Connection connection = transfer()) {
            execute(
                    connection,
                    "CREATE TABLE seats (id int, UNIQUE (id) DEFERRABLE INITIALLY DEFERRED)",
                    "SELECT create_distributed_table('seats', 'id')",
                    "INSERT INTO seats VALUES (%1$s), (%1$s)".formatted(bank.id(node)));

            assertFails("23505", connection::commit);

            assertThat(bank.balances()).isEqualTo(ABSENT);
            bank.awaitNothingPrepared();
            assertFails("42P01", () -> execute(connection, "TABLE seats"));
        }
    }

    @ParameterizedTest(name = "cut after the decision: {0}")
    @ValueSource(booleans = {false, true})
    void distributingATableIsAtomic(boolean decided) throws SQLException {
        String table = "notes_" + decided;
        try (Connection bystander = connectElsewhere(cluster);
                Connection connection = cluster.connect()) {
            execute(connection, "CREATE TABLE " + table + " AS SELECT generate_series(1, 50) AS id");
            WireProxy home = cluster.home().proxy();
            Fault fault = decided ? home.cutAfter(DECIDE) : home.cutBefore(DECIDE);

            assertFails("08007", () -> execute(connection, "SELECT create_distributed_table('" + table + "', 'id')"));

            assertThat(fault.reached()).isTrue();
            bank.awaitNothingPrepared();
            assertThat(value(bystander, "SELECT count(*) FROM " + table)).isEqualTo("50");
            assertThat(cluster.node(1).value("SELECT to_regclass('" + table + "') IS NOT NULL"))
                    .isEqualTo(decided ? "t" : "f");
        }
    }

    @Test
    void addingANodeAgainDoesNotUndoAnAttemptThatCommitted() throws SQLException {
        try (TestCluster fresh =
                        TestCluster.builder().nodes(1).unattached().proxied().start();
                Connection connection = fresh.connect()) {
            Database node = fresh.node(0);
            Fault recovering = node.proxy().holdBefore("pg_has_role(session_user, owner");
            node.proxy().cutBefore("COMMIT PREPARED");
            fresh.addNode(node);
            recovering.awaitReached();
            String owners = "SELECT count(*) FROM pg_locks JOIN pg_stat_activity USING (pid)"
                    + " WHERE datname = current_database() AND classid = " + AdvisoryLock.SESSION_KEY;
            Await.until("the node to notice", () -> node.value(owners).equals("0"));

            assertFails("42710", () -> fresh.addNode(node));
            String pastTheProxy = "SELECT shardfold_add_node('%s', %d, '%s')"
                    .formatted(node.server().host(), node.server().port(), node.name());
            assertThat((Throwable) assertFails("42710", () -> fresh.execute(pastTheProxy)))
                    .hasMessageContaining("already node 1");

            recovering.release();
            Bank.awaitPrepared(node, 0);
            assertThat(value(connection, "SELECT count(*) FROM shardfold_verify()"))
                    .isEqualTo("0");
        }
    }

    /** Home has no catalog to ask about the first node. */
    @Test
    void nodeCanBeAddedAfterAnAttemptDied() throws SQLException {
        try (TestCluster fresh =
                TestCluster.builder().nodes(2).unattached().proxied().start()) {
            for (Database node : List.copyOf(fresh.nodes())) {
                fresh.home().proxy().cutBefore(DECIDE);
                assertFails("08007", () -> fresh.addNode(node));
                Bank.awaitPrepared(node, 1);
                String sessions = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()";
                Await.until("the node to notice", () -> node.value(sessions).equals("1"));

                fresh.addNode(node);
            }

            assertThat(fresh.value("SELECT count(*) FROM shardfold.nodes")).isEqualTo("2");
        }
    }
}
