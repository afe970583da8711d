package io.shardfold.routine;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Oracle;
import io.shardfold.harness.Outcome;
import io.shardfold.harness.TestCluster;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Random PL/pgSQL must do what it does on one PostgreSQL. {@code -DfirstSeed=2 -Dprograms=1000} runs others. */
class RandomRoutinesTest {
    @Test
    void agreeWithOneServer() throws SQLException {
        try (TestCluster cluster = TestCluster.start()) {
            Oracle oracle = cluster.oracle();
            oracle.execute(RandomPrograms.SCHEMA);
            RandomPrograms programs = new RandomPrograms(Long.getLong("firstSeed", 1));
            for (int i = Integer.getInteger("programs", 40); i > 0; i--) {
                String program = programs.next();
                assertThat(oracle.assertSame(program)).as(program).isInstanceOf(Outcome.Count.class);
                for (String state : List.of("DELETE FROM trace RETURNING *", "TABLE stock", "TABLE tally")) {
                    assertThat(Outcome.of(oracle.sharded(), state).differenceFrom(Outcome.of(oracle.plain(), state)))
                            .as(program)
                            .isEmpty();
                }
            }
        }
    }
}
