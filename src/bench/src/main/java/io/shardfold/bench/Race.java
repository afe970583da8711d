package io.shardfold.bench;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** Times one operation on several connections. They take turns in short rounds, so that noise falls on all alike. */
record Race(Duration length) {
    private static final int ROUNDS = 9;

    /** The median operations a second on each connection. */
    double[] rates(Operation operation, List<Connection> connections) throws SQLException {
        SplittableRandom random = new SplittableRandom(1);
        for (Connection connection : connections) {
            rate(operation, connection, random, length);
        }
        double[][] rates = new double[connections.size()][ROUNDS];
        for (int round = 0; round < ROUNDS; round++) {
            for (int i = 0; i < connections.size(); i++) {
                rates[i][round] = rate(operation, connections.get(i), random, length.dividedBy(ROUNDS));
            }
        }
        return Stream.of(rates).mapToDouble(Race::median).toArray();
    }

    static double median(double[] values) {
        return Arrays.stream(values).sorted().toArray()[values.length / 2];
    }

    private static double rate(Operation operation, Connection connection, SplittableRandom random, Duration time)
            throws SQLException {
        long start = System.nanoTime();
        long count = 0;
        long elapsed = 0;
        for (; elapsed < time.toNanos(); elapsed = System.nanoTime() - start) {
            operation.run(connection, random);
            count++;
        }
        return count * 1e9 / elapsed;
    }
}
