package io.shardfold.internal.constraints;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Jdbc;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import io.shardfold.internal.metadata.Rows;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

@ShardfoldTest(nodes = 1)
class ConstraintDdlTest {
    private static TestCluster cluster;

    @BeforeAll
    static void share(TestCluster shared) {
        cluster = shared;
    }

    @Test
    void anUncheckedConstraintIsReliedOnOnlyIfItSaysSo() throws SQLException {
        try (Connection connection = cluster.connect()) {
            Rows.runAll(
                    connection,
                    List.of(
                            "CREATE TABLE w (a int UNIQUE DISABLED, b int UNIQUE, c int UNIQUE, d int UNIQUE)",
                            "ALTER TABLE w ADD CHECK (a > 0) NOT ENFORCED",
                            "ALTER TABLE w ALTER CONSTRAINT w_b_key DISABLED",
                            "ALTER TABLE w ALTER CONSTRAINT w_c_key DISABLED RELY",
                            "ALTER TABLE w ALTER CONSTRAINT w_c_key NOT ENFORCED"));
            assertThat(Rows.query(
                            connection,
                            "SELECT constraint_name FROM shardfold.constraints WHERE table_name = 'w' AND rely",
                            row -> row.getString(1)))
                    .containsExactlyInAnyOrder("w_c_key", "w_d_key");
        }
    }

    @Test
    void notRelyKeepsTheUsersComment() throws SQLException {
        String comment =
                "SELECT obj_description(oid, 'pg_constraint') FROM pg_constraint WHERE conname = 'noted_a_key'";
        cluster.execute(
                "CREATE TABLE noted (a int UNIQUE)",
                "COMMENT ON CONSTRAINT noted_a_key ON noted IS 'mine'",
                "ALTER TABLE noted ALTER CONSTRAINT noted_a_key NOT RELY");
        assertThat(cluster.value(comment)).isEqualTo("mine [NOT RELY]");
        cluster.execute("ALTER TABLE noted ALTER CONSTRAINT noted_a_key RELY");
        assertThat(cluster.value(comment)).isEqualTo("mine");
    }

    @Test
    void theTableToCheckCanBeAParameter() throws SQLException {
        cluster.execute(
                "CREATE TABLE \"a 'b'\" (\"c?\" int CHECK (\"c?\" > 0) DISABLED RELY)",
                "INSERT INTO \"a 'b'\" VALUES (0), (0), (1)");
        try (Connection connection = cluster.connect()) {
            assertThat(Jdbc.rows(
                            connection,
                            "SELECT value, row_count FROM shardfold_check_constraints(?) WHERE row_count > ?",
                            "\"a 'b'\"",
                            1))
                    .containsExactly("(c?)=(0)|2");
        }
    }
}
