package io.shardfold.internal.admin;

import static io.shardfold.internal.admin.Failures.assertFails;
import static io.shardfold.internal.admin.Failures.at;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Database;
import io.shardfold.harness.Jdbc;
import io.shardfold.harness.ServerOptions;
import io.shardfold.harness.TestCluster;
import io.shardfold.harness.WireProxy;
import java.sql.Connection;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;

class NodesTest {
    @Test
    void aFailedFirstCallLeavesNoCatalog() throws SQLException {
        try (TestCluster cluster = TestCluster.builder().nodes(1).unattached().start()) {
            cluster.execute("CREATE TABLE t (k int)");
            assertFails(() -> cluster.execute("SELECT create_distributed_table('t', 'absent')"), "42703", "absent");
            assertFails(() -> cluster.execute("SELECT shardfold_rebalance()"), "55000", "shardfold_add_node");
            assertFails(() -> add(cluster, at(cluster.home())), "42710", "is the home database");
            assertFails(() -> add(cluster, "'db/x?password=secret', 5432"), "22023", "not a host name");
            assertFails(() -> add(cluster, "NULL, 5432"), "22004", "host");
            Database node = cluster.node(0);
            assertFails(
                    () -> add(cluster, "'%s', %d, 'absent'".formatted(node.host(), node.port())), "08006", "absent");
            assertFails(
                    () -> cluster.execute(
                            "SELECT shardfold_add_node(%s) FROM generate_series(1, 2)".formatted(at(node))),
                    "42710",
                    "already node 1");
            try (WireProxy alias = WireProxy.to(node.host(), node.port())) {
                assertFails(
                        () -> add(cluster, at(node) + "), shardfold_add_node(" + through(alias, node)),
                        "42710",
                        "already a node");
            }

            assertThat(cluster.home().value("SELECT to_regnamespace('shardfold') IS NULL"))
                    .isEqualTo("t");
            assertThat(node.value("SELECT to_regnamespace('shardfold') IS NULL"))
                    .isEqualTo("t");

            cluster.execute("CREATE FUNCTION create_reference_table(text) RETURNS text RETURN 'stand-in'");
            assertThat(cluster.value("SELECT create_reference_table('t')")).isEqualTo("stand-in");
        }
    }

    @Test
    void aDatabaseThatDoesNotFitIsRefused() throws SQLException {
        try (TestCluster cluster = TestCluster.builder().nodes(1).start();
                TestCluster other = TestCluster.builder().nodes(1).start()) {
            assertFails(() -> add(cluster, at(cluster.node(0))), "42710", "already node 1");
            try (WireProxy alias =
                    WireProxy.to(cluster.node(0).host(), cluster.node(0).port())) {
                assertFails(() -> add(cluster, through(alias, cluster.node(0))), "42710", "already node 1");
            }
            assertFails(() -> add(cluster, at(other.node(0))), "42710", "another cluster");
            assertFails(() -> add(cluster, at(other.home())), "42710", "another cluster");

            Database odd = cluster.newDatabase();
            recreate(odd, "ENCODING 'LATIN1' LOCALE 'C'");
            assertFails(() -> add(cluster, at(odd)), "55000", "encoding LATIN1");
            recreate(odd, "ENCODING 'UTF8' LOCALE 'POSIX'");
            assertFails(() -> add(cluster, at(odd)), "55000", "collation");

            Database used = cluster.newDatabase();
            used.execute("CREATE TABLE t (k int)");
            cluster.execute("CREATE TABLE t (k int)", "SELECT create_distributed_table('t', 'k')");
            assertFails(() -> add(cluster, at(used)), "55000", "already has a table public.t");
        }
    }

    @Test
    void aServerThatCannotPrepareIsRefused() throws SQLException {
        ServerOptions stock = ServerOptions.defaults().withSetting("max_prepared_transactions", "0");
        try (TestCluster cluster =
                TestCluster.builder().nodes(0).unattached().ownServers(stock).start()) {
            cluster.home().execute("CREATE DATABASE second");
            assertFails(
                    () -> add(
                            cluster,
                            "'%s', %d, 'second'"
                                    .formatted(
                                            cluster.home().host(),
                                            cluster.home().port())),
                    "55000",
                    "max_prepared_transactions");
        }
    }

