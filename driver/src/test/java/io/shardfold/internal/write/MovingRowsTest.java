package io.shardfold.internal.write;

import static io.shardfold.harness.Jdbc.execute;
import static io.shardfold.harness.Jdbc.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardfold.OtherThread;
import io.shardfold.harness.Await;
import io.shardfold.harness.Database;
import io.shardfold.harness.Fault;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Statements that meet lead 1 while another session moves it from the first node to the second. Lead 2 stays. */
@ShardfoldTest(nodes = 2, proxied = true)
class MovingRowsTest {
    private static final String WRITTEN = "BEGIN; INSERT INTO note SELECT generate_series(1, 9)";

    private static TestCluster cluster;
    private static String onFirst;
    private static String onSecond;
    private static String move;

    @BeforeAll
    static void createTables(TestCluster shared) throws SQLException {
        cluster = shared;
        cluster.execute("""
                CREATE TABLE note (owner int);
                SELECT create_distributed_table('note', 'owner');
                INSERT INTO note SELECT generate_series(1, 9);
                CREATE TABLE lead (id int PRIMARY KEY, owner int NOT NULL, state text DEFAULT 'open', calls int DEFAULT 0);
                SELECT create_distributed_table('lead', 'owner');
                CREATE VIEW open_lead AS SELECT id, calls FROM lead WHERE state = 'open';
                CREATE TABLE wanted AS SELECT generate_series(1, 2) AS id""");
        onFirst = cluster.node(0).value("SELECT min(owner) FROM note");
        onSecond = cluster.node(1).value("SELECT min(owner) FROM note");
        move = "UPDATE lead SET owner = %s, calls = calls + 10 WHERE id = 1".formatted(onSecond);
    }

