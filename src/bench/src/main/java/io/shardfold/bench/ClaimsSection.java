package io.shardfold.bench;

import static io.shardfold.bench.Operation.call;

import io.shardfold.harness.Oracle;
import io.shardfold.harness.TestCluster;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/** The statements that an ORM sends for an entity, on a table whose primary key omits the shard key and on one where it does not. */
final class ClaimsSection {
    private static final int TENANTS = 100;
    private static final int ROWS = 10_000;
    private static final String TABLE = """
            CREATE TABLE %1$s (id bigint, tenant_id bigint NOT NULL, title text, version int, PRIMARY KEY (%2$s));
            CREATE INDEX ON %1$s (tenant_id, version);
            INSERT INTO %1$s SELECT n, n %% %3$d, 'task ' || n, 0 FROM generate_series(0, %4$d - 1) n""";

    private final String table;
    private final boolean byIdAlone;
    private long nextId = ROWS;

    private ClaimsSection(String table, boolean byIdAlone) {
        this.table = table;
        this.byIdAlone = byIdAlone;
    }

    static Table measure(Race race) throws SQLException {
        Table results = new Table(
                "An ORM's statements, with and without claims",
                "Speed as a multiple of one PostgreSQL, with one client and two nodes. The table is sharded by `tenant_id`.",
                "Primary key",
                "find",
                "find and update",
                "insert");
        try (TestCluster cluster = TestCluster.builder().nodes(2).start()) {
            results.add(new ClaimsSection("scoped", false).row(cluster.oracle(), race));
            results.add(new ClaimsSection("claimed", true).row(cluster.oracle(), race));
        }
        return results;
    }

    private String[] row(Oracle both, Race race) throws SQLException {
        String key = byIdAlone ? "id" : "tenant_id, id";
        both.execute(
                TABLE.formatted(table, key, TENANTS, ROWS),
                "SELECT create_distributed_table('" + table + "', 'tenant_id')",
                "ANALYZE");
        Operation find = (connection, random) -> find(connection, random.nextInt(ROWS));
        Operation update = this::findAndUpdate;
        Operation insert = (connection, random) -> insert(connection);
        List<String> cells = new ArrayList<>(List.of("`(" + key + ")`" + (byIdAlone ? ", with claims" : "")));
        for (Operation operation : List.of(find, update.inTransaction(), insert.inTransaction())) {
            double[] rates = race.rates(operation, List.of(both.plain(), both.sharded()));
            cells.add(Table.number(rates[1] / rates[0]));
        }
        return cells.toArray(String[]::new);
    }

    private void find(Connection connection, long id) throws SQLException {
        call(
                connection,
                "SELECT id, tenant_id, title, version FROM " + table + where(),
                byIdAlone ? new long[] {id} : new long[] {id, id % TENANTS});
    }

    /** An ORM sets every column, the shard key too. */
    private void findAndUpdate(Connection connection, SplittableRandom random) throws SQLException {
        long id = random.nextInt(ROWS);
        long tenant = id % TENANTS;
        find(connection, id);
        call(
                connection,
                "UPDATE " + table + " SET tenant_id = ?, title = 'done', version = version + 1" + where(),
                byIdAlone ? new long[] {tenant, id} : new long[] {tenant, id, tenant});
    }

    private void insert(Connection connection) throws SQLException {
        long id = nextId++;
        call(
                connection,
                "INSERT INTO " + table + " (id, tenant_id, title, version) VALUES (?, ?, 'new', 0)",
                id,
                id % TENANTS);
    }

    private String where() {
        return byIdAlone ? " WHERE id = ?" : " WHERE id = ? AND tenant_id = ?";
    }
}
