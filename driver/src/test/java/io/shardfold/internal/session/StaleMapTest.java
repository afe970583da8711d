package io.shardfold.internal.session;

import static io.shardfold.harness.Jdbc.execute;
import static io.shardfold.harness.Jdbc.rows;
import static io.shardfold.harness.Jdbc.value;
import static io.shardfold.internal.session.Attempts.connectElsewhere;
import static io.shardfold.internal.session.Attempts.inBackground;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Await;
import io.shardfold.harness.Fault;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import io.shardfold.harness.WireProxy;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** A client must not act on a map that another has replaced, however long it stalls. */
@ShardfoldTest(nodes = 2, proxied = true)
class StaleMapTest {
    private static TestCluster cluster;
    private static Bank bank;

    @BeforeAll
    static void createBank(TestCluster shared) throws SQLException {
        cluster = shared;
        bank = new Bank(cluster);
    }

    /** A simple query is one message, so the proxy can hold it before the server has taken any lock for it. */
    private static Connection connectToStall(TestCluster servers) throws SQLException {
        return DriverManager.getConnection(servers.url() + "&preferQueryMode=simple");
    }

    private static Connection connectThrough(WireProxy toHome, TestCluster servers) throws SQLException {
        String url = servers.url().replace(":" + servers.home().port() + "/", ":" + toHome.port() + "/");
        return DriverManager.getConnection(url + "&preferQueryMode=simple");
    }

    /** Adds a node and moves rows to it, while the clients behind the proxy cannot renew their lease. */
    private static void growWithout(WireProxy toHome, TestCluster servers) throws SQLException {
        Fault cutOff = toHome.holdBefore("shardfold.renew_lease");
        cutOff.awaitReached();
        servers.addNode(servers.newDatabase());
        servers.execute("SELECT shardfold_rebalance()");
        cutOff.release();
    }

    @Test
    void passThroughClientNoticesTheFirstNode() throws SQLException {
        try (TestCluster fresh = TestCluster.builder().nodes(2).unattached().start();
                Connection early = connectElsewhere(fresh)) {
            execute(early, "CREATE TABLE notes AS SELECT generate_series(1, 20) AS id", "SET app.label = 'kept'");

            fresh.addNode(fresh.node(0));
            fresh.addNode(fresh.node(1));
            fresh.execute("SELECT create_distributed_table('notes', 'id')");

            execute(early, "INSERT INTO notes VALUES (21)");
            assertThat(value(early, "SELECT count(*) FROM notes WHERE current_setting('app.label') = 'kept'"))
                    .isEqualTo("21");
        }
    }

    @Test
    void changeWaitsOutAClientThatCannotHearIt() throws SQLException {
        cluster.execute("CREATE TABLE letters AS SELECT generate_series(1, 20) AS id");
        try (Connection deaf = connectElsewhere(cluster)) {
            assertThat(value(deaf, "SELECT count(*) FROM letters")).isEqualTo("20");
            Fault unheard = cluster.home().proxy().holdBefore("shardfold.release_lease");
            try {
                cluster.execute("SELECT create_distributed_table('letters', 'id')");
                assertThat(unheard.reached()).isTrue();
            } finally {
                unheard.release();
            }
            assertThat(value(deaf, "SELECT count(*) FROM letters")).isEqualTo("20");
        }
    }

    @Test
    void readThatStalledOnItsWayRunsAgain() throws Exception {
        cluster.execute("CREATE TABLE cards AS SELECT generate_series(1, 20) AS id");
        try (Connection slow = connectToStall(cluster)) {
            Fault stalled = cluster.home().proxy().holdBefore("AS stalled");
            Future<String> read = inBackground(() -> assertThat(value(slow, "SELECT count(*) AS stalled FROM cards"))
                    .isEqualTo("20"));
            stalled.awaitReached();

            cluster.execute("SELECT create_distributed_table('cards', 'id')");
            stalled.release();

            assertThat(read.get()).isEqualTo(Attempts.OK);
        }
    }

