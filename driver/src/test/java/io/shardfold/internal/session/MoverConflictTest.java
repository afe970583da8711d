package io.shardfold.internal.session;

import static io.shardfold.harness.Jdbc.execute;
import static io.shardfold.harness.Jdbc.value;
import static io.shardfold.internal.session.Attempts.assertFails;
import static io.shardfold.internal.session.Attempts.inBackground;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Database;
import io.shardfold.harness.Fault;
import io.shardfold.harness.ShardfoldTest;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

/** A move that meets a deadlock, a cancel or a lost connection. Each test leaves the buckets where they were. */
@ShardfoldTest(nodes = 2, proxied = true)
class MoverConflictTest extends WithBank {

    private static String call(String function) {
        Database node = cluster.node(0);
        return "SELECT shardfold_%s_node('%s', %d, '%s')".formatted(function, node.host(), node.port(), node.name());
    }

    @Test
    void moveInsideATransactionGivesWayToAClient() throws Exception {
        try (Connection client = bank.begin();
                Connection mover = bank.begin()) {
            execute(client, bank.add(1, 1));
            Future<String> move = inBackground(() -> execute(mover, call("drain")));
            Bank.awaitLockWaits(cluster.node(1), 1);

            execute(client, bank.add(0, 1), "COMMIT");
            assertThat(move.get()).isEqualTo(Attempts.OK);
            assertThat(value(mover, Bank.TOTAL)).isEqualTo("2");
        }
    }

    @Test
    void moverThatMeetsALockedRowTriesAgainUntilItIsCancelled() throws Exception {
        try (Connection client = bank.begin();
                Connection mover = cluster.connect();
                Statement moving = mover.createStatement()) {
            execute(client, "SELECT FROM accounts FOR UPDATE");
            Fault secondAttempt = cluster.node(0).proxy().holdAfter("IN SHARE UPDATE EXCLUSIVE MODE");
            Future<String> move = inBackground(() -> moving.execute(call("drain")));
            try {
                secondAttempt.awaitReached();
                moving.cancel();
            } finally {
                secondAttempt.release();
            }

            assertThat(move.get()).isEqualTo("57014");
            assertThat(value(mover, "SELECT running FROM shardfold.move_progress"))
                    .isEqualTo("f");
            // This needs the lock that keeps other movers out, and the mover's connection is still open.
            cluster.execute("SET lock_timeout = '10s'", call("undrain"));
        }
    }

    @Test
    void connectionThatIsLostIsNamed() throws SQLException {
        for (String step : List.of("shardfold_move_", "TO STDOUT")) {
            cluster.node(0).proxy().cutBefore(step);
            assertThat((Throwable) assertFails("08", () -> cluster.execute(call("drain"))))
                    .hasMessageContaining(":" + cluster.node(0).port());
        }
        cluster.execute(call("undrain"));
    }
}
