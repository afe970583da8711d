package io.shardfold.internal.write;

import static io.shardfold.harness.Jdbc.execute;
import static io.shardfold.harness.Jdbc.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Properties;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Writes that name a row without its shard key. The row's id is its tenant at first. */
@ShardfoldTest(nodes = 2, proxied = true)
class OrmWritesTest {
    private TestCluster cluster;
    private String onFirst;
    private String onSecond;

    @BeforeEach
    void createTasks(TestCluster fresh) throws SQLException {
        cluster = fresh;
        cluster.execute("""
                CREATE TABLE task (id int PRIMARY KEY RELY NOT ENFORCED, tenant int, done boolean DEFAULT false);
                INSERT INTO task SELECT n, n FROM generate_series(1, 9) n""", "SELECT create_distributed_table('task', 'tenant')");
        onFirst = cluster.node(0).value("SELECT min(id) FROM task");
        onSecond = cluster.node(1).value("SELECT min(id) FROM task");
    }

    private static String save(String id, String tenant) {
        return "UPDATE task SET tenant = %s, done = true WHERE id = %s".formatted(tenant, id);
    }

    @Test
    void savingARowByAKeyThatIsReliedOnCostsOneRoundTrip() throws SQLException {
        try (Connection connection = cluster.connect()) {
            execute(connection, save(onFirst, onFirst));
            cluster.resetTraffic();
            execute(connection, save(onFirst, onFirst));
            assertThat(cluster.roundTrips()).containsExactly(0L, 1L, 0L);

            execute(connection, save(onSecond, onFirst));
            assertThat(cluster.node(0).value("SELECT count(*) FROM task WHERE done"))
                    .isEqualTo("2");
        }
    }

    @Test
    void withoutConstraintRulesEveryRowOfABrokenKeyIsSaved() throws SQLException {
        Properties properties = new Properties();
        properties.setProperty("shardfold.constraintRules", "false");
        try (Connection connection = cluster.connect(properties)) {
            execute(
                    connection,
                    "INSERT INTO task VALUES (%s, %s)".formatted(onFirst, onSecond),
                    save(onFirst, onFirst));
            assertThat(rows(connection, "SELECT tenant FROM task WHERE done")).containsExactly(onFirst, onFirst);
        }
    }

    /** Each makes a DELETE count no row, and mark it instead. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "CREATE RULE keep AS ON DELETE TO task DO INSTEAD UPDATE task SET done = true WHERE tenant = OLD.tenant AND id = OLD.id",
                """
                CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS
                    'BEGIN UPDATE task SET done = true WHERE tenant = OLD.tenant AND id = OLD.id; RETURN NULL; END';
                CREATE TRIGGER keep BEFORE DELETE ON task FOR EACH ROW EXECUTE FUNCTION keep()"""
            })
    void writesThatCountNoRowStillCommitAsOne(String softDelete) throws SQLException {
        cluster.execute(softDelete);
        cluster.node(1).proxy().cutBefore("PREPARE TRANSACTION");
        try (Connection connection = cluster.connect()) {
            connection.setAutoCommit(false);
            execute(connection, save(onFirst, onFirst), "DELETE FROM task WHERE id = " + onSecond);
            assertThatThrownBy(connection::commit).isInstanceOf(SQLException.class);
        }
        assertThat(cluster.rows("SELECT id FROM task WHERE done")).isEmpty();
    }
}
