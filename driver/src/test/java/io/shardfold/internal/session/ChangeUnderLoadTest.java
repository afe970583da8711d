package io.shardfold.internal.session;

import static io.shardfold.harness.Jdbc.execute;
import static io.shardfold.harness.Jdbc.value;
import static io.shardfold.internal.session.Attempts.OK;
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
import java.io.StringReader;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.PGConnection;

/** A schema change or a move meets an open transaction, and each waits its turn as on one server. */
@ShardfoldTest(nodes = 2, proxied = true)
class ChangeUnderLoadTest extends WithBank {
    private static final String NOTE = "INSERT INTO journal VALUES ('once')";

    private static void awaitLockOnAccounts(Database node) {
        Await.until("the change has its lock", () -> "t".equals(node.value("""
                SELECT EXISTS (
                    SELECT FROM pg_locks
                    WHERE relation = 'accounts'::regclass AND mode IN ('ShareLock', 'AccessExclusiveLock') AND granted)""")));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ALTER TABLE accounts ADD COLUMN added int",
                "BEGIN; INSERT INTO journal VALUES ('kept'); CREATE INDEX ON accounts (balance); COMMIT",
                "DO $$BEGIN ALTER TABLE accounts ADD COLUMN in_block int; EXCEPTION WHEN others THEN NULL; END$$",
                "BEGIN; LOCK accounts; COMMIT"
            })
    void transactionGoesOnToANodeThatTheChangeHasLocked(String change) throws Exception {
        try (Connection client = connectElsewhere(cluster)) {
            execute(client, "BEGIN", bank.add(1, 1));
            Future<String> changed = inBackground(() -> cluster.execute(change));
            Bank.awaitLockWaits(cluster.node(1), 1);
            awaitLockOnAccounts(cluster.node(0));

            execute(client, bank.add(0, 1), "COMMIT");

            assertThat(changed.get()).isEqualTo(OK);
            assertThat(bank.balances()).containsExactly(1, 1);
            assertThat(cluster.value("SELECT count(*) FROM journal")).isEqualTo(change.contains("kept") ? "1" : "0");
        }
    }

    @Test
    void deadlockThatOneServerWouldHaveStillHasOneVictim() throws Exception {
        try (Connection client = bank.begin();
                Connection changer = bank.begin()) {
            execute(client, bank.add(1, 1));
            execute(changer, bank.add(0, 1));
            Future<String> write = inBackground(() -> execute(client, bank.add(0, 1)));
            Bank.awaitLockWaits(cluster.node(0), 1);

            String change = stateOf(() -> execute(changer, "ALTER TABLE accounts ADD COLUMN never int"));

            assertThat(List.of(write.get(), change)).containsExactlyInAnyOrder(OK, "40P01");
        }
    }

    @Test
    void changeThatWaitsObeysItsLockTimeoutAndACancel() throws Exception {
        String change = "ALTER TABLE accounts ADD COLUMN never int";
        try (Connection client = bank.begin();
                Connection changer = cluster.connect();
                Statement changing = changer.createStatement()) {
            execute(client, bank.add(1, 1));
            assertFails("55P03", () -> execute(changer, "SET lock_timeout = '200ms'", change));

            Future<String> patient = inBackground(() -> changing.execute("RESET lock_timeout; " + change));
            Bank.awaitLockWaits(cluster.node(1), 1);
            awaitLockOnAccounts(cluster.node(0));
            execute(client, bank.add(0, 1));
            Bank.awaitLockWaits(cluster.node(0), 1);
            changing.cancel();

            assertThat(patient.get()).isEqualTo("57014");
            assertFails("42703", () -> execute(changer, "SELECT never FROM accounts"));
        }
    }

    @Test
    void writeThatWaitedForItsTableToBeShardedRunsAgain() throws Exception {
        cluster.execute("CREATE TABLE cards AS SELECT generate_series(1, 20) AS id, 0 AS uses");
        try (Connection client = connectElsewhere(cluster);
                Connection changer = bank.begin()) {
            execute(client, "BEGIN", NOTE, bank.add(0, 1));
            execute(changer, "SELECT create_distributed_table('cards', 'id')");
            Future<String> write = inBackground(() -> execute(client, "UPDATE cards SET uses = uses + 1", "COMMIT"));
            Bank.awaitLockWaits(cluster.home(), 1);
            changer.commit();

            assertThat(write.get()).isEqualTo(OK);
            assertThat(cluster.value("SELECT sum(uses) FROM cards")).isEqualTo("20");
            assertThat(cluster.value("SELECT count(*) FROM journal")).isEqualTo("1");
            assertThat(bank.balances()).containsExactly(1, 0);
        }
    }

    @Test
    void writeThatWaitedForAUniqueKeyIsBoundByIt() throws Exception {
        cluster.execute(
                "CREATE TABLE people (id int, name text)",
                "SELECT create_distributed_table('people', 'id')",
                "INSERT INTO people VALUES (%s, 'Ann')".formatted(bank.id(0)));
        try (Connection client = bank.begin();
                Connection changer = bank.begin()) {
            execute(client, bank.add(1, 1));
            execute(changer, "ALTER TABLE people ADD UNIQUE (name)");
            Future<String> write =
                    inBackground(() -> execute(client, "INSERT INTO people VALUES (%s, 'Ann')".formatted(bank.id(1))));
            Await.until("the write waits", () -> lockWaits(cluster.home()) + lockWaits(cluster.node(1)) == 1);
            changer.commit();

            assertThat(write.get()).isEqualTo("23505");
            assertFails("25P02", () -> execute(client, "SELECT 1"));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"SELECT", "BEGIN", "BEGIN; SELECT FROM accounts"})
    void codeAndCopyThatWaitedForAUniqueKeyGoOn(String opening) throws Exception {
        cluster.execute("CREATE TABLE guests (id int, name text)", "SELECT create_distributed_table('guests', 'id')");
        try (Connection coder = cluster.connect();
                Connection copier = cluster.connect();
                Connection changer = bank.begin()) {
            execute(coder, opening);
            execute(copier, opening);
            execute(changer, "ALTER TABLE guests ADD UNIQUE (name)");
            Future<String> code = inBackground(() -> execute(
                    coder,
                    "DO $$BEGIN INSERT INTO guests VALUES (%s, 'Ann'); %s; END$$".formatted(bank.id(1), NOTE),
                    "COMMIT"));
            Await.until("the code waits", () -> lockWaits(cluster.home()) + lockWaits(cluster.node(1)) == 1);
            Future<String> copy = inBackground(() -> {
                copier.unwrap(PGConnection.class)
                        .getCopyAPI()
                        .copyIn("COPY guests FROM STDIN", new StringReader("5\tBo\n"));
                execute(copier, "COMMIT");
            });
            Await.until("the COPY waits", () -> lockWaits(cluster.node(0)) == 1);
            changer.commit();
            assertThat(List.of(code.get(), copy.get())).containsOnly(OK);
            assertThat(cluster.value("SELECT count(*), (SELECT count(*) FROM journal) FROM guests"))
                    .isEqualTo("2|1");
            assertFails("23505", () -> cluster.execute("INSERT INTO guests VALUES (%s, 'Ann')".formatted(bank.id(0))));
            assertFails("23505", () -> cluster.execute("INSERT INTO guests VALUES (6, 'Bo')"));
        } finally {
            cluster.execute("DROP TABLE guests");
        }
    }

    private static int lockWaits(Database server) throws SQLException {
        return Integer.parseInt(
                server.value(
                        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'relation'"));
    }

    @Test
    void writeThatWaitedForASwitchFollowsItsRow() throws Exception {
        try (TestCluster growing = TestCluster.builder().nodes(1).proxied().start();
                Connection client = growing.connect()) {
            new Bank(growing);
            growing.addNode(growing.newDatabase());
            execute(client, "BEGIN", NOTE);
            Fault switching = growing.home().proxy().holdBefore("INSERT INTO shardfold.handover");
            Future<String> move = inBackground(() -> growing.execute("SELECT shardfold_rebalance()"));
            switching.awaitReached();
            Fault turnedBack = growing.node(0).proxy().holdAfter("balance + 1");
            Future<String> write =
                    inBackground(() -> execute(client, "UPDATE accounts SET balance = balance + 1", "COMMIT"));
            turnedBack.awaitReached();
            turnedBack.release();
            switching.release();

            assertThat(List.of(write.get(), move.get())).containsOnly(OK);
            assertThat(value(client, Bank.TOTAL)).isEqualTo("30");
            assertThat(value(client, "SELECT count(*) FROM journal")).isEqualTo("1");
        }
    }
}
