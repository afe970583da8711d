package io.shardfold.internal.copy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardfold.harness.Database;
import io.shardfold.harness.Jdbc;
import io.shardfold.harness.Oracle;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.copy.CopyIn;
import org.postgresql.copy.CopyOut;

@ShardfoldTest
class CopyTest {
    private static TestCluster cluster;
    private static Oracle oracle;
    private static Connection sharded;

    @BeforeAll
    static void createTables(TestCluster started) throws SQLException {
        cluster = started;
        oracle = cluster.oracle();
        sharded = oracle.sharded();
        oracle.execute(
                "CREATE TABLE events (id int PRIMARY KEY, note text CHECK (note <> 'bad'), twice int GENERATED ALWAYS AS (2 * id) STORED)",
                "CREATE TABLE tickets (id serial, who text, token uuid, rank int GENERATED ALWAYS AS IDENTITY)",
                "CREATE TABLE tokens (token uuid, id int, who text)",
                "CREATE TABLE details (id int PRIMARY KEY, size int)",
                "CREATE TABLE kinds (id int, note text)",
                "CREATE TABLE scraps (id int, note text)",
                "SELECT create_distributed_table('events', 'id')",
                "SELECT create_distributed_table('tickets', 'id')",
                "SELECT create_distributed_table('tokens', 'token')",
                "SELECT create_distributed_table('details', 'id')",
                "SELECT create_reference_table('kinds')",
                "CREATE VIEW small AS SELECT note AS text, id FROM events WHERE id < 100 WITH CHECK OPTION",
                "CREATE VIEW detailed AS SELECT id, note, size FROM events JOIN details USING (id)");
    }

