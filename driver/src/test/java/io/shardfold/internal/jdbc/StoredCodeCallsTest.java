package io.shardfold.internal.jdbc;

import io.shardfold.harness.Jdbc;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.io.StringReader;
import java.sql.CallableStatement;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.PGConnection;
import org.postgresql.PGNotification;

/** Code that the driver runs, as an application meets it through JDBC. */
@ShardfoldTest
class StoredCodeCallsTest {
    private static TestCluster cluster;

    @BeforeAll
    static void createCode(TestCluster shared) throws SQLException {
        cluster = shared;
        cluster.oracle()
                .execute(
                        "CREATE TABLE parcel (depot int NOT NULL, id bigserial, weight int CHECK (weight < 100), label text, PRIMARY KEY (depot, id))",
                        "SELECT create_distributed_table('parcel', 'depot')",
                        """
                CREATE TABLE outbox (id serial, entry text);
                CREATE FUNCTION labelled() RETURNS trigger LANGUAGE plpgsql AS $$
                BEGIN
                    NEW.label := 'number ' || (SELECT count(*) FROM parcel);
                    RAISE NOTICE 'labelled %', NEW.weight;
                    RETURN CASE WHEN NEW.weight > 0 THEN NEW END;
                END $$;
                CREATE FUNCTION posted() RETURNS trigger LANGUAGE plpgsql AS $$
                BEGIN INSERT INTO outbox (entry) VALUES (NEW); PERFORM pg_notify('parcels', NEW.label); RETURN NULL; END $$;
                CREATE TRIGGER labelled BEFORE INSERT ON parcel FOR EACH ROW EXECUTE FUNCTION labelled();
                CREATE TRIGGER posted AFTER INSERT ON parcel FOR EACH ROW EXECUTE FUNCTION posted();
                CREATE FUNCTION heavier(than int, OUT n bigint, OUT most numeric) LANGUAGE sql AS
                    'SELECT count(*), max(weight) * 1.5 FROM parcel WHERE weight > than';
                CREATE FUNCTION listed(than int) RETURNS refcursor LANGUAGE plpgsql AS $$
                DECLARE c refcursor;
                BEGIN OPEN c FOR SELECT depot, weight FROM parcel WHERE weight > than ORDER BY 2, 1; RETURN c; END $$;
                CREATE PROCEDURE post(w int, INOUT total bigint, OUT at date) LANGUAGE plpgsql AS $$
                BEGIN
                    INSERT INTO parcel (depot, weight) VALUES (w, 1), (w + 1, w);
                    total := total + (SELECT sum(weight) FROM parcel);
                    at := '2020-01-01';
                END $$""");
    }

    @BeforeEach
    void fill() throws SQLException {
        cluster.oracle()
                .execute(
                        "DELETE FROM parcel",
                        "DELETE FROM outbox",
                        "SELECT setval('parcel_id_seq', 1)",
                        "INSERT INTO parcel (depot, weight) SELECT n, n FROM generate_series(1, 4) n");
    }

    private static void seeTables(Connection connection, Twins.Log log) {
        log.see("parcels", () -> Jdbc.rows(connection, "SELECT * FROM parcel ORDER BY id"));
        log.see("outbox", () -> Jdbc.rows(connection, "SELECT entry FROM outbox ORDER BY id"));
    }

    @Test
    void batchesKeysNoticesAndNotifications() throws Exception {
        Twins.compare(cluster, (connection, log) -> {
            Jdbc.execute(connection, "LISTEN parcels");
            try (PreparedStatement insert = connection.prepareStatement(
                    "INSERT INTO parcel (depot, weight) VALUES (?, ?)", new String[] {"id", "label"})) {
                for (int weight = 0; weight < 8; weight++) {
                    insert.setInt(1, weight);
                    insert.setInt(2, weight);
                    log.see("count", insert::executeUpdate);
                    log.see("key", insert::getGeneratedKeys);
                    log.see("notices", insert::getWarnings);
                }
                for (int weight : new int[] {5, 0, 6}) {
                    insert.setInt(2, weight);
                    insert.addBatch();
                }
                log.see("counts", insert::executeBatch);
                log.see("keys", insert::getGeneratedKeys);
                for (int weight : new int[] {100, 7}) {
                    insert.setInt(2, weight);
                    insert.addBatch();
                }
                log.see("failed", insert::executeBatch);
            }
            PGConnection postgres = connection.unwrap(PGConnection.class);
            log.see("copy", () -> postgres.getCopyAPI()
                    .copyIn("COPY parcel (depot, weight) FROM STDIN", new StringReader("1\t9\n2\t0\n3\t8\n")));
            seeTables(connection, log);
            log.see("heard", () -> Stream.of(postgres.getNotifications())
                    .map(PGNotification::getParameter)
                    .toList());
        });
    }

    @Test
    void callsWithOutputsAndCursors() throws Exception {
        Twins.compare(cluster, "&escapeSyntaxCallMode=callIfNoReturn", (connection, log) -> {
            connection.setAutoCommit(false);
            try (CallableStatement post = connection.prepareCall("{call post(?, ?, ?)}");
                    CallableStatement listed = connection.prepareCall("{? = call listed(?)}");
                    PreparedStatement heavier = connection.prepareStatement("SELECT * FROM heavier(?)")) {
                post.registerOutParameter(2, Types.BIGINT);
                post.registerOutParameter(3, Types.DATE);
                listed.registerOutParameter(1, Types.REF_CURSOR);
                for (int round = 0; round < 7; round++) {
                    post.setInt(1, round);
                    post.setLong(2, 1_000);
                    log.see("post", post::execute);
                    log.see("outputs", () -> post.getLong(2) + " " + post.getDate(3));
                    listed.setInt(2, round);
                    log.see("listed", listed::execute);
                    log.see("cursor", () -> listed.getObject(1));
                    heavier.setInt(1, round);
                    log.see("heavier", heavier::executeQuery);
                }
            }
            connection.commit();
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"never", "always"})
    void aFailureOrATimeoutUndoesAllOfTheCode(String autosave) throws Exception {
        Twins.compare(cluster, "&autosave=" + autosave, (connection, log) -> {
            connection.setAutoCommit(false);
            try (Statement statement = connection.createStatement()) {
                log.see("first", () -> statement.execute("CALL post(5, 0, NULL)"));
                log.see(
                        "failed",
                        () -> statement.execute(
                                "DO $$ BEGIN INSERT INTO parcel (depot, weight) VALUES (1, 50); RAISE 'no'; END $$"));
                seeTables(connection, log);
                connection.rollback();
                statement.setQueryTimeout(1);
                log.see("endless", () -> statement.execute("""
                        DO $$ BEGIN
                            DELETE FROM parcel;
                            LOOP BEGIN PERFORM pg_sleep(0.05); EXCEPTION WHEN OTHERS THEN NULL; END; END LOOP;
                        END $$"""));
                seeTables(connection, log);
                connection.rollback();
            }
        });
    }
}
