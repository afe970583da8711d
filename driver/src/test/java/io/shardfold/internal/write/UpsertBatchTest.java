package io.shardfold.internal.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.OtherThread;
import io.shardfold.harness.Await;
import io.shardfold.harness.Database;
import io.shardfold.harness.Jdbc;
import io.shardfold.harness.Oracle;
import io.shardfold.harness.TestCluster;
import java.sql.BatchUpdateException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Batches of upserts whose rows clash on other nodes than their own. Each has the parameters team, email and visits. */
class UpsertBatchTest {
    private static final String INSERT = "INSERT INTO person (team, email, visits) VALUES ";
    private static final String COUNTING =
            INSERT + "(?, ?, ?) ON CONFLICT (email) DO UPDATE SET visits = person.visits + excluded.visits";

    private static TestCluster cluster;
    private static Oracle oracle;

    @BeforeAll
    static void createTable() throws SQLException {
        cluster = TestCluster.builder().proxied().start();
        oracle = cluster.oracle();
        oracle.execute("""
                CREATE TABLE person (
                  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, team int CHECK (team <> 99), email text UNIQUE,
                  visits int NOT NULL CHECK (visits >= 0), twice int GENERATED ALWAYS AS (2 * visits) STORED,
                  tags text[] DEFAULT '{new}')""", "SELECT create_distributed_table('person', 'team')");
    }

    @AfterAll
    static void stop() throws SQLException {
        cluster.close();
    }

