package io.shardfold;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.io.OutputStream;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.postgresql.PGConnection;

/**
 * Statements over more rows than the client's heap holds. The sizes are small by default; {@code -Drows=10000000 -Dheap=128m}
 * gives the full ones.
 */
@ShardfoldTest
@Timeout(900)
class SmallHeapTest {
    private static final String ITEMS = """
            CREATE TABLE item (shelf int, id int, label text, ticket bigint);
            SELECT create_distributed_table('item', 'shelf')""";
    /** Six megabytes, where an eighth of the heap is five. */
    private static final String WIDE_ROWS = "SELECT n % 100, n, repeat('x', 1000) FROM generate_series(1, 6000) n";

    @Test
    void resultsAndStagesPassThroughASmallHeap(TestCluster cluster) throws Exception {
        long rows = Long.getLong("rows", 600_000);
        cluster.execute(
                "CREATE TABLE seed (id int)",
                "SELECT create_distributed_table('seed', 'id')",
                "INSERT INTO seed SELECT generate_series(1, 1000)");
        assertThat(OwnJvm.run(
                        Streaming.class, System.getProperty("heap", "40m"), cluster.url(), String.valueOf(rows / 1000)))
                .containsExactly("unordered " + rows, "ordered " + rows, "staged " + rows, "wide 1");
    }

    @Test
    void writesLoopsAndLongTextsPassThroughASmallHeap(TestCluster cluster) throws Exception {
        long rows = Long.getLong("rows", 600_000) / 10;
        cluster.execute(
                "CREATE TABLE item (shelf int, id int, label text, PRIMARY KEY (shelf, id)); CREATE TABLE delivery (id int, shelf int)",
                "SELECT create_distributed_table('item', 'shelf'), create_distributed_table('delivery', 'id')");
        assertThat(OwnJvm.run(Writing.class, System.getProperty("heap", "40m"), cluster.url(), String.valueOf(rows)))
                .containsExactly(
                        "inserted " + rows,
                        "upserted " + rows / 2,
                        "merged " + rows,
                        "moved " + rows * 9 / 10,
                        "copied " + rows * 9 / 10);
        assertThat(
                        cluster.value(
                                "SELECT count(*) FROM item WHERE shelf = id % 100 + 1 AND id % 10 <> 0 AND label = repeat('y', 100) || id"))
                .isEqualTo(String.valueOf(rows * 9 / 10));
    }

    @Test
    void returnedRowsPassThroughASmallHeap(TestCluster cluster) throws Exception {
        cluster.execute("CREATE TABLE item (id int, label text)", "SELECT create_distributed_table('item', 'id')");
        assertThat(OwnJvm.run(Returning.class, "64m", cluster.url(), "45000")).containsExactly("in order 45000");
    }

    @Test
    void triggersThatTheDriverFiresTakeAnyNumberOfRows(TestCluster cluster) throws Exception {
        cluster.execute(ITEMS, """
                CREATE TABLE audit (event text, id int, size int);
                CREATE SEQUENCE tickets;
                CREATE FUNCTION number() RETURNS trigger LANGUAGE plpgsql AS
                    'BEGIN NEW.ticket := nextval(''tickets''); RETURN NEW; END';
                CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS
                    'BEGIN INSERT INTO audit VALUES (TG_OP, NEW.id, length(NEW.label)); RETURN NULL; END';
                CREATE FUNCTION note_all() RETURNS trigger LANGUAGE plpgsql AS
                    'BEGIN INSERT INTO audit SELECT TG_OP, id, length(label) FROM gone; RETURN NULL; END';
                CREATE TRIGGER number BEFORE INSERT OR UPDATE ON item FOR EACH ROW EXECUTE FUNCTION number();
                CREATE TRIGGER note AFTER INSERT OR UPDATE ON item FOR EACH ROW WHEN (NEW.id % 2 = 0) EXECUTE FUNCTION note();
                CREATE TRIGGER note_all AFTER DELETE ON item REFERENCING OLD TABLE gone EXECUTE FUNCTION note_all()""");
        assertThat(
                        OwnJvm.run(
                                Running.class,
                                "40m",
                                cluster.url(),
                                "INSERT INTO item " + WIDE_ROWS,
                                "SELECT count(*) FROM item WHERE ticket = id",
                                "UPDATE item SET label = label || 'y'",
                                "SELECT count(DISTINCT ticket) FROM item WHERE ticket > 6000",
                                "DELETE FROM item",
                                "SELECT concat_ws(' ', event, count(*), sum(id), min(size)) FROM audit GROUP BY event ORDER BY event"))
                .containsExactly(
                        "6000",
                        "6000",
                        "6000",
                        "6000",
                        "6000",
                        "DELETE 6000 18003000 1001",
                        "INSERT 3000 9003000 1000",
                        "UPDATE 3000 9003000 1001");
    }

