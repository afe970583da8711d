package com.example.helpdesk;

import io.shardfold.harness.TestCluster;
import java.sql.SQLException;
import org.junit.jupiter.api.AfterAll;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;

class OnePostgresTest extends HelpdeskScenarios {
    private static TestCluster cluster;

    @DynamicPropertySource
    static void url(DynamicPropertyRegistry properties) throws SQLException {
        cluster = TestCluster.builder().nodes(0).unattached().start();
        properties.add("spring.datasource.url", cluster.home()::url);
    }

    @AfterAll
    static void stop() throws SQLException {
        cluster.close();
    }
}
