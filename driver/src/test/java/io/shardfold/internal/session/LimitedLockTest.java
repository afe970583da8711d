package io.shardfold.internal.session;

import static io.shardfold.harness.Jdbc.rows;
import static io.shardfold.internal.session.Attempts.assertFails;
import static io.shardfold.internal.session.Attempts.inBackground;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import io.shardfold.internal.connection.AdvisoryLock;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code FOR UPDATE} with LIMIT locks the rows that it returns and no others, at a cost that others do not raise. */
@ShardfoldTest(nodes = 2, proxied = true)
class LimitedLockTest {
    private static final String POLL = "SELECT id FROM job WHERE NOT done ORDER BY id LIMIT %d FOR UPDATE SKIP LOCKED";

    private static TestCluster cluster;

    @BeforeAll
    static void createJobs(TestCluster shared) throws SQLException {
        cluster = shared;
        cluster.execute("""
                CREATE TABLE job (id int PRIMARY KEY, tenant int NOT NULL, done boolean NOT NULL);
                CREATE TABLE worker (id int PRIMARY KEY);
                CREATE TABLE note (id int, tenant int);
                CREATE TABLE desk (id int);
                SELECT create_distributed_table('job', 'tenant'), create_distributed_table('worker', 'id'),
                    create_distributed_table('note', 'tenant');
                INSERT INTO job SELECT n, n % 7, false FROM generate_series(1, 200) n;
                INSERT INTO worker SELECT id FROM job;
                INSERT INTO note SELECT id, tenant FROM job;
                INSERT INTO desk SELECT id FROM job;
                CREATE VIEW open_job AS SELECT * FROM job WHERE NOT done;
                CREATE VIEW note_text AS SELECT id, 'note ' || id AS text FROM note;
                CREATE VIEW seated_job AS SELECT job.* FROM job JOIN desk USING (id);
                CREATE TABLE shift (id int PRIMARY KEY);
                SELECT create_reference_table('shift');
                INSERT INTO shift SELECT id FROM job;
                CREATE SEQUENCE ticket""");
    }

    private static Connection begin() throws SQLException {
        Connection connection = cluster.connect();
        connection.setAutoCommit(false);
        return connection;
    }

    private static String locked(String table) throws SQLException {
        return cluster.value("""
                SELECT string_agg(id::text, ' ' ORDER BY id) FROM %1$s
                WHERE id NOT IN (SELECT id FROM %1$s FOR UPDATE SKIP LOCKED)""".formatted(table));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            note        | SELECT id FROM note ORDER BY id LIMIT 3
            job         | SELECT id FROM open_job ORDER BY id LIMIT 3
            note        | SELECT id FROM note_text ORDER BY id LIMIT 3
            job         | SELECT n FROM (SELECT id AS n, tenant FROM job) j ORDER BY 1 LIMIT 3
            job worker  | SELECT id FROM job JOIN worker USING (id) ORDER BY id LIMIT 3
            note desk   | SELECT n.id FROM note n, desk d WHERE n.id = d.id ORDER BY d.id LIMIT 3
            job shift   | SELECT id FROM job JOIN shift USING (id) ORDER BY id LIMIT 3
            job         | SELECT id + 0 * nextval('ticket') FROM job ORDER BY id LIMIT 3
            job         | SELECT id FROM job ORDER BY id / 4, id > 3 FETCH FIRST 2 ROWS WITH TIES
            """)
    void locksOnlyWhatItReturns(String tables, String query) throws SQLException {
        try (Connection connection = begin()) {
            assertThat(rows(connection, query + " FOR UPDATE")).containsExactlyInAnyOrder("1", "2", "3");
            for (String table : tables.split(" ")) {
                assertThat(locked(table)).as(table).isEqualTo("1 2 3");
            }
            connection.rollback();
        }
    }

    @Test
    void lockOnAViewReachesTheLocalTableInIt() throws SQLException {
        try (Connection connection = begin()) {
            assertThat(rows(connection, "SELECT id FROM seated_job WHERE id = 2 FOR UPDATE"))
                    .containsExactly("2");
            assertThat(locked("desk").split(" ")).contains("2");
            connection.rollback();
        }
    }

    @Test
    void pollCostsTheSameHoweverManyRowsOthersHold() throws SQLException {
        try (Connection holder = begin();
                Connection worker = begin()) {
            rows(worker, POLL.formatted(2));
            worker.rollback();
            cluster.resetTraffic();
            assertThat(rows(worker, POLL.formatted(2))).containsExactly("1", "2");
            List<Long> alone = cluster.roundTrips();
            worker.rollback();

            assertThat(rows(holder, POLL.formatted(150))).hasSize(150);
            cluster.resetTraffic();
            assertThat(rows(worker, POLL.formatted(2))).containsExactly("151", "152");
            assertThat(cluster.roundTrips()).isEqualTo(alone);
            holder.rollback();
            assertThat(locked("job")).isEqualTo("151 152");
            worker.rollback();
        }
    }

    @Test
    void pollsThatOverlapShareOutTheFirstRows() throws Exception {
        List<Connection> workers = new ArrayList<>();
        try {
            List<String> taken = new CopyOnWriteArrayList<>();
            List<Future<String>> polls = new ArrayList<>();
            while (workers.size() < 5) {
                workers.add(begin());
            }
            for (Connection worker : workers) {
                polls.add(inBackground(() -> taken.addAll(rows(worker, POLL.formatted(2)))));
            }
            for (Future<String> poll : polls) {
                assertThat(poll.get()).isEqualTo(Attempts.OK);
            }
            assertThat(taken).containsExactlyInAnyOrder("1 2 3 4 5 6 7 8 9 10".split(" "));
            assertThat(locked("job")).isEqualTo("1 2 3 4 5 6 7 8 9 10");
        } finally {
            for (Connection worker : workers) {
                worker.rollback();
                worker.close();
            }
        }
    }

    @Test
    void pollThatFailsGivesUpItsTurn() throws SQLException {
        try (Connection worker = begin()) {
            assertFails("22012", () -> rows(worker, POLL.formatted(2).replace("NOT done", "1 / (id - 1) < 5")));
            String turns = """
                    SELECT count(*) FROM pg_locks l JOIN pg_database d ON d.oid = l.database
                    WHERE datname = current_database() AND classid = %d""";
            assertThat(cluster.home().value(turns.formatted(AdvisoryLock.QUEUE_KEY)))
                    .isEqualTo("0");
            assertFails("25P02", () -> rows(worker, "SELECT 1"));
        }
    }
}
