package io.shardfold.internal.admin;

import static io.shardfold.internal.admin.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Database;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.sql.SQLException;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Who answers at a node's address, and whether it compares text as home does. */
@ShardfoldTest(nodes = 2)
class NodeIdentityTest {
    private static final String READ = "SELECT count(*) FROM t WHERE k = 1";

    @BeforeEach
    void fill(TestCluster cluster) throws SQLException {
        cluster.execute(
                "CREATE TABLE t AS SELECT generate_series(1, 20) k", "SELECT create_distributed_table('t', 'k')");
    }

    @Test
    void nodesOnEachOthersAddressAreNotBelieved(TestCluster cluster) throws SQLException {
        cluster.node(0).execute("UPDATE shardfold.member SET node_id = 2");
        cluster.node(1).execute("UPDATE shardfold.member SET node_id = 1");
        assertFails(() -> cluster.execute(READ), "08004", "answers at its address", "shardfold_update_node");
        assertFails(() -> cluster.execute("UPDATE t SET k = k WHERE k = 1"), "08004", "answers at its address");
    }

    @Test
    void anEmptyDatabaseIsNotBelieved(TestCluster cluster) throws SQLException {
        for (Database node : cluster.nodes()) {
            node.execute("DROP SCHEMA shardfold CASCADE");
        }
        assertFails(() -> cluster.execute(READ), "08004", "another database answers");
    }

    @Test
    void aNodeOfALaterFormatIsRefused(TestCluster cluster) throws SQLException {
        for (Database node : cluster.nodes()) {
            node.execute("UPDATE shardfold.member SET format_version = 99");
        }
        assertFails(() -> cluster.execute(READ), "08004", "has format 99");
    }

    @Test
    void anEmptyDatabaseNameIsRefused(TestCluster cluster) {
        Database node = cluster.node(0);
        assertFails(
                () -> cluster.execute("SELECT shardfold_add_node('%s', %d, '')".formatted(node.host(), node.port())),
                "22023",
                "database name is empty");
    }

    @Test
    void anotherVersionOfACollationIsRefusedAndReported(TestCluster cluster) throws SQLException {
        Assumptions.assumeTrue(
                cluster.value("SELECT to_regcollation('\"und-x-icu\"') IS NOT NULL")
                        .equals("t"),
                "needs ICU");
        Database late = cluster.newDatabase();
        changeCollationVersion(late);
        assertFails(() -> cluster.addNode(late), "55000", "of collation \"es-x-icu\", and home has version");
        changeCollationVersion(cluster.node(1));
        assertFails(
                () -> cluster.execute("SELECT shardfold_update_node(2, %s)".formatted(Failures.at(cluster.node(1)))),
                "55000",
                "es-x-icu");
        assertThat(cluster.rows("SELECT kind, node_id FROM shardfold_verify()")).containsExactly("collation|2");
    }

    /** A machine has one ICU, but the root collation has another version number than Spanish. */
    private static void changeCollationVersion(Database database) throws SQLException {
        database.execute("DROP COLLATION \"es-x-icu\"", "ALTER COLLATION \"und-x-icu\" RENAME TO \"es-x-icu\"");
    }
}
