package io.shardfold.query;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Oracle;
import io.shardfold.harness.Outcome;
import io.shardfold.harness.WireProxy;
import java.time.Duration;
import java.util.List;

/** Makes a query count as slow, so that the driver looks for a faster form of its steps. */
record SlowRuns(Oracle oracle, WireProxy node) {
    /** Runs a query twice with a slow node, and gives what that node gets for the third run. */
    List<String> sentAfter(String query, Object... parameters) {
        node.delay(Duration.ofMillis(21));
        try {
            oracle.assertSame(query, parameters);
            oracle.assertSame(query, parameters);
        } finally {
            node.delay(Duration.ZERO);
        }
        node.reset();
        assertThat(oracle.assertSame(query, parameters)).isInstanceOf(Outcome.Rows.class);
        return node.statements();
    }
}