    @BeforeEach
    void empty() throws SQLException {
        oracle.execute("TRUNCATE events, tickets, tokens, details, kinds, scraps RESTART IDENTITY");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            events FROM STDIN                                              | `1\\tone~ 2 \\t\\\\N~+3\\t~`
            events (note, id) FROM STDIN WITH CSV HEADER DELIMITER AS ';'  | note;id~"a;~b";1~;"2"~c;3
            events FROM STDIN (FORMAT csv, ENCODING 'latin1')              | 1,é~2,ü~
            events FROM STDIN (FORMAT csv) WHERE id % 2 = 0;               | 1,a~2,b~3,c~4,d~
            events FROM STDIN CSV WHERE id > 1 AND pg_backend_pid() > 0    | 1,a~2,b~3,c~
            events FROM STDIN CSV                                          | 1,a~2,"b~c"~3,d~x,e~5,bad~
            events FROM STDIN CSV HEADER                                   | h~1,a~2,b~3,c~4,d~5,e~6,bad~7,bad~8,bad~
            events FROM STDIN CSV                                          | 1,a~2,b~3,c~2,d~
            events FROM STDIN CSV                                          | 1,a~,b~
            events FROM STDIN (FORMAT csv, DELIMITER 'ab')                 | 1,a~
            events (id, missing) FROM STDIN                                | 1~
            tickets (who) FROM STDIN CSV HEADER                            | who~a~b~~c~d~e~
            tickets (who) FROM STDIN (DELIMITER 'Z', NULL '2')             | a~2~c~
            tickets (rank, id) FROM STDIN CSV                              | 7,1~8,~9,2~
            tokens (token) FROM STDIN                                      | {A0EEBC99-9C0B4EF8-BB6D6BB9-BD380A11}~\\\\N~
            tokens (token) FROM STDIN                                      | \\\\N~nonsense~
            kinds FROM STDIN CSV                                           | 1,a~2,b~
            scraps FROM STDIN CSV                                          | 1,a~2,b~
            """)
    void loadsAsOneServerDoes(String statement, String data) throws Exception {
        assertSameLoad(
                "COPY " + statement, data.translateEscapes().replace('~', '\n').getBytes(UTF_8));
        oracle.assertSame("SELECT * FROM " + statement.split(" ", -1)[0]);
    }

    @Test
    void aReferenceTableReachesEveryNode() throws Exception {
        Copies.in(sharded, "COPY kinds FROM STDIN CSV", "1,a\n");
        for (Database node : cluster.nodes()) {
            assertThat(node.rows("TABLE kinds")).containsExactly("1|a");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"tokens (token, id, who)", "tickets (token, id, who)", "tickets (token, rank, who)"})
    void loadsBinaryData(String target) throws Exception {
        byte[] data = Copies.out(
                oracle.plain(),
                "COPY (SELECT md5(n::text)::uuid, -n, nullif(n, 3)::text FROM generate_series(1, 30) n) TO STDOUT BINARY");
        String sql = "COPY " + target + " FROM STDIN (FORMAT binary)";
        assertSameLoad(sql, data);
        oracle.assertSame("SELECT * FROM " + target.split(" ", -1)[0]);
        for (int length : new int[] {0, 12, 19, 20, 30, 100, data.length - 2, data.length + 1}) {
            assertSameLoad(sql, Arrays.copyOf(data, length));
        }
    }

    @Test
    void findsTheLineOfABadRowAfterManyOthers() throws Exception {
        String rows = "1\n2\n3\n".repeat(300_000);
        byte[] data = (rows + "1\t1\n" + rows.substring(0, 60)).getBytes(UTF_8);
        assertThat(Copies.outcome(sharded, "COPY tokens (id) FROM STDIN WHERE false", data))
                .isEqualTo("22P04 at COPY tokens, line 900001");
    }

    @Test
    void loadsViews() throws Exception {
        assertThat(Copies.in(sharded, "COPY small FROM STDIN CSV", "a,1\nb,2\n"))
                .isEqualTo(2);
        assertThat(Copies.in(sharded, "COPY detailed FROM STDIN CSV", "3,c,30\n4,d,40\n5,e,50\n"))
                .isEqualTo(3);
        assertThat(Copies.outcome(
                        sharded,
                        "COPY small FROM STDIN CSV HEADER",
                        "h\n\"x\ny\",6\ny,7\nz,100\nz,8\n".getBytes(UTF_8)))
                .isEqualTo("44000 at COPY small, line 5");
        assertThat(Copies.outcome(sharded, "COPY detailed FROM STDIN CSV", "6,f,60\n7,g,big\n".getBytes(UTF_8)))
                .isEqualTo("22P02 at COPY detailed, line 2");
        assertThat(cluster.rows("SELECT note, size FROM events LEFT JOIN details USING (id) ORDER BY id"))
                .containsExactly("a|NULL", "b|NULL", "c|30", "d|40", "e|50");
    }

    @Test
    void loadsAViewThroughItsTrigger() throws Exception {
        oracle.execute(
                "CREATE VIEW shouted AS SELECT id, upper(note) AS note FROM events",
                """
                CREATE FUNCTION hush() RETURNS trigger LANGUAGE plpgsql
                AS $$ BEGIN INSERT INTO events VALUES (NEW.id, lower(NEW.note)); RETURN NEW; END $$""",
                "CREATE TRIGGER hush INSTEAD OF INSERT ON shouted FOR EACH ROW EXECUTE FUNCTION hush()");
        assertSameLoad("COPY shouted FROM STDIN CSV", "1,A\n2,B\n3,C\n".getBytes(UTF_8));
        assertSameLoad("COPY shouted FROM STDIN CSV", "4,D\n5,BAD\n6,F\n".getBytes(UTF_8));
        oracle.assertSame("TABLE events");
    }

    @Test
    void aKeyWithoutTheShardKeyStaysUnique() throws Exception {
        cluster.execute(
                "CREATE TABLE logins (tenant int, email text UNIQUE)",
                "SELECT create_distributed_table('logins', 'tenant')");
        assertThat(Copies.in(sharded, "COPY logins FROM STDIN CSV", "1,a\n2,b\n"))
                .isEqualTo(2);
        for (int tenant = 3; tenant < 8; tenant++) {
            byte[] data = ("9,c\n" + tenant + ",a\n").getBytes(UTF_8);
            assertThat(Copies.outcome(sharded, "COPY logins FROM STDIN CSV", data))
                    .startsWith("23505");
        }
        assertThat(cluster.value("SELECT count(*) FROM logins")).isEqualTo("2");
    }

    @Test
    void takesTheOptionsOfNewerServers() throws Exception {
        assertSameLoad(
                "COPY tickets (id, who) FROM STDIN (FORMAT csv, DEFAULT '?')", "?,a\n70,b\n?,c\n".getBytes(UTF_8));
        assertSameLoad("COPY tickets (who) FROM STDIN (FORMAT csv, HEADER match)", "who\na\nb\n".getBytes(UTF_8));
        assertSameLoad("COPY tickets (who) FROM STDIN (FORMAT csv, HEADER match)", "whom\na\n".getBytes(UTF_8));
        assertSameLoad(
                "COPY events FROM STDIN (FORMAT csv, ON_ERROR ignore)", "1,a\nx,b\n0x10,c\n1_0,d\n".getBytes(UTF_8));
        oracle.assertSame("SELECT id, who FROM tickets UNION ALL SELECT id, note FROM events");
    }

    @Test
    void aReaderThatFailsStoresNothing() throws Exception {
        InputStream broken = new InputStream() {
            @Override
            public int read() throws IOException {
                throw new IOException("unplugged");
            }
        };
        InputStream data = new SequenceInputStream(
                new ByteArrayInputStream("1\n2\n3\n".repeat(50_000).getBytes(UTF_8)), broken);
        assertThatThrownBy(() -> Copies.api(sharded).copyIn("COPY tickets (id) FROM STDIN", data))
                .hasMessage("unplugged");
        assertThat(Jdbc.value(sharded, "SELECT count(*) FROM tickets")).isEqualTo("0");
    }

    @Test
    void closingTheConnectionEndsACopy() throws Exception {
        CopyIn copy;
        try (Connection connection = cluster.connect()) {
            copy = Copies.api(connection).copyIn("COPY events FROM STDIN CSV");
        }
        assertThatThrownBy(copy::endCopy).isInstanceOf(SQLException.class);
    }

    @Test
    void aCancelledCopyStoresNothingAndFreesTheConnection() throws Exception {
        CopyIn copy = Copies.api(sharded).copyIn("COPY events FROM STDIN CSV");
        assertThat(copy.getFieldCount()).isEqualTo(2);
        byte[] data = "1,a\n2,b\n3,c\n".getBytes(UTF_8);
        copy.writeToCopy(data, 0, data.length);
        copy.flushCopy();
        copy.cancelCopy();
        assertThat(copy.isActive()).isFalse();
        assertThat(Jdbc.value(sharded, "SELECT count(*) FROM events")).isEqualTo("0");
    }

    @Test
    void isPartOfTheTransaction() throws Exception {
        try (Connection connection = cluster.connect()) {
            connection.setAutoCommit(false);
            Copies.in(connection, "COPY events FROM STDIN CSV", "1,a\n2,b\n3,c\n");
            assertThat(Jdbc.value(connection, "SELECT count(*) FROM events")).isEqualTo("3");
            assertThat(Copies.outcome(connection, "COPY events FROM STDIN CSV", "4,bad\n".getBytes(UTF_8)))
                    .startsWith("23514");
            assertThat(Copies.outcome(connection, "COPY events FROM STDIN CSV", new byte[0]))
                    .isEqualTo("25P02");
            connection.rollback();
            assertThat(Jdbc.value(connection, "SELECT count(*) FROM events")).isEqualTo("0");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "(SELECT * FROM events ORDER BY id) TO STDOUT",
                "(SELECT note, id, id FROM events ORDER BY note COLLATE \"C\", twice) TO STDOUT (FORMAT csv, HEADER, FORCE_QUOTE (note), NULL 'none')",
                "(SELECT id, twice / 3.0, ARRAY[note], note::char(3), id > 2 FROM events ORDER BY id) TO STDOUT (FORMAT binary)",
                "(SELECT count(*) FROM events WHERE false HAVING false) TO STDOUT BINARY",
                "(SELECT note FROM events WHERE id = 1) TO STDOUT (ENCODING 'latin1')",
                "(UPDATE events SET note = 'x' WHERE id = 2 RETURNING *) TO STDOUT",
                "details TO STDOUT CSV HEADER",
                "details TO STDOUT BINARY",
                "kinds TO STDOUT"
            })
    void exportsTheSameBytesAsOneServer(String statement) throws Exception {
        oracle.execute(
                "INSERT INTO events SELECT n, nullif(E'é\"\\\\,\\n' || repeat('x', n % 900), E'é\"\\\\,\\n') FROM generate_series(1, 3000) n");
        assertThat(Copies.out(sharded, "COPY " + statement)).isEqualTo(Copies.out(oracle.plain(), "COPY " + statement));
    }

    @ParameterizedTest
    @ValueSource(strings = {"CSV HEADER", "BINARY"})
    void anExportedTableLoadsIntoOneServer(String options) throws Exception {
        cluster.execute("INSERT INTO events SELECT n, 'n' || n FROM generate_series(1, 100) n");
        byte[] data = Copies.out(sharded, "COPY events TO STDOUT " + options);
        assertThat(Copies.in(oracle.plain(), "COPY events FROM STDIN " + options, data))
                .isEqualTo(100);
        oracle.assertSame("TABLE events");
    }

    @Test
    void anExportCanBeCancelledHalfWay() throws Exception {
        cluster.execute("INSERT INTO events SELECT generate_series(1, 20)");
        CopyOut copy =
                Copies.api(sharded).copyOut("COPY (SELECT id, generate_series(1, 100000000) FROM events) TO STDOUT");
        assertThat(copy.readFromCopy()).isNotEmpty();
        copy.cancelCopy();
        assertThat(Jdbc.value(sharded, "SELECT count(*) FROM events")).isEqualTo("20");
    }

    @Test
    void aFileOnTheServerIsRefusedForShardedTables() {
        for (String subject : List.of("events", "(TABLE small)")) {
            assertThatThrownBy(() -> cluster.execute("COPY " + subject + " TO '/dev/null'"))
                    .isInstanceOf(SQLFeatureNotSupportedException.class)
                    .hasMessageContaining("CopyManager");
        }
    }

    private static void assertSameLoad(String sql, byte[] data) throws IOException {
        assertThat(Copies.outcome(sharded, sql, data)).isEqualTo(Copies.outcome(oracle.plain(), sql, data));
    }
}