    @Test
    void rowsThatAreReturnedOneByOneAreLimited(TestCluster cluster) throws Exception {
        cluster.execute(ITEMS, """
                CREATE FUNCTION look() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM FROM item LIMIT 1; RETURN NEW; END';
                CREATE TRIGGER look BEFORE INSERT ON item FOR EACH ROW EXECUTE FUNCTION look()""");
        String insert =
                "INSERT INTO item SELECT n, n, repeat('x', 40000) FROM generate_series(1, 300) n RETURNING label";
        assertThat(OwnJvm.run(Running.class, "40m", cluster.url(), insert)).containsExactly("54000");
    }

    @Test
    void functionsReturnAnyNumberOfRows(TestCluster cluster) throws Exception {
        cluster.execute(ITEMS, "INSERT INTO item " + WIDE_ROWS, """
                CREATE FUNCTION items() RETURNS SETOF item LANGUAGE plpgsql AS
                    'BEGIN PERFORM * FROM item; RETURN QUERY SELECT * FROM item ORDER BY id; END';
                CREATE FUNCTION labels() RETURNS SETOF text LANGUAGE sql AS 'SELECT label || id FROM item'""");
        assertThat(OwnJvm.run(
                        Running.class,
                        "40m",
                        cluster.url(),
                        "SELECT count(*) FROM items() WITH ORDINALITY WHERE id = ordinality AND length(label) = 1000",
                        "SELECT count(*) FROM labels() l JOIN item ON l = label || id",
                        "DECLARE of_function CURSOR WITH HOLD FOR SELECT id FROM items()",
                        "FETCH 2 FROM of_function",
                        "DECLARE of_query NO SCROLL CURSOR WITH HOLD FOR SELECT id, label FROM item ORDER BY id DESC",
                        "FETCH of_query"))
                .containsExactly("6000", "6000", "0", "1", "2", "0", "6000");
    }

    @Test
    void anUpsertWithoutTheShardKeyTakesAnyNumberOfRows(TestCluster cluster) throws Exception {
        cluster.execute(
                ITEMS, "ALTER TABLE item ADD PRIMARY KEY (id)", "INSERT INTO item " + WIDE_ROWS + " WHERE n > 5000");
        String update = " ON CONFLICT (id) DO UPDATE SET ticket = 1";
        assertThat(OwnJvm.run(
                        Running.class,
                        "40m",
                        cluster.url(),
                        "INSERT INTO item " + WIDE_ROWS + update,
                        "SELECT count(*) || ' ' || count(ticket) FROM item",
                        "INSERT INTO item SELECT shelf + 1, id + 500, label FROM item" + update,
                        "SELECT count(*) || ' ' || count(ticket) FROM item WHERE shelf = id % 100 OR id > 6000",
                        "INSERT INTO item SELECT shelf + 1, 10000 + id % 6499, label FROM item" + update,
                        "INSERT INTO item SELECT shelf + 1, id % 6499, label FROM item" + update + " WHERE false"))
                .containsExactly("6000", "6000 1000", "6000", "6500 5500", "21000", "54000");
    }

    @Test
    void aFullDiskFailsTheStatementAndNothingElse(TestCluster cluster) throws Exception {
        cluster.execute(ITEMS, "INSERT INTO item " + WIDE_ROWS);
        assertThat(OwnJvm.runWithLittleDisk(
                        Running.class,
                        "40m",
                        cluster.url(),
                        "UPDATE item SET shelf = shelf + 1",
                        "SELECT count(*) FROM item WHERE shelf = id % 100"))
                .containsExactly("53100", "6000");
    }

    /** Prints what each statement gives: its first column, its count or the SQLSTATE of its error. */
    static final class Running {
        private Running() {}

        public static void main(String[] arguments) throws SQLException {
            try (Connection connection = DriverManager.getConnection(arguments[0])) {
                for (String sql : List.of(arguments).subList(1, arguments.length)) {
                    try (Statement statement = connection.createStatement()) {
                        if (!statement.execute(sql)) {
                            System.out.println(statement.getUpdateCount());
                        }
                        for (ResultSet rows = statement.getResultSet(); rows != null && rows.next(); ) {
                            System.out.println(rows.getString(1));
                        }
                    } catch (SQLException e) {
                        System.out.println(e.getSQLState());
                    }
                }
            }
        }
    }

