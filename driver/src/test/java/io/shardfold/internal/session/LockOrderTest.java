package io.shardfold.internal.session;

import static io.shardfold.harness.Jdbc.execute;
import static io.shardfold.harness.Jdbc.rows;
import static io.shardfold.internal.session.Attempts.assertFails;
import static io.shardfold.internal.session.Attempts.inBackground;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Await;
import io.shardfold.harness.ShardfoldTest;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Transactions that lock rows in one order. In each test, one holds the low row and goes on to the high one, while
 * another asks for both in one go. The low row is on the last node, and the high one on the first.
 */
@ShardfoldTest
class LockOrderTest extends WithBank {
    private static final String UPSERT = " ON CONFLICT (id) DO UPDATE SET balance = excluded.balance";

    private static int low;
    private static int high;

    private interface Work {
        void run(Connection connection) throws SQLException;
    }

    @BeforeAll
    static void pickRows() throws SQLException {
        low = Integer.parseInt(bank.id(2));
        high = Integer.parseInt(cluster.node(0).value("SELECT max(id) FROM accounts"));
        assertThat(low).isLessThan(high);
        cluster.execute(
                "CREATE TABLE noisy (LIKE accounts INCLUDING ALL)",
                "CREATE TABLE careful (LIKE accounts INCLUDING ALL)",
                "SELECT create_distributed_table('noisy', 'id'), create_distributed_table('careful', 'id')",
                "INSERT INTO noisy TABLE accounts",
                "INSERT INTO careful TABLE accounts",
                """
                CREATE FUNCTION announce() RETURNS trigger LANGUAGE plpgsql AS $$
                BEGIN RAISE NOTICE 'row %', NEW.id; RETURN NEW; END $$""",
                "CREATE TRIGGER announce BEFORE UPDATE ON noisy FOR EACH ROW EXECUTE FUNCTION announce()",
                """
                CREATE FUNCTION mirror() RETURNS trigger LANGUAGE plpgsql AS $$
                BEGIN
                    UPDATE accounts SET balance = balance + 10 WHERE id = NEW.id;
                    RETURN NEW;
                EXCEPTION WHEN OTHERS THEN
                    RETURN NEW;
                END $$""",
                "SELECT create_distributed_function('mirror()')",
                "CREATE TRIGGER mirror BEFORE UPDATE ON careful FOR EACH ROW EXECUTE FUNCTION mirror()");
    }

    private static String set(String table, int id) {
        return "UPDATE %s SET balance = 1 WHERE id = %d".formatted(table, id);
    }

    /** Waits until a session has settled down to wait for a row of the last node. */
    private static void awaitLongWait() {
        String waits = """
                SELECT count(*) FROM pg_locks JOIN pg_stat_activity USING (pid)
                WHERE datname = current_database() AND waitstart < clock_timestamp() - interval '100 ms'""";
        Await.until("a long wait", () -> cluster.node(2).value(waits).equals("1"));
    }

    /** Gives the outcome of the work, which is committed. */
    private static String behindOneThatGoesInOrder(String table, Work work) throws Exception {
        try (Connection first = bank.begin();
                Connection second = bank.begin()) {
            execute(first, "SET LOCAL lock_timeout = '3s'", set(table, low));
            Future<String> outcome = inBackground(() -> {
                work.run(second);
                second.commit();
            });
            awaitLongWait();
            execute(first, set(table, high), "COMMIT");
            return outcome.get();
        }
    }

