package io.shardfold.internal.session;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Jdbc;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.io.StringWriter;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.postgresql.PGConnection;

@ShardfoldTest
class TemporaryViewsTest {
    @Test
    void eachSessionHasItsOwnInEveryKindOfCall(TestCluster cluster) throws Exception {
        cluster.execute("CREATE TABLE seed (bed int, kind text)", "SELECT create_distributed_table('seed', 'bed')");
        try (Connection one = cluster.connect();
                Connection other = cluster.connect();
                PreparedStatement sow = one.prepareStatement("INSERT INTO mine VALUES (?, 'pea')")) {
            Jdbc.execute(one, "CREATE TEMP VIEW mine AS SELECT * FROM seed WHERE bed < 4");
            Jdbc.execute(other, "CREATE TEMP VIEW mine AS SELECT * FROM seed WHERE bed >= 4");
            for (int bed = 0; bed < 10; bed++) {
                sow.setInt(1, bed);
                sow.addBatch();
            }
            sow.executeBatch();

            String count = "SELECT count(*) FROM mine WHERE kind = ?";
            assertThat(List.of(Jdbc.value(one, count, "pea"), Jdbc.value(other, count, "pea")))
                    .containsExactly("4", "6");

            Jdbc.execute(one, "CREATE OR REPLACE TEMP VIEW mine AS SELECT * FROM seed WHERE bed < 2");
            StringWriter copied = new StringWriter();
            one.unwrap(PGConnection.class)
                    .getCopyAPI()
                    .copyOut("COPY (SELECT bed FROM mine ORDER BY 1) TO STDOUT", copied);
            assertThat(copied).hasToString("0\n1\n");

            cluster.execute("ALTER TABLE seed RENAME kind TO plant");
            assertThat(Jdbc.value(one, count, "pea")).isEqualTo("2");
        }
    }
}
