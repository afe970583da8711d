package io.shardfold.internal.jdbc;

import static java.sql.Statement.RETURN_GENERATED_KEYS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardfold.harness.Await;
import io.shardfold.harness.Jdbc;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.lang.reflect.Method;
import java.sql.CallableStatement;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.PGStatement;
import org.postgresql.core.BaseConnection;

@ShardfoldTest
class StatementTest {
    private static final String ALL_ROWS = "SELECT k, body FROM posts ORDER BY k, body";
    private static TestCluster cluster;

    @BeforeAll
    static void createTables(TestCluster shared) throws SQLException {
        cluster = shared;
        cluster.oracle()
                .execute(
                        "CREATE TABLE posts (k int, id bigserial, body text CHECK (body <> 'bad'), PRIMARY KEY (k, id))",
                        "SELECT create_distributed_table('posts', 'k')",
                        "CREATE FUNCTION shout(t text) RETURNS text LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE 'saw %', t; RETURN upper(t); END $$",
                        "CREATE FUNCTION halves(n int, OUT low int, OUT high int) LANGUAGE sql AS 'SELECT n / 2, n - n / 2'",
                        "CREATE PROCEDURE twice(INOUT n int) LANGUAGE sql AS 'SELECT n * 2'",
                        "CREATE FUNCTION digits() RETURNS refcursor LANGUAGE plpgsql AS $$ DECLARE c refcursor; BEGIN OPEN c FOR VALUES (1), (2); RETURN c; END $$",
                        "CREATE FUNCTION body_of(skip int, key int) RETURNS text LANGUAGE sql AS 'SELECT min(body) FROM posts WHERE k = key'");
        cluster.execute("SELECT create_distributed_function('body_of(int, int)', 'key')");
    }

