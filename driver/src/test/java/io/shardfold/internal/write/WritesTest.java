package io.shardfold.internal.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.shardfold.harness.Jdbc;
import io.shardfold.harness.Oracle;
import io.shardfold.harness.TestCluster;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.postgresql.util.PSQLException;

/** What case files cannot say: parameters, the order of returned rows, positions in errors, traffic and races. */
class WritesTest {
    private static TestCluster cluster;
    private static Oracle oracle;

    @BeforeAll
    static void createTables() throws SQLException {
        cluster = TestCluster.builder().proxied().start();
        oracle = cluster.oracle();
        oracle.execute(
                "CREATE TABLE note (k bigint, n int, body bytea)",
                "SELECT create_distributed_table('note', 'k')",
                "CREATE TABLE visitor (id serial PRIMARY KEY, name text UNIQUE, visits int)",
                "SELECT create_distributed_table('visitor', 'id')",
                "CREATE TABLE ticket (id int PRIMARY KEY, queue int NOT NULL, edits int)",
                "SELECT create_distributed_table('ticket', 'queue')",
                "CREATE TABLE setting (name text)",
                "SELECT create_reference_table('setting')");
    }

    @AfterAll
    static void stop() throws SQLException {
        cluster.close();
    }

    @Test
    void keysCanBeBoundByAnySetter() {
        for (Object key : Arrays.asList(1, 2L, (short) 3, new BigDecimal("4.5"), 6.5, 7.5f, "8", true, null)) {
            oracle.assertSame("INSERT INTO note VALUES (?, 0, ?) RETURNING *", key, new byte[] {0, -1});
            oracle.assertSame("INSERT INTO note VALUES (cast(? AS bigint), 1), (? + 10, ?)", key, key, 2);
        }
        oracle.assertSame("SELECT * FROM note WHERE k IN (1, 2, 3, 5, 6, 8, 15, 16, 18) AND n < 3");
    }

    @Test
    void serialColumnThatAnotherConnectionHasWidenedTakesLargeValues() throws SQLException {
        cluster.execute("CREATE TABLE stamp (k int, id serial)", "SELECT create_distributed_table('stamp', 'k')");
        String insert = "INSERT INTO stamp (k) VALUES (?) RETURNING id::text";
        for (int id = 1; id < 10; id++) {
            assertThat(Jdbc.value(oracle.sharded(), insert, 1)).isEqualTo("" + id);
        }
        cluster.execute(
                "ALTER TABLE stamp ALTER id TYPE bigint", "ALTER SEQUENCE stamp_id_seq AS bigint RESTART 3000000000");
        assertThat(Jdbc.value(oracle.sharded(), insert, 1)).isEqualTo("3000000000");
    }

    @Test
    void returnedRowsComeInTheCallersOrder() throws SQLException {
        List<String> keys =
                IntStream.range(100, 140).mapToObj(Integer::toString).toList();
        String values = "INSERT INTO note VALUES (" + String.join("), (", keys) + ") RETURNING k";
        assertThat(cluster.rows(values)).isEqualTo(keys);
        assertThat(cluster.rows("INSERT INTO note SELECT generate_series(100, 139) RETURNING k"))
                .isEqualTo(keys);
    }

    @Test
    void anErrorPointsIntoTheUsersText() {
        String sql = "INSERT INTO note VALUES (1, 1), (2, 2), (3, 3), (4, 4), (5, 'five')";
        assertThatThrownBy(() -> cluster.execute(sql)).isInstanceOfSatisfying(PSQLException.class, error -> assertThat(
                        error.getServerErrorMessage().getPosition())
                .isEqualTo(sql.indexOf("'five'") + 1));
    }

    @Test
    void aRowWithAKnownKeyCostsOneRoundTrip() throws SQLException {
        assertThat(roundTrips("INSERT INTO note VALUES (?, 9)", 1)).isEqualTo(1);
        assertThat(roundTrips("INSERT INTO note VALUES (?, 9), (1, 9)", 1)).isEqualTo(1);
        assertThat(roundTrips("UPDATE note SET k = ?, n = 9 WHERE k = ? AND n = 9", 1, 1))
                .isEqualTo(1);
        oracle.execute("INSERT INTO visitor VALUES (-1, NULL, 0)");
        assertThat(roundTrips("UPDATE visitor SET id = ?, visits = 1 WHERE id = ?", -1, -1))
                .isEqualTo(1);
    }

    @Test
    void manyRowsStreamThroughASmallLimit() throws SQLException {
        Properties small = new Properties();
        small.setProperty("shardfold.maxStagedBytes", "100000");
        try (Connection connection = cluster.connect(small)) {
            Jdbc.execute(
                    connection,
                    "INSERT INTO note SELECT n, 77 FROM generate_series(1, 6000) n",
                    "INSERT INTO note SELECT k + 1, n FROM note WHERE n = 77");
            assertThat(Jdbc.value(connection, "SELECT count(*) FROM note WHERE n = 77"))
                    .isEqualTo("12000");
            assertThatThrownBy(() -> Jdbc.execute(connection, "UPDATE note SET k = k + 1 WHERE n = 77"))
                    .isInstanceOfSatisfying(SQLException.class, error -> assertThat(error.getSQLState())
                            .isEqualTo("54000"))
                    .hasMessageContaining("shardfold.maxStagedBytes");
        }
    }

    @Test
    void racingUpsertsAllCount() throws Exception {
        race(
                3,
                15,
                (connection, round) -> Jdbc.execute(
                        connection,
                        "INSERT INTO visitor (name, visits) VALUES ('v" + round
                                + "', 1) ON CONFLICT (name) DO UPDATE SET visits = visitor.visits + 1"));
        assertThat(cluster.rows("SELECT count(*), min(visits), max(visits) FROM visitor WHERE id > 0"))
                .containsExactly("15|3|3");
    }