    @BeforeEach
    void fillTable() throws SQLException {
        oracle.execute(
                "TRUNCATE person RESTART IDENTITY",
                "INSERT INTO person (team, email, visits) SELECT nullif(n % 7, 3), 'e' || n, 0 FROM generate_series(0, 299, 2) n");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                COUNTING,
                INSERT + "(?, ?, ?) ON CONFLICT DO NOTHING",
                INSERT + "(? + 1, lower(?), ?) ON CONFLICT (email) DO NOTHING",
                INSERT
                        + "(?, ?, 1) ON CONFLICT ON CONSTRAINT person_email_key DO UPDATE SET visits = ? WHERE person.visits < 5"
            })
    void theRoundTripsDoNotGrowWithTheEntries(String upsert) throws SQLException {
        assertSame(upsert, people(10));
        long few = roundTrips(upsert, people(30));
        assertThat(roundTrips(upsert, people(600))).isLessThan(2 * few);
    }

    @Test
    void anUpdateThatReadsTheProposedKeyGetsIt() throws SQLException {
        assertSame(INSERT + "(?, ?, ?) ON CONFLICT (email) DO UPDATE SET visits = excluded.team", people(30));
        assertSame(INSERT + "(?, ?, ?) ON CONFLICT (email) DO UPDATE SET team = excluded.team", people(30));
    }

    @ParameterizedTest
    @ValueSource(strings = {COUNTING, INSERT + "(?, ?, ?) ON CONFLICT (email) DO NOTHING"})
    void aRowIsCheckedAsItWasProposed(String upsert) throws SQLException {
        for (String email : List.of("e2", "unknown")) {
            Object[][] entries = people(12);
            entries[3] = new Object[] {1, email, 1};
            entries[9] = new Object[] {99, email, 1};
            assertThat(assertSame(upsert, entries)).startsWith("23514 Batch entry 9");
        }
    }

    @Test
    void eachEntrysTypesAreChecked() throws SQLException {
        Object[][] entries = people(12);
        entries[9] = new Object[] {1, "e2", "+5"};
        assertThat(assertSame(COUNTING, entries)).startsWith("42804 Batch entry 9");
    }

    @Test
    void anEntryThatWaitsHoldsNoLaterRow() throws Exception {
        Object[][] entries = IntStream.range(0, 20)
                .mapToObj(i -> new Object[] {i + 1, "e" + 2 * i, 1})
                .toArray(Object[][]::new);
        try (Connection other = cluster.connect()) {
            other.setAutoCommit(false);
            Jdbc.execute(other, "UPDATE person SET visits = 10 WHERE email = 'e8'");
            Future<String> batch = OtherThread.call(() -> run(oracle.sharded(), COUNTING, entries));
            Await.until("the batch waits", () -> Rival.someoneWaits(cluster));
            Jdbc.execute(other, "UPDATE person SET visits = 10 WHERE email = 'e30'");
            other.commit();
            assertThat(batch.get()).startsWith("[1, 1,");
        }
        assertThat(cluster.rows("SELECT email FROM person WHERE visits = 11")).containsExactlyInAnyOrder("e8", "e30");
    }

    @Test
    void anEntryThatWaitsForANewValueHoldsNoLaterRow() throws Exception {
        for (int team = 0; team < 6; team++) {
            Object[][] entries = {
                {team, "new" + team, 1}, {team, "e2", 1}, {team, "e4", 1}, {team, "e6", 1}, {team, "e8", 1}
            };
            try (Connection other = cluster.connect()) {
                other.setAutoCommit(false);
                assertThat(run(other, COUNTING, new Object[][] {{1, "new" + team, 1}}))
                        .startsWith("[1]");
                Future<String> batch = OtherThread.call(() -> run(oracle.sharded(), COUNTING, entries));
                Await.until("the batch waits for long", UpsertBatchTest::waitsForLong);
                Jdbc.execute(other, "UPDATE person SET visits = visits + 1 WHERE email IN ('e2', 'e8')");
                other.commit();
                assertThat(batch.get()).startsWith("[1, 1, 1, 1, 1]");
            }
        }
        assertThat(cluster.value("SELECT sum(visits) FROM person")).isEqualTo("48");
    }

    private static boolean waitsForLong() throws SQLException {
        for (Database node : cluster.nodes()) {
            if (!node.rows(Rival.WAITING + " AND query_start < now() - interval '100 ms'")
                    .isEmpty()) {
                return true;
            }
        }
        return false;
    }

    @Test
    void aRowThatAnExclusionKeepsOutTakesNoValue() throws SQLException {
        oracle.execute(
                "CREATE TABLE seat (team int, email text UNIQUE, visits int, id int, EXCLUDE (team WITH =, visits WITH =))",
                "SELECT create_distributed_table('seat', 'team')",
                "INSERT INTO seat VALUES (1, 'old', 1)");
        for (int team = 2; team < 6; team++) {
            Object[][] entries = {{1, "b" + team, 1}, {team, "b" + team, 2}, {team + 1, "old", 3}};
            String batch = "INSERT INTO seat VALUES (?, ?, ?) ON CONFLICT DO NOTHING";
            assertThat(run(oracle.sharded(), batch, entries)).isEqualTo(run(oracle.plain(), batch, entries));
            oracle.assertSame(
                    "INSERT INTO seat VALUES (1, ?, 1), (?, ?, 4) ON CONFLICT DO NOTHING",
                    "v" + team,
                    team,
                    "v" + team);
        }
        oracle.assertSame("SELECT * FROM seat");
        assertThat(cluster.value("SELECT count(*) FROM seat")).isEqualTo("9");
    }

    /** With values that are stored, new and repeated. */
    private static Object[][] people(int count) {
        Random random = new Random(count);
        return IntStream.range(0, count)
                .mapToObj(i -> new Object[] {random.nextInt(9), "e" + random.nextInt(count), random.nextInt(9)})
                .toArray(Object[][]::new);
    }

    private static long roundTrips(String upsert, Object[][] entries) throws SQLException {
        String right = run(oracle.plain(), upsert, entries);
        cluster.resetTraffic();
        assertThat(run(oracle.sharded(), upsert, entries)).isEqualTo(right);
        long trips = cluster.roundTrips().stream().mapToLong(Long::longValue).sum();
        oracle.assertSame("SELECT * FROM person");
        return trips;
    }

    private static String assertSame(String upsert, Object[][] entries) throws SQLException {
        String right = run(oracle.plain(), upsert, entries);
        assertThat(run(oracle.sharded(), upsert, entries)).isEqualTo(right);
        oracle.assertSame("SELECT team, email, visits, twice, tags FROM person");
        return right;
    }

    /** The counts and the returned rows, or the error and its entry. */
    private static String run(Connection connection, String upsert, Object[][] entries) throws SQLException {
        try (PreparedStatement batch = connection.prepareStatement(upsert, new String[] {"id", "team", "visits"})) {
            for (Object[] entry : entries) {
                for (int i = 0; i < entry.length; i++) {
                    batch.setObject(i + 1, entry[i]);
                }
                batch.addBatch();
            }
            return Arrays.toString(batch.executeBatch()) + Jdbc.rows(batch.getGeneratedKeys());
        } catch (BatchUpdateException e) {
            return e.getSQLState() + " " + e.getMessage().replaceFirst("(?s)(Batch entry \\d+).*", "$1");
        }
    }
}