    @Test
    void moveWaitsForAWriteUnderAutocommit() throws Exception {
        try (TestCluster growing = TestCluster.builder().nodes(1).proxied().start();
                Connection slow = connectToStall(growing)) {
            new Bank(growing);
            growing.addNode(growing.newDatabase());
            Fault stalled = growing.node(0).proxy().holdBefore("balance + 77");
            Future<String> write = inBackground(() -> execute(
                    slow, "UPDATE accounts SET balance = balance + 77 WHERE id = ANY ('{1, 2, 3, 4, 5, 6, 7, 8}')"));
            stalled.awaitReached();
            Fault secondAttempt = growing.node(0).proxy().holdAfter("SHARE UPDATE EXCLUSIVE");
            Future<String> move = inBackground(() -> growing.execute("SELECT shardfold_rebalance()"));
            secondAttempt.awaitReached();
            assertThat(growing.node(1).value("SELECT count(*) FROM accounts")).isEqualTo("0");
            stalled.release();
            secondAttempt.release();
            assertThat(List.of(write.get(), move.get())).containsOnly(Attempts.OK);
            assertThat(growing.value(Bank.TOTAL)).isEqualTo("616");
            assertThat(growing.node(1).value("SELECT count(*) > 0 FROM accounts"))
                    .isEqualTo("t");
        }
    }

    @Test
    void writeThatBeganBeforeAMoveStartsOverInsteadOfEndingInDoubt() throws Exception {
        try (TestCluster growing = TestCluster.builder().nodes(1).proxied().start();
                Connection slow = connectToStall(growing)) {
            new Bank(growing);
            growing.addNode(growing.newDatabase());
            String staying = growing.home()
                    .value(
                            "SELECT min(n) || ', ' || max(n) FROM generate_series(1, 30) n WHERE shardfold.bucket(n) < 1000");
            // Planning reads the session's settings from home.
            Fault planning = growing.home().proxy().holdBefore("current_schemas");
            Future<String> write = inBackground(
                    () -> execute(slow, "UPDATE accounts SET balance = balance + 79 WHERE id IN (" + staying + ")"));
            planning.awaitReached();
            growing.execute("SELECT shardfold_rebalance()");
            planning.release();
            assertThat(write.get()).isEqualTo(Attempts.OK);
            assertThat(growing.value(Bank.TOTAL)).isEqualTo("158");
        }
    }

    @Test
    void writeThatBeginsDuringAMoveFindsAllItsRows() throws Exception {
        try (TestCluster growing = TestCluster.builder().nodes(1).proxied().start();
                Connection writer = growing.connect()) {
            new Bank(growing);
            growing.addNode(growing.newDatabase());
            Fault switching = growing.home().proxy().holdBefore("INSERT INTO shardfold.handover");
            Future<String> move = inBackground(() -> growing.execute("SELECT shardfold_rebalance()"));
            switching.awaitReached();
            Fault turnedBack = growing.node(0).proxy().holdAfter("balance + 1");
            Future<String> write = inBackground(() ->
                    execute(writer, "UPDATE accounts SET balance = balance + 1 WHERE id IN (1, 2, 3, 4, 5, 6, 7, 8)"));
            turnedBack.awaitReached();
            turnedBack.release();
            switching.release();
            assertThat(List.of(write.get(), move.get())).containsOnly(Attempts.OK);
            assertThat(growing.value(Bank.TOTAL)).isEqualTo("8");
        }
    }

    @Test
    void moveInsideATransactionHoldsWritesToo() throws Exception {
        try (TestCluster growing = TestCluster.builder().nodes(1).start();
                Connection mover = growing.connect();
                Connection writer = growing.connect()) {
            new Bank(growing);
            growing.addNode(growing.newDatabase());
            execute(mover, "BEGIN", "SELECT shardfold_rebalance()");
            Future<String> write = inBackground(
                    () -> execute(writer, "UPDATE accounts SET balance = 1 WHERE id IN (1, 2, 3, 4, 5, 6, 7, 8)"));
            // It tires of the hold, and goes on to wait for the mover's lock.
            Bank.awaitLockWaits(growing.node(0), 1);
            execute(mover, "COMMIT");
            assertThat(write.get()).isEqualTo(Attempts.OK);
            assertThat(growing.value(Bank.TOTAL)).isEqualTo("8");
        }
    }

    @Test
    void writeOfAClientThatLostItsLeaseFindsItsRow() throws Exception {
        try (TestCluster growing = TestCluster.builder().nodes(1).proxied().start();
                WireProxy ownWay =
                        WireProxy.to(growing.home().host(), growing.home().port());
                Connection slow = connectThrough(ownWay, growing)) {
            new Bank(growing);
            String moving = growing.home()
                    .value("SELECT min(n) FROM generate_series(1, 30) n WHERE shardfold.bucket(n) > 3500");
            Fault stalled = growing.node(0).proxy().holdBefore("balance = 77");
            Future<String> write =
                    inBackground(() -> execute(slow, "UPDATE accounts SET balance = 77 WHERE id = " + moving));
            stalled.awaitReached();
            growWithout(ownWay, growing);
            stalled.release();
            assertThat(write.get()).isEqualTo(Attempts.OK);
            assertThat(growing.node(1).value(Bank.TOTAL)).isEqualTo("77");
        }
    }

