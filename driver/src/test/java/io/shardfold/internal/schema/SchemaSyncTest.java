package io.shardfold.internal.schema;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardfold.harness.Database;
import io.shardfold.harness.Jdbc;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import io.shardfold.internal.metadata.SqlFile;
import io.shardfold.internal.schema.blueprint.SchemaSql;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

@ShardfoldTest
class SchemaSyncTest {
    private static final String DISTRIBUTE = """
            SELECT create_reference_table('land'), create_distributed_table('"Odd.Schema"."Cus;tomer"', 'Ten ant'),
                create_distributed_table('orders', 'Ten ant'), create_distributed_table('visit', 'Ten ant')""";

    /** The owner makes a node's copy, and so is the grantor of all privileges there. */
    @Test
    void aRevokeThatANodeWouldPassOverIsRefused() throws SQLException {
        try (TestCluster cluster = TestCluster.builder().nodes(1).start()) {
            String deputy = cluster.createRole("");
            String reader = cluster.createRole("");
            String revoke = "REVOKE SELECT ON t FROM " + reader;
            cluster.execute(
                    "CREATE TABLE t (k int)",
                    "GRANT SELECT ON t TO %s WITH GRANT OPTION".formatted(deputy),
                    "SET ROLE " + deputy,
                    "GRANT SELECT ON t TO " + reader,
                    "RESET ROLE",
                    "SELECT create_distributed_table('t', 'k')");

            assertThatThrownBy(() -> cluster.execute("SET ROLE " + deputy, revoke))
                    .hasMessageContaining("another role granted it");

            cluster.execute("SELECT run_command_on_workers('%s')".formatted(revoke), "SET ROLE " + deputy, revoke);
            assertThat(cluster.rows("SELECT * FROM shardfold_verify()")).isEmpty();
        }
    }

    /** pg_dump is a second reader of the catalogs, so it shows what ours leaves out. */
    @Test
    void aNodeDumpsLikeHome() throws Exception {
        try (TestCluster cluster = TestCluster.builder().nodes(2).unattached().start()) {
            String script =
                    SqlFile.read(SchemaSyncTest.class, "every-kind.sql").replace("@reader", cluster.createRole(""));
            try (Connection home = cluster.home().connect()) {
                SchemaSql.execute(home, List.of(script.split(";\n")));
            }
            Set<String> original = dump(cluster.home());
            cluster.addNode(cluster.node(0));
            cluster.execute(DISTRIBUTE);
            cluster.addNode(cluster.node(1));

            for (Database node : cluster.nodes()) {
                Set<String> copy = dump(node);
                assertThat(original)
                        .filteredOn(statement -> !copy.contains(statement))
                        .as(
                                "only local objects, sequences' ranges, the widened key and the reference table's trigger differ")
                        .allMatch(
                                statement -> statement.matches(
                                        "(?s).*(public\\.note|SEQUENCE|orders_customer_fkey|TRIGGER keep BEFORE INSERT ON public.land).*"));
                assertThat(node.rows("SELECT code, twice FROM land ORDER BY 1")).containsExactly("ch|82", "de|714");
            }
            assertThat(Drift.of(cluster, cluster.nodes())).isEmpty();

            cluster.execute("SELECT undistribute_table('orders', cascade_via_foreign_keys => true)");
            assertThat(Drift.of(cluster, cluster.nodes())).isEmpty();
        }
    }

    @Test
    void aTableThatANodeAlreadyHasIsNotTakenOver(TestCluster cluster) throws SQLException {
        cluster.node(1).execute("CREATE TABLE t (k int)");
        cluster.execute("CREATE TABLE t (k int)");
        assertThatThrownBy(() -> cluster.execute("SELECT create_distributed_table('t', 'k')"))
                .hasMessageContaining("already exists");
        assertThat(cluster.node(0).value("SELECT to_regclass('t') IS NULL")).isEqualTo("t");
    }

    @Test
    void aTableRenamedBehindTheDriversBackKeepsItsRows(TestCluster cluster) throws SQLException {
        cluster.execute(
                "CREATE TABLE t AS SELECT generate_series(1, 30) k",
                "SELECT create_distributed_table('t', 'k')",
                "CREATE TABLE other (k int)");
        cluster.home().execute("ALTER TABLE t RENAME TO u");
        assertThatThrownBy(() -> cluster.execute("SELECT create_distributed_table('other', 'k')"))
                .hasMessageContaining("home does not know");
        assertThat(cluster.node(0).rows("TABLE t")).isNotEmpty();
    }

    @Test
    void verifyReportsWhatANodeHasOfItsOwnIfItAffectsRows(TestCluster cluster) throws SQLException {
        cluster.execute("CREATE TABLE t (k int, a int)", "SELECT create_distributed_table('t', 'k')");
        cluster.node(0).execute("CREATE INDEX harmless ON t (a)", "CREATE VIEW harmless_too AS TABLE t");
        assertThat(cluster.rows("SELECT * FROM shardfold_verify()")).isEmpty();
        cluster.node(0).execute("CREATE UNIQUE INDEX strict ON t (a)", "ALTER TABLE t ADD extra int");
        assertThat(String.join("\n", cluster.rows("SELECT * FROM shardfold_verify()")))
                .contains("strict", "extra")
                .doesNotContain("harmless");
    }

