package io.shardfold.internal.session;

import static io.shardfold.harness.Jdbc.execute;
import static io.shardfold.harness.Jdbc.value;
import static io.shardfold.internal.session.Attempts.assertFails;
import static io.shardfold.internal.session.Attempts.inBackground;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Await;
import io.shardfold.harness.Fault;
import io.shardfold.harness.Oracle;
import io.shardfold.harness.ShardfoldTest;
import java.io.StringWriter;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Timestamp;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.PGConnection;

/** Under READ COMMITTED a statement sees one snapshot of each server, and no part of a commit. */
@ShardfoldTest(proxied = true)
class StatementSnapshotTest extends WithBank {
    private static final String WRITTEN = "BEGIN; UPDATE accounts SET balance = balance WHERE id > 25";
    private static final String AT_A_GATE = "SELECT count(*) FROM pg_locks WHERE classid = 1397115972 AND NOT granted";

    private static void awaitWaiterAtGate(int node) {
        Await.until(
                "somebody waits at the gate",
                () -> !cluster.node(node).value(AT_A_GATE).equals("0"));
    }

    private static Future<String> expect(Connection reader, String query, String value) {
        return inBackground(() -> assertThat(value(reader, query)).isEqualTo(value));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT",
                WRITTEN,
                "BEGIN ISOLATION LEVEL REPEATABLE READ",
                "SET default_transaction_isolation = 'repeatable read'"
            })
    void readerWaitsOutHalfACommit(String opening) throws Exception {
        try (Connection writer = bank.begin();
                Connection reader = cluster.connect()) {
            execute(reader, opening);
            execute(writer, bank.add(0, -5), bank.add(1, 5));
            Fault halfDone = cluster.node(1).proxy().holdBefore("COMMIT PREPARED");
            Future<String> commit = inBackground(writer::commit);
            halfDone.awaitReached();

            Future<String> read = expect(reader, Bank.TOTAL, "0");
            awaitWaiterAtGate(1);
            halfDone.release();

            assertThat(List.of(commit.get(), read.get())).containsOnly(Attempts.OK);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"SELECT", "BEGIN"})
    void copyWaitsOutHalfACommit(String opening) throws Exception {
        try (Connection writer = bank.begin();
                Connection reader = cluster.connect()) {
            execute(reader, opening);
            execute(writer, bank.add(0, -5), bank.add(1, 5));
            Fault halfDone = cluster.node(1).proxy().holdBefore("COMMIT PREPARED");
            Future<String> commit = inBackground(writer::commit);
            halfDone.awaitReached();

            StringWriter rows = new StringWriter();
            Future<String> copy = inBackground(() ->
                    reader.unwrap(PGConnection.class).getCopyAPI().copyOut("COPY accounts (balance) TO STDOUT", rows));
            awaitWaiterAtGate(1);
            halfDone.release();

            assertThat(List.of(commit.get(), copy.get())).containsOnly(Attempts.OK);
            assertThat(rows.toString().lines()).hasSize(30).containsOnlyOnce("-5", "5");
        }
    }

    @Test
    void readerWithAFetchSizeWaitsOutHalfACommitAndThenHoldsUpNone() throws Exception {
        try (Connection writer = bank.begin();
                Connection reader = bank.begin();
                Statement query = reader.createStatement()) {
            query.setFetchSize(2);
            execute(writer, bank.add(0, -5), bank.add(1, 5));
            Fault halfDone = cluster.node(1).proxy().holdBefore("COMMIT PREPARED");
            Future<String> commit = inBackground(writer::commit);
            halfDone.awaitReached();
            Future<String> read = inBackground(() -> query.execute("SELECT balance FROM accounts"));
            awaitWaiterAtGate(1);
            halfDone.release();
            assertThat(List.of(commit.get(), read.get())).containsOnly(Attempts.OK);
            execute(writer, bank.add(0, -2), bank.add(1, 2), "COMMIT");
            List<Integer> balances = new ArrayList<>();
            for (ResultSet rows = query.getResultSet(); rows.next(); ) {
                balances.add(rows.getInt(1));
            }
            assertThat(balances).hasSize(30).containsOnlyOnce(-5, 5);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3})
    void commitWaitsWhileAReaderOpensItsSnapshots(int writers) throws Exception {
        try (Connection writer = bank.begin();
                Connection reader = cluster.connect()) {
            execute(writer, bank.add(0, -5), bank.add(1, 5), writers == 3 ? bank.add(2, 0) : "SELECT");
            Fault late = cluster.node(1).proxy().holdBefore("leave_gate");
            Future<String> read = expect(reader, Bank.TOTAL, "0");
            late.awaitReached();

            Future<String> commit = inBackground(writer::commit);
            awaitWaiterAtGate(1);
            assertThat(cluster.value(bank.balance(1))).isEqualTo("0");
            late.release();

            assertThat(List.of(commit.get(), read.get())).containsOnly(Attempts.OK);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"SELECT", "BEGIN"})
    void readerThatWaitsForALockHoldsUpNoCommit(String opening) throws Exception {
        try (Connection blocker = cluster.node(1).connect();
                Connection writer = bank.begin();
                Connection reader = cluster.connect()) {
            cluster.execute("CREATE TABLE cards (id int)", "SELECT create_distributed_table('cards', 'id')");
            execute(reader, opening, "TABLE cards");
            execute(reader, "COMMIT", opening);
            execute(blocker, "BEGIN", "LOCK cards");
            Future<String> read = expect(reader, "SELECT count(*) FROM cards", "0");
            Bank.awaitLockWaits(cluster.node(1), 1);

            execute(writer, bank.add(0, -5), bank.add(1, 5), "COMMIT");
            assertThat(value(writer, Bank.TOTAL)).isEqualTo("0");

            execute(blocker, "COMMIT");
            assertThat(read.get()).isEqualTo(Attempts.OK);
            execute(reader, "COMMIT", "DROP TABLE cards");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"SELECT", WRITTEN})
    void allStepsSeeTheSameRows(String opening) throws Exception {
        String changed = """
                SELECT count(*) FROM (SELECT id, balance FROM accounts ORDER BY balance DESC, id LIMIT 30) first
                JOIN accounts second USING (id) WHERE second.balance <> first.balance""";
        try (Connection reader = cluster.connect()) {
            execute(reader, opening);
            Fault firstStep = cluster.node(0).proxy().holdAfter("SELECT".equals(opening) ? "LIMIT 30" : "FETCH ALL");
            Future<String> read = expect(reader, changed, "0");
            firstStep.awaitReached();

            cluster.execute("BEGIN", bank.add(0, -5), bank.add(1, 5), "COMMIT");
            firstStep.release();

            assertThat(read.get()).isEqualTo(Attempts.OK);
            assertThat(value(reader, bank.balance(1))).isEqualTo("5");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "UPDATE accounts SET balance = balance WHERE balance <> 0",
                "DELETE FROM accounts WHERE balance <> 0",
                "MERGE INTO accounts a USING accounts b ON a.id = b.id AND b.balance <> 0 WHEN MATCHED THEN UPDATE SET balance = 1"
            })
    void writeWaitsOutHalfACommit(String write) throws Exception {
        try (Connection writer = bank.begin();
                Connection other = bank.begin()) {
            execute(writer, bank.add(0, -5), bank.add(1, 5));
            Fault halfDone = cluster.node(1).proxy().holdBefore("COMMIT PREPARED");
            Future<String> commit = inBackground(writer::commit);
            halfDone.awaitReached();
            Future<String> written = inBackground(() ->
                    assertThat(other.createStatement().executeUpdate(write)).isEqualTo(2));
            awaitWaiterAtGate(1);
            halfDone.release();
            assertThat(List.of(commit.get(), written.get())).containsOnly(Attempts.OK);
        }
    }

    @Test
    void writeThatWaitsForARowSeesAllOfTheCommitThatFreesIt() throws Exception {
        try (Connection writer = bank.begin();
                Connection other = bank.begin()) {
            cluster.execute(bank.add(0, 1));
            execute(writer, bank.add(0, 1), "UPDATE accounts SET balance = 1 WHERE balance = 0");
            Future<String> written = inBackground(
                    () -> assertThat(other.createStatement().executeUpdate("DELETE FROM accounts WHERE balance > 0"))
                            .isIn(1, 30));
            Await.until("it waits for the row", () -> !cluster.node(0)
                    .value("SELECT count(*) FROM pg_locks WHERE waitstart < now() - interval '50 ms'")
                    .equals("0"));
            writer.commit();
            assertThat(written.get()).isEqualTo(Attempts.OK);
        }
    }

    @Test
    void twoStepsCostOneMoreRoundTrip() throws SQLException {
        try (Connection reader = bank.begin()) {
            long least = Long.MAX_VALUE;
            for (int attempt = 0; attempt < 5; attempt++) {
                cluster.resetTraffic();
                execute(reader, "SELECT id FROM accounts WHERE balance > (SELECT max(balance) FROM accounts)");
                least = Math.min(least, cluster.node(0).proxy().roundTrips());
            }
            assertThat(least).isEqualTo(3);
        }
    }

    @Test
    void frozenReaderIsPutOut() throws Exception {
        try (Connection reader = cluster.connect()) {
            Fault frozen = cluster.node(1).proxy().holdAfter("limit_stay");
            Future<String> read = inBackground(() -> execute(reader, Bank.TOTAL));
            frozen.awaitReached();

            cluster.execute("BEGIN", bank.add(0, -5), bank.add(1, 5), "COMMIT");

            frozen.release();
            assertThat(read.get()).isNotEqualTo(Attempts.OK);
            assertThat(bank.balances()).containsExactly(-5, 5, 0);
        }
    }

    @Test
    void failedReaderLeavesTheGatesAndKeepsItsSavepoint() throws Exception {
        try (Connection reader = bank.begin()) {
            execute(reader, bank.add(2, 7), "SAVEPOINT s");
            assertFails("22012", () -> execute(reader, "SELECT 1 / balance FROM accounts"));

            cluster.execute("BEGIN", bank.add(0, -5), bank.add(1, 5), "COMMIT");

            assertFails("25P02", () -> execute(reader, bank.balance(0)));
            execute(reader, "ROLLBACK TO s");
            assertThat(value(reader, Bank.TOTAL)).isEqualTo("7");
        }
    }

    @Test
    void parametersKeepTheirTypesAndLabelsThroughAPin() throws SQLException {
        Oracle oracle = cluster.oracle();
        oracle.plain()
                .createStatement()
                .execute("CREATE TEMP TABLE accounts AS SELECT generate_series(1, 30) id, 0 balance");
        oracle.execute("BEGIN", "SET LOCAL extra_float_digits = 0");
        oracle.assertSame(
                "SELECT id, ?, ?::text, ? = 0.1::float8 + 0.2::float8, ?, ? < localtimestamp, '100%' FROM accounts WHERE id % ? = 0",
                7L, "it's 5% \\ $1 ?", 0.1 + 0.2, new byte[] {0, 39, 92}, new Timestamp(0), 4);
        oracle.assertSame(
                "SELECT id, ?::int IS NULL FROM accounts WHERE id = ANY (?)", null, new int[] {1, 2, 3, 4, 5});
        oracle.execute("ROLLBACK");
    }
}
