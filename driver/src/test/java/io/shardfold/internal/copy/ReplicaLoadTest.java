package io.shardfold.internal.copy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Jdbc;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;

/** A loader that switches foreign keys off can leave orphans, which other sessions' joins must not count. */
@ShardfoldTest
class ReplicaLoadTest {
    @Test
    void orphansFromCopyAndFromABatch(TestCluster cluster) throws SQLException, IOException {
        cluster.execute(
                "CREATE TABLE shelf (id int PRIMARY KEY)",
                "CREATE TABLE jar (shelf int NOT NULL REFERENCES shelf)",
                "CREATE TABLE tin (shelf int NOT NULL REFERENCES shelf)",
                "SELECT create_distributed_table('shelf', 'id'), create_distributed_table('jar', 'shelf')",
                "SELECT create_distributed_table('tin', 'shelf')",
                "INSERT INTO shelf VALUES (1)");
        try (Connection reader = cluster.connect();
                Connection loader = cluster.connect();
                PreparedStatement insert = loader.prepareStatement("INSERT INTO tin VALUES (?)")) {
            String count = "SELECT count(*) FROM %s JOIN shelf s ON s.id = shelf";
            assertThat(Jdbc.rows(reader, count.formatted("jar"))).containsExactly("0");
            Jdbc.execute(loader, "SET session_replication_role = replica");

            Copies.outcome(loader, "COPY jar FROM STDIN", "1\n2\n3\n".getBytes(UTF_8));
            assertThat(Jdbc.rows(reader, "SELECT count(*) FROM jar")).containsExactly("3");
            assertThat(Jdbc.rows(reader, count.formatted("jar"))).containsExactly("1");

            for (int shelf = 1; shelf <= 3; shelf++) {
                insert.setInt(1, shelf);
                insert.addBatch();
            }
            assertThat(insert.executeBatch()).containsExactly(1, 1, 1);
            assertThat(Jdbc.rows(reader, count.formatted("tin"))).containsExactly("1");
        }
    }
}