    @Test
    void guardsStopClientsThatBypassTheDriver(TestCluster cluster) throws SQLException {
        cluster.execute(
                "CREATE TABLE t (k int)",
                "CREATE TABLE r (k int)",
                "SELECT create_distributed_table('t', 'k')",
                "SELECT create_reference_table('r')");
        assertThatThrownBy(() -> cluster.home().execute("INSERT INTO t VALUES (1)"))
                .hasMessageContaining("not on this server");
        assertThatThrownBy(() -> cluster.node(0).execute("INSERT INTO t SELECT generate_series(1, 50)"))
                .hasMessageContaining("shardfold_bucket");
        cluster.node(0).execute("INSERT INTO t VALUES (NULL)");
        assertThatThrownBy(() -> cluster.node(1).execute("INSERT INTO t VALUES (NULL)"))
                .hasMessageContaining("shardfold_bucket");
        assertThatThrownBy(() -> cluster.node(0).execute("DELETE FROM r")).hasMessageContaining("only a copy");
        assertThat(cluster.home().value("SELECT pg_relation_size('t')")).isEqualTo("0");
    }

    @Test
    void rolesAreMadeOnceWhereDatabasesShareAServer() throws SQLException {
        try (TestCluster cluster = TestCluster.builder().nodes(1).start()) {
            String neighbour = cluster.home().name() + "_neighbour";
            String role = cluster.home().name() + "_role";
            cluster.execute("CREATE DATABASE " + neighbour);
            try {
                cluster.execute(
                        "SELECT shardfold_add_node('%s', %d, '%s')"
                                .formatted(cluster.home().host(), cluster.home().port(), neighbour),
                        "CREATE TABLE t (k int)",
                        "SELECT create_distributed_table('t', 'k')");
                assertThatThrownBy(() -> cluster.execute(
                                "DO $$ BEGIN CREATE ROLE %s; GRANT SELECT ON t TO %1$s; END $$".formatted(role)))
                        .hasMessageContaining("commit a new role");
                cluster.execute(
                        "DO $$ BEGIN CREATE ROLE %s; END $$".formatted(role),
                        "ALTER ROLE %s CREATEDB".formatted(role),
                        "GRANT SELECT ON t TO " + role);
                String query = "SELECT rolcreatedb FROM pg_roles WHERE rolname = '%s'".formatted(role);
                assertThat(cluster.node(0).rows(query)).containsExactly("t");
                cluster.execute("DROP OWNED BY " + role, "DROP ROLE " + role);
                assertThat(cluster.node(0).rows(query)).isEmpty();
            } finally {
                cluster.home().execute("DROP DATABASE %s WITH (FORCE)".formatted(neighbour));
            }
        }
    }

    @Test
    void aRoleThatANodeWouldLetPastPoliciesGetsNoGrant() throws SQLException {
        try (TestCluster cluster = TestCluster.builder().nodes(1).start()) {
            String role = cluster.createRole("");
            cluster.execute("CREATE TABLE t (k int)", "SELECT create_distributed_table('t', 'k')");
            cluster.node(0).execute("ALTER ROLE %s BYPASSRLS".formatted(role));
            assertThatThrownBy(() -> cluster.execute("GRANT SELECT ON t TO " + role))
                    .hasMessageContainingAll(role, "BYPASSRLS on node", "ALTER ROLE");
            cluster.execute("ALTER ROLE %s NOBYPASSRLS".formatted(role), "GRANT SELECT ON t TO " + role);
            assertThat(cluster.node(0).value("SELECT has_table_privilege('%s', 't', 'SELECT')".formatted(role)))
                    .isEqualTo("t");
        }
    }

    @Test
    void aPlainOwnerNeedsNoSuperuser() throws SQLException {
        try (TestCluster cluster = TestCluster.builder().nodes(2).unattached().start()) {
            Properties owner = new Properties();
            String role = cluster.createRole("LOGIN");
            String reader = cluster.createRole("");
            owner.setProperty("user", role);
            for (Database database : List.of(cluster.home(), cluster.node(0), cluster.node(1))) {
                database.execute("ALTER DATABASE %s OWNER TO %s".formatted(database.name(), role));
            }
            cluster.home().execute("CREATE EXTENSION pgstattuple");
            try (Connection connection = cluster.connect(owner)) {
                assertThat(Jdbc.value(connection, "SELECT current_user")).isEqualTo(role);
                for (Database node : cluster.nodes()) {
                    Jdbc.rows(connection, "SELECT shardfold_add_node(?, ?, ?)", node.host(), node.port(), node.name());
                }
                Jdbc.execute(
                        connection,
                        "CREATE TABLE t AS SELECT generate_series(1, 30) k",
                        "SELECT create_distributed_table('t', 'k')",
                        "CREATE EXTENSION citext",
                        "ALTER TABLE t ADD id serial, ADD name citext DEFAULT 'A'",
                        "ALTER TABLE t RENAME k TO key",
                        "GRANT SELECT ON t TO " + reader,
                        "CREATE INDEX CONCURRENTLY ON t (name)",
                        "VACUUM ANALYZE t");
                assertThat(Jdbc.rows(connection, "SELECT count(DISTINCT id) FROM t WHERE name = 'a'"))
                        .containsExactly("30");
            }
            assertThat(Drift.of(cluster, cluster.nodes()))
                    .hasSize(2)
                    .allMatch(line -> line.startsWith("lacks extension pgstattuple"));
        }
    }

    private static Set<String> dump(Database database) throws IOException, InterruptedException {
        Process process = new ProcessBuilder(
                        database.server().program("pg_dump").toString(),
                        "--schema-only",
                        "--exclude-schema=shardfold",
                        database.url().substring("jdbc:".length()))
                .redirectErrorStream(true)
                .start();
        String text = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertThat(process.waitFor()).as(text).isZero();
        return Arrays.stream(text.replaceAll("(?m)^(--|\\\\).*$", "")
                        .replaceAll(",\n *CONSTRAINT shardfold_bucket .*[^,\n]", "")
                        .split(";\n\n"))
                .map(String::strip)
                .collect(Collectors.toSet());
    }
}
