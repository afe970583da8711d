package com.example.notes;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.MeterRegistry;
import io.shardfold.harness.TestCluster;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;

@SpringBootTest
@DirtiesContext
class NotesTest {
    private static TestCluster cluster;

    @DynamicPropertySource
    static void url(DynamicPropertyRegistry properties) throws SQLException {
        cluster = TestCluster.start();
        properties.add("spring.datasource.url", cluster::url);
    }

    @AfterAll
    static void stop() throws SQLException {
        cluster.close();
    }

    @Test
    void startsMigratesRunsAndCounts(@Autowired Notes notes, @Autowired MeterRegistry meters) {
        List<Long> ids = Stream.of("ann", "bob", "cyd", "dee", "ann")
                .map(author -> notes.add(author, "by " + author))
                .toList();

        assertThat(ids).containsExactly(1L, 2L, 3L, 4L, 5L);
        assertThat(notes.by("ann")).containsExactly("by ann", "by ann");
        assertThat(notes.latest(3)).containsExactly("by ann", "by dee", "by cyd");
        assertThat(meters.get("shardfold.statements")
                        .tag("route", "routed")
                        .functionTimer()
                        .count())
                .isEqualTo(6);
    }
}
