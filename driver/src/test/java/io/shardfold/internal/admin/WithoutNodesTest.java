package io.shardfold.internal.admin;

import static io.shardfold.internal.admin.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Database;
import io.shardfold.harness.Jdbc;
import io.shardfold.harness.TestCluster;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A database before its first node, and after its last. */
class WithoutNodesTest {
    private static final String[] SCHEMA = {
        "CREATE TABLE plan (id int PRIMARY KEY)",
        "CREATE TABLE team (id int PRIMARY KEY, plan int REFERENCES plan, name text UNIQUE)",
        "CREATE TABLE task (team int REFERENCES team, title text)",
        "CREATE FUNCTION tasks(t int) RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM task WHERE team = t'",
        "CREATE MATERIALIZED VIEW load AS SELECT count(*) FROM task",
        "INSERT INTO plan VALUES (1)",
        "INSERT INTO team SELECT n, 1, n FROM generate_series(1, 20) n",
        "INSERT INTO task SELECT id, name FROM team"
    };

    private static final String[] DISTRIBUTION = {
        "SELECT create_reference_table('plan')",
        "SELECT create_distributed_table('team', 'id'), create_distributed_table('task', 'team', colocate_with => 'team')",
        "SELECT create_distributed_function('tasks(int)', 't')",
        "SELECT * FROM run_command_on_workers('ANALYZE')"
    };

    /** What the user has made, and anything that the driver might leave beside it. */
    private static final String OBJECTS = """
            SELECT DISTINCT pg_describe_object(classid, objid, 0) FROM pg_depend
            WHERE objid >= 16384 AND deptype <> 'i' AND pg_describe_object(classid, objid, 0) !~ 'pg_toast' ORDER BY 1""";

    @Test
    void callsTakeEffectWhenNodesAreAdded() throws SQLException {
        try (TestCluster cluster = TestCluster.builder().nodes(2).unattached().start();
                Connection client = cluster.connect()) {
            cluster.execute(SCHEMA);
            cluster.execute(DISTRIBUTION);
            cluster.execute(
                    "CREATE TABLE dropped (k int); CREATE TABLE kept (k int); CREATE TABLE renamed (old int)",
                    "SELECT shardfold_distribute('k', 'dropped', 'kept'), create_distributed_table('renamed', 'old')",
                    "DROP TABLE dropped; ALTER TABLE renamed RENAME old TO new",
                    "SELECT undistribute_table('kept')");
            assertFails(() -> cluster.execute("SELECT create_reference_table('team')"), "42P16", "already distributed");
            List<String> tables = List.of("plan|reference", "renamed|new", "task|team", "team|id");
            String listing = "SELECT table_name, coalesce(shard_key, kind) FROM shardfold.tables";
            assertThat(Jdbc.rows(client, listing)).isEqualTo(tables);
            assertThat(cluster.home().rows("SELECT count(*) FROM task")).containsExactly("20");
            assertThat(Jdbc.rows(client.getMetaData().getSchemas()))
                    .noneMatch(schema -> schema.startsWith("shardfold"));

            cluster.execute("SELECT " + add(cluster.node(0)) + ", " + add(cluster.node(1)));

            assertThat(Jdbc.rows(client, listing)).isEqualTo(tables);
            assertThat(cluster.nodes())
                    .allSatisfy(node -> assertThat(node.rows("TABLE task")).isNotEmpty());
            assertThat(Jdbc.rows(client, "SELECT count(*) FROM task")).containsExactly("20");
            assertThat(Jdbc.rows(client, "SELECT tasks(7)")).containsExactly("1");
            assertThat(Jdbc.rows(client, "SELECT * FROM shardfold_verify()")).isEmpty();
        }
    }

    @Test
    void theWayBackLeavesAPlainDatabase() throws SQLException {
        try (TestCluster cluster = TestCluster.builder().nodes(2).start();
                Connection client = cluster.connect()) {
            cluster.execute(SCHEMA);
            cluster.plain().execute(SCHEMA);
            cluster.execute(DISTRIBUTION);
            assertThat(Jdbc.rows(client, "SELECT count(*) FROM task")).containsExactly("20");

            cluster.execute("REFRESH MATERIALIZED VIEW load");

            String removal = "SELECT shardfold_remove_node(host, port, database) FROM shardfold.nodes";
            cluster.execute(
                    "SELECT undistribute_table(format('%I.%I', table_schema, table_name), true) FROM shardfold.tables");
            assertFails(() -> cluster.execute(removal), "55006", "load", "REFRESH");
            cluster.execute("REFRESH MATERIALIZED VIEW load", removal, "DROP SCHEMA shardfold CASCADE");

            assertThat(cluster.home().rows(OBJECTS)).isEqualTo(cluster.plain().rows(OBJECTS));
            cluster.home().execute("INSERT INTO plan VALUES (2)", "INSERT INTO task VALUES (1, 'last')");
            assertThat(Jdbc.rows(client, "SELECT count(*) FROM task")).containsExactly("21");
        }
    }

    private static String add(Database node) {
        return "shardfold_add_node('%s', %d, '%s')".formatted(node.host(), node.port(), node.name());
    }
}
