package io.shardfold.internal.write.joinview;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardfold.harness.Jdbc;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import io.shardfold.internal.write.Rival;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@ShardfoldTest
class JoinViewTest {
    private static TestCluster cluster;

    @BeforeAll
    static void createView(TestCluster started) throws SQLException {
        cluster = started;
        cluster.execute(
                "CREATE TABLE debits (account int, debit int)",
                "CREATE TABLE credits (account int, credit int, due date)",
                "SELECT create_distributed_table('debits', 'account')",
                "SELECT create_distributed_table('credits', 'account')",
                "CREATE VIEW ledger AS SELECT account, debit, credit, due FROM debits JOIN credits USING (account)");
    }

    @BeforeEach
    void empty() throws SQLException {
        cluster.execute("TRUNCATE debits, credits");
    }

    @Test
    void takesParametersAndBatches() throws SQLException {
        try (Connection connection = cluster.connect();
                PreparedStatement insert = connection.prepareStatement("INSERT INTO ledger VALUES (?, ?, 0)");
                PreparedStatement update = connection.prepareStatement(
                        "UPDATE ledger SET account = ?, debit = credit, credit = debit + ?, due = ? WHERE account = ?")) {
            for (int account = 1; account <= 8; account++) {
                insert.setInt(1, account);
                insert.setInt(2, 10 * account);
                insert.addBatch();
                update.setInt(1, 2 * account);
                update.setInt(2, 1);
                update.setDate(3, java.sql.Date.valueOf("2030-01-02"));
                update.setInt(4, 2 * account);
                update.addBatch();
            }
            assertThat(insert.executeBatch()).containsOnly(1).hasSize(8);
            assertThat(update.executeBatch()).containsExactly(1, 1, 1, 1, 0, 0, 0, 0);
        }
        assertThat(cluster.rows("SELECT * FROM ledger WHERE account > 6 ORDER BY 1"))
                .containsExactly("7|70|0|NULL", "8|0|81|2030-01-02");
    }

    @Test
    void canBeDescribed() throws SQLException {
        try (Connection connection = cluster.connect();
                PreparedStatement update =
                        connection.prepareStatement("UPDATE ledger SET due = ? WHERE debit = ? RETURNING due");
                PreparedStatement insert =
                        connection.prepareStatement("INSERT INTO ledger (due, account) VALUES (?, ?)")) {
            assertThat(update.getMetaData().getColumnTypeName(1)).isEqualTo("date");
            for (PreparedStatement statement : List.of(update, insert)) {
                assertThat(statement.getParameterMetaData().getParameterTypeName(1))
                        .isEqualTo("date");
                assertThat(statement.getParameterMetaData().getParameterTypeName(2))
                        .isEqualTo("int4");
            }
        }
    }

    @Test
    void givesGeneratedKeys() throws SQLException {
        try (Connection connection = cluster.connect();
                PreparedStatement insert = connection.prepareStatement(
                        "INSERT INTO ledger VALUES (2 + 3, 1, 2)", new String[] {"account"})) {
            assertThat(insert.executeUpdate()).isEqualTo(1);
            assertThat(Jdbc.rows(insert.getGeneratedKeys())).containsExactly("5");
        }
    }

    @Test
    void anUpdateThatWaitsForAnotherBuildsOnIt() throws Exception {
        cluster.execute("INSERT INTO ledger VALUES (1, 0, 0)");
        assertThat(Rival.writing(cluster, "UPDATE debits SET debit = 10", "UPDATE credits SET credit = 20")
                        .blocks("UPDATE ledger SET debit = debit + 1, credit = credit + debit RETURNING debit, credit"))
                .containsExactly("11|30");
    }

    @Test
    void aFilterOverAllNodesLosesNoUpdateAndTakesParameters() throws Exception {
        cluster.execute(
                "INSERT INTO ledger VALUES (1, 100, 0), (2, 0, 0), (3, 0, 0)",
                "CREATE VIEW large AS SELECT * FROM ledger WHERE debit > (SELECT avg(debit) FROM debits)");
        assertThat(Rival.writing(cluster, "UPDATE debits SET debit = 110 WHERE account = 1")
                        .blocks("UPDATE large SET debit = debit + 1 RETURNING debit"))
                .containsExactly("111");
        assertThat(cluster.rows("UPDATE large SET credit = ? WHERE account < ? RETURNING account, credit", 5, 9))
                .containsExactly("1|5");
    }

