package io.shardfold.internal.session;

import static io.shardfold.harness.Jdbc.execute;
import static io.shardfold.harness.Jdbc.rows;
import static io.shardfold.harness.Jdbc.value;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardfold.harness.Await;
import io.shardfold.harness.Database;
import io.shardfold.harness.ServerOptions;
import io.shardfold.harness.TestCluster;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Properties;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Servers whose configuration files disagree. */
class ConfiguredSettingsTest {
    private static final String SIMILAR = "SELECT count(*) FROM streets WHERE name % 'harbour road'";

    private static TestCluster cluster;
    private static Database home;
    private static Database node;

    @BeforeAll
    static void start() throws SQLException {
        cluster = TestCluster.builder()
                .nodes(1)
                .ownServers(ServerOptions.defaults())
                .start();
        home = cluster.home();
        node = cluster.node(0);
        cluster.execute(
                "CREATE EXTENSION pg_trgm",
                "CREATE TABLE streets (id int PRIMARY KEY, name text)",
                "SELECT create_distributed_table('streets', 'id')",
                "INSERT INTO streets VALUES (1, 'harbour road'), (2, 'harbor road'), (3, 'harbour lane')",
                "GRANT SELECT ON streets TO PUBLIC");
    }

    @AfterAll
    static void stop() throws SQLException {
        cluster.close();
    }

    @AfterEach
    void forget() throws SQLException {
        for (Database server : List.of(home, node)) {
            reload(server, "ALTER SYSTEM RESET ALL");
        }
    }

    /** Before PostgreSQL 17, ALTER SYSTEM takes only the custom settings that its session knows. */
    private static void configure(Database server, String name, String value) throws SQLException {
        String assignment = "SET %s = '%s'".formatted(name, value);
        reload(server, assignment, "ALTER SYSTEM " + assignment);
    }

    private static void reload(Database server, String... changes) throws SQLException {
        String loaded = server.value("SELECT pg_conf_load_time()");
        server.execute(changes);
        server.execute("SELECT pg_reload_conf()");
        Await.until("the reload", () -> !loaded.equals(server.value("SELECT pg_conf_load_time()")));
    }

    /** What the node itself has, whatever the planner makes of {@code current_setting}. */
    private static String onNode(Connection connection, String name) throws SQLException {
        return value(connection, "SELECT result FROM run_command_on_workers(?)", "SHOW " + name);
    }

    @Test
    void homesConfigurationReachesTheNodes() throws SQLException {
        configure(home, "quote_all_identifiers", "on");
        configure(home, "pg_trgm.similarity_threshold", "0.9");
        configure(home, "town.name", "Hull");
        try (Connection connection = cluster.connect()) {
            assertThat(value(connection, SIMILAR)).isEqualTo("1");
            assertThat(
                            value(
                                    connection,
                                    "SELECT quote_ident(left(name, 4)) || current_setting('town.name') FROM streets WHERE id = 1"))
                    .isEqualTo("\"harb\"Hull");
        }
    }

    @Test
    void homesDefaultsOverrideTheNodesEvenAfterAReload() throws SQLException {
        configure(node, "pg_trgm.similarity_threshold", "0.9");
        try (Connection connection = cluster.connect()) {
            assertThat(value(connection, SIMILAR)).isEqualTo("3");
            configure(node, "quote_all_identifiers", "on");
            assertThat(value(connection, "SELECT quote_ident(left(name, 4)) FROM streets WHERE id = 1"))
                    .isEqualTo("harb");
        }
    }

    @Test
    void reloadOfHomeReachesAnOpenSession() throws SQLException {
        try (Connection connection = cluster.connect()) {
            assertThat(value(connection, SIMILAR)).isEqualTo("3");
            configure(home, "pg_trgm.similarity_threshold", "0.9");
            Await.until("the new threshold", () -> value(connection, SIMILAR).equals("1"));
        }
    }

    @Test
    void sideConnectionsHaveTheSessionsSettings() throws SQLException {
        configure(home, "xmlbinary", "hex");
        try (Connection connection = cluster.connect()) {
            execute(connection, "SET town.name = 'Goole'");
            assertThat(onNode(connection, "xmlbinary")).isEqualTo("hex");
            assertThat(onNode(connection, "town.name")).isEqualTo("Goole");
        }
    }

    @Test
    void nodeKeepsItsTuningUnlessTheSessionChoosesAnother() throws SQLException {
        configure(home, "work_mem", "5MB");
        configure(node, "work_mem", "7MB");
        try (Connection connection = cluster.connect()) {
            assertThat(onNode(connection, "work_mem")).isEqualTo("7MB");
            String read = "SELECT current_setting('%s') FROM streets WHERE id = 1";
            assertThat(value(connection, read.formatted("row_security"))).isEqualTo("on");
            assertThat(value(connection, read.formatted("work_mem"))).isEqualTo("5MB");
            execute(connection, "SET work_mem = '9MB'");
            assertThat(onNode(connection, "work_mem")).isEqualTo("9MB");
        }
    }

    @Test
    void valueThatANodeLacksIsRefused() throws SQLException {
        home.execute("CREATE TEXT SEARCH CONFIGURATION public.only_home (COPY = simple)");
        try (Connection connection = cluster.connect()) {
            execute(connection, "SET default_text_search_config = only_home");
            assertRefused(connection, "default_text_search_config");
            execute(connection, "RESET default_text_search_config");
            assertThat(value(connection, SIMILAR)).isEqualTo("3");
        } finally {
            home.execute("DROP TEXT SEARCH CONFIGURATION public.only_home");
        }
    }

    @Test
    void settingForSuperusersFollowsOrIsRefused() throws SQLException {
        Properties login = new Properties();
        login.setProperty("user", cluster.createRole("LOGIN"));
        configure(home, "plpgsql.variable_conflict", "use_column");
        try (Connection superuser = cluster.connect();
                Connection plain = cluster.connect(login)) {
            assertThat(onNode(superuser, "plpgsql.variable_conflict")).isEqualTo("use_column");
            assertRefused(plain, "plpgsql.variable_conflict");
        }
        configure(node, "plpgsql.variable_conflict", "use_column");
        try (Connection plain = cluster.connect(login)) {
            assertThat(value(plain, SIMILAR)).isEqualTo("3");
        }
    }

    @Test
    void customSettingThatOnlyANodeHasIsRefused() throws SQLException {
        configure(node, "town.mayor", "Ann");
        try (Connection connection = cluster.connect()) {
            assertThatThrownBy(() -> rows(connection, "SELECT current_setting('town.mayor', true) FROM streets"))
                    .hasFieldOrPropertyWithValue("SQLState", "0A001")
                    .hasMessageContaining("town.mayor");
        }
    }

    private static void assertRefused(Connection connection, String setting) {
        assertThatThrownBy(() -> rows(connection, SIMILAR))
                .hasFieldOrPropertyWithValue("SQLState", "0A001")
                .hasMessageContainingAll("node 1", setting);
    }
}
