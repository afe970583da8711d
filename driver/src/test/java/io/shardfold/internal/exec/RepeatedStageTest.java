package io.shardfold.internal.exec;

import static io.shardfold.harness.Jdbc.rows;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Oracle;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A plan with stages runs differently once it has run a few times, and must give the same. */
@ShardfoldTest(nodes = 2, proxied = true)
class RepeatedStageTest {
    private static final int RUNS = 8;
    private static final String OF_THREAD = "SELECT body FROM post WHERE thread = ? ORDER BY body DESC";
    private static final int SHARED_THREAD = 0;

    private TestCluster cluster;
    private Oracle oracle;

    /** Each thread has the posts of one forum, but for one that has a post of every forum. */
    @BeforeEach
    void createPosts(TestCluster fresh) throws SQLException {
        cluster = fresh;
        oracle = cluster.oracle();
        oracle.execute("""
                CREATE TABLE post (forum int, thread int, body text, picture bytea, votes int);
                INSERT INTO post SELECT forum, CASE WHEN n > 1 THEN forum ELSE 0 END, n || ' in ' || forum, int4send(n), n
                FROM generate_series(1, 12) forum, generate_series(1, 4) n""", "SELECT create_distributed_table('post', 'forum')");
    }

    private void repeat(String sql, Object... parameters) {
        for (int run = 0; run < RUNS; run++) {
            oracle.assertSame(sql, parameters);
        }
    }

    private List<Long> roundTrips(String sql, Object... parameters) {
        cluster.resetTraffic();
        oracle.assertSame(sql, parameters);
        return cluster.roundTrips();
    }

    @Test
    void rowsFromOneNodeAreNotSortedAgainOnHome() {
        oracle.assertSame(OF_THREAD, 1);
        for (int thread = 2; thread <= 13; thread++) {
            assertThat(roundTrips(OF_THREAD, thread)).containsExactly(0L, 2L, 2L);
        }
    }

    @Test
    void rowsThatTurnOutToBeOnSeveralNodesCostOneWastedRun() {
        repeat(OF_THREAD, 1);
        assertThat(roundTrips(OF_THREAD, SHARED_THREAD)).containsExactly(1L, 4L, 4L);
        assertThat(roundTrips(OF_THREAD, 1)).containsExactly(1L, 2L, 2L);
        assertThat(roundTrips(OF_THREAD, SHARED_THREAD)).containsExactly(1L, 2L, 2L);
    }

    @Test
    void queryThatLocksIsNotTriedAsIfOnOneNode() {
        String sql = OF_THREAD + " FOR UPDATE";
        repeat(sql, 1);
        cluster.resetTraffic();
        oracle.assertSame(sql, SHARED_THREAD);
        assertThat(cluster.node(0).proxy().statements())
                .filteredOn(sent -> sent.contains("FOR UPDATE"))
                .hasSize(1);
    }

    @Test
    void volatileFunctionRunsOnceForRowsThatTurnOutToBeOnSeveralNodes() throws SQLException {
        oracle.execute("""
                CREATE FUNCTION heard(words text) RETURNS text LANGUAGE plpgsql
                AS $$ BEGIN RAISE NOTICE '%', words; RETURN words; END $$""");
        String sql = "SELECT heard(body) FROM post WHERE thread = ? ORDER BY 1";
        repeat(sql, 1);
        assertThat(notices(oracle.sharded(), sql, SHARED_THREAD))
                .isNotEmpty()
                .containsExactlyInAnyOrderElementsOf(notices(oracle.plain(), sql, SHARED_THREAD));
    }

    private static List<String> notices(Connection connection, String sql, int parameter) throws SQLException {
        try (PreparedStatement query = connection.prepareStatement(sql)) {
            query.setInt(1, parameter);
            query.execute();
            return Stream.iterate(query.getWarnings(), Objects::nonNull, SQLWarning::getNextWarning)
                    .map(SQLWarning::getMessage)
                    .toList();
        }
    }

    @Test
    void stepThatTakesALongStageIsPlannedAnew() throws SQLException {
        String sql = "SELECT repeat(body, ?) FROM post ORDER BY 1";
        String prepared = "SELECT count(*) FROM pg_prepared_statements WHERE statement ~ 'unnes[t].*as text'";
        repeat(sql, 10);
        assertThat(rows(oracle.sharded(), prepared)).containsExactly("0");
        repeat(sql, 1);
        assertThat(rows(oracle.sharded(), prepared)).containsExactly("1");
    }

    @Test
    void offsetSkipsTheRowsOfANodeThatWouldReturnNone() throws SQLException {
        String sql = OF_THREAD + " OFFSET 1";
        repeat(sql, 1);
        for (int node = 0; node < 2; node++) {
            String forum = cluster.node(node).value("SELECT min(forum) FROM post");
            oracle.execute("INSERT INTO post VALUES (%s, 20, 'post %d')".formatted(forum, node));
        }
        oracle.assertSame(sql, 20);
    }

