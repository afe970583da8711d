package io.shardfold.internal.jdbc;

import static java.sql.ResultSet.CONCUR_READ_ONLY;
import static java.sql.ResultSet.CONCUR_UPDATABLE;
import static java.sql.ResultSet.TYPE_FORWARD_ONLY;
import static java.sql.ResultSet.TYPE_SCROLL_INSENSITIVE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardfold.harness.Jdbc;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.io.ByteArrayInputStream;
import java.io.StringReader;
import java.lang.reflect.Method;
import java.sql.Array;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.PGResultSetMetaData;

@ShardfoldTest
class ResultSetTest {
    private static final Set<String> LARGE_OBJECTS = Set.of("getBlob", "getClob", "getNClob");
    private static TestCluster cluster;

    @BeforeAll
    static void createTables(TestCluster shared) throws SQLException {
        cluster = shared;
        cluster.oracle()
                .execute(
                        "CREATE TYPE mood AS ENUM ('calm', 'cross')",
                        """
                CREATE TABLE samples (k int PRIMARY KEY, n bigserial, price numeric(8, 2), ratio float8, flag bool,
                    name varchar(12) NOT NULL, code char(3), raw bytea, day date, at timestamptz, clock time,
                    span interval, id uuid, doc jsonb, tags text[], moods mood[], mood mood)""",
                        "SELECT create_distributed_table('samples', 'k')",
                        """
                INSERT INTO samples SELECT i, i, i * 1.25, i / 8.0, i % 2 = 0, 'name ' || i, 'a', '\\x00ff', date '2024-02-28' + i,
                    timestamptz '2024-03-01 12:00+02' + i * interval '1 h', '10:11:12', '1 day 2 s', md5(i::text)::uuid,
                    jsonb_build_object('i', i), ARRAY['x', NULL, 'y z'], '{calm,cross}', 'calm'
                FROM generate_series(1, 11) i""",
                        "INSERT INTO samples (k, n, name) VALUES (12, 12, '')",
                        "CREATE TABLE notes (k int, id int, body text, PRIMARY KEY (k, id))",
                        "SELECT create_distributed_table('notes', 'k')",
                        "CREATE TABLE labels (k int, id int PRIMARY KEY, body text)",
                        "SELECT create_reference_table('labels')");
    }

    /** Routed, merged in the client, sorted on a server, and staged. */
    static List<String> queries() {
        return List.of(
                "SELECT * FROM samples WHERE k = 3",
                "SELECT * FROM samples WHERE k >= 10 ORDER BY k",
                "SELECT * FROM samples ORDER BY name LIMIT 2",
                "SELECT b.* FROM samples a JOIN samples b ON b.n = a.n + 10 ORDER BY b.k");
    }

    @ParameterizedTest
    @MethodSource("queries")
    void everyGetterOnEveryType(String sql) throws Exception {
        List<Method> getters = Twins.methods(
                ResultSet.class,
                method -> method.getName().startsWith("get")
                        && method.getParameterCount() == 1
                        && !LARGE_OBJECTS.contains(method.getName()));
        Twins.compare(cluster, (connection, log) -> {
            ResultSet rows = connection.prepareStatement(sql).executeQuery();
            while (rows.next()) {
                for (int i = 1; i <= rows.getMetaData().getColumnCount(); i++) {
                    int column = i;
                    for (Method getter : getters) {
                        boolean byIndex = getter.getParameterTypes()[0] == int.class;
                        log.call(
                                rows,
                                getter,
                                byIndex ? column : rows.getMetaData().getColumnLabel(column));
                        log.see("wasNull", rows::wasNull);
                    }
                    for (Class<?> type : List.of(
                            Long.class, String.class, UUID.class, LocalDate.class, OffsetDateTime.class, Array.class)) {
                        log.see(column + " as " + type, () -> rows.getObject(column, type));
                    }
                }
            }
        });
    }

