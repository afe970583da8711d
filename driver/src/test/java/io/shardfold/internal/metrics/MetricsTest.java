package io.shardfold.internal.metrics;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.shardfold.ShardfoldMetrics;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.lang.management.ManagementFactory;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.logging.Level;
import java.util.logging.Logger;
import javax.management.ObjectName;
import javax.management.openmbean.CompositeData;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;

@ShardfoldTest
class MetricsTest {
    private static TestCluster cluster;

    @BeforeAll
    static void createTables(TestCluster shared) throws SQLException {
        cluster = shared;
        cluster.execute(
                "CREATE TABLE hits (k int, n int)",
                "SELECT create_distributed_table('hits', 'k')",
                "INSERT INTO hits SELECT i, i FROM generate_series(1, 20) i");
    }

    @ParameterizedTest
    @org.junit.jupiter.params.provider.CsvSource(delimiter = '|', textBlock = """
            home    | SELECT 1
            routed  | SELECT n FROM hits WHERE k = 1
            routed  | UPDATE hits SET n = n WHERE k = 1
            fan-out | SELECT count(*) FROM hits
            fan-out | UPDATE hits SET n = n
            staged  | SELECT count(*) FROM hits a JOIN hits b ON a.n = b.n
            utility | ANALYZE hits""")
    void countsEachRoute(String route, String sql) throws SQLException {
        MeterRegistry registry = new SimpleMeterRegistry();
        new ShardfoldMetrics().bindTo(registry);
        var timer = registry.get("shardfold.statements").tag("route", route).functionTimer();
        double before = timer.count();

        cluster.execute(sql);

        assertThat(timer.count()).isEqualTo(before + 1);
    }

    @Test
    void listsWhatFansOutMostThroughJmx() throws Exception {
        Metrics.JVM.clearFanOuts();
        cluster.execute(
                "SELECT max(n) FROM hits",
                "SELECT k FROM hits WHERE n = 1",
                "SELECT k\n  FROM hits WHERE n = 2",
                "SELECT n FROM hits WHERE k = 1");

        CompositeData[] top = (CompositeData[])
                ManagementFactory.getPlatformMBeanServer().getAttribute(new ObjectName(Metrics.JMX_NAME), "TopFanOuts");

        assertThat(top)
                .extracting(row -> row.get("calls") + " " + row.get("nodes") + " " + row.get("name"))
                .containsExactly("2 6 SELECT k FROM hits WHERE n = ?", "1 3 SELECT max(n) FROM hits");
    }

    @Test
    void logsStatementsWithoutTheirValues() throws SQLException {
        Logger logger = Logger.getLogger("io.shardfold.statements");
        List<String> lines = new ArrayList<>();
        logger.setLevel(Level.FINE);
        logger.setFilter(line -> !lines.add(line.getMessage()));
        long failures = Metrics.JVM.getFailures();
        try {
            cluster.execute("SELECT 'secret' FROM hits WHERE k = 1");
            assertThatThrownBy(() -> cluster.execute("ALTER ROLE no_such_role PASSWORD 'secret'"))
                    .isInstanceOf(SQLException.class);
        } finally {
            logger.setLevel(null);
            logger.setFilter(null);
        }

        assertThat(lines).hasSize(2);
        assertThat(lines.get(0)).startsWith("routed").endsWith("SELECT ? FROM hits WHERE k = ?");
        assertThat(lines.get(1)).isEqualTo("failed with 42704: ALTER ROLE no_such_role PASSWORD ?");
        assertThat(Metrics.JVM.getFailures()).isEqualTo(failures + 1);
    }
}
