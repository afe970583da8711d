package io.shardfold.internal.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.shardfold.harness.Jdbc;
import io.shardfold.harness.Oracle;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.sql.BatchUpdateException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each batch runs on the cluster and on one server, which must give the same counts, keys, errors and rows. */
@ShardfoldTest
class BatchTest {
    private static Oracle oracle;

    private interface Work {
        Object run(Connection connection) throws SQLException;
    }

    @BeforeAll
    static void createTables(TestCluster cluster) throws SQLException {
        oracle = cluster.oracle();
        oracle.execute(
                "CREATE TABLE plain (k int NOT NULL, n int CHECK (n >= 0), note text, PRIMARY KEY (k, n))",
                "SELECT create_distributed_table('plain', 'k')",
                "CREATE TABLE entity (id serial PRIMARY KEY, tenant int NOT NULL, name text UNIQUE)",
                "SELECT create_distributed_table('entity', 'tenant')",
                "CREATE TABLE kind (name text PRIMARY KEY)",
                "SELECT create_reference_table('kind')",
                "CREATE TABLE item (k int, kind text REFERENCES kind)",
                "SELECT create_distributed_table('item', 'k')");
    }

    @BeforeEach
    void emptyTables() throws SQLException {
        oracle.execute("DELETE FROM plain", "DELETE FROM entity", "SELECT setval('entity_id_seq', 1, false)");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 15, 200})
    void insertsAreSplitByNode(int size) throws SQLException {
        assertSame(connection -> counts(connection, "INSERT INTO plain VALUES (?, ?, 'n' || ?)", size, i ->
                new Object[] {i % 17, i, i % 5 == 0 ? null : "x" + i}));
        oracle.assertSame("SELECT * FROM plain");
    }

    @Test
    void aSettingThatABatchSetsOnHomeReachesTheNodes() throws SQLException {
        String mine = "SELECT k FROM plain WHERE k::text = current_setting('app.tenant')";
        oracle.execute(
                "CREATE TABLE login (tenant text)",
                "INSERT INTO plain SELECT k, 1 FROM generate_series(1, 6) k",
                "SET app.tenant = 0");
        oracle.assertSame(mine);
        assertSame(connection ->
                counts(connection, "INSERT INTO login VALUES (set_config('app.tenant', ?, false))", 4, i ->
                        new Object[] {String.valueOf(i)}));
        oracle.assertSame(mine);
    }

    @Test
    void anUpsertDoesNotHideTheClashOfAnEarlierOne() throws SQLException {
        oracle.execute("INSERT INTO entity VALUES (100, 0, 'ann')");
        for (int tenant = 1; tenant <= 4; tenant++) {
            String values = "INSERT INTO entity VALUES (%d, %d, ".formatted(tenant, tenant);
            assertSame(connection -> {
                try (Statement batch = connection.createStatement()) {
                    batch.addBatch(values + "'ann') ON CONFLICT (name) DO NOTHING");
                    batch.addBatch(values + "NULL) ON CONFLICT (id) DO UPDATE SET name = NULL");
                    return Arrays.toString(batch.executeBatch());
                }
            });
        }
        oracle.assertSame("SELECT * FROM entity");
    }

    @Test
    void aTriggerOnAPartitionSeesEachEntryAsAStatement() throws SQLException {
        oracle.execute(
                "CREATE TABLE parted (k int, n int) PARTITION BY RANGE (n)",
                "CREATE TABLE parted_low PARTITION OF parted FOR VALUES FROM (0) TO (1000)",
                "CREATE FUNCTION skip_odd() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN CASE WHEN new.n % 2 = 0 THEN new END; END'",
                "CREATE TRIGGER skip_odd BEFORE INSERT ON parted_low FOR EACH ROW EXECUTE FUNCTION skip_odd()",
                "SELECT create_distributed_table('parted', 'k')");
        assertSame(connection ->
                counts(connection, "INSERT INTO parted VALUES (?, ?)", 200, i -> new Object[] {i % 17, i}));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theFirstFailureIsNamedAndNothingRemains(boolean autoCommit) throws SQLException {
        Connection connection = oracle.sharded();
        connection.setAutoCommit(autoCommit);
        try {
            BatchUpdateException failure = catchThrowableOfType(
                    BatchUpdateException.class,
                    () -> counts(connection, "INSERT INTO plain VALUES (?, ?)", 1200, i ->
                            new Object[] {i, i > 1070 ? -1 : i}));
            assertThat(failure.getSQLState()).isEqualTo("23514");
            assertThat(failure.getMessage()).matches("(?s)Batch entry 1,?071 .*");
            assertThat(failure.getUpdateCounts()).hasSize(1200).containsOnly(Statement.EXECUTE_FAILED);
        } finally {
            connection.setAutoCommit(true);
        }
        oracle.assertSame("SELECT * FROM plain");
    }

    @Test
    void countsAreThoseOfEachEntry() throws SQLException {
        assertSame(connection -> counts(connection, "INSERT INTO plain VALUES (?, ?) ON CONFLICT DO NOTHING", 60, i ->
                new Object[] {i % 10, i % 4}));
        assertSame(connection ->
                counts(connection, "UPDATE plain SET note = 'by key' WHERE k = ?", 12, i -> new Object[] {i}));
        assertSame(connection ->
                counts(connection, "UPDATE plain SET n = n + 1 WHERE n = ?", 3, i -> new Object[] {3 + i}));
        assertSame(
                connection -> counts(connection, "DELETE FROM plain WHERE k < (SELECT avg(k) FROM plain) - ?", 3, i ->
                        new Object[] {3 - i}));
        assertSame(connection ->
                counts(connection, "INSERT INTO plain VALUES (?, 50), (? + 1, 51)", 5, i -> new Object[] {i + 0.6, i}));
        oracle.assertSame("SELECT * FROM plain");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "INSERT INTO entity (tenant, name) VALUES (?, ?)",
                "INSERT INTO entity (tenant, name) VALUES (abs(?), ?)",
                "INSERT INTO entity (tenant, name) VALUES (?, ?), (1, NULL), (2, NULL), (3, NULL)",
                "INSERT INTO entity (tenant, name) VALUES (?, left(?, 2)) ON CONFLICT (name) DO NOTHING"
            })
    void generatedKeysComeInTheOrderOfTheEntries(String sql) throws SQLException {
        assertSame(connection -> {
            try (PreparedStatement insert = connection.prepareStatement(sql, new String[] {"id", "tenant"})) {
                return List.of(
                        run(insert, 20, i -> new Object[] {i % 7, "e" + i}), Jdbc.rows(insert.getGeneratedKeys()));
            }
        });
        oracle.assertSame("SELECT currval('entity_id_seq')");
    }

    @Test
    void ormUpdatesSetTheKeyAndSometimesChangeIt() throws SQLException {
        oracle.execute("INSERT INTO entity (tenant) SELECT n % 6 FROM generate_series(1, 30) n");
        String update = "UPDATE entity SET name = ?, tenant = ? WHERE id = ?";
        assertSame(
                connection -> counts(connection, update, 32, i -> new Object[] {"a" + i, i % 5 == 0 ? 9 : i % 6, i}));
        assertSame(connection -> counts(connection, update, 8, i -> new Object[] {"b" + i, 4 - i / 2, 1 + i % 2}));
        assertSame(
                connection -> counts(connection, "UPDATE entity SET tenant = coalesce(?, tenant) WHERE id = ?", 9, i ->
                        new Object[] {i % 2 == 0 ? null : i, i}));
        assertSame(connection -> counts(connection, "UPDATE entity SET name = ? WHERE name = ?", 4, i ->
                new Object[] {"a" + (101 + i), i == 0 ? "a20" : "a" + (100 + i)}));
        oracle.assertSame("SELECT * FROM entity");
    }

    @Test
    void aUniqueKeyHoldsAcrossTheEntries() throws SQLException {
        BatchUpdateException failure = catchThrowableOfType(
                BatchUpdateException.class,
                () -> counts(oracle.sharded(), "INSERT INTO entity (tenant, name) VALUES (?, ?)", 40, i ->
                        new Object[] {i, "e" + i % 35}));
        assertThat(failure.getSQLState()).isEqualTo("23505");
        oracle.assertSame("SELECT * FROM entity");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4})
    void updatesThatPassAUniqueValueKeepTheirOrder(int tenant) throws SQLException {
        String update = "UPDATE entity SET tenant = ?, name = ? WHERE id = ?";
        oracle.execute("INSERT INTO entity VALUES (1, 1, 'ann'), (2, 2, 'bob')");
        Object[][] takesTooEarly = {{tenant, "bob", 1}, {2, "cy", 2}};
        Object[][] givesInTime = {{tenant, "di", 1}, {2, "ann", 2}};

        assertThat(catchThrowableOfType(
                                BatchUpdateException.class,
                                () -> counts(oracle.sharded(), update, 2, i -> takesTooEarly[i]))
                        .getSQLState())
                .isEqualTo("23505");
        assertSame(connection -> counts(connection, update, 2, i -> givesInTime[i]));
        oracle.assertSame("SELECT * FROM entity");
    }

    @Test
    void aDuplicateFailsEvenIfALaterEntryRemovesIt() throws SQLException {
        for (int tenant = 2; tenant <= 4; tenant++) {
            try (Statement batch = oracle.sharded().createStatement()) {
                batch.addBatch("INSERT INTO entity VALUES (1, 1)");
                batch.addBatch("INSERT INTO entity VALUES (1, %d)".formatted(tenant));
                batch.addBatch("DELETE FROM entity WHERE id = 1 AND tenant = 1");
                batch.addBatch("INSERT INTO entity VALUES (2, 1)");
                batch.addBatch("INSERT INTO entity VALUES (3, 1)");
                assertThat(catchThrowableOfType(BatchUpdateException.class, batch::executeBatch)
                                .getSQLState())
                        .isEqualTo("23505");
            }
        }
    }

    @Test
    void aKeyThatCrossesIsCheckedAndNoIdIsSkipped() throws SQLException {
        oracle.execute(
                "CREATE TABLE owner (id int PRIMARY KEY)",
                "CREATE TABLE pet (id serial PRIMARY KEY, home int NOT NULL, owner int REFERENCES owner)",
                "CREATE TABLE post (id serial PRIMARY KEY, home int NOT NULL, answers int REFERENCES post)",
                "SELECT create_distributed_table('owner', 'id'), create_distributed_table('pet', 'home')",
                "SELECT create_distributed_table('post', 'home'), shardfold_allow_crossing('post', 'post_answers_fkey')");

        assertSame(connection -> counts(connection, "INSERT INTO post (home) VALUES (?)", 6, i -> new Object[] {i}));
        oracle.assertSame("SELECT * FROM post");
        assertThat(catchThrowableOfType(
                                BatchUpdateException.class,
                                () -> counts(oracle.sharded(), "INSERT INTO pet (home, owner) VALUES (?, 9)", 6, i ->
                                        new Object[] {i}))
                        .getSQLState())
                .isEqualTo("23503");
    }

    @Test
    void aMixedBatchKeepsItsOrder() throws SQLException {
        assertSame(connection -> {
            try (Statement statement = connection.createStatement()) {
                statement.addBatch("INSERT INTO kind VALUES ('new')");
                statement.addBatch("INSERT INTO item VALUES (1, 'new')");
                statement.addBatch("INSERT INTO item VALUES (2, 'new'), (3, 'new'), (4, 'new')");
                statement.addBatch("INSERT INTO entity VALUES (7, 5, 'just made')");
                statement.addBatch("UPDATE entity SET name = 'found' WHERE id = 7");
                statement.addBatch("DELETE FROM item");
                statement.addBatch("DELETE FROM kind");
                return Arrays.toString(statement.executeBatch());
            }
        });
        oracle.assertSame("SELECT * FROM entity");
    }

    private static void assertSame(Work work) throws SQLException {
        assertThat(work.run(oracle.sharded())).isEqualTo(work.run(oracle.plain()));
    }

    private static String counts(Connection connection, String sql, int size, IntFunction<Object[]> values)
            throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            return run(statement, size, values);
        }
    }

    private static String run(PreparedStatement statement, int size, IntFunction<Object[]> values) throws SQLException {
        for (int i = 0; i < size; i++) {
            Object[] row = values.apply(i);
            for (int column = 0; column < row.length; column++) {
                statement.setObject(column + 1, row[column]);
            }
            statement.addBatch();
        }
        return Arrays.toString(statement.executeBatch());
    }
}
