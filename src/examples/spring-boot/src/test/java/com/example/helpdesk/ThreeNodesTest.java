package com.example.helpdesk;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Database;
import io.shardfold.harness.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.flywaydb.core.Flyway;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;

/** Shards a database that is at the first migration, so that the application runs the second on the cluster. */
class ThreeNodesTest extends HelpdeskScenarios {
    private static TestCluster cluster;

    @DynamicPropertySource
    static void url(DynamicPropertyRegistry properties) throws IOException, SQLException {
        cluster = TestCluster.builder().proxied().start();
        Flyway.configure()
                .dataSource(cluster.url(), null, null)
                .target("1")
                .load()
                .migrate();
        cluster.execute(Files.readString(Path.of("shard.sql")));
        properties.add("spring.datasource.url", cluster::url);
    }

    @AfterAll
    static void stop() throws SQLException {
        cluster.close();
    }

    @Test
    void theRowsAreOnTheNodes() throws SQLException {
        List<String> founders = new ArrayList<>();
        for (Database node : cluster.nodes()) {
            founders.addAll(node.rows("SELECT tenant_id FROM customer WHERE name = 'founder'"));
        }
        assertThat(founders).containsExactlyInAnyOrder("1", "2", "3", "4", "5", "6");
    }

    @Test
    void aTenantsTransactionKeepsToItsNodeAndNamesItForFree() {
        long ticket = open(2, "low", "mine");
        Runnable work = () -> {
            helpdesk.inbox();
            helpdesk.close(ticket);
        };
        Tenant.run(2, work);
        cluster.resetTraffic();

        Tenant.run(2, work);

        assertThat(cluster.roundTrips()).filteredOn(trips -> trips > 0).hasSize(1);
        assertThat(cluster.home().proxy().statements()).isEmpty();
    }
}