    @ParameterizedTest
    @MethodSource("queries")
    void everyFactAboutEveryColumn(String sql) throws Exception {
        Twins.compare(cluster, (connection, log) -> {
            ResultSetMetaData columns =
                    connection.createStatement().executeQuery(sql).getMetaData();
            for (int column = 0; column <= columns.getColumnCount() + 1; column++) {
                for (Class<?> type : List.of(ResultSetMetaData.class, PGResultSetMetaData.class)) {
                    for (Method fact : Twins.methods(
                            type, method -> Twins.signature(method).endsWith("(int)"))) {
                        log.call(columns, fact, column);
                    }
                }
            }
        });
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT k FROM samples WHERE k = 3", "SELECT 1 FROM samples", "SELECT 1 FROM samples WHERE n = 7",
                "SELECT 1 FROM samples WHERE n < 0", "SELECT k FROM samples ORDER BY k",
                        "SELECT k FROM samples ORDER BY k LIMIT 4 OFFSET 2"
            })
    void movesAtRandom(String sql) throws Exception {
        List<Method> moves = Twins.methods(ResultSet.class, method -> method.getName()
                .matches("next|previous|first|last|beforeFirst|afterLast|absolute|relative"));
        Twins.compare(cluster, (connection, log) -> {
            Random random = new Random(7);
            for (int type : List.of(TYPE_FORWARD_ONLY, TYPE_SCROLL_INSENSITIVE)) {
                for (int maxRows : List.of(0, 5)) {
                    Statement statement = connection.createStatement(type, CONCUR_READ_ONLY);
                    statement.setMaxRows(maxRows);
                    ResultSet rows = statement.executeQuery(sql);
                    for (int step = 0; step < 150; step++) {
                        log.see(
                                "place",
                                () -> List.of(
                                        rows.getRow(),
                                        rows.isBeforeFirst(),
                                        rows.isFirst(),
                                        rows.isLast(),
                                        rows.isAfterLast()));
                        log.see("value", () -> rows.getInt(1));
                        Method move = moves.get(random.nextInt(moves.size()));
                        log.call(
                                rows,
                                move,
                                move.getParameterCount() == 0 ? new Object[0] : new Object[] {random.nextInt(-14, 15)});
                    }
                }
            }
        });
    }

    @ParameterizedTest
    @MethodSource("queries")
    void everyMethodWithoutArgumentsOpenAndClosed(String sql) throws Exception {
        Twins.compare(cluster, (connection, log) -> {
            ResultSet rows = connection.createStatement().executeQuery(sql);
            // The walk passes close(), and so makes its second round on a closed result.
            List<Method> methods = Twins.methods(ResultSet.class, method -> method.getParameterCount() == 0);
            methods.stream()
                    .filter(method -> !method.getName().equals("close"))
                    .forEach(method -> log.call(rows, method));
            methods.forEach(method -> log.call(rows, method));
        });
    }

    @Test
    void streamsWhileOtherStatementsRun() throws Exception {
        Twins.compare(cluster, (connection, log) -> {
            connection.setAutoCommit(false);
            Statement statement = connection.createStatement();
            statement.setFetchSize(2);
            ResultSet rows = statement.executeQuery("SELECT k FROM samples ORDER BY k");
            while (rows.next()) {
                log.see("name", () -> Jdbc.value(connection, "SELECT name FROM samples WHERE k = ?", rows.getInt(1)));
                log.see(
                        "count",
                        () -> Jdbc.value(connection, "SELECT count(*) FROM samples WHERE n > ?", rows.getInt(1)));
                log.see("last", rows::isLast);
            }
            connection.commit();
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"notes", "labels"})
    void changesRowsInPlace(String table) throws Exception {
        cluster.oracle().execute("INSERT INTO " + table + " SELECT i, i, 'old' FROM generate_series(1, 6) i");
        Twins.compare(cluster, (connection, log) -> {
            ResultSet rows = connection
                    .createStatement(TYPE_SCROLL_INSENSITIVE, CONCUR_UPDATABLE)
                    .executeQuery("SELECT k, id, body, k * 2 AS twice FROM " + table + " ORDER BY id");
            log.attempt("before the first", () -> rows.updateString("body", "x"));
            rows.absolute(2);
            rows.updateString("body", "new");
            rows.updateInt("k", 20);
            rows.updateRow();
            rows.next();
            rows.deleteRow();
            log.see("after delete", rows::getRow);
            log.attempt("insert elsewhere", rows::insertRow);
            rows.moveToInsertRow();
            rows.updateInt(1, 7);
            rows.updateInt(2, 7);
            rows.updateNull(3);
            rows.insertRow();
            rows.moveToCurrentRow();
            rows.beforeFirst();
            log.see("in the result", () -> rows);
            log.see("in the table", () -> Jdbc.rows(connection, "SELECT * FROM " + table + " ORDER BY id"));
            log.see(
                    "on the nodes",
                    () -> Jdbc.rows(
                            connection,
                            "SELECT t.body FROM samples s JOIN " + table + " t ON t.id = s.k ORDER BY s.k"));
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {ResultSet.TYPE_FORWARD_ONLY, ResultSet.TYPE_SCROLL_INSENSITIVE})
    void anUpdatableResultKeepsItsFetchSize(int type) throws Exception {
        Twins.compare(cluster, (connection, log) -> {
            connection.setAutoCommit(false);
            Statement statement = connection.createStatement(type, ResultSet.CONCUR_UPDATABLE);
            statement.execute("CREATE TABLE edited (k int PRIMARY KEY, n int)");
            if (connection instanceof ShardfoldConnection) {
                statement.execute("SELECT create_distributed_table('edited', 'k')");
            }
            statement.execute("INSERT INTO edited SELECT i, i FROM generate_series(1, 30) i");
            statement.setFetchSize(2);
            ResultSet rows = statement.executeQuery("SELECT k, n FROM edited ORDER BY k");
            log.see("fetch size", rows::getFetchSize);
            while (rows.next()) {
                if (rows.getInt(1) % 4 == 1) {
                    rows.deleteRow();
                } else {
                    rows.updateInt(2, -rows.getInt(1));
                    rows.updateRow();
                    log.see("row " + rows.getRow(), () -> rows.getInt(2));
                }
            }
            log.see("back", rows::previous);
            log.see("table", () -> Jdbc.rows(connection, "TABLE edited ORDER BY k"));
            // Only a result that streams can be opened before its last row fails.
            log.see("first row", () -> statement
                    .executeQuery("SELECT k, 1 / (k - 30) FROM edited")
                    .next());
        });
    }

    @Test
    void cannotTellWhichRowOfAJoinToChange() throws SQLException {
        try (Connection connection = cluster.connect()) {
            ResultSet joined = connection
                    .createStatement(TYPE_SCROLL_INSENSITIVE, CONCUR_UPDATABLE)
                    .executeQuery("SELECT a.k, b.name FROM samples a JOIN samples b ON b.k > a.k");
            joined.next();
            assertThatThrownBy(joined::deleteRow).hasMessageContaining("only one table");
        }
    }

    @Test
    void leadsBackOnlyToTheDriver() throws SQLException {
        try (Connection connection = cluster.connect();
                Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery("SELECT tags FROM samples WHERE k = 1")) {
            rows.next();
            assertThat(rows.getStatement()).isSameAs(statement);
            List<ResultSet> reachable = List.of(
                    rows,
                    rows.getArray(1).getResultSet(),
                    ((Array) rows.getObject("tags")).getResultSet(1, 1),
                    connection.createArrayOf("int4", new Object[] {1}).getResultSet(),
                    statement.getGeneratedKeys(),
                    connection.getMetaData().getSchemas());
            for (ResultSet each : reachable) {
                assertThat(each.getStatement().getConnection()).isSameAs(connection);
                assertThat(each.isWrapperFor(org.postgresql.jdbc.PgResultSet.class))
                        .isFalse();
            }
            assertThat(connection.getMetaData().getConnection()).isSameAs(connection);
            assertThat(statement.isWrapperFor(org.postgresql.core.BaseStatement.class))
                    .isFalse();
        }
    }

    @Test
    void aFailureInTheMiddleOfAStreamFailsTheTransaction() throws Exception {
        Twins.compare(cluster, (connection, log) -> {
            connection.setAutoCommit(false);
            Jdbc.execute(connection, "UPDATE samples SET name = 'lost'");
            Statement statement = connection.createStatement();
            statement.setFetchSize(2);
            ResultSet rows = statement.executeQuery("SELECT 1 / (9 - generate_series(1, 20)) FROM samples WHERE k = 1");
            log.see("rows", () -> rows);
            IntStream.rangeClosed(1, 4)
                    .forEach(
                            k -> log.see("next", () -> Jdbc.value(connection, "SELECT k FROM samples WHERE k = ?", k)));
            log.attempt("commit", connection::commit);
            log.see("kept", () -> Jdbc.value(connection, "SELECT count(*) FROM samples WHERE name = 'lost'"));
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 2})
    void aForwardOnlyUpdatableResultDoesNotScroll(int fetchSize) throws Exception {
        Twins.compare(cluster, (connection, log) -> {
            connection.setAutoCommit(false);
            Statement statement = connection.createStatement(TYPE_FORWARD_ONLY, CONCUR_UPDATABLE);
            statement.setFetchSize(fetchSize);
            ResultSet rows = statement.executeQuery("SELECT k FROM samples ORDER BY k");
            while (rows.next()) {
                log.see("place", () -> List.of(rows.getRow(), rows.getInt(1), rows.isFirst(), rows.isLast()));
                log.see("previous", rows::previous);
                log.see("first", rows::first);
                log.see("relative", () -> rows.relative(1));
                log.attempt("after the last", rows::afterLast);
            }
            log.see("end", rows::isAfterLast);
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {CONCUR_READ_ONLY, CONCUR_UPDATABLE})
    void updatesFromStreams(int concurrency) throws Exception {
        Twins.compare(cluster, (connection, log) -> {
            connection.setAutoCommit(false);
            ResultSet rows = connection
                    .createStatement(TYPE_FORWARD_ONLY, concurrency)
                    .executeQuery("SELECT k, name, code, raw, ratio, flag FROM samples WHERE k = 1");
            rows.next();
            log.attempt("text", () -> rows.updateCharacterStream("name", new StringReader("streamed"), 6));
            log.attempt("ascii", () -> rows.updateAsciiStream(3, new ByteArrayInputStream(new byte[] {'a', 'b'}), 2));
            log.attempt("bytes", () -> rows.updateBinaryStream(4, new ByteArrayInputStream(new byte[] {1, 2, 3}), 2));
            log.attempt("double", () -> rows.updateDouble("ratio", 0.75));
            log.attempt("null", () -> rows.updateNull("flag"));
            log.attempt("national", () -> rows.updateNString(2, "x"));
            log.attempt("write", rows::updateRow);
            log.see("row", () -> Jdbc.rows(connection, "SELECT name, code, raw, ratio, flag FROM samples WHERE k = 1"));
        });
    }
}
