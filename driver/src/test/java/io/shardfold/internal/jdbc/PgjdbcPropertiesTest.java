package io.shardfold.internal.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.shardfold.harness.Jdbc;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import io.shardfold.internal.pg.Pgjdbc;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.PGConnection;
import org.postgresql.jdbc.AutoSave;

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
                "autosave=always&cleanupSavepoints=true",
                "defaultRowFetchSize=2",
                "quoteReturningIdentifiers=false",
                "options=-c%20standard_conforming_strings=off",
                "options=-c%20default_transaction_isolation=repeatable%5C%20read"
            })
    void anApplicationSeesTheSame(String property) throws Exception {
        assumeFalse(
                property.endsWith("simple") && Pgjdbc.version().equals("42.7.3"),
                "this pgjdbc cannot send bytes in its simple mode");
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
            log.see("batch", insert::executeBatch);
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

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 7, 45, 301})
    void aRewrittenBatchCountsAsWithPgjdbc(int entries) throws Exception {
        cluster.oracle().execute("TRUNCATE shop.sales, shop.units");
        Twins.compare(cluster, "&currentSchema=shop&reWriteBatchedInserts=true", (connection, log) -> {
            for (String sql : List.of(
                    "INSERT INTO sales (till, id) VALUES (?, ?)",
                    "INSERT INTO sales (till, id) VALUES (?, ? + 2) ON CONFLICT DO NOTHING",
                    "INSERT INTO units VALUES (? || '-' || ?)",
                    "UPDATE sales SET note = ? WHERE id = ?")) {
                PreparedStatement statement = connection.prepareStatement(sql);
                for (int i = 0; i < entries; i++) {
                    statement.setInt(1, i);
                    statement.setInt(2, i);
                    statement.addBatch();
                }
                log.see(sql, statement::executeBatch);
            }
        });
    }

    @Test
    void cleaningUpSavepointsKeepsOursAndFreesPgjdbcsLocks() throws SQLException {
        try (Connection connection =
                DriverManager.getConnection(cluster.url() + "&autosave=always&cleanupSavepoints=true")) {
            Jdbc.execute(connection, "CREATE TABLE swept (k int PRIMARY KEY)");
            connection.setAutoCommit(false);
            Jdbc.execute(connection, "SELECT create_distributed_table('swept', 'k')");
            connection.commit();
            Jdbc.execute(connection, "ALTER TABLE swept ADD n int DEFAULT 0");
            Jdbc.execute(connection, "INSERT INTO swept VALUES (1)");
            for (int i = 0; i < 400; i++) {
                Savepoint savepoint = i < 200 ? null : connection.setSavepoint();
                Jdbc.execute(connection, "UPDATE swept SET n = n + 1 WHERE k = 1");
                if (i % 10 == 0 && savepoint != null) {
                    connection.rollback(savepoint);
                }
                if (savepoint != null) {
                    connection.releaseSavepoint(savepoint);
                }
            }
            assertThatThrownBy(() -> Jdbc.execute(connection, "INSERT INTO swept VALUES (1)"))
                    .hasMessageContaining("duplicate key");
            for (int node = 0; node < 3; node++) {
                String locks =
                        cluster.node(node).value("SELECT count(*) FROM pg_locks WHERE locktype = 'transactionid'");
                assertThat(Integer.parseInt(locks)).isLessThan(150);
            }
            connection.commit();
            assertThat(Jdbc.rows(connection, "TABLE swept")).containsExactly("1|380");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"always", "conservative"})
    void aLongTransactionWithSavepointCleanupSeesTheSame(String autosave) throws Exception {
        assumeFalse(
                autosave.equals("always") && Pgjdbc.version().equals("42.7.3"),
                "this pgjdbc cleans up the application's own savepoints");
        cluster.oracle().execute("TRUNCATE shop.sales, shop.units");
        Twins.compare(cluster, "&currentSchema=shop&cleanupSavepoints=true&autosave=" + autosave, (connection, log) -> {
            connection.setAutoCommit(false);
            Jdbc.execute(connection, "INSERT INTO sales (till, id) SELECT i, i FROM generate_series(1, 70) i");
            Statement statement = connection.createStatement();
            statement.setFetchSize(2);
            ResultSet rows = statement.executeQuery("SELECT till FROM sales ORDER BY till");
            Savepoint start = connection.setSavepoint();
            for (int i = 1; i <= 70; i++) {
                String insert = "INSERT INTO sales (till, id) VALUES (%d, 100 + %<d + 0 / (%<d %% 69))".formatted(i);
                if (i < 68) {
                    log.see("next", () -> rows.next() ? rows.getInt(1) : null);
                }
                log.attempt("insert", () -> Jdbc.execute(connection, insert));
            }
            log.see("before", () -> Jdbc.value(connection, "SELECT count(*) FROM sales"));
            connection.rollback(start);
            connection.commit();
            log.see("after", () -> Jdbc.value(connection, "SELECT count(*) FROM sales"));
        });
    }

    @ParameterizedTest
    @CsvSource({"never, ALWAYS", "always, NEVER"})
    void autosaveCanBeChangedOnTheConnection(String inUrl, AutoSave chosen) throws Exception {
        cluster.oracle().execute("TRUNCATE shop.sales, shop.units");
        Twins.compare(cluster, "&currentSchema=shop&cleanupSavepoints=true&autosave=" + inUrl, (connection, log) -> {
            connection.unwrap(PGConnection.class).setAutosave(chosen);
            connection.setAutoCommit(false);
            Jdbc.execute(connection, "INSERT INTO sales (till, id) SELECT i, i FROM generate_series(1, 9) i");
            log.attempt("fails on one node", () -> Jdbc.execute(connection, "UPDATE sales SET note = 1 / (till - 9)"));
            log.see("after", () -> Jdbc.rows(connection, "SELECT till, note FROM sales ORDER BY till"));
        });
    }
}
