package io.shardfold.internal.effects.foreignkeys;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.shardfold.OtherThread;
import io.shardfold.harness.Fault;
import io.shardfold.harness.Jdbc;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.SqlAction;
import java.io.StringReader;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.postgresql.PGConnection;
import org.postgresql.util.ServerErrorMessage;

/** What the case files cannot show: roles, other clients, races and round trips. */
@ShardfoldTest(proxied = true)
class ForeignKeysTest {
    private static TestCluster cluster;

    /** A shard key for each node. */
    private static int[] keys;

    private Connection connection;

    @BeforeAll
    static void createTables(TestCluster shared) throws SQLException {
        cluster = shared;
        cluster.execute(
                "CREATE TABLE author (id int PRIMARY KEY)",
                "CREATE TABLE book (shelf int NOT NULL, author int REFERENCES author)",
                "CREATE TABLE draft (shelf int NOT NULL, author int REFERENCES author ON DELETE CASCADE)",
                "SELECT create_distributed_table('author', 'id'), shardfold_distribute('shelf', 'book', 'draft')");
        keys = new int[cluster.nodes().size()];
        for (int i = 0; i < keys.length; i++) {
            keys[i] = Integer.parseInt(
                    cluster.home().value("""
                    SELECT min(n) FROM generate_series(1, 999) n, shardfold.bucket_range r JOIN shardfold.node ON id = node_id
                    WHERE port = %s AND shardfold.bucket(n) BETWEEN first_bucket AND last_bucket""".formatted(cluster.node(i).port())));
        }
    }

    @BeforeEach
    void addAuthors() throws SQLException {
        connection = cluster.connect();
        run(
                "DELETE FROM book",
                "DELETE FROM author",
                "INSERT INTO author VALUES (%d), (%d), (%d)".formatted(keys[0], keys[1], keys[2]));
    }

    @AfterEach
    void close() throws SQLException {
        connection.close();
    }

    @Test
    void aViolationIsPostgresOwn() throws SQLException {
        String[] script = {"INSERT INTO book VALUES (1, 1000)", "DELETE FROM author"};
        cluster.plain()
                .execute(
                        "CREATE TABLE author (id int PRIMARY KEY)",
                        "CREATE TABLE book (shelf int, author int REFERENCES author)",
                        "INSERT INTO author VALUES (%d)".formatted(keys[1]),
                        insert("book", 0, 1));
        run(insert("book", 0, 1));
        for (String sql : script) {
            assertThat(fieldsOf(() -> run(sql)))
                    .isEqualTo(fieldsOf(() -> cluster.plain().execute(sql)));
        }
    }

    @Test
    void aParentOnTheRowsNodeCostsNoRoundTrip() throws SQLException {
        connection.setAutoCommit(false);
        run(insert("book", 0, 0), insert("book", 0, 1));
        cluster.resetTraffic();
        run(insert("book", 0, 0));
        assertThat(cluster.nodes())
                .extracting(node -> node.proxy().roundTrips())
                .containsExactly(1L, 0L, 0L);

        cluster.resetTraffic();
        try (Statement statement = connection.createStatement()) {
            statement.execute(insert("book", 0, 1) + ", (%d, %d)".formatted(keys[0], keys[2]));
            assertThat((Object) statement.getWarnings()).isNull();
        }
        assertThat(cluster.nodes())
                .extracting(node -> node.proxy().roundTrips())
                .containsExactly(2L, 1L, 1L);
    }

    @Test
    void aDeleteWaitsForAChildThatIsStillPrepared() throws Exception {
        Fault commit = cluster.node(2).proxy().holdBefore("COMMIT PREPARED");
        Future<?> child = OtherThread.execute(cluster, insert("book", 2, 0));
        commit.awaitReached();
        Future<?> delete = OtherThread.execute(cluster, "DELETE FROM author WHERE id = " + keys[0]);
        while (!delete.isDone()
                && "0"
                        .equals(
                                cluster.node(2)
                                        .value(
                                                "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()"))) {
            Thread.sleep(10);
        }
        commit.release();

        child.get();
        assertThatThrownBy(delete::get).hasMessageContaining("still referenced");
    }

    @Test
    void aSnapshotHidesNoChild() throws SQLException {
        connection.setAutoCommit(false);
        connection.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
        for (String table : List.of("draft", "book")) {
            run("SELECT count(*) FROM author");
            cluster.execute(insert(table, 1, 0));
            assertFails(table.equals("book") ? "23503" : "40001", "DELETE FROM author WHERE id = " + keys[0]);
            connection.rollback();
        }
        run("DELETE FROM book", "DELETE FROM author");
        connection.commit();
        assertThat(cluster.value("SELECT count(*) FROM draft")).isEqualTo("0");
    }

