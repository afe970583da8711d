package io.shardfold.internal.session;

import static io.shardfold.harness.Jdbc.execute;
import static io.shardfold.harness.Jdbc.value;
import static io.shardfold.internal.session.Attempts.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.ShardfoldTest;
import java.sql.Connection;
import java.sql.SQLException;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A SERIALIZABLE transaction sees one state of a reference table, whether it reads it before or after its node. */
@ShardfoldTest(nodes = 2)
class SerializableReferenceTest extends WithBank {
    private static final String BEGIN = "BEGIN ISOLATION LEVEL SERIALIZABLE";
    private static final String FEE = "SELECT amount FROM fees WHERE kind = 1";
    private static final String RAISE_FEE = "UPDATE fees SET amount = 6";

    @BeforeAll
    static void createFees() throws SQLException {
        cluster.execute(
                "CREATE TABLE fees (kind int PRIMARY KEY, amount int)",
                "INSERT INTO fees VALUES (1, 5)",
                "SELECT create_reference_table('fees')");
    }

    @BeforeEach
    void resetFee() throws SQLException {
        cluster.execute("UPDATE fees SET amount = 5");
    }

    @Test
    void readAfterTheNodeHasTheSnapshotOfTheNode() throws SQLException {
        try (Connection connection = cluster.connect()) {
            execute(connection, BEGIN, bank.add(1, 1));
            cluster.execute(RAISE_FEE);
            assertThat(value(connection, FEE)).isEqualTo("5");
            execute(connection, "COMMIT");
            assertThat(bank.balances()).containsExactly(0, 1);
        }
    }

    @Test
    void readBeforeTheNodeStandsIfTheTableIsUnchanged() throws SQLException {
        try (Connection connection = cluster.connect()) {
            execute(connection, BEGIN);
            int fee = Integer.parseInt(value(connection, FEE));
            execute(connection, bank.add(1, fee));
            cluster.execute(RAISE_FEE);
            assertThat(value(connection, FEE)).isEqualTo("5");
            execute(connection, "COMMIT");
            assertThat(bank.balances()).containsExactly(0, 5);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"READ WRITE", "READ ONLY"})
    void readBeforeTheNodeMustBeRetriedIfTheTableHasChanged(String mode) throws SQLException {
        try (Connection connection = cluster.connect()) {
            execute(connection, BEGIN + " " + mode, FEE);
            cluster.execute("BEGIN", RAISE_FEE, bank.add(1, 6), "COMMIT");
            assertFails("40001", () -> execute(connection, bank.balance(1)));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {RAISE_FEE, "SELECT FROM fees, journal"})
    void writingItOrReadingALocalTableIsRefused(String sql) throws SQLException {
        try (Connection connection = cluster.connect()) {
            execute(connection, BEGIN, bank.add(1, 1));
            assertFails("0A001", () -> execute(connection, sql));
        }
    }
}
