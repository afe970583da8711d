package io.shardfold.internal.constraints;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Jdbc;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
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
    void relyingOnAnUncheckedConstraintByDefaultWarns() throws SQLException {
        try (Connection connection = cluster.connect()) {
            assertThat(warning(connection, "CREATE TABLE w (a int UNIQUE DISABLED, b int UNIQUE, c int UNIQUE)"))
                    .contains("w_a_key");
            assertThat(warning(connection, "ALTER TABLE w ADD CHECK (a > 0) NOT ENFORCED"))
                    .contains("w_a_check");
            assertThat(warning(connection, "ALTER TABLE w ALTER CONSTRAINT w_b_key DISABLED"))
                    .contains("w_b_key");
            assertThat(warning(connection, "ALTER TABLE w ALTER CONSTRAINT w_c_key DISABLED RELY"))
                    .isEmpty();
            assertThat(warning(connection, "ALTER TABLE w ADD PRIMARY KEY (a) DISABLED NOT RELY"))
                    .isEmpty();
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

    private static String warning(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
            return statement.getWarnings() == null
                    ? ""
                    : statement.getWarnings().getMessage();
        }
    }
}
