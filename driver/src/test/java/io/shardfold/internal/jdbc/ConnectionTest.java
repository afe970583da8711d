package io.shardfold.internal.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardfold.harness.Jdbc;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import io.shardfold.internal.core.SqlWork;
import java.io.StringReader;
import java.io.StringWriter;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.postgresql.PGConnection;
import org.postgresql.PGNotification;
import org.postgresql.copy.CopyManager;
import org.postgresql.core.BaseConnection;
import org.postgresql.jdbc.PgConnection;
import org.postgresql.util.PGobject;

/** Public, because pgjdbc makes instances of a class in it. */
@ShardfoldTest
public class ConnectionTest {
    private static TestCluster cluster;

    @BeforeAll
    static void createTables(TestCluster shared) throws SQLException {
        cluster = shared;
        cluster.oracle()
                .execute(
                        "CREATE TABLE teams (id int PRIMARY KEY, name text NOT NULL)",
                        "SELECT create_distributed_table('teams', 'id')",
                        "CREATE TABLE players (team int REFERENCES teams, id serial, name varchar(9), PRIMARY KEY (team, id))",
                        "SELECT create_distributed_table('players', 'team')",
                        "INSERT INTO teams SELECT i, 'team ' || i FROM generate_series(1, 6) i",
                        "CREATE SCHEMA \"Other's\"",
                        "CREATE TABLE \"Other's\".teams (id int)");
    }

    @Test
    void everyMethodWithoutArgumentsOpenAndClosed() throws Exception {
        List<Method> methods = Twins.methods(
                Connection.class,
                method -> method.getParameterCount() == 0
                        && !method.getName().matches("close|getCatalog|createSQLXML|getClientInfo"));
        Twins.compare(cluster, (connection, log) -> {
            methods.forEach(method -> log.call(connection, method));
            connection.setAutoCommit(false);
            methods.forEach(method -> log.call(connection, method));
            Statement statement = connection.createStatement();
            connection.close();
            methods.forEach(method -> log.call(connection, method));
            log.see("a statement", () -> statement.execute("SELECT 1"));
            log.see("valid", () -> connection.isValid(1));
        });
    }

    @Test
    void settingsTakeEffect() throws Exception {
        Twins.compare(cluster, (connection, log) -> {
            connection.setSchema("Other's");
            log.see("schema", connection::getSchema);
            log.see("its table", () -> Jdbc.value(connection, "SELECT count(*) FROM teams"));
            connection.setSchema(null);
            log.see("the sharded table", () -> Jdbc.value(connection, "SELECT count(*) FROM teams"));
            connection.setClientInfo("ApplicationName", "league");
            log.see("name", () -> connection.getClientInfo("ApplicationName"));
            log.see(
                    "on a node",
                    () -> Jdbc.value(connection, "SELECT current_setting('application_name') FROM teams WHERE id = 1"));
            log.attempt("isolation", () -> connection.setTransactionIsolation(99));
            log.attempt("holdability", () -> connection.setHoldability(99));
            log.attempt("validity", () -> connection.isValid(-1));
            connection.setNetworkTimeout(Runnable::run, 60_000);
            log.see("timeout", connection::getNetworkTimeout);
            connection.setReadOnly(true);
            log.attempt(
                    "ignored under autocommit",
                    () -> Jdbc.execute(connection, "DELETE FROM teams WHERE id = 0; SELECT 1"));
            connection.setAutoCommit(false);
            log.attempt("read-only", () -> Jdbc.execute(connection, "DELETE FROM teams WHERE id = 1"));
            log.see("after the failure", connection::getSchema);
            log.attempt("in a transaction", () -> connection.setReadOnly(false));
        });
    }

    @Test
    void metaDataDescribesOneDatabase() throws Exception {
        Twins.compare(cluster, (connection, log) -> {
            DatabaseMetaData meta = connection.getMetaData();
            Twins.methods(
                            DatabaseMetaData.class,
                            method -> method.getParameterCount() == 0
                                    && !method.getName()
                                            .matches("getURL|getCatalogs|getTypeInfo|getMaxConnections|getSchemas"))
                    .forEach(method -> log.call(meta, method));
            Map<String, SqlWork<ResultSet>> queries = new TreeMap<>(Map.of(
                    "schemas", meta::getSchemas,
                    "tables",
                            () -> meta.getTables(null, null, "%", new String[] {"TABLE", "VIEW", "SEQUENCE", "INDEX"}),
                    "columns", () -> meta.getColumns(null, "public", "%", "%"),
                    "keys", () -> meta.getPrimaryKeys(null, "public", "players"),
                    "parents", () -> meta.getImportedKeys(null, "public", "players"),
                    "functions", () -> meta.getFunctions(null, "public", "%")));
            queries.forEach((name, query) -> log.see(name, () -> Jdbc.rows(query.run())
                    .toString()
                    .replace(connection.getCatalog(), "db")
                    .replaceAll("_\\d+", "_oid")));
        });
        try (Connection connection = cluster.connect()) {
            DatabaseMetaData meta = connection.getMetaData();
            assertThat(meta.getURL()).startsWith(cluster.url().replace("shardfold:", ""));
            assertThat(Jdbc.rows(meta.getTables(null, "shardfold", "nodes", null)))
                    .hasSize(1);
        }
    }

