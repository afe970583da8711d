package io.shardfold.bench;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.SplittableRandom;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.infra.BenchmarkParams;

/** JMH benchmarks of a statement from {@code prepareStatement} to {@code close}, with the server's answer replayed. */
@State(Scope.Thread)
@SuppressWarnings("NullAway.Init") // JMH fills the fields.
public class StatementCost {
    /** Enough for every node's connection to have prepared the statement, after which all answers look alike. */
    private static final int REAL_RUNS = 200;

    @Param("given by DriverShare")
    public String url;

    private final SplittableRandom random = new SplittableRandom(1);
    private Connection connection;
    private long statements;

    @Setup
    public void connect(BenchmarkParams run) throws SQLException {
        connection = DriverManager.getConnection(url + "&socketFactory=" + ReplaySockets.class.getName());
        for (int i = 0; i < REAL_RUNS; i++) {
            if (run.getBenchmark().endsWith("cachedStatement")) {
                cachedStatement();
            } else {
                newStatement();
            }
        }
        ReplaySockets.replayOnThisThread(true);
    }

    @TearDown
    public void disconnect() throws SQLException {
        ReplaySockets.replayOnThisThread(false);
        connection.close();
    }

    @Benchmark
    public void cachedStatement() throws SQLException {
        Workload.POINT_READ.operation().run(connection, random);
    }

    /** A new alias each time defeats every cache. */
    @Benchmark
    public void newStatement() throws SQLException {
        String sql = """
                SELECT u.name, count(e#.seq), max(e#.amount)
                FROM users u LEFT JOIN events e# ON e#.user_id = u.user_id AND e#.kind IN (1, 2, 3)
                WHERE u.user_id = ? GROUP BY u.name ORDER BY 2 DESC LIMIT 10""";
        Operation.call(connection, sql.replace("#", String.valueOf(statements++)), Workload.user(random));
    }
}
