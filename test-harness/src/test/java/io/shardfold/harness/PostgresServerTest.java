package io.shardfold.harness;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PostgresServerTest {
    @Test
    void demandsItsPasswordAndTlsAndSurvivesACrash(@TempDir Path folder) throws Exception {
        ServerOptions options =
                ServerOptions.defaults().withPassword("s&cret").withTls().withSetting("work_mem", "7MB");
        String url;
        try (PostgresServer server = PostgresServer.create(options)) {
            url = server.url("postgres");
            server.execute("CREATE TABLE t AS SELECT current_setting('work_mem')");
            server.crash();
            server.start();

            Path authority = Files.writeString(folder.resolve("root.crt"), server.certificate());
            try (Connection verified =
                    DriverManager.getConnection(url + "&sslmode=verify-full&sslrootcert=" + authority)) {
                assertThat(Jdbc.value(verified, "TABLE t")).isEqualTo("7MB");
            }
            assertThat(server.log()).contains("automatic recovery");
            assertThatThrownBy(() -> DriverManager.getConnection(url + "&sslmode=disable"))
                    .hasMessageContaining("pg_hba");
            assertThatThrownBy(() -> DriverManager.getConnection(url + "&password=no"))
                    .hasMessageContaining("password");
        }
        assertThatThrownBy(() -> DriverManager.getConnection(url)).hasMessageContaining("refused");
    }

    @Test
    void closingAClusterDropsItsDatabasesAndRolesDespitePreparedTransactions() throws SQLException {
        TestCluster cluster = TestCluster.builder().nodes(0).unattached().start();
        String role = cluster.createRole("LOGIN");
        Database home = cluster.home();
        home.execute("BEGIN", "CREATE TABLE t ()", "PREPARE TRANSACTION '" + home.name() + "'");
        cluster.close();
        try (Connection server = home.server().connect("postgres")) {
            assertThat(Jdbc.rows(server, "SELECT 1 FROM pg_database WHERE datname = ?", home.name()))
                    .isEmpty();
            assertThat(Jdbc.rows(server, "SELECT 1 FROM pg_roles WHERE rolname = ?", role))
                    .isEmpty();
        }
    }
}