    @Test
    void deliversNotifications() throws SQLException {
        try (Connection listener = cluster.connect()) {
            Jdbc.execute(listener, "LISTEN news");
            cluster.execute("UPDATE teams SET name = name; NOTIFY news, 'renamed'");
            assertThat(listener.unwrap(PGConnection.class).getNotifications(60_000))
                    .extracting(PGNotification::getParameter)
                    .containsExactly("renamed");
        }
    }

    @Test
    void aCopyManagerOnTheBaseConnectionReachesTheNodes() throws Exception {
        Twins.compare(cluster, (connection, log) -> {
            CopyManager copy = new CopyManager(connection.unwrap(BaseConnection.class));
            log.see(
                    "in",
                    () -> copy.copyIn("COPY players (team, name) FROM STDIN", new StringReader("1\ta\n2\tb\n3\tc\n")));
            StringWriter out = new StringWriter();
            log.see("out", () -> copy.copyOut("COPY players (team, name) TO STDOUT", out));
            log.see("lines", () -> out.toString().lines().sorted().toList());
        });
    }

    @Test
    void refusesToHandOutHome() throws SQLException {
        try (Connection connection = cluster.connect()) {
            assertThat(connection.isWrapperFor(PgConnection.class)).isFalse();
            assertThatThrownBy(() -> connection.unwrap(PgConnection.class))
                    .extracting("SQLState")
                    .isEqualTo("0A001");
            BaseConnection base = connection.unwrap(BaseConnection.class);
            assertThat(Jdbc.rows(base.execSQLQuery("SELECT count(*) FROM teams")))
                    .containsExactly("6");
            assertThatThrownBy(() -> base.getQueryExecutor().createSimpleQuery("TABLE teams"))
                    .extracting("SQLState")
                    .isEqualTo("0A001");
        }
    }

    @Test
    void keepsWhatIsSaidAtCommit() throws Exception {
        cluster.oracle()
                .execute(
                        "CREATE FUNCTION cheer() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE 'hooray'; RETURN NULL; END $$",
                        "CREATE CONSTRAINT TRIGGER cheer AFTER UPDATE OF id ON teams INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION cheer()");
        Twins.compare(cluster, (connection, log) -> {
            connection.setAutoCommit(false);
            log.see("before", connection.unwrap(BaseConnection.class)::getTransactionState);
            Jdbc.execute(connection, "UPDATE teams SET id = id WHERE id = 1");
            log.see("during", connection.unwrap(BaseConnection.class)::getTransactionState);
            connection.commit();
            log.see("warnings", connection::getWarnings);
            connection.clearWarnings();
            log.see("cleared", connection::getWarnings);
        });
    }

    @Test
    void listsKeysThatAreNotChecked() throws SQLException {
        cluster.execute(
                "CREATE SCHEMA loose",
                "CREATE TABLE loose.a (x int, y int, CONSTRAINT a_key PRIMARY KEY (y, x) RELY NOT ENFORCED)",
                "CREATE TABLE loose.b (team int, CONSTRAINT b_team FOREIGN KEY (team) REFERENCES teams (id) NOT ENFORCED)");
        try (Connection connection = cluster.connect()) {
            DatabaseMetaData meta = connection.getMetaData();
            assertThat(Jdbc.rows(meta.getPrimaryKeys(null, "loose", "a")))
                    .map(row -> row.split("loose.")[1])
                    .containsExactly("a|y|1|a_key", "a|x|2|a_key");
            assertThat(Jdbc.rows(meta.getImportedKeys(null, "loose", "b")))
                    .singleElement()
                    .asString()
                    .contains("|public|teams|id|", "|loose|b|team|1|");
            assertThat(Jdbc.rows(meta.getExportedKeys(null, "public", "teams"))).hasSize(2);
        } finally {
            cluster.execute("DROP SCHEMA loose CASCADE");
        }
    }

    @Test
    void registeredTypesReachNodesThatAreOpenedLater() throws Exception {
        Twins.compare(cluster, (connection, log) -> {
            log.see("before", () -> typeOfJson(connection, 1));
            connection.unwrap(PGConnection.class).addDataType("jsonb", Json.class);
            IntStream.rangeClosed(1, 6).forEach(team -> log.see("after", () -> typeOfJson(connection, team)));
        });
    }

    public static final class Json extends PGobject {
        private static final long serialVersionUID = 1;
    }

    private static Class<?> typeOfJson(Connection connection, int team) throws SQLException {
        ResultSet row =
                connection.createStatement().executeQuery("SELECT to_jsonb(name) FROM teams WHERE id = " + team);
        row.next();
        return row.getObject(1).getClass();
    }
}