    @Test
    void changesManyRowsOfTablesWithoutStatistics() throws SQLException {
        cluster.execute(
                "INSERT INTO debits SELECT n, n FROM generate_series(1, 20000) n",
                "INSERT INTO credits SELECT n, 0 FROM generate_series(1, 20000) n",
                "UPDATE ledger SET debit = credit, credit = debit WHERE account % 2 = 0",
                "DELETE FROM ledger WHERE account % 4 = 0");
        assertThat(cluster.rows("SELECT count(*), sum(credit) FROM ledger")).containsExactly("15000|50000000");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "UPDATE ledger SET debit = credi",
                "UPDATE ledger SET debit = 'x' || due",
                "UPDATE ledger SET debit = 1 / debit",
                "UPDATE ledger SET account = 2",
                "DELETE FROM ledger WHERE debits.debit = 0",
                "INSERT INTO ledger VALUES (2, 'x')",
                "INSERT INTO ledger VALUES (2) RETURNING credi"
            })
    void noErrorShowsTheRewrite(String sql) throws SQLException {
        cluster.execute("INSERT INTO ledger VALUES (1, 0, 0)");
        assertThatThrownBy(() -> cluster.execute(sql))
                .isInstanceOf(SQLException.class)
                .message()
                .doesNotContain("shardfold", "Position", "value_");
        assertThat(cluster.rows("SELECT * FROM debits")).containsExactly("1|0");
    }

    /** The workaround that users of other systems know: each node swaps a table for a view with a trigger. */
    @Test
    void aTableCanBeAHandMadeViewOnTheNodes() throws SQLException {
        cluster.execute(
                "CREATE TABLE facade (account int, debit int, credit int)",
                "SELECT create_distributed_table('facade', 'account')");
        List<String> outcomes = new ArrayList<>(cluster.rows(
                "SELECT success FROM run_command_on_workers('CREATE TABLE pairs (facade text, debits text)')"));
        outcomes.addAll(
                cluster.rows(
                        "SELECT success FROM run_command_on_colocated_placements('facade', 'debits', $$INSERT INTO pairs VALUES ('%s', '%s')$$)"));
        outcomes.addAll(cluster.rows("""
                SELECT CASE WHEN success THEN 't' ELSE result END FROM run_command_on_workers($command$ DO $block$ DECLARE pair record; BEGIN
                    CREATE FUNCTION write_facade() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                        DELETE FROM credits WHERE account = OLD.account;
                        EXECUTE format('DELETE FROM %I WHERE account = $1', TG_ARGV[0]) USING OLD.account;
                        IF TG_OP = 'DELETE' THEN RETURN OLD; END IF;
                        INSERT INTO credits VALUES (NEW.account, NEW.credit);
                        EXECUTE format('INSERT INTO %I VALUES ($1, $2)', TG_ARGV[0]) USING NEW.account, NEW.debit;
                        RETURN NEW;
                    END $$;
                    FOR pair IN TABLE pairs LOOP
                        EXECUTE format('DROP TABLE %I', pair.facade);
                        EXECUTE format('CREATE VIEW %I AS SELECT account, debit, credit FROM %I JOIN credits USING (account)',
                            pair.facade, pair.debits);
                        EXECUTE format('CREATE TRIGGER write_facade INSTEAD OF INSERT OR UPDATE OR DELETE ON %I
                            FOR EACH ROW EXECUTE FUNCTION write_facade(%L)', pair.facade, pair.debits);
                    END LOOP;
                    DROP TABLE pairs;
                END $block$ $command$)"""));
        assertThat(outcomes).hasSize(9).containsOnly("t");
        cluster.execute(
                "INSERT INTO facade VALUES (1, 1, 1), (2, 2, 2), (3, 3, 3)",
                "UPDATE facade SET credit = 10 * debit WHERE account = 2");
        assertThat(cluster.rows("DELETE FROM facade WHERE debit = 3 RETURNING account"))
                .containsExactly("3");
        assertThat(cluster.rows("SELECT * FROM ledger ORDER BY 1")).containsExactly("1|1|1|NULL", "2|2|20|NULL");
    }
}
