package io.shardfold.internal.effects;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardfold.harness.Database;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import io.shardfold.internal.metadata.Rows;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;

@ShardfoldTest
class SealedChangesTest {
    @Test
    void aRoleNeitherReadsNorMakesUpAChangeBeyondItsRights(TestCluster cluster) throws SQLException {
        cluster.execute(
                "CREATE ROLE sealed_clerk",
                "CREATE TABLE staff (id int PRIMARY KEY, desk int, pay text)",
                "SELECT create_reference_table('staff')",
                "INSERT INTO staff VALUES (1, 1, 'confidential')",
                "GRANT UPDATE (desk) ON staff TO sealed_clerk");
        String sealed;
        try (Connection home = cluster.home().connect()) {
            home.setAutoCommit(false);
            Rows.run(home, "SET LOCAL ROLE sealed_clerk; SET LOCAL shardfold.capture = on; UPDATE staff SET desk = 2");
            Rows.run(home, "SELECT shardfold.log_change('staff'::regclass, NULL, '(2,2,invented)'::text)");
            List<String> log = Rows.texts(home, "SELECT concat(old_row, new_row) FROM shardfold.take_changes(10)");
            assertThat(log).hasSize(1);
            sealed = log.get(0);
        }
        assertThat(new String(HexFormat.of().parseHex(sealed), StandardCharsets.ISO_8859_1))
                .doesNotContain("confidential");

        for (String altered : List.of("'" + sealed + "00'", "''", "NULL")) {
            assertThatThrownBy(() -> cluster.node(0)
                            .execute("SELECT shardfold.apply_sealed_changes(ARRAY[%s])".formatted(altered)))
                    .hasMessageContaining("only together with home");
        }
    }

    @Test
    void aCatalogOwnerWhoIsNoSuperuserNeedsTheRoleThatOwnsTheTable() throws SQLException {
        try (TestCluster cluster = TestCluster.builder().nodes(1).unattached().start()) {
            Database node = cluster.node(0);
            for (Database server : List.of(cluster.home(), node)) {
                server.execute(
                        "CREATE ROLE sealing_admin LOGIN; CREATE ROLE sealing_owner; CREATE ROLE sealing_user",
                        "GRANT CREATE ON DATABASE %s TO sealing_admin".formatted(server.name()));
            }
            try (Connection admin = DriverManager.getConnection(cluster.url() + "&user=sealing_admin")) {
                Rows.run(admin, "SELECT shardfold_add_node(?, ?, ?)", node.host(), node.port(), node.name());
            }
            cluster.execute(
                    "CREATE TABLE code (id int); ALTER TABLE code OWNER TO sealing_owner; GRANT INSERT ON code TO sealing_user",
                    "SELECT create_reference_table('code')");
            String insert = "SET ROLE sealing_user; INSERT INTO code VALUES (1); RESET ROLE";

            assertThatThrownBy(() -> cluster.execute(insert))
                    .hasMessageContaining("GRANT sealing_owner TO sealing_admin");

            cluster.execute(
                    "GRANT sealing_owner TO sealing_admin", "GRANT CREATE ON SCHEMA public TO sealing_owner", insert);
            assertThat(node.rows("TABLE code")).containsExactly("1");
        }
    }
}