    @Test
    void copyAndBatchesAreChecked() throws Exception {
        assertThatThrownBy(() -> connection
                        .unwrap(PGConnection.class)
                        .getCopyAPI()
                        .copyIn("COPY book FROM STDIN", new StringReader("1\t%d\n2\t1000\n".formatted(keys[0]))))
                .hasFieldOrPropertyWithValue("SQLState", "23503");
        run(insert("draft", 1, 0), insert("draft", 2, 0));
        try (Statement batch = connection.createStatement()) {
            batch.addBatch("DELETE FROM author WHERE id = " + keys[0]);
            batch.addBatch("INSERT INTO author VALUES (%d)".formatted(keys[0]));
            batch.addBatch(insert("draft", 1, 0));
            batch.executeBatch();
        }
        try (PreparedStatement batch = connection.prepareStatement("INSERT INTO draft VALUES (?, 1000)")) {
            for (int shelf : keys) {
                batch.setInt(1, shelf);
                batch.addBatch();
            }
            assertThatThrownBy(batch::executeBatch).hasFieldOrPropertyWithValue("SQLState", "23503");
        }
        assertThat(cluster.value("SELECT count(*) FROM draft")).isEqualTo("1");
    }

    @Test
    void anotherClientCannotCommitAnUncheckedRow() {
        assertThatThrownBy(() -> cluster.node(0).execute(insert("book", 0, 1)))
                .hasFieldOrPropertyWithValue("SQLState", "0A001");
    }

    @Test
    void keysWorkWithTheOwnersRightsPastPolicies() throws SQLException {
        String owner = cluster.createRole("");
        String clerk = cluster.createRole("");
        run(
                "CREATE TABLE vault (id int PRIMARY KEY, room int NOT NULL)",
                "CREATE TABLE coin (bag int NOT NULL, vault int REFERENCES vault ON DELETE CASCADE)",
                "SELECT create_distributed_table('vault', 'room'), create_distributed_table('coin', 'bag')",
                "INSERT INTO vault VALUES (1, %d), (2, %d)".formatted(keys[0], keys[1]));
        for (String table : List.of("vault", "coin")) {
            run(
                    "ALTER TABLE %s OWNER TO %s, ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY"
                            .formatted(table, owner),
                    "CREATE POLICY clerks ON %s TO %s USING (true)".formatted(table, clerk));
        }
        run("GRANT INSERT ON coin TO " + clerk, "GRANT DELETE ON vault TO " + clerk, "SET ROLE " + clerk);

        run("INSERT INTO coin VALUES (%d, 1), (%d, 2)".formatted(keys[2], keys[1]));
        assertThatThrownBy(() -> run("INSERT INTO coin VALUES (1, 3)")).hasMessageContaining("Key is not present");
        assertThatThrownBy(() -> cluster.node(2).execute("SET ROLE " + clerk + """
                ; SELECT shardfold.ask_key_end(key, side, schema_name, table_name, 'DELETED', ARRAY[repeat('00', 30)], false, '')
                FROM shardfold.key_ends WHERE table_name = 'coin'"""))
                .hasMessageContaining("sealed");
        run("DELETE FROM vault", "RESET ROLE");

        assertThat(cluster.value("SELECT count(*) FROM coin")).isEqualTo("0");
        run("DROP TABLE vault, coin", "DROP ROLE " + owner);
    }

    @Test
    void toolsSeeAKeyFromALocalTable() throws SQLException {
        run("CREATE TABLE review (author int REFERENCES author ON DELETE SET NULL DEFERRABLE)");
        try (ResultSet key = connection.getMetaData().getImportedKeys(null, "public", "review")) {
            assertThat(key.next()).isTrue();
            assertThat(key.getString("PKTABLE_NAME")).isEqualTo("author");
            assertThat(key.getInt("DELETE_RULE")).isEqualTo(DatabaseMetaData.importedKeySetNull);
            assertThat(key.getInt("DEFERRABILITY")).isEqualTo(DatabaseMetaData.importedKeyInitiallyImmediate);
        }
        run("DROP TABLE review");
    }

    private static String insert(String table, int rowNode, int parentNode) {
        return "INSERT INTO %s VALUES (%d, %d)".formatted(table, keys[rowNode], keys[parentNode]);
    }

    private void assertFails(String state, String sql) {
        assertThatThrownBy(() -> run(sql)).hasFieldOrPropertyWithValue("SQLState", state);
    }

    private void run(String... statements) throws SQLException {
        Jdbc.execute(connection, statements);
    }

    private static List<String> fieldsOf(SqlAction failing) {
        ServerErrorMessage sent = Errors.sent(catchThrowableOfType(SQLException.class, failing::run));
        return List.of(
                sent.getSQLState(),
                sent.getMessage(),
                sent.getDetail(),
                sent.getSchema(),
                sent.getTable(),
                sent.getConstraint());
    }
}