    @BeforeEach
    void fill() throws SQLException {
        cluster.oracle()
                .execute(
                        "DELETE FROM posts",
                        "INSERT INTO posts SELECT i, i, 'post ' || i FROM generate_series(1, 6) i",
                        "SELECT setval('posts_id_seq', 100)");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                " ; ;",
                "-- nothing",
                "SELECT 1;",
                "SELECT 1; -- then nothing",
                "SELECT count(*) FROM posts; UPDATE posts SET body = 'x' WHERE k < 4; SELECT body FROM posts WHERE k = 2",
                "DELETE FROM posts WHERE k = 1; DELETE FROM posts WHERE k = 2; UPDATE posts SET body = 'bad' WHERE k = 3",
                "DELETE FROM posts WHERE k = 1; COMMIT; DELETE FROM posts WHERE k = 2; SELECT 1 / 0",
                "DELETE FROM posts WHERE k = 1; ROLLBACK; DELETE FROM posts WHERE k = 2",
                "DELETE FROM posts WHERE k = 1; BEGIN; DELETE FROM posts WHERE k = 2",
                "BEGIN; DELETE FROM posts; SELECT 1 / 0; COMMIT",
                "SET lock_timeout = 500; SELECT 1 / 0",
                "VACUUM posts; ANALYZE posts; SELECT 1",
                "DO $$ BEGIN COMMIT; END $$; -- alone",
                "SELECT 1; BEGIN READ ONLY; DELETE FROM posts",
                "DELETE FROM posts WHERE k = 1; VACUUM posts",
                "DELETE FROM posts WHERE k = 1; COMMIT AND CHAIN",
                "DELETE FROM posts WHERE k = 1; SAVEPOINT s",
                "DELETE FROM posts WHERE k = 1 RETURNING body",
                "SELECT {fn ucase(body)}, {d '2024-02-29'} FROM posts WHERE body LIKE 'post!_%' {escape '!'} OR k = 2",
                "SELECT k FROM posts WHERE k = 2 AND '{\"a\": 1}'::jsonb ? 'a'",
                "SELECT shout(body) FROM posts WHERE k = 2",
                "DO $$ BEGIN RAISE NOTICE 'one'; RAISE WARNING 'two'; END $$; SELECT shout('three')",
                "SELEC 1"
            })
    void walksTheResultsOfAText(String sql) throws Exception {
        Twins.compare(cluster, (connection, log) -> {
            Statement statement = connection.createStatement();
            log.see("execute", () -> statement.execute(sql));
            for (int result = 0; result < 4; result++) {
                log.see("count", statement::getUpdateCount);
                log.see("rows", statement::getResultSet);
                log.see("more", statement::getMoreResults);
            }
            if (sql.contains("shout")) {
                log.see("warnings", statement::getWarnings);
            }
            log.see("transaction", connection.unwrap(BaseConnection.class)::getTransactionState);
            statement.execute("ROLLBACK");
            log.see("left", () -> Jdbc.rows(connection, ALL_ROWS));
            log.see("setting", () -> Jdbc.value(connection, "SHOW lock_timeout"));
            connection.setAutoCommit(false);
            log.see("as a query", () -> statement.executeQuery(sql));
            connection.rollback();
            log.see("as an update", () -> statement.executeUpdate(sql));
        });
    }

    @Test
    void sharesParametersOutAmongStatements() throws Exception {
        Twins.compare(cluster, (connection, log) -> {
            PreparedStatement both =
                    connection.prepareStatement("UPDATE posts SET body = ? WHERE k = ?; DELETE FROM posts WHERE k = ?");
            for (int k = 1; k < 5; k += 2) {
                both.setString(1, "new");
                both.setInt(2, k);
                both.setInt(3, k + 1);
                log.see("count", both::executeUpdate);
            }
            log.see("parameters", () -> both.getParameterMetaData().getParameterCount());
            log.see("left", () -> Jdbc.rows(connection, ALL_ROWS));
        });
    }

    @Test
    void returnsGeneratedKeysInTheCallersOrder() throws Exception {
        String insert = "INSERT INTO posts (k, body) VALUES (5, 'a'), (1, 'b'), (4, 'c'), (2, 'd') -- four";
        Twins.compare(cluster, (connection, log) -> {
            Statement statement = connection.createStatement();
            for (String sql :
                    List.of(insert, insert + "\nRETURNING body;", "DELETE FROM posts WHERE k = 99", "SELECT 1")) {
                log.see("all columns", () -> statement.execute(sql, RETURN_GENERATED_KEYS));
                log.see("count", statement::getUpdateCount);
                log.see("keys", statement::getGeneratedKeys);
                log.see("by name", () -> statement.executeUpdate(sql, new String[] {"id"}));
                log.see("keys", statement::getGeneratedKeys);
            }
            log.see("by index", () -> statement.executeUpdate(insert, new int[] {1}));
            PreparedStatement batch = connection.prepareStatement(
                    "INSERT INTO posts (k, body) VALUES (?, 'e')", new String[] {"k", "id"});
            for (int k : List.of(9, 3, 7, 1, 8, 3)) {
                batch.setInt(1, k);
                batch.addBatch();
            }
            log.see("batch", batch::executeBatch);
            log.see("keys", batch::getGeneratedKeys);
            log.see("empty batch", batch::executeBatch);
        });
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "UPDATE posts SET body = 'all'",
                "UPDATE posts SET body = 'bad' WHERE k = 5",
                "SET lock_timeout = 500",
                "SELECT 1",
                "CALL twice(1)",
                "SELEC 1"
            })
    void runsABatchAtomically(String middle) throws Exception {
        Twins.compare(cluster, (connection, log) -> {
            Statement statement = connection.createStatement();
            statement.addBatch("DELETE FROM posts WHERE k IN (1, 2)");
            statement.addBatch(middle);
            statement.addBatch("INSERT INTO posts (k) VALUES (7)");
            log.see("counts", statement::executeBatch);
            log.see("left", () -> Jdbc.rows(connection, ALL_ROWS));
        });
    }

    @Test
    void everyOptionAndEveryMethodWithoutArguments() throws Exception {
        Twins.compare(cluster, (connection, log) -> {
            for (Statement statement : List.of(connection.createStatement(), connection.prepareStatement(ALL_ROWS))) {
                List<Method> getters = Twins.methods(
                        Statement.class,
                        method -> method.getParameterCount() == 0
                                && method.getName().matches("(get|is)(?!LargeMaxRows).*"));
                for (int round = 0; round < 2; round++) {
                    for (int value : List.of(-1, 1000)) {
                        Twins.methods(Statement.class, method -> Twins.signature(method)
                                        .matches("set.*\\(int\\)"))
                                .forEach(setter -> log.call(statement, setter, value));
                        getters.forEach(getter -> log.call(statement, getter));
                    }
                    log.see("text", () -> statement.execute("SELECT 1"));
                    statement.close();
                }
            }
            Statement cut = connection.createStatement();
            cut.setMaxFieldSize(3);
            cut.closeOnCompletion();
            ResultSet rows = cut.executeQuery(ALL_ROWS);
            log.see("cut", () -> rows);
            rows.close();
            log.see("closed", cut::isClosed);
        });
    }

    @Test
    void aCallLeadsBackToItselfAndTakesNoNames() throws Exception {
        try (Connection connection = cluster.connect()) {
            CallableStatement call = connection.prepareCall(ALL_ROWS);
            assertThat(call.executeQuery().getStatement()).isSameAs(call);
            assertThat(call.unwrap(CallableStatement.class)).isSameAs(call).isInstanceOf(PGStatement.class);
            assertThat(call).hasToString(ALL_ROWS);
        }
        Twins.compare(cluster, (connection, log) -> {
            CallableStatement call = connection.prepareCall("{call halves(?, ?, ?)}");
            call.setInt(1, 7);
            call.registerOutParameter(2, Types.INTEGER, 0);
            call.registerOutParameter(3, Types.INTEGER);
            call.execute();
            log.see(
                    "outputs",
                    () -> List.of(call.getInt(2), call.getInt(3), call.getObject(3, Map.of()), call.wasNull()));
            for (Method getter : Twins.methods(
                    CallableStatement.class, method -> Twins.signature(method).matches("get\\w+\\(String\\)"))) {
                log.call(call, getter, "low");
            }
        });
    }

    @Test
    void callsFunctionsAndProcedures() throws Exception {
        Twins.compare(cluster, (connection, log) -> {
            connection.setAutoCommit(false);
            CallableStatement routed = connection.prepareCall("{? = call body_of(?, ?)}");
            routed.registerOutParameter(1, Types.VARCHAR);
            log.see("too early", () -> routed.getString(1));
            for (int k = 1; k <= 7; k++) {
                routed.setInt(2, 1);
                routed.setInt(3, k);
                log.see("execute", routed::execute);
                log.see("body", () -> routed.getString(1) + routed.wasNull());
            }
            CallableStatement halves = connection.prepareCall("{call halves(?, ?, ?)}");
            halves.setInt(1, 7);
            halves.registerOutParameter(2, Types.INTEGER);
            log.see("one output missing", halves::execute);
            halves.registerOutParameter(3, Types.VARCHAR);
            log.see("wrong type", halves::execute);
            halves.registerOutParameter(3, Types.INTEGER);
            log.see("update", halves::executeUpdate);
            log.see("halves", () -> List.of(halves.getInt(2), halves.getObject(3)));
            log.see("by name", () -> halves.getInt("low"));
            CallableStatement procedure = connection.prepareCall("CALL twice(?)");
            procedure.setInt(1, 21);
            procedure.registerOutParameter(1, Types.INTEGER);
            procedure.execute();
            log.see("twice", () -> procedure.getInt(1));
            CallableStatement cursor = connection.prepareCall("{? = call digits()}");
            cursor.registerOutParameter(1, Types.REF_CURSOR);
            cursor.execute();
            log.see("cursor", () -> cursor.getObject(1));
            log.see("any statement", () -> connection.prepareCall(ALL_ROWS).executeQuery());
        });
    }

    @Test
    void stopsOnCancelAndOnTimeout() throws Exception {
        String slow = "SELECT pg_sleep(600) FROM posts";
        try (Connection connection = cluster.connect();
                Statement statement = connection.createStatement()) {
            CompletableFuture<String> state = CompletableFuture.supplyAsync(() -> {
                try {
                    return String.valueOf(statement.execute(slow));
                } catch (SQLException e) {
                    return e.getSQLState();
                }
            });
            Await.until("the statement is cancelled", () -> {
                statement.cancel();
                return state.isDone();
            });
            assertThat(state.get()).isEqualTo("57014");
            statement.setQueryTimeout(1);
            assertThatThrownBy(() -> statement.execute(slow))
                    .extracting("SQLState")
                    .isEqualTo("57014");
            assertThat(Jdbc.value(connection, "SELECT count(*) FROM posts")).isEqualTo("6");
        }
    }

    @Test
    void refusesWhatPgjdbcRefusesAtOnce() throws Exception {
        Twins.compare(cluster, (connection, log) -> {
            int type = ResultSet.TYPE_FORWARD_ONLY;
            int concurrency = ResultSet.CONCUR_READ_ONLY;
            int holdability = ResultSet.HOLD_CURSORS_OVER_COMMIT;
            for (int[] with :
                    new int[][] {{-1, concurrency, holdability}, {type, -1, holdability}, {type, concurrency, -1}}) {
                log.see("plain", () -> connection.createStatement(with[0], with[1], with[2]));
                log.see("prepared", () -> connection.prepareStatement(ALL_ROWS, with[0], with[1], with[2]));
                log.see("call", () -> connection.prepareCall("{call twice(?)}", with[0], with[1], with[2]));
            }
            Statement statement = connection.createStatement();
            String touch = "UPDATE posts SET body = body";
            for (String rest : List.of("; " + touch, ";", ";;", "; -- done", " WHERE body = ';'")) {
                log.attempt(rest, () -> statement.addBatch(touch + rest));
            }
            log.see("batch", statement::executeBatch);
        });
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT progress(1)",
                "SELECT progress(k) FROM posts WHERE k = 1",
                "SELECT progress(k) FROM posts WHERE body = 'post 1'",
                "UPDATE posts SET body = progress(k) WHERE k = 1",
                "DO $$ BEGIN PERFORM progress(1); END $$"
            })
    void showsWarningsWhileItRuns(String sql) throws Exception {
        cluster.oracle()
                .execute(
                        "CREATE OR REPLACE FUNCTION progress(n int) RETURNS text STABLE LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE 'begun'; PERFORM pg_sleep(60); RETURN ''; EXCEPTION WHEN query_canceled THEN RAISE NOTICE 'stopped'; RAISE; END $$");
        Twins.compare(cluster, (connection, log) -> {
            PreparedStatement statement = connection.prepareStatement(sql);
            for (boolean clear : List.of(false, true)) {
                statement.clearWarnings();
                FutureTask<Boolean> run = new FutureTask<>(statement::execute);
                new Thread(run).start();
                while (statement.getWarnings() == null && !run.isDone()) {
                    Thread.sleep(5);
                }
                log.see("running", () -> !run.isDone());
                log.see("so far", statement::getWarnings);
                if (clear) {
                    statement.clearWarnings();
                    log.see("cleared", statement::getWarnings);
                }
                statement.cancel();
                log.see("end", run::get);
                log.see("all", statement::getWarnings);
            }
        });
    }

    @Test
    void theConnectionLeavesARunningStatementItsWarnings() throws Exception {
        cluster.oracle()
                .execute(
                        "CREATE FUNCTION slowly(n int) RETURNS int STABLE LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE 'begun'; PERFORM pg_sleep(60); RETURN n; END $$");
        try (Connection connection = cluster.connect()) {
            PreparedStatement statement = connection.prepareStatement("SELECT slowly(k) FROM posts WHERE k = 1");
            FutureTask<Boolean> run = new FutureTask<>(statement::execute);
            new Thread(run).start();
            while (statement.getWarnings() == null && !run.isDone()) {
                Thread.sleep(5);
            }
            Throwable ofConnection = connection.getWarnings();
            statement.cancel();
            assertThatThrownBy(run::get).hasMessageContaining("canceling statement");
            assertThat(ofConnection).isNull();
            assertThat((Throwable) statement.getWarnings()).hasMessage("begun");
        }
    }

    /** pgjdbc is no oracle here: it fails with a ClassCastException. */
    @ParameterizedTest
    @ValueSource(strings = {"; SELECT 1", ";", "; -- done"})
    void aPreparedBatchCountsItsWriteWhateverFollows(String rest) throws SQLException {
        try (Connection connection = cluster.connect()) {
            PreparedStatement statement =
                    connection.prepareStatement("UPDATE posts SET body = 'batch' WHERE k = ?" + rest);
            for (int k : List.of(1, -1)) {
                statement.setInt(1, k);
                statement.addBatch();
            }
            assertThat(statement.executeBatch()).containsExactly(1, 0);
        }
    }
}
