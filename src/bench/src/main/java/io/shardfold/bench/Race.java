package io.shardfold.bench;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** Times one operation on several contenders. They take turns in short rounds, so that noise falls on all alike. */
record Race(Duration length) {
    private static final int ROUNDS = 21;

    interface Lap<T> {
        void run(T contender, SplittableRandom random) throws SQLException;
    }

    /** The median operations a second on each connection. */
    double[] rates(Operation operation, List<Connection> connections) throws SQLException {
        return ratesOn(operation::run, connections);
    }

    <T> double[] ratesOn(Lap<T> lap, List<T> contenders) throws SQLException {
        SplittableRandom random = new SplittableRandom(1);
        for (T contender : contenders) {
            rate(lap, contender, random, length);
        }
        double[][] rates = new double[contenders.size()][ROUNDS];
        for (int round = 0; round < ROUNDS; round++) {
            for (int i = 0; i < contenders.size(); i++) {
                rates[i][round] = rate(lap, contenders.get(i), random, length.dividedBy(ROUNDS));
            }
        }
        return Stream.of(rates).mapToDouble(Race::median).toArray();
    }

    static double median(double[] values) {
        return Arrays.stream(values).sorted().toArray()[values.length / 2];
    }

    private static <T> double rate(Lap<T> lap, T contender, SplittableRandom random, Duration time)
            throws SQLException {
        long start = System.nanoTime();
        long count = 0;
        long elapsed = 0;
        for (; elapsed < time.toNanos(); elapsed = System.nanoTime() - start) {
            lap.run(contender, random);
            count++;
        }
        return count * 1e9 / elapsed;
    }
}