    @BeforeEach
    void putLeadsBack() throws SQLException {
        cluster.execute("DELETE FROM lead; INSERT INTO lead VALUES (1, %s), (2, %s)".formatted(onFirst, onSecond));
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '"', textBlock = """
            UPDATE lead SET calls = calls + 1 WHERE id = 1; 1|11 2|0
            UPDATE lead SET calls = calls + 1 WHERE id = 1 AND calls = 0; 1|10 2|0
            UPDATE lead SET calls = calls + (SELECT 1) WHERE id = 1; 1|11 2|0
            UPDATE lead SET calls = calls + 1; 1|11 2|1
            UPDATE lead SET calls = calls + 1 WHERE calls = 0; 1|10 2|1
            UPDATE lead SET calls = calls + 1 WHERE state = 'open' AND random() < 2; 1|11 2|1
            UPDATE lead SET calls = calls + 1, owner = owner + 1 WHERE state = 'open'; 1|11 2|1
            UPDATE lead l SET calls = calls + 1 FROM wanted w WHERE w.id = l.id; 1|11 2|1
            UPDATE open_lead SET calls = calls + 1; 1|11 2|1
            WITH gone AS (DELETE FROM lead WHERE id < 2 RETURNING id) SELECT count(*) FROM gone; 2|0
            DELETE FROM lead WHERE id = 1; 2|0
            MERGE INTO lead USING wanted ON lead.id = wanted.id WHEN MATCHED THEN UPDATE SET calls = calls + 1; 1|11 2|1
            MERGE INTO lead USING wanted w ON lead.id = w.id WHEN MATCHED THEN UPDATE SET calls = calls + 1 WHEN NOT MATCHED THEN INSERT VALUES (w.id, 0); 1|11 2|1
            INSERT INTO lead VALUES (1, 0) ON CONFLICT (id) DO UPDATE SET calls = lead.calls + 1; 1|11 2|0
            """)
    void aWriteFollowsTheRowAndChecksItsConditionAgain(String write, String expected) throws Exception {
        String leads = "SELECT id, calls FROM lead ORDER BY id";
        assertThat(Rival.writing(cluster, move).blocks(write, leads)).containsExactly(expected.split(" "));
        putLeadsBack();
        assertThat(Rival.writing(cluster, move).blocks(WRITTEN, write, leads)).containsExactly(expected.split(" "));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT calls FROM lead WHERE id = 1 FOR UPDATE",
                "SELECT calls FROM lead WHERE id < 2 FOR SHARE",
                "SELECT calls FROM lead WHERE id < 2 ORDER BY state FOR UPDATE",
                "SELECT calls FROM lead ORDER BY id LIMIT 1 FOR UPDATE",
                "SELECT sum(calls) FROM (SELECT * FROM open_lead FOR UPDATE) locked"
            })
    void aLockingQueryFollowsTheRow(String query) throws Exception {
        assertThat(Rival.writing(cluster, move).blocks(WRITTEN, query)).containsExactly("10");
    }

    @ParameterizedTest
    @CsvSource({"id = ?", "id + 0 = ?"})
    void theEntriesOfABatchFollowTheRowInTheirOrder(String condition) throws Exception {
        int[] counts = Rival.writing(cluster, move).blocks(connection -> {
            try (PreparedStatement batch =
                    connection.prepareStatement("UPDATE lead SET calls = calls * 2 + ? WHERE " + condition)) {
                for (int added = 1; added <= 2; added++) {
                    batch.setInt(1, added);
                    batch.setInt(2, 1);
                    batch.addBatch();
                }
                return batch.executeBatch();
            }
        });
        assertThat(counts).containsExactly(1, 1);
        assertThat(cluster.rows("SELECT calls FROM lead WHERE id = 1")).containsExactly("44");
    }

    @Test
    void aRoleThatCannotLockRowsStillDeletesTheRow() throws Exception {
        String role = cluster.createRole("");
        cluster.execute("GRANT SELECT, DELETE ON lead TO " + role);
        assertThat(Rival.writing(cluster, move)
                        .blocks("SET ROLE " + role, "DELETE FROM lead WHERE id < 2 RETURNING calls"))
                .containsExactly("10");
    }

    @Test
    void underRepeatableReadAWriteByUniqueKeyFails() {
        assertThatThrownBy(() -> Rival.writing(cluster, move)
                        .blocks("BEGIN ISOLATION LEVEL REPEATABLE READ", "DELETE FROM lead WHERE id = 1 RETURNING id"))
                .cause()
                .isInstanceOfSatisfying(SQLException.class, error -> assertThat(error.getSQLState())
                        .isEqualTo("40001"));
    }

    /** The row is on neither node: it has left the first, and the second has yet to commit. */
    @ParameterizedTest
    @ValueSource(strings = {"SELECT calls FROM lead WHERE id = 1", "SELECT sum(calls) FROM lead WHERE id = 1"})
    void aReadByUniqueKeyFindsARowThatIsHalfMoved(String query) throws Exception {
        Fault arrival = cluster.node(1).proxy().holdBefore("COMMIT PREPARED");
        Future<Boolean> mover = OtherThread.call(() -> {
            // The first node that a transaction uses commits first.
            cluster.execute("BEGIN", "SELECT FROM note WHERE owner = " + onFirst, move, "COMMIT");
            return true;
        });
        arrival.awaitReached();
        Future<List<String>> reader = OtherThread.call(() -> rowsAlone(query));
        Await.until("the read ends or waits", () -> reader.isDone() || Rival.someoneWaits(cluster));
        arrival.release();
        mover.get(60, TimeUnit.SECONDS);
        assertThat(reader.get(60, TimeUnit.SECONDS)).containsExactly("10");
    }

    /** The statements began to wait before anyone knew that rows of the table move. One has deleted a row by then. */
    @Test
    void theFirstMoveInATableRepeatsAStatementThatItOvertakesOrFailsIt() throws Exception {
        cluster.execute("""
                CREATE TABLE fresh (owner int, calls int);
                SELECT create_distributed_table('fresh', 'owner');
                INSERT INTO fresh VALUES (%s, 0), (%s, 100)""".formatted(onFirst, onSecond));
        String call = "UPDATE fresh SET calls = calls + 1 WHERE calls < 100 RETURNING calls";
        try (Connection mover = cluster.connect();
                Connection written = cluster.connect()) {
            execute(mover, "BEGIN", "SELECT FROM fresh WHERE calls = 0 FOR UPDATE");
            execute(written, WRITTEN);
            Future<List<String>> inTransaction =
                    OtherThread.call(() -> rows(written, "DELETE FROM fresh RETURNING calls"));
            Future<List<String>> alone = OtherThread.call(() -> rowsAlone(call));
            Await.until("both wait", () -> cluster.node(0).rows(Rival.WAITING).size() == 2);
            execute(mover, "UPDATE fresh SET owner = %s WHERE calls = 0".formatted(onSecond), "COMMIT");

            assertThat(alone.get(60, TimeUnit.SECONDS)).containsExactly("1");
            assertThatThrownBy(() -> inTransaction.get(60, TimeUnit.SECONDS))
                    .cause()
                    .isInstanceOfSatisfying(SQLException.class, error -> assertThat(error.getSQLState())
                            .isEqualTo("40001"));
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
            SELECT * FROM lead WHERE id = 404; 1
            UPDATE lead SET calls = 1 WHERE id = 2; 1
            UPDATE lead SET calls = 1 WHERE owner = 1; 1
            UPDATE note SET owner = owner WHERE owner < 0; 2
            """)
    void whatCannotLoseARowIsSentOnlyOnceToEachNodeThatItNeeds(String sql, int expected) throws SQLException {
        cluster.execute(move);
        try (Connection connection = cluster.connect()) {
            execute(connection, sql);
            cluster.resetTraffic();
            execute(connection, sql);
        }
        assertThat(cluster.nodes().stream().map(Database::proxy).flatMap(proxy -> proxy.statements().stream()))
                .filteredOn(sent -> sent.matches("(?s).*\\b(lead|note)\\b.*"))
                .hasSize(expected);
    }

    private static List<String> rowsAlone(String sql) throws SQLException {
        try (Connection connection = Rival.connectForConsistentReads(cluster)) {
            return rows(connection, sql);
        }
    }
}
