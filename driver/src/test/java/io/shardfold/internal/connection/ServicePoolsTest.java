package io.shardfold.internal.connection;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Fault;
import io.shardfold.harness.Jdbc;
import io.shardfold.harness.TestCluster;
import io.shardfold.internal.core.Settings;
import io.shardfold.internal.metadata.Node;
import java.sql.SQLException;
import java.util.Properties;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Recovery reaches a server only through its pool, so no lost connection may leave that unusable. */
class ServicePoolsTest {
    @ParameterizedTest
    @ValueSource(strings = {"SET ROLE NONE", "SHOW TRANSACTION ISOLATION LEVEL"})
    void aPoolWorksAfterLosingItsFirstConnectionDuringSetUp(String step) throws SQLException {
        ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
        try (TestCluster cluster =
                TestCluster.builder().nodes(1).unattached().proxied().start()) {
            Properties none = new Properties();
            Endpoint endpoint = Endpoint.of(cluster.home().url(), none, Settings.of(none));
            Fault fault = cluster.home().proxy().cutBefore(step);
            try (Watchdog watchdog = new Watchdog(endpoint, timer);
                    ServicePools pools =
                            new ServicePools(endpoint, watchdog, timer, Executors.defaultThreadFactory())) {
                String answer = pools.with(Node.HOME, home -> Jdbc.value(home, "SHOW transaction_isolation"));

                assertThat(fault.reached()).isTrue();
                assertThat(answer).isEqualTo("read committed");
            }
        } finally {
            timer.shutdownNow();
        }
    }
}
