package io.shardfold.internal.admin;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Jdbc;
import io.shardfold.harness.PostgresServer;
import io.shardfold.harness.ServerOptions;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The manual's procedure for {@code pg_upgrade}, on one server that has both home and a node. */
@Timeout(180)
class ServerUpgradeTest {
    @Test
    void anUpgradedHomeTakesItsNodesOver() throws SQLException {
        try (PostgresServer old = PostgresServer.create(ServerOptions.defaults())) {
            old.execute("CREATE DATABASE node");
            try (Connection connection = connect(old)) {
                Jdbc.execute(
                        connection,
                        "SELECT shardfold_add_node('%s', %d, 'node')".formatted(old.host(), old.port()),
                        "CREATE TABLE plans (name text PRIMARY KEY)",
                        "SELECT create_reference_table('plans')",
                        "CREATE TABLE members (id serial PRIMARY KEY, team int, plan text REFERENCES plans, sponsor int REFERENCES members)",
                        "SELECT create_distributed_table('members', 'team')",
                        "INSERT INTO members (team) VALUES (1), (2)");
            }
            try (PostgresServer next = old.upgraded();
                    Connection connection = connect(next)) {
                Jdbc.execute(
                        connection,
                        "SELECT shardfold_update_node(1, '%s', %d)".formatted(next.host(), next.port()),
                        "SELECT shardfold_take_over_nodes()",
                        "INSERT INTO plans VALUES ('free')",
                        "INSERT INTO members (team, plan, sponsor) VALUES (3, 'free', 1)");
                assertThat(Jdbc.rows(connection, "SELECT id FROM members ORDER BY id"))
                        .containsExactly("1", "2", "3");
                Failures.assertFails(
                        () -> Jdbc.execute(connection, "INSERT INTO members VALUES (1, 9)"), "23505", "members_pkey");
                Failures.assertFails(
                        () -> Jdbc.execute(connection, "DELETE FROM members WHERE id = 1"),
                        "23503",
                        "members_sponsor_fkey");
                assertThat(Jdbc.rows(connection, "SELECT * FROM shardfold_verify()"))
                        .isEmpty();
            }
        }
    }

    private static Connection connect(PostgresServer home) throws SQLException {
        return DriverManager.getConnection(home.url("postgres").replace("jdbc:", "jdbc:shardfold:"));
    }
}
