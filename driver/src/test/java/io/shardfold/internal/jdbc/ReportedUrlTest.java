package io.shardfold.internal.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardfold.ShardfoldDataSource;
import io.shardfold.ShardfoldDriver;
import io.shardfold.harness.Jdbc;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.Properties;
import org.junit.jupiter.api.Test;

@ShardfoldTest
class ReportedUrlTest {
    @Test
    void itLooksLikePostgresAndLeadsBackToTheCluster(TestCluster cluster) throws SQLException {
        cluster.execute(
                "CREATE TABLE t (k int)",
                "SELECT create_distributed_table('t', 'k')",
                "INSERT INTO t SELECT generate_series(1, 9)");
        String url;
        try (Connection first = cluster.connect()) {
            url = first.getMetaData().getURL();
        }
        assertThat(url).startsWith("jdbc:postgresql://");
        assertThat(DriverManager.getDriver(url)).isInstanceOf(ShardfoldDriver.class);
        assertThat(DriverManager.getDriver(cluster.plain().url())).isInstanceOf(org.postgresql.Driver.class);

        ShardfoldDataSource source = new ShardfoldDataSource();
        source.setUrl(url);
        try (Connection again = DriverManager.getConnection(url);
                Connection extended = DriverManager.getConnection(url + "&ApplicationName=tool");
                Connection sourced = source.getConnection()) {
            assertThat(again.getMetaData().getURL()).isEqualTo(url);
            assertThat(Jdbc.value(extended, "SHOW application_name")).isEqualTo("tool");
            for (Connection connection : List.of(again, extended, sourced)) {
                assertThat(Jdbc.value(connection, "SELECT count(*) FROM t")).isEqualTo("9");
            }
        }
        assertThatThrownBy(() -> new org.postgresql.Driver().connect(url, new Properties()))
                .hasMessageContaining("shardfold");
    }
}