    @Test
    void stageIsReadAsTextAfterItsStatementHasRunInBinary() throws SQLException {
        String sql = "SELECT body, picture FROM post WHERE forum IN (?, ?) ORDER BY body";
        int first = Integer.parseInt(cluster.node(0).value("SELECT min(forum) FROM post"));
        int second = Integer.parseInt(cluster.node(1).value("SELECT min(forum) FROM post"));
        for (int run = 0; run < RUNS; run++) {
            assertThat(rows(oracle.sharded(), sql, first, first)).hasSize(4);
        }
        oracle.assertSame(sql, first, second);
    }

    @Test
    void preparedStagesFollowAChangeOfTypeInsideATransaction() throws SQLException {
        String sql = "SELECT max(votes)::text FROM post WHERE thread <> ?";
        repeat(sql, 3);
        oracle.execute("BEGIN", "ALTER TABLE post ALTER votes TYPE numeric USING votes + 0.5");
        repeat(sql, 3);
        oracle.execute("ROLLBACK", "BEGIN");
        repeat(sql, 3);
        oracle.execute("COMMIT");
    }

    @Test
    void preparedStagesFollowATemporaryTable() throws SQLException {
        String sql = "SELECT count(*) FROM post JOIN wanted USING (votes) WHERE thread <> ?";
        oracle.execute("CREATE TEMP TABLE wanted AS SELECT 2 AS votes");
        repeat(sql, 3);
        oracle.execute("BEGIN", "ALTER TABLE wanted ALTER votes TYPE bigint");
        repeat(sql, 3);
        oracle.execute("COMMIT");
    }

    @Test
    void planningFollowsAChangeOfTypeByAnotherConnection() throws SQLException {
        String sql = "SELECT max(votes) FROM post";
        try (Connection connection = cluster.connect()) {
            assertThat(rows(connection, sql)).containsExactly("4");
            oracle.execute("ALTER TABLE post ALTER votes TYPE numeric USING votes + 0.5");
            assertThat(rows(connection, sql)).containsExactly("4.5");
        }
    }

    @Test
    void plainStatementsReadTheirConstantsOnEachRun() throws SQLException {
        oracle.execute("ALTER TABLE post ADD id serial, ADD sent timestamptz");
        String insert = "INSERT INTO post (forum, sent) VALUES (1, '2020-01-01 12:00')";
        for (int run = 0; run < RUNS; run++) {
            oracle.execute("SET TIME ZONE " + run);
            oracle.assertSame(insert + ", (2, NULL), (3, NULL), (4, NULL) RETURNING sent, int4send(forum)");
            oracle.assertSame(insert + " RETURNING sent");
            for (Connection connection : List.of(oracle.sharded(), oracle.plain())) {
                try (Statement batch = connection.createStatement()) {
                    batch.addBatch(insert);
                    batch.addBatch(insert);
                    batch.executeBatch();
                }
            }
            oracle.assertSame("SELECT count(*) FROM post WHERE sent = '2020-01-01 12:00'");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "EXPLAIN ANALYZE "})
    void stageThatHasGrownRunsTheFunctionsOfAViewOnce(String prefix) throws SQLException {
        oracle.execute("""
                CREATE SEQUENCE ticket;
                CREATE TABLE wanted AS SELECT 2 AS votes;
                CREATE VIEW drawn AS SELECT votes, nextval('ticket') FROM wanted""");
        String sql = "SELECT body FROM post WHERE votes IN (SELECT votes FROM drawn WHERE nextval > 0)";
        oracle.execute(prefix + sql, "INSERT INTO wanted SELECT generate_series(10, 6000)", prefix + sql);
        oracle.assertSame("SELECT last_value FROM ticket");
        oracle.assertSame(sql);
    }

    @Test
    void updatableRowsStayText() throws SQLException {
        oracle.execute("ALTER TABLE post ADD PRIMARY KEY (forum, votes)");
        String sql = "SELECT forum, votes, picture FROM post WHERE forum = 1 AND votes = 1";
        try (PreparedStatement query =
                oracle.sharded().prepareStatement(sql, ResultSet.TYPE_FORWARD_ONLY, ResultSet.CONCUR_UPDATABLE)) {
            for (int run = 0; run < RUNS; run++) {
                ResultSet row = query.executeQuery();
                row.next();
                assertThat(row.getString(3)).isEqualTo("\\x00000001");
                row.refreshRow();
                assertThat(row.getString(3)).isEqualTo("\\x00000001");
            }
        }
    }
}