    @Test
    void anUpsertCannotMeetARowThatIsNewerThanItsSnapshot() throws SQLException {
        try (Connection connection = cluster.connect()) {
            for (int id = -5; id < -2; id++) {
                Jdbc.execute(connection, "BEGIN ISOLATION LEVEL REPEATABLE READ", "SELECT count(*) FROM visitor");
                cluster.execute("INSERT INTO visitor VALUES (%d, 'late%d', 1)".formatted(id, id));
                String upsert =
                        "INSERT INTO visitor VALUES (-9, 'late%d', 1) ON CONFLICT (name) DO NOTHING".formatted(id);
                assertThatThrownBy(() -> Jdbc.execute(connection, upsert))
                        .isInstanceOfSatisfying(SQLException.class, error -> assertThat(error.getSQLState())
                                .isEqualTo("40001"));
                Jdbc.execute(connection, "ROLLBACK");
            }
        }
    }

    @Test
    void racingMovesNeitherLoseNorDoubleARow() throws Exception {
        cluster.execute("INSERT INTO ticket VALUES (1, 0, 0)");
        AtomicLong counted = new AtomicLong();
        race(
                3,
                10,
                (connection, round) -> counted.addAndGet(Jdbc.rows(
                                connection,
                                "UPDATE ticket SET queue = queue + 1, edits = edits + 1 WHERE id = 1 RETURNING id")
                        .size()));
        assertThat(cluster.rows("SELECT queue, edits FROM ticket")).containsExactly(counted + "|" + counted);
    }

    @Test
    void aViewOnHomeThatReadsShardedRowsTakesParameters() throws SQLException {
        oracle.execute(
                "INSERT INTO note VALUES (700, 55), (701, 55)",
                "CREATE VIEW noted AS SELECT name FROM setting WHERE name IN (SELECT k::text FROM note WHERE n = 55)");
        oracle.assertSame("INSERT INTO noted VALUES (?), (?)", "700", "702");
        oracle.assertSame("UPDATE noted SET name = ? WHERE name = ? RETURNING name", "701", "700");
        oracle.assertSame("DELETE FROM noted WHERE name > ? RETURNING name", "700");
    }

    @Test
    void aCheckOptionThatTheDriverAppliesDoesNotShowHow() throws SQLException {
        cluster.execute("CREATE VIEW regular AS SELECT name, visits FROM visitor WHERE visits > 9 WITH CHECK OPTION");
        assertThatThrownBy(() -> cluster.execute("INSERT INTO regular VALUES ('rare', 1)"))
                .hasMessage("ERROR: new row violates check option for view \"regular\"");
    }

    @Test
    void aMergeInsertsTheRowThatWasDeletedWhileItWaited() throws Exception {
        assumeTrue(Integer.parseInt(cluster.rows("SHOW server_version_num").get(0)) >= 150_000, "MERGE came with 15");
        cluster.execute("INSERT INTO note VALUES (500, 1), (501, 1)");
        String merge = """
                MERGE INTO note USING generate_series(500, 501) wanted ON k = wanted
                WHEN MATCHED THEN UPDATE SET n = 2 WHEN NOT MATCHED THEN INSERT VALUES (wanted, 3)""";
        assertThat(Rival.writing(cluster, "DELETE FROM note WHERE k = 500")
                        .blocks(merge, "SELECT k, n FROM note WHERE k IN (500, 501) ORDER BY k"))
                .containsExactly("500|3", "501|2");
    }

    @Test
    void underRepeatableReadAWaitForARowThatMovesFails() throws SQLException {
        cluster.execute("INSERT INTO note SELECT n, 88 FROM generate_series(600, 609) n");
        assertThatThrownBy(() -> Rival.writing(cluster, "UPDATE note SET k = k + 101 WHERE n = 88")
                        .blocks("BEGIN ISOLATION LEVEL REPEATABLE READ", "DELETE FROM note WHERE n = 88 RETURNING k"))
                .cause()
                .isInstanceOfSatisfying(SQLException.class, error -> assertThat(error.getSQLState())
                        .isEqualTo("40001"));
    }

    private static long roundTrips(String sql, Object... parameters) throws SQLException {
        List<Long> trips = new ArrayList<>();
        for (int run = 0; run < 2; run++) {
            cluster.resetTraffic();
            oracle.assertSame(sql, parameters);
            trips.add(Stream.concat(cluster.nodes().stream(), Stream.of(cluster.home()))
                    .mapToLong(server -> server.proxy().statements().stream()
                            .filter(WritesTest::isOfTheWrite)
                            .count())
                    .sum());
        }
        return trips.get(1);
    }

    /** Leases and recovery talk to the servers in the background. */
    private static boolean isOfTheWrite(String sql) {
        return sql.matches("(?s).*(\\b(note|visitor)\\b|^BEGIN|capture|claims|shardfold\\.bucket\\().*");
    }

    private interface Round {
        void run(Connection connection, int round) throws SQLException;
    }

    private static void race(int clients, int rounds, Round round) throws Exception {
        CyclicBarrier together = new CyclicBarrier(clients);
        Callable<Void> client = () -> {
            try (Connection connection = cluster.connect()) {
                for (int i = 0; i < rounds; i++) {
                    together.await(60, TimeUnit.SECONDS);
                    round.run(connection, i);
                }
            }
            return null;
        };
        ExecutorService threads = Executors.newFixedThreadPool(clients);
        try {
            for (Future<Void> done : threads.invokeAll(Collections.nCopies(clients, client))) {
                done.get();
            }
        } finally {
            threads.shutdownNow();
        }
    }
}
