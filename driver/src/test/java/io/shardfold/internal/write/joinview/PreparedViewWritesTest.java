package io.shardfold.internal.write.joinview;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Jdbc;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.LocalDate;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

@ShardfoldTest
class PreparedViewWritesTest {
    @BeforeEach
    void createView(TestCluster cluster) throws SQLException {
        cluster.execute(
                "CREATE TABLE shifts (site int, day date, boss text, PRIMARY KEY (site, day))",
                "CREATE TABLE duties (site int, day date, worker text)",
                "SELECT shardfold_distribute('site', 'shifts', 'duties')",
                "CREATE VIEW rota AS SELECT site, day, boss, worker FROM shifts JOIN duties USING (site, day)");
    }

    @Test
    void rowsShareAParentOnlyIfTheirParametersAreEqual(TestCluster cluster) throws SQLException {
        cluster.rows(
                "INSERT INTO rota VALUES (1, ?, 'ann', 'a'), (1, ?, 'ann', 'b'), (1, ?, 'ann', 'c') RETURNING site",
                LocalDate.of(2030, 1, 1),
                LocalDate.of(2030, 1, 2),
                LocalDate.of(2030, 1, 1));

        assertThat(cluster.rows("SELECT worker, day FROM rota ORDER BY 1"))
                .containsExactly("a|2030-01-01", "b|2030-01-02", "c|2030-01-01");
    }

    @Test
    void aWriteFollowsItsNameFromATableToAJoinView(TestCluster cluster) throws SQLException {
        cluster.execute("CREATE TABLE plan (LIKE rota)", "SELECT create_distributed_table('plan', 'site')");
        try (Connection connection = cluster.connect();
                PreparedStatement insert =
                        connection.prepareStatement("INSERT INTO plan VALUES (?, '2030-01-01', 'ann', 'a')")) {
            addSite(insert, 1);
            cluster.execute("CREATE SCHEMA old", "ALTER TABLE plan SET SCHEMA old", "CREATE VIEW plan AS TABLE rota");
            addSite(insert, 2);
            Jdbc.execute(connection, "SET search_path = old");
            addSite(insert, 3);
            Jdbc.execute(connection, "RESET search_path");
            addSite(insert, 4);
        }
        assertThat(cluster.rows("SELECT site FROM old.plan ORDER BY 1")).containsExactly("1", "3");
        assertThat(cluster.rows("SELECT site FROM rota ORDER BY 1")).containsExactly("2", "4");
    }

    @Test
    void plainWriteReadsItsConstantsOnEachRun(TestCluster cluster) throws SQLException {
        cluster.execute(
                "ALTER TABLE duties ADD starts timestamptz",
                "CREATE VIEW timed AS SELECT site, boss, starts FROM shifts JOIN duties USING (site, day)",
                "INSERT INTO rota VALUES (1, '2030-01-01', 'ann', 'a')");
        try (Connection connection = cluster.connect()) {
            for (int zone = 1; zone < 9; zone++) {
                Jdbc.execute(connection, "SET TIME ZONE " + zone, "UPDATE timed SET starts = '2030-01-01 12:00'");
                assertThat(Jdbc.value(connection, "SELECT starts::time FROM duties"))
                        .isEqualTo("12:00:00");
            }
        }
    }

    private static void addSite(PreparedStatement insert, int site) throws SQLException {
        insert.setInt(1, site);
        insert.executeUpdate();
    }
}
