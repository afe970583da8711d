package io.shardfold.internal.exec;

import static io.shardfold.harness.Jdbc.rows;
import static io.shardfold.harness.Jdbc.value;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardfold.harness.Oracle;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Properties;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A statement has a cached plan from its second run on, and pgjdbc prepares it on the server from about the fifth. */
@ShardfoldTest(nodes = 2, proxied = true)
class RepeatedStatementTest {
    private static final int RUNS = 14;
    private static final String FIND = "SELECT * FROM part WHERE id = ?";

    private TestCluster cluster;
    private Oracle oracle;

    @BeforeEach
    void createParts(TestCluster fresh) throws SQLException {
        cluster = fresh;
        oracle = cluster.oracle();
        oracle.execute("""
                CREATE TABLE part (id int PRIMARY KEY, name varchar(9), mass int, made date);
                INSERT INTO part SELECT n, 'p' || n, n, '2020-01-01'::date + n FROM generate_series(-3, 20) n""", "SELECT create_distributed_table('part', 'id')");
    }

    private List<String> sentToNodes() {
        return cluster.nodes().stream()
                .flatMap(node -> node.proxy().statements().stream())
                .toList();
    }

    private void warmUp(String sql) {
        for (int id = 0; id < RUNS; id++) {
            oracle.assertSame(sql, id);
        }
    }

    @Test
    void rowsOfOneRunStayOpenWhileTheNextRuns() throws SQLException {
        warmUp(FIND);
        try (PreparedStatement outer = oracle.sharded().prepareStatement(FIND)) {
            outer.setInt(1, 3);
            ResultSet first = outer.executeQuery();
            warmUp(FIND);
            assertThat(first.next()).isTrue();
            assertThat(first.getString("name")).isEqualTo("p3");
            first.close();
            try (PreparedStatement next = oracle.sharded().prepareStatement(FIND)) {
                next.setInt(1, 3);
                ResultSet second = next.executeQuery();
                first.close();
                outer.close();
                assertThat(rows(second)).hasSize(1);
            }
        }
    }

    @Test
    void followsEveryChangeOfThePathIntoATransaction() throws SQLException {
        oracle.execute("""
                CREATE SCHEMA spare;
                CREATE TABLE spare.part (id int PRIMARY KEY, shelf text);
                INSERT INTO spare.part VALUES (3, 'top')""", "SELECT create_distributed_table('spare.part', 'id')");
        for (String path : List.of("public", "spare", "public")) {
            oracle.execute("SET search_path = " + path + ", public", "BEGIN");
            warmUp(FIND);
            oracle.execute("COMMIT");
        }
    }

    @Test
    void survivesItsOwnFailureUnderAutosave() throws SQLException {
        Properties properties = new Properties();
        properties.setProperty("autosave", "always");
        String divide = "UPDATE part SET mass = mass / ? WHERE id = ? RETURNING mass";
        try (Connection connection = cluster.connect(properties)) {
            connection.setAutoCommit(false);
            for (int run = 0; run < RUNS; run++) {
                assertThatThrownBy(() -> rows(connection, divide, 0, 8)).hasMessageContaining("division by zero");
                assertThat(rows(connection, divide, 2, 8)).containsExactly("4");
                connection.rollback();
            }
        }
    }

    @Test
    void followsTheTableThatItsNameComesToMean() throws SQLException {
        warmUp(FIND);
        oracle.execute("ALTER TABLE part ADD price int DEFAULT 4");
        warmUp(FIND);
        oracle.execute("CREATE SCHEMA other", "CREATE TABLE other.part AS SELECT 2 AS id", "SET search_path = other");
        warmUp(FIND);
        oracle.execute("RESET search_path", "CREATE TEMP TABLE part AS SELECT 3 AS id");
        warmUp(FIND);
    }

    @Test
    void firstStatementBeginsItsTransaction() throws SQLException {
        Connection connection = oracle.sharded();
        connection.setAutoCommit(false);
        for (int id = 0; id < RUNS; id++) {
            assertThat(value(connection, "UPDATE part SET mass = 0 WHERE id = ? RETURNING id", id))
                    .isEqualTo("" + id);
            connection.rollback();
        }
        assertThat(sentToNodes()).contains("BEGIN");
        assertThat(value(connection, "SELECT sum(mass) FROM part")).isEqualTo("204");
    }

    @Test
    void firstStatementKeepsTheModesOfItsTransaction() throws SQLException {
        String modes =
                "SELECT current_setting('transaction_read_only'), current_setting('transaction_isolation') FROM part WHERE id = ?";
        Connection connection = oracle.sharded();
        connection.setAutoCommit(false);
        for (int id = 0; id < 2 * RUNS; id++) {
            boolean readOnly = id % 2 == 0;
            boolean serializable = id % 3 == 0;
            connection.setReadOnly(readOnly);
            connection.setTransactionIsolation(
                    serializable ? Connection.TRANSACTION_SERIALIZABLE : Connection.TRANSACTION_READ_COMMITTED);
            assertThat(value(connection, modes, id % 20))
                    .isEqualTo((readOnly ? "on|" : "off|") + (serializable ? "serializable" : "read committed"));
            connection.commit();
        }
    }

    @Test
    void firstStatementThatFailsFailsItsTransaction() throws SQLException {
        String divide = "SELECT 1 / id FROM part WHERE id = ?";
        warmUp(divide);
        for (Connection connection : List.of(oracle.sharded(), oracle.plain())) {
            connection.setAutoCommit(false);
        }
        assertThat(oracle.assertSame(divide, 0)).asString().contains("22012");
        assertThat(oracle.assertSame(divide, 1)).asString().contains("25P02");
    }

    @Test
    void keyThatOnlyAServerCanReadGoesTheLongWay() {
        String insert = "INSERT INTO part (id) VALUES (?)";
        for (int id = 30; id < 30 + RUNS; id++) {
            oracle.assertSame(insert, id);
        }
        oracle.assertSame(insert, new BigDecimal("103.6"));
        oracle.assertSame(insert, 104);
        warmUp(FIND);
        oracle.assertSame(FIND, 104L);
        oracle.assertSame(FIND, new BigDecimal("3.5"));
    }
}
