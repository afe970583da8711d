package io.shardfold.query;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.ResultTypes;
import io.shardfold.harness.Jdbc;
import io.shardfold.harness.Oracle;
import io.shardfold.harness.Outcome;
import io.shardfold.harness.TestCluster;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Properties;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Random queries must give what one PostgreSQL gives, with no refusal: with the constraint rules on and off, and with
 * every stage repartitioned that can be. Each seed has a schema of its own. {@code -Dseeds=40 -Dqueries=500} runs 20,000.
 */
class RandomQueriesTest {
    private static final int QUERIES = Integer.getInteger("queries", 150);

    static LongStream seeds() {
        long first = Long.getLong("firstSeed", 1);
        return LongStream.range(first, first + Long.getLong("seeds", 2));
    }

    @Timeout(600)
    @ParameterizedTest
    @MethodSource("seeds")
    void agreeWithOneServer(long seed) throws SQLException {
        Properties rulesOff = new Properties();
        rulesOff.setProperty("shardfold.constraintRules", "false");
        Properties divideAll = new Properties();
        divideAll.setProperty("shardfold.repartitionBytes", "0");
        try (TestCluster cluster = TestCluster.start();
                Connection repartitioning = cluster.connect(divideAll);
                Connection withoutRules = cluster.connect(rulesOff)) {
            Oracle oracle = cluster.oracle();
            oracle.execute(RandomSchema.statements(seed));
            RandomQueries queries = new RandomQueries(seed);
            List<String> wrong = new ArrayList<>();
            for (int i = 0; i < QUERIES; i++) {
                String sql = queries.next();
                Outcome right = Outcome.of(oracle.plain(), sql);
                assertThat(right).as(sql).isNotInstanceOf(Outcome.Failure.class);
                for (Connection sharded : List.of(oracle.sharded(), withoutRules, repartitioning)) {
                    Outcome.of(sharded, sql)
                            .differenceFrom(right)
                            .ifPresent(difference -> wrong.add(sql + "\n" + difference));
                }
                if (wrong.isEmpty()) {
                    String last = ResultTypes.lastStep(Jdbc.rows(oracle.sharded(), "EXPLAIN " + sql))
                            .orElseThrow();
                    assertThat(ResultTypes.of(oracle.plain(), last))
                            .as(sql)
                            .isEqualTo(ResultTypes.of(oracle.plain(), sql));
                }
            }
            wrong.sort(Comparator.comparingInt(String::length));
            assertThat(wrong.stream().distinct().limit(3))
                    .as("the shortest of %d", wrong.size())
                    .isEmpty();
        }
    }
}
