package io.shardfold.internal.jdbc;

import io.shardfold.harness.Jdbc;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** pgjdbc's own properties change how it talks to a server, and the driver's work must not depend on any of them. */
@ShardfoldTest
class PgjdbcPropertiesTest {
    private static TestCluster cluster;

    @BeforeAll
    static void createTables(TestCluster shared) throws SQLException {
        cluster = shared;
        cluster.oracle()
                .execute(
                        "CREATE SCHEMA shop",
                        "CREATE TABLE shop.sales (till int, id bigserial PRIMARY KEY, raw bytea, weight float8, at timestamptz DEFAULT now(), note text)",
                        "SELECT create_distributed_table('shop.sales', 'till')",
                        "CREATE TABLE shop.units (name text PRIMARY KEY)",
                        "SELECT create_reference_table('shop.units')");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "reWriteBatchedInserts=true",
                "stringtype=unspecified",
                "prepareThreshold=0",
                "prepareThreshold=-1",
                "preferQueryMode=simple",
                "autosave=always",
                "defaultRowFetchSize=2",
                "quoteReturningIdentifiers=false",
                "options=-c%20standard_conforming_strings=off",
                "options=-c%20default_transaction_isolation=repeatable%5C%20read"
            })
    void anApplicationSeesTheSame(String property) throws Exception {
        cluster.oracle().execute("TRUNCATE shop.sales, shop.units RESTART IDENTITY");
        Twins.compare(cluster, "&currentSchema=shop&" + property, (connection, log) -> {
            PreparedStatement insert =
                    connection.prepareStatement("INSERT INTO sales (till, raw, weight, note) VALUES (?, ?, ?, ?)");
            for (int i = 1; i <= 8; i++) {
                insert.setInt(1, i % 6);
                insert.setBytes(2, new byte[] {(byte) i, '\\'});
                insert.setDouble(3, i / 4.0);
                insert.setString(4, "it's \\" + i);
                insert.addBatch();
            }
            // Which entries pgjdbc sends together, and so reports no count for, depends on their nodes.
            log.see("batch", () -> IntStream.of(insert.executeBatch())
                    .allMatch(count -> count == 1 || count == Statement.SUCCESS_NO_INFO));
            Statement statement = connection.createStatement();
            log.see(
                    "insert",
                    () -> statement.executeUpdate(
                            "INSERT INTO sales (till, note) VALUES (1, 'a\\\\b'), (2, 'c')", new String[] {"id"}));
            log.see("keys", statement::getGeneratedKeys);
            log.see("reference", () -> statement.executeUpdate("INSERT INTO units VALUES ('c')"));
            for (boolean autoCommit : List.of(true, false)) {
                connection.setAutoCommit(autoCommit);
                log.see("routed", () -> Jdbc.rows(connection, "SELECT note FROM sales WHERE till = ? ORDER BY id", 1));
                log.see("by id", () -> Jdbc.rows(connection, "SELECT note FROM sales WHERE id = ?", 4L));
                log.see("merged", () -> Jdbc.rows(connection, "SELECT id, note FROM sales ORDER BY id"));
                log.see(
                        "grouped",
                        () -> Jdbc.rows(
                                connection,
                                "SELECT till % ?, avg(weight)::numeric FROM sales GROUP BY 1 ORDER BY 1",
                                2));
                log.see(
                        "staged",
                        () -> Jdbc.rows(
                                connection,
                                "SELECT encode(a.raw, 'hex'), b.note FROM sales a JOIN sales b ON b.id = a.till ORDER BY a.id"));
                log.see("origin", () -> statement
                        .executeQuery("SELECT note FROM sales ORDER BY 1")
                        .getMetaData()
                        .getTableName(1));
                log.see(
                        "everywhere",
                        () -> statement.executeUpdate(
                                "UPDATE sales SET weight = weight + 1 WHERE note NOT IN (TABLE units)"));
                log.see("duplicate", () -> statement.executeUpdate("INSERT INTO sales (till, id) VALUES (3, 1)"));
                log.see("afterwards", () -> Jdbc.rows(connection, "SELECT sum(weight)::numeric FROM sales"));
            }
            connection.rollback();
            log.see(
                    "a string for the key",
                    () -> Jdbc.rows(connection, "SELECT count(*) FROM sales WHERE till = ?", "2"));
        });
    }
}