    private static String total() throws SQLException {
        return cluster.value(Bank.TOTAL);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "INSERT INTO accounts VALUES (%d, 5), (%d, 5)" + UPSERT,
                "INSERT INTO accounts SELECT id, 5 FROM unnest(ARRAY[%d, %d]) id" + UPSERT,
                "UPDATE accounts SET balance = balance + 4 WHERE id IN (%d, %d)",
                "MERGE INTO accounts USING (VALUES (%d), (%d)) v (id) ON accounts.id = v.id"
                        + " WHEN MATCHED THEN UPDATE SET balance = balance + 4"
            })
    void writeWaitsWithoutHoldingLaterRows(String sql) throws Exception {
        assertThat(behindOneThatGoesInOrder("accounts", connection -> execute(connection, sql.formatted(low, high))))
                .isEqualTo(Attempts.OK);
        assertThat(total()).isEqualTo("10");
    }

    @ParameterizedTest
    @ValueSource(strings = {"ORDER BY id", "ORDER BY id + 0", "ORDER BY id LIMIT 2"})
    void sortedQueryWaitsWithoutHoldingLaterRows(String order) throws Exception {
        String sql = "SELECT id * balance FROM accounts WHERE id IN (%d, %d) %s FOR UPDATE".formatted(high, low, order);
        List<String> got = new ArrayList<>();
        assertThat(behindOneThatGoesInOrder("accounts", connection -> got.addAll(rows(connection, sql))))
                .isEqualTo(Attempts.OK);
        assertThat(got).containsExactly("" + low, "" + high);
    }

    @Test
    void batchWaitsWithoutHoldingLaterRows() throws Exception {
        Work batch = connection -> {
            try (PreparedStatement add =
                    connection.prepareStatement("UPDATE accounts SET balance = balance + 1 WHERE id = ?")) {
                for (int id = 1; id <= 31; id++) {
                    add.setInt(1, id);
                    add.addBatch();
                }
                assertThat(add.executeBatch()).startsWith(1, 1).endsWith(1, 0).hasSize(31);
            }
        };
        assertThat(behindOneThatGoesInOrder("accounts", batch)).isEqualTo(Attempts.OK);
        assertThat(total()).isEqualTo("32");
    }

    @Test
    void upsertThatHasWaitedStillFailsIfTwoOfItsRowsMeet() throws Exception {
        String sql = "INSERT INTO accounts VALUES (%1$d, 5), (%2$d, 5), (%1$d, 6)".formatted(low, high) + UPSERT;
        assertThat(behindOneThatGoesInOrder("accounts", connection -> execute(connection, sql)))
                .isEqualTo("21000");
    }

    @Test
    void noticesOfWhatWasUndoneAreDropped() throws Exception {
        List<String> notices = new ArrayList<>();
        Work upsert = connection -> {
            try (Statement statement = connection.createStatement()) {
                statement.execute("INSERT INTO noisy VALUES (%d, 5), (%d, 5)".formatted(low, high) + UPSERT);
                for (SQLWarning notice = statement.getWarnings(); notice != null; notice = notice.getNextWarning()) {
                    notices.add(notice.getMessage());
                }
            }
        };
        assertThat(behindOneThatGoesInOrder("noisy", upsert)).isEqualTo(Attempts.OK);
        assertThat(notices).containsExactlyInAnyOrder("row " + low, "row " + high);
    }

    @Test
    void exceptionHandlerSeesNoTimeoutOfTheDriver() throws Exception {
        try (Connection holder = bank.begin()) {
            execute(holder, set("accounts", low));
            Future<String> outcome = inBackground(() -> cluster.execute("UPDATE careful SET balance = 1"));
            awaitLongWait();
            holder.commit();
            assertThat(outcome.get()).isEqualTo(Attempts.OK);
        }
        assertThat(total()).isEqualTo("301");
    }

    @Test
    void theApplicationsOwnLimitsHold() throws Exception {
        try (Connection holder = bank.begin();
                Connection waiter = bank.begin()) {
            execute(holder, set("accounts", low));
            assertFails("55P03", () -> execute(waiter, "SELECT FROM accounts ORDER BY id FOR UPDATE NOWAIT"));
            waiter.rollback();

            execute(waiter, "SET LOCAL lock_timeout = '70ms'", "UPDATE noisy SET balance = 0");
            assertThat(rows(waiter, "SELECT DISTINCT current_setting('lock_timeout') FROM noisy"))
                    .containsExactly("70ms");
            assertFails("55P03", () -> execute(waiter, "DELETE FROM accounts"));
        }
    }

    @Test
    void savepointsAndErrorsReleaseWhatTheyWouldOnOneServer() throws Exception {
        String free = "SELECT count(*) FROM (SELECT FROM accounts FOR UPDATE SKIP LOCKED) free";
        String add = "UPDATE accounts SET balance = balance + 1 WHERE id <= ";
        try (Connection connection = bank.begin()) {
            execute(connection, add + 5, add + 10, "SAVEPOINT mine", add + 15, add + 20, "ROLLBACK TO mine");
            execute(connection, "RELEASE mine", add + 10);
            assertThat(rows(connection, Bank.TOTAL)).containsExactly("25");
            assertThat(cluster.value(free)).isEqualTo("20");

            assertFails("22012", () -> execute(connection, "UPDATE accounts SET balance = 1 / (id - " + low + ")"));
            assertThat(cluster.value(free)).isEqualTo("30");
        }
    }
}
