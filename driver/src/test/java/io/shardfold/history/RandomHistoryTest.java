package io.shardfold.history;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Database;
import io.shardfold.harness.Fault;
import io.shardfold.harness.Jdbc;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import io.shardfold.history.History.Level;
import io.shardfold.history.Recorder.Append;
import io.shardfold.history.Recorder.Rollback;
import io.shardfold.history.Recorder.Select;
import io.shardfold.history.Recorder.Step;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Random transactions run at once on a few rows of each node, and their history must have no anomaly. The seed fixes what
 * each client does, but not how they interleave. {@code -Dhistory.seed} and {@code -Dhistory.length} give other runs.
 */
@ShardfoldTest(proxied = true)
class RandomHistoryTest {
    private static final long SEED = Long.getLong("history.seed", 1);
    private static final int TRANSACTIONS_PER_CLIENT = Integer.getInteger("history.length", 40);
    private static final int CLIENTS = 4;

    private static final ExecutorService threads = Executors.newCachedThreadPool();
    private static final List<List<Integer>> rowsByNode = new ArrayList<>();
    private static TestCluster cluster;

    @BeforeAll
    static void createLists(TestCluster shared) throws SQLException {
        cluster = shared;
        cluster.execute(
                Recorder.TABLE,
                "SELECT create_distributed_table('lists', 'id')",
                "INSERT INTO lists SELECT generate_series(1, 40)");
        for (Database node : cluster.nodes()) {
            rowsByNode.add(node.rows("SELECT id FROM lists ORDER BY id LIMIT 3").stream()
                    .map(Integer::valueOf)
                    .toList());
        }
    }

    @AfterAll
    static void stopThreads() {
        threads.shutdownNow();
    }

    @BeforeEach
    void emptyLists() throws SQLException {
        cluster.execute("UPDATE lists SET writers = '{}'");
    }

    @ParameterizedTest
    @EnumSource(Level.class)
    void historyHasNoAnomaly(Level level) throws Exception {
        Recorder recorder = new Recorder(level);
        Random seeds = new Random(SEED);
        List<Future<?>> clients = new ArrayList<>();
        for (int client = 0; client < CLIENTS; client++) {
            Random random = new Random(seeds.nextLong());
            clients.add(threads.submit(() -> runClient(recorder, level, random)));
        }
        for (Future<?> client : clients) {
            client.get();
        }

        History history = finish(recorder);
        assertThat(HistoryChecker.check(history)).as("seed " + SEED).isEmpty();
        assertThat(history.end().values()).as("writers have met on a row").anyMatch(writers -> writers.size() > 2);
    }

    @Test
    void checkerFindsTheTornReadThatConsistentReadsPrevent() throws Exception {
        Recorder recorder = new Recorder(Level.READ_COMMITTED);
        List<Step> transfer = List.of(
                new Append(rowsByNode.get(0).get(0)),
                new Append(rowsByNode.get(1).get(0)));
        try (Connection writer = connect(false);
                Connection reader = connect(false)) {
            Fault halfDone = cluster.node(1).proxy().holdBefore("COMMIT PREPARED");
            Future<?> commit = threads.submit(() -> {
                recorder.run(writer, transfer);
                return true;
            });
            try {
                halfDone.awaitReached();
                recorder.run(reader, List.of(new Select(allRows())));
            } finally {
                halfDone.release();
            }
            commit.get();
        }

        assertThat(HistoryChecker.check(finish(recorder)))
                .extracting(Anomaly::kind)
                .containsExactly(Anomaly.Kind.TORN_READ);
    }

    private static boolean runClient(Recorder recorder, Level level, Random random) throws SQLException {
        try (Connection connection = connect(true)) {
            Jdbc.execute(
                    connection,
                    "SET default_transaction_isolation = '%s'"
                            .formatted(level.name().replace('_', ' ')));
            for (int i = 0; i < TRANSACTIONS_PER_CLIENT; i++) {
                List<Integer> rows =
                        level == Level.SERIALIZABLE ? rowsByNode.get(random.nextInt(rowsByNode.size())) : allRows();
                recorder.run(connection, randomSteps(random, rows));
            }
        }
        return true;
    }

    /** Rows are written in one order, so that no deadlock is excusable. */
    private static List<Step> randomSteps(Random random, List<Integer> rows) {
        List<Step> steps = new ArrayList<>();
        if (random.nextInt(3) > 0) {
            rows.stream().filter(row -> random.nextInt(4) == 0).map(Append::new).forEach(steps::add);
        }
        for (int reads = random.nextInt(3); reads > 0 || steps.isEmpty(); reads--) {
            List<Integer> some =
                    rows.stream().filter(row -> random.nextInt(3) > 0).toList();
            steps.add(random.nextInt(steps.size() + 1), new Select(some.isEmpty() ? rows : some));
        }
        if (random.nextInt(10) == 0) {
            steps.add(new Rollback());
        }
        return steps;
    }

    private static List<Integer> allRows() {
        return rowsByNode.stream().flatMap(List::stream).sorted().toList();
    }

    private static Connection connect(boolean consistentReads) throws SQLException {
        return DriverManager.getConnection(cluster.url() + "&shardfold.consistentReads=" + consistentReads);
    }

    private static History finish(Recorder recorder) throws SQLException {
        try (Connection connection = cluster.connect()) {
            return recorder.finish(connection, allRows());
        }
    }
}