    /** Reads far more than its heap holds. */
    static final class Streaming {
        private Streaming() {}

        public static void main(String[] arguments) throws SQLException {
            String rows = "SELECT id, n, repeat('x', 60) AS pad FROM seed, generate_series(1, " + arguments[1] + ") n";
            try (Connection connection = DriverManager.getConnection(arguments[0])) {
                connection.setAutoCommit(false);
                System.out.println("unordered " + count(connection, rows));
                System.out.println("ordered " + count(connection, rows + " ORDER BY n, id"));
                String window = "SELECT max(pad) OVER (ORDER BY n) FROM (" + rows + ") wide";
                System.out.println("staged " + count(connection, window));
                String wide =
                        "SELECT DISTINCT repeat(n::text, 1000) FROM seed, generate_series(id * 10000, id * 10000 + 5) n";
                System.out.println("wide " + count(connection, "SELECT length(max(repeat)) FROM (" + wide + ") rows"));
            }
        }

        private static long count(Connection connection, String sql) throws SQLException {
            try (Statement statement = connection.createStatement()) {
                statement.setFetchSize(2000);
                long count = 0;
                for (ResultSet rows = statement.executeQuery(sql); rows.next(); ) {
                    count++;
                }
                return count;
            }
        }
    }

    /** Changes more rows than its heap could hold, in ways that need the client. */
    static final class Writing {
        private Writing() {}

        public static void main(String[] arguments) throws Exception {
            int rows = Integer.parseInt(arguments[1]);
            // The text grows with the rows only up to ten megabytes.
            int listed = Math.min(rows, 600_000);
            String values = IntStream.rangeClosed(1, listed)
                    .mapToObj(id -> "(" + id + ", " + id % 100 + ")")
                    .collect(Collectors.joining(", "));
            try (Connection connection = DriverManager.getConnection(arguments[0]);
                    Statement statement = connection.createStatement()) {
                int inserted = statement.executeUpdate("INSERT INTO delivery VALUES " + values)
                        + statement.executeUpdate("INSERT INTO delivery SELECT n, n % 100 FROM generate_series("
                                + (listed + 1) + ", " + rows + ") n");
                System.out.println("inserted " + inserted);
                System.out.println("upserted " + statement.executeUpdate("""
                    INSERT INTO item SELECT shelf, id, repeat('x', 100) FROM delivery WHERE id % 2 = 0
                    ON CONFLICT (shelf, id) DO UPDATE SET label = NULL"""));
                System.out.println("merged " + statement.executeUpdate("""
                    MERGE INTO item i USING delivery d ON i.shelf = d.shelf AND i.id = d.id
                    WHEN MATCHED AND d.id % 10 = 0 THEN DELETE
                    WHEN MATCHED THEN UPDATE SET label = repeat('y', 100) || d.id
                    WHEN NOT MATCHED THEN INSERT VALUES (d.shelf, d.id, repeat('y', 100) || d.id)"""));
                System.out.println(
                        "moved "
                                + statement.executeUpdate(
                                        "UPDATE item i SET shelf = i.shelf + 1 FROM delivery d, generate_series(1, 2) WHERE d.id = i.id"));
                statement.execute("DO $$ DECLARE r record; BEGIN FOR r IN SELECT * FROM item LOOP END LOOP; END $$");
                System.out.println("copied "
                        + connection
                                .unwrap(PGConnection.class)
                                .getCopyAPI()
                                .copyOut(
                                        "COPY (SELECT DISTINCT label FROM item) TO STDOUT",
                                        OutputStream.nullOutputStream()));
            }
        }
    }

    /** Gets more rows back from an INSERT than its heap holds. */
    static final class Returning {
        private Returning() {}

        public static void main(String[] arguments) throws SQLException {
            String insert = "INSERT INTO item SELECT generate_series(1, %s), repeat('z', 1500) RETURNING *"
                    .formatted(arguments[1]);
            try (Connection connection = DriverManager.getConnection(arguments[0]);
                    Statement statement = connection.createStatement()) {
                connection.setAutoCommit(false);
                statement.execute("EXPLAIN ANALYZE " + insert);
                statement.setFetchSize(500);
                int inOrder = 0;
                for (ResultSet rows = statement.executeQuery(insert); rows.next(); ) {
                    inOrder += rows.getInt("id") == inOrder + 1 ? 1 : 0;
                }
                System.out.println("in order " + inOrder);
            }
        }
    }
}
