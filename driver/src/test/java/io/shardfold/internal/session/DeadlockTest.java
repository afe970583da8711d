package io.shardfold.internal.session;

import static io.shardfold.harness.Jdbc.execute;
import static io.shardfold.internal.session.Attempts.assertFails;
import static io.shardfold.internal.session.Attempts.connectElsewhere;
import static io.shardfold.internal.session.Attempts.inBackground;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.ShardfoldTest;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

@ShardfoldTest
class DeadlockTest extends WithBank {

    private static Connection beginElsewhere() throws SQLException {
        Connection connection = connectElsewhere(cluster);
        connection.setAutoCommit(false);
        return connection;
    }

    @Test
    void lastToWaitIsTheOnlyVictim() throws Exception {
        try (Connection first = bank.begin();
                Connection second = beginElsewhere();
                Connection third = bank.begin()) {
            execute(first, bank.add(0, 1));
            execute(second, bank.add(1, 10));
            execute(third, bank.add(2, 100));
            Future<String> firstEnds = inBackground(() -> execute(first, bank.add(1, 1), "COMMIT"));
            Future<String> secondEnds = inBackground(() -> execute(second, bank.add(2, 10), "COMMIT"));
            Bank.awaitLockWaits(cluster.node(1), 1);
            Bank.awaitLockWaits(cluster.node(2), 1);

            assertFails("40P01", () -> execute(third, bank.add(0, 100)));

            // As on one server, the victim's locks are gone before it rolls back.
            assertThat(List.of(firstEnds.get(), secondEnds.get())).containsOnly(Attempts.OK);
            assertThat(bank.balances()).containsExactly(1, 11, 10);
            assertFails("25P02", () -> execute(third, bank.balance(1)));
        }
    }

    @Test
    void findsCycleThroughAnAdvisoryLockOnHome() throws Exception {
        try (Connection first = bank.begin();
                Connection second = beginElsewhere()) {
            execute(first, "SELECT pg_advisory_xact_lock(7)");
            execute(second, bank.add(0, 1));

            Future<String> onNode = inBackground(() -> execute(first, bank.add(0, 1)));
            Future<String> onHome = inBackground(() -> execute(second, "SELECT pg_advisory_xact_lock(7)"));

            assertThat(List.of(onNode.get(), onHome.get())).containsExactlyInAnyOrder(Attempts.OK, "40P01");
        }
    }

    @Test
    void leavesAloneASessionThatLetsGoAfterEachShortWait() throws Exception {
        cluster.execute("""
                CREATE FUNCTION knock(account int) RETURNS void LANGUAGE plpgsql SET lock_timeout = '100ms' AS $$
                BEGIN
                    FOR attempt IN 1..35 LOOP
                        BEGIN
                            PERFORM FROM accounts WHERE id = account FOR UPDATE;
                        EXCEPTION WHEN lock_not_available THEN
                        END;
                    END LOOP;
                END $$""", "SELECT create_distributed_function('knock(int)', 'account', 'accounts')");
        try (Connection patient = bank.begin();
                Connection knocking = bank.begin()) {
            execute(patient, bank.add(0, 1));
            execute(knocking, bank.add(1, 1));
            Future<String> waiting = inBackground(() -> execute(patient, bank.add(1, 1)));
            Bank.awaitLockWaits(cluster.node(1), 1);

            execute(knocking, "SELECT knock(" + bank.id(0) + ")");
            knocking.rollback();

            assertThat(waiting.get()).isEqualTo(Attempts.OK);
        }
    }

    @Test
    void leavesLongWaitAlone() throws Exception {
        try (Connection holder = bank.begin();
                Connection waiter = bank.begin()) {
            execute(holder, bank.add(0, 1));
            execute(waiter, bank.add(1, 1), "SET LOCAL lock_timeout = '2s'");

            assertFails("55P03", () -> execute(waiter, bank.add(0, 1)));
        }
    }
}
