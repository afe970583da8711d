package io.shardfold.bench;

import io.shardfold.harness.Jdbc;
import io.shardfold.harness.TestCluster;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** What each kind of key adds to an insert. */
final class KeysSection {
    private static final List<String> KEYS =
            List.of("", "PRIMARY KEY (id) RELY NOT ENFORCED", "PRIMARY KEY (tenant_id, id)", "PRIMARY KEY (id)");
    private static final int TENANTS = 1000;

    private long nextId;

    private KeysSection() {}

    static Table measure(Race race) throws SQLException {
        Table table = new Table(
                "The cost of a key",
                "The time of an autocommit INSERT on three nodes, as a multiple of that with no key. The table is sharded by `tenant_id`.",
                "Key",
                "1 row",
                "100 rows");
        List<Connection> connections = new ArrayList<>();
        try (TestCluster cluster = TestCluster.start()) {
            for (String key : KEYS) {
                connections.add(connectToNewTable(cluster, "keys" + connections.size(), key));
            }
            KeysSection section = new KeysSection();
            double[] one = race.rates(section.insert(1), connections);
            double[] hundred = race.rates(section.insert(100), connections);
            for (int i = 0; i < KEYS.size(); i++) {
                table.add(
                        i == 0 ? "none" : "`" + KEYS.get(i) + "`",
                        Table.number(one[0] / one[i]),
                        Table.number(hundred[0] / hundred[i]));
                connections.get(i).close();
            }
        }
        return table;
    }

    /** Each table has a schema of its own, so that all get the same statement. */
    private static Connection connectToNewTable(TestCluster cluster, String schema, String key) throws SQLException {
        Connection connection = cluster.connect();
        Jdbc.execute(
                connection,
                "CREATE SCHEMA " + schema,
                "SET search_path = " + schema,
                "CREATE TABLE tasks (id bigint, tenant_id bigint NOT NULL, title text"
                        + (key.isEmpty() ? "" : ", " + key) + ")",
                "SELECT create_distributed_table('tasks', 'tenant_id')");
        return connection;
    }

    private Operation insert(int rows) {
        String sql = "INSERT INTO tasks VALUES " + String.join(", ", Collections.nCopies(rows, "(?, ?, 'new')"));
        return (connection, random) -> {
            long[] values = new long[2 * rows];
            Arrays.setAll(values, i -> i % 2 == 0 ? nextId++ : random.nextInt(TENANTS));
            Operation.call(connection, sql, values);
        };
    }
}
