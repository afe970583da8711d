package io.shardfold.internal.session;

import static io.shardfold.harness.Jdbc.execute;
import static io.shardfold.harness.Jdbc.rows;
import static io.shardfold.harness.Jdbc.value;
import static io.shardfold.internal.session.Attempts.assertFails;
import static io.shardfold.internal.session.Attempts.inBackground;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Fault;
import io.shardfold.harness.ShardfoldTest;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

@ShardfoldTest(proxied = true)
class IsolationTest extends WithBank {

    @Test
    void snapshotsOpenTogetherAtTheFirstQuery() throws SQLException {
        try (Connection reader = bank.begin()) {
            reader.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
            execute(reader, "SET LOCAL app.note = 'not a query'");
            cluster.execute(bank.add(2, 1), "INSERT INTO journal VALUES ('before')");
            execute(reader, bank.balance(0));
            cluster.execute(bank.add(2, 10), "INSERT INTO journal VALUES ('after')");

            assertThat(value(reader, bank.balance(2))).isEqualTo("1");
            assertThat(rows(reader, "TABLE journal")).containsExactly("before");
            assertFails("40001", () -> execute(reader, bank.add(2, 1)));
        }
    }

    @Test
    void withoutTheBarrierOnlyTheNodeInUseIsAsked() throws SQLException {
        try (Connection reader = DriverManager.getConnection(cluster.url() + "&shardfold.snapshotBarrier=false")) {
            cluster.resetTraffic();
            execute(reader, "BEGIN ISOLATION LEVEL REPEATABLE READ", bank.balance(0));
            assertThat(cluster.node(1).proxy().statements()).isEmpty();

            cluster.execute(bank.add(0, 1));
            assertThat(value(reader, bank.balance(0))).isEqualTo("0");
        }
    }

    @Test
    void snapshotFromBeforeAMoveIsRejected() throws SQLException {
        cluster.execute("CREATE TABLE notes AS SELECT generate_series(1, 20) AS id");
        try (Connection reader = cluster.connect()) {
            execute(reader, "BEGIN ISOLATION LEVEL REPEATABLE READ", bank.balance(0));
            cluster.execute("CREATE TABLE unrelated (id int)");
            assertThat(value(reader, Bank.TOTAL)).isEqualTo("0");

            cluster.execute("SELECT create_distributed_table('notes', 'id')");
            assertFails("40001", () -> execute(reader, "SELECT count(*) FROM notes"));

            execute(reader, "ROLLBACK");
            assertThat(value(reader, "SELECT count(*) FROM notes")).isEqualTo("20");
        }
    }

    @Test
    void serializableStaysOnOneServer() throws SQLException {
        try (Connection connection = bank.begin()) {
            connection.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
            execute(connection, "SELECT set_config('app.user_id', '7', true)", bank.add(0, 1), "COMMIT");

            execute(connection, bank.add(0, 1));
            assertThat((Throwable) assertFails("0A001", () -> execute(connection, bank.balance(1))))
                    .hasMessageContaining("SERIALIZABLE");
            connection.commit();

            execute(connection, "TABLE journal");
            assertFails("0A001", () -> execute(connection, bank.add(0, 1)));
            connection.commit();
            assertThat(bank.balances()).containsExactly(1, 0, 0);
        }
    }

    @Test
    void lockOnHomeOutlastsTheCommitOnANode() throws Exception {
        try (Connection connection = bank.begin()) {
            execute(connection, "SELECT pg_advisory_xact_lock(7)", bank.add(0, 1));
            Fault committing = cluster.node(0).proxy().holdBefore("COMMIT");
            Future<String> commit = inBackground(connection::commit);
            committing.awaitReached();

            assertThat(cluster.home().value("SELECT pg_try_advisory_xact_lock(7)"))
                    .isEqualTo("f");
            committing.release();
            assertThat(commit.get()).isEqualTo(Attempts.OK);
        }
    }
}