    @Test
    void stagedQueryThatStalledDuringAMoveSeesAllRowsAndCallsItsFunctionOnce() throws Exception {
        try (TestCluster growing = TestCluster.builder().nodes(1).proxied().start();
                Connection joining = connectToStall(growing);
                Connection calling = connectToStall(growing)) {
            new Bank(growing);
            growing.execute(
                    "CREATE TABLE one AS SELECT 0 AS balance",
                    "CREATE FUNCTION note(int) RETURNS int LANGUAGE sql AS 'INSERT INTO journal VALUES ($1) RETURNING 1'");
            String join = "SELECT id AS joined FROM accounts JOIN one USING (balance)";
            assertThat(rows(joining, join)).hasSize(30);
            Fault first = growing.node(0).proxy().holdBefore("AS joined");
            Fault second = growing.node(0).proxy().holdBefore("balance < 99");
            Future<String> joined =
                    inBackground(() -> assertThat(rows(joining, join)).hasSize(30));
            Future<String> called =
                    inBackground(() -> rows(calling, "SELECT note(id) FROM accounts WHERE balance < 99"));
            first.awaitReached();
            second.awaitReached();

            growing.addNode(growing.newDatabase());
            growing.execute("SELECT shardfold_rebalance()");
            first.release();
            second.release();

            assertThat(List.of(joined.get(), called.get())).containsOnly(Attempts.OK);
            assertThat(growing.value("SELECT count(*) FROM journal")).isEqualTo("30");
        }
    }

    @Test
    void writeOfAClientThatLostItsLeaseIsInDoubtOnlyIfItHadSeveralKeys() throws Exception {
        try (TestCluster growing = TestCluster.builder().nodes(1).proxied().start();
                WireProxy ownWay =
                        WireProxy.to(growing.home().host(), growing.home().port());
                Connection oneKey = connectThrough(ownWay, growing);
                Connection anyKey = connectThrough(ownWay, growing)) {
            new Bank(growing);
            Fault first = growing.node(0).proxy().holdAfter("balance + 78");
            Future<String> routed = inBackground(
                    () -> execute(oneKey, "UPDATE accounts SET balance = balance + 78 WHERE id = 1 RETURNING id"));
            first.awaitReached();
            Fault second = growing.node(0).proxy().holdAfter("balance + 100");
            Future<String> wide = inBackground(
                    () -> execute(anyKey, "UPDATE accounts SET balance = balance + 100 WHERE id IN (2, 3)"));
            second.awaitReached();
            growWithout(ownWay, growing);
            first.release();
            second.release();
            assertThat(List.of(routed.get(), wide.get())).containsExactly(Attempts.OK, "40003");
            assertThat(growing.value(Bank.TOTAL)).isEqualTo("278");
        }
    }

    @Test
    void changeToAnotherTableDisturbsNoTransaction() throws Exception {
        cluster.execute("CREATE TABLE other (id int)");
        try (Connection slow = connectToStall(cluster)) {
            execute(slow, "BEGIN", bank.add(0, 1));
            Fault stalled = cluster.node(1).proxy().holdBefore("balance + 41");
            Future<String> write = inBackground(() -> execute(slow, bank.add(1, 41), "COMMIT"));
            stalled.awaitReached();

            cluster.execute("SELECT create_distributed_table('other', 'id')");
            stalled.release();

            assertThat(write.get()).isEqualTo(Attempts.OK);
            assertThat(bank.balances()).containsExactly(1, 41);
        }
    }

    @Test
    void lockInTheWayOfTheMapDoesNotStopItsHolder() throws SQLException {
        cluster.execute("CREATE VIEW entries AS TABLE journal");
        try (Connection holder = connectElsewhere(cluster)) {
            execute(holder, "BEGIN", "LOCK journal");
            Fault reconnected = cluster.home().proxy().holdAfter("LISTEN");
            reconnected.release();

            // The map is read again after a reconnection, and printing the view needs the table.
            cluster.home().execute("""
                    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
                    WHERE datname = current_database() AND application_name = 'Shardfold'""");
            Await.until("a new lease", () -> rows(holder, "TABLE entries").isEmpty() && reconnected.reached());

            assertThat(value(holder, "SELECT count(*) FROM accounts")).isEqualTo("30");
        }
    }
}