    @Test
    void aLateNodeGetsSchemaAndReferenceRowsButNoBuckets() throws SQLException {
        try (TestCluster cluster = TestCluster.builder().nodes(2).start()) {
            assertThat(cluster.rows("SELECT buckets FROM shardfold.nodes")).containsExactly("2048", "2048");
            String reader = cluster.createRole("");
            cluster.execute(
                    "CREATE TABLE r (id int PRIMARY KEY); INSERT INTO r VALUES (1), (2)",
                    "CREATE TABLE t (k int, r int REFERENCES r); GRANT SELECT ON t TO " + reader,
                    "SELECT create_reference_table('r'), create_distributed_table('t', 'k')");
            Database late = cluster.newDatabase();

            assertThat(cluster.value("SELECT shardfold_add_node(%s)".formatted(at(late))))
                    .isEqualTo("3");
            cluster.execute("INSERT INTO r VALUES (3)");

            assertThat(cluster.rows("SELECT buckets FROM shardfold.nodes")).containsExactly("2048", "2048", "0");
            assertThat(late.value("SELECT count(*) FROM r")).isEqualTo("3");
            assertThat(late.value("SELECT has_table_privilege('%s', 't', 'SELECT')".formatted(reader)))
                    .isEqualTo("t");
            assertThat(cluster.rows("SELECT * FROM shardfold_verify()")).isEmpty();
        }
    }

    @Test
    void aNodeIsDrainedRemovedAndAddedAgain() throws SQLException {
        try (TestCluster cluster = TestCluster.builder().nodes(2).proxied().start()) {
            cluster.execute(
                    "CREATE TABLE t (k int); INSERT INTO t SELECT generate_series(1, 500)",
                    "CREATE TABLE r (id int); INSERT INTO r VALUES (1)",
                    "SELECT create_distributed_table('t', 'k'), create_reference_table('r')");
            Database leaving = cluster.node(0);
            assertFails(
                    () -> cluster.execute("SELECT shardfold_remove_node(%s)".formatted(at(leaving))),
                    "55006",
                    "shardfold_drain_node");

            cluster.execute("SELECT shardfold_drain_node(%s)".formatted(at(leaving)));
            assertThat(cluster.rows("SELECT * FROM shardfold_rebalance_plan()")).isEmpty();
            assertThat(cluster.rows("SELECT state, buckets FROM shardfold_node_sizes()"))
                    .containsExactly("drained|0", "active|4096");
            assertFails(
                    () -> cluster.execute("SELECT shardfold_drain_node(%s)".formatted(at(cluster.node(1)))),
                    "55000",
                    "can take buckets");

            leaving.proxy().refuseConnections(true);
            leaving.proxy().cutAll();
            assertThat(cluster.rows("SELECT state FROM shardfold_node_sizes()"))
                    .containsExactly("unreachable", "active");
            assertThat(cluster.rows("SELECT kind, node_id FROM shardfold_verify()"))
                    .containsExactly("node|1");
            cluster.execute("SELECT shardfold_remove_node(%s)".formatted(at(leaving)), "UPDATE r SET id = 2");
            assertThat(cluster.value("SELECT count(*) FROM t")).isEqualTo("500");

            leaving.proxy().refuseConnections(false);
            cluster.execute("SELECT shardfold_add_node(%s), shardfold_rebalance()".formatted(at(leaving)));
            assertThat(leaving.rows("TABLE r")).containsExactly("2");
            assertThat(Integer.parseInt(leaving.value("SELECT count(*) FROM t")))
                    .isBetween(200, 300);
            assertThat(cluster.rows("SELECT * FROM shardfold_verify()")).isEmpty();
        }
    }

    @Test
    void openConnectionsFollowANodeToItsNewAddress() throws SQLException {
        try (TestCluster cluster = TestCluster.builder().nodes(2).proxied().start();
                Connection client = cluster.connect()) {
            Jdbc.execute(
                    client,
                    "CREATE TABLE t (k int)",
                    "SELECT create_distributed_table('t', 'k')",
                    "INSERT INTO t SELECT generate_series(1, 100)");
            Database node = cluster.node(0);
            node.proxy().refuseConnections(true);
            node.proxy().cutAll();

            assertFails(
                    () -> cluster.execute("SELECT shardfold_update_node(1, %s)".formatted(at(cluster.node(1)))),
                    "55000",
                    "is not node 1");
            cluster.execute("SELECT shardfold_update_node(1, '%s', %d)"
                    .formatted(node.server().host(), node.server().port()));

            assertThat(Jdbc.value(client, "SELECT count(*) FROM t")).isEqualTo("100");
        }
    }

    private static void add(TestCluster cluster, String arguments) throws SQLException {
        cluster.execute("SELECT shardfold_add_node(" + arguments + ")");
    }

    private static String through(WireProxy alias, Database database) {
        return "'%s', %d, '%s'".formatted(alias.host(), alias.port(), database.name());
    }

    private static void recreate(Database database, String options) throws SQLException {
        database.server().execute("DROP DATABASE " + database.name() + " WITH (FORCE)");
        database.server().execute("CREATE DATABASE " + database.name() + " TEMPLATE template0 " + options);
    }
}
