package io.shardfold.internal.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.shardfold.harness.Jdbc;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.io.ByteArrayInputStream;
import java.io.StringReader;
import java.lang.reflect.Method;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.Clob;
import java.sql.Connection;
import java.sql.Date;
import java.sql.JDBCType;
import java.sql.ParameterMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Time;
import java.sql.Timestamp;
import java.sql.Types;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.util.Arrays;
import java.util.Calendar;
import java.util.List;
import java.util.TimeZone;
import java.util.UUID;
import javax.sql.rowset.serial.SerialBlob;
import javax.sql.rowset.serial.SerialClob;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.util.PGInterval;

@ShardfoldTest
class ParametersTest {
    private static final String ECHO =
            "SELECT DISTINCT pg_typeof(v)::text, v::text FROM (SELECT ? AS v FROM items WHERE %s) s";
    private static final long MOMENT = 1_700_000_000_123L;
    private static TestCluster cluster;

    @BeforeAll
    static void createTables(TestCluster shared) throws SQLException {
        cluster = shared;
        cluster.oracle()
                .execute(
                        "CREATE TABLE items (k bigint PRIMARY KEY, at timestamp, raw bytea, big oid)",
                        "SELECT create_distributed_table('items', 'k')",
                        "INSERT INTO items SELECT generate_series(1, 9)",
                        "CREATE TABLE words (k text PRIMARY KEY)",
                        "SELECT create_distributed_table('words', 'k')",
                        "INSERT INTO words SELECT generate_series(1, 9)");
    }

    @ParameterizedTest
    @ValueSource(strings = {"k = 3", "k > 0"})
    void everySetter(String condition) throws Exception {
        List<Method> setters = Twins.methods(
                PreparedStatement.class,
                method -> method.getDeclaringClass() == PreparedStatement.class
                        && method.getName().matches("set(?!Object|Null|Blob).*"));
        Twins.compare(cluster, (connection, log) -> {
            for (Method setter : setters) {
                for (boolean isNull : List.of(false, true)) {
                    PreparedStatement echo = connection.prepareStatement(ECHO.formatted(condition));
                    Object[] arguments = new Object[setter.getParameterCount()];
                    arguments[0] = 1;
                    for (int i = 1; i < arguments.length; i++) {
                        Class<?> type = setter.getParameterTypes()[i];
                        arguments[i] = isNull && !type.isPrimitive() ? null : sample(type, connection);
                    }
                    log.see(Twins.signature(setter) + isNull, () -> {
                        setter.invoke(echo, arguments);
                        return echo.executeQuery();
                    });
                }
            }
        });
    }

    private static Object sample(Class<?> type, Connection connection) throws SQLException {
        return switch (type.getSimpleName()) {
            case "boolean" -> true;
            case "byte" -> (byte) 3;
            case "short" -> (short) 3;
            case "int" -> 3;
            case "long" -> 3L;
            case "float" -> 0.1f;
            case "double" -> 0.1;
            case "BigDecimal" -> new BigDecimal("1.50");
            case "String" -> "it's ü";
            case "byte[]" -> new byte[] {0, -1};
            case "Date" -> new Date(MOMENT);
            case "Time" -> new Time(MOMENT);
            case "Timestamp" -> new Timestamp(MOMENT);
            case "Calendar" -> Calendar.getInstance(TimeZone.getTimeZone("Asia/Tokyo"));
            case "InputStream" -> new ByteArrayInputStream("stream".getBytes(UTF_8));
            case "Reader" -> new StringReader("reader");
            case "Array" -> connection.createArrayOf("text", new String[] {"a b", null});
            default -> null;
        };
    }

    @Test
    void everyObjectAsEveryType() throws Exception {
        List<Object> values = Arrays.asList(
                null,
                3,
                3L,
                (short) 3,
                2.5,
                new BigDecimal("2.50"),
                BigInteger.TEN,
                true,
                'c',
                "3",
                new UUID(1, 2),
                new byte[] {1},
                new int[] {1, 2},
                new String[] {"a"},
                new Timestamp(MOMENT),
                LocalDate.of(2024, 2, 29),
                LocalDateTime.of(2024, 2, 29, 1, 2),
                OffsetDateTime.parse("2024-02-29T01:02+03:00"),
                Instant.EPOCH,
                new PGInterval("1 day"),
                List.of());
        Twins.compare(cluster, (connection, log) -> {
            PreparedStatement echo = connection.prepareStatement(ECHO.formatted("k = 3"));
            for (Object value : values) {
                String name = Arrays.deepToString(new Object[] {value});
                log.attempt("set " + name, () -> echo.setObject(1, value));
                log.see("run", echo::executeQuery);
                for (JDBCType type : JDBCType.values()) {
                    echo.clearParameters();
                    log.attempt(
                            "set " + name + " as " + type, () -> echo.setObject(1, value, type.getVendorTypeNumber()));
                    log.see("run " + name + " as " + type, echo::executeQuery);
                }
            }
        });
    }

    @Test
    void routesByWhatTheServerReceives() throws Exception {
        List<Integer> types = List.of(
                Types.BIGINT, Types.INTEGER, Types.NUMERIC, Types.DOUBLE, Types.VARCHAR, Types.CHAR, Types.OTHER);
        Twins.compare(cluster, (connection, log) -> {
            for (String table : List.of("items", "words")) {
                PreparedStatement find = connection.prepareStatement("SELECT k FROM " + table + " WHERE k = ?");
                for (Object key :
                        List.of(4, 5L, 6.0, 6.6, new BigDecimal("7.0"), new BigDecimal("7.6"), "8", "8 ", " 9", "09")) {
                    for (int type : types) {
                        log.see(table + " '" + key + "' as " + type, () -> {
                            find.setObject(1, key, type);
                            return find.executeQuery();
                        });
                    }
                }
            }
            PreparedStatement any = connection.prepareStatement("SELECT k FROM items WHERE k = ANY (?) ORDER BY k");
            for (Object keys : List.of(
                    new long[] {1, 2},
                    new Integer[] {3, null},
                    new long[][] {{1, 2}, {8, 9}},
                    new double[] {4},
                    new long[0],
                    connection.createArrayOf("int8", new Object[] {"5", 6}),
                    connection.createArrayOf("int4", new Integer[][] {{1}, {7}}))) {
                any.setObject(1, keys);
                log.see("any", any::executeQuery);
            }
        });
    }

    @Test
    void takesAValueAsItIsWhenItIsSet() throws Exception {
        Twins.compare(cluster, (connection, log) -> {
            PreparedStatement update = connection.prepareStatement("UPDATE items SET at = ?, raw = ? WHERE k = ?");
            Timestamp at = new Timestamp(0);
            byte[] raw = new byte[1];
            for (int k = 1; k <= 4; k++) {
                at.setTime(MOMENT + k);
                raw[0] = (byte) k;
                update.setTimestamp(1, at);
                update.setBytes(2, raw);
                update.setInt(3, k);
                update.addBatch();
            }
            log.see("counts", update::executeBatch);
            log.see("rows", () -> Jdbc.rows(connection, "SELECT k, at, raw FROM items ORDER BY k"));
        });
    }

    @Test
    void keepsLargeObjectsWhereEveryNodeFindsThem() throws Exception {
        Twins.compare(cluster, (connection, log) -> {
            PreparedStatement update = connection.prepareStatement("UPDATE items SET big = ? WHERE k = ?");
            log.attempt("under autocommit", () -> update.setBlob(1, new SerialBlob(new byte[1])));
            connection.setAutoCommit(false);
            for (int k = 1; k <= 6; k++) {
                if (k % 2 == 0) {
                    update.setBlob(1, new ByteArrayInputStream(("blob " + k).getBytes(UTF_8)));
                } else {
                    update.setClob(1, new SerialClob(("clöb " + k).toCharArray()));
                }
                update.setInt(2, k);
                update.executeUpdate();
            }
            connection.commit();
            for (int k = 1; k <= 7; k++) {
                ResultSet rows = connection.createStatement().executeQuery("SELECT big FROM items WHERE k = " + k);
                rows.next();
                log.see("blob", () -> rows.getBlob(1).getBinaryStream());
                log.see("clob", () -> rows.getObject("big", Clob.class).getCharacterStream());
            }
            connection.commit();
        });
    }

    @Test
    void describesBeforeItRuns() throws Exception {
        Twins.compare(cluster, (connection, log) -> {
            PreparedStatement query =
                    connection.prepareStatement("SELECT at, count(*) FROM items WHERE k > ? AND raw <> ? GROUP BY at");
            ParameterMetaData parameters = query.getParameterMetaData();
            log.see(
                    "types",
                    () -> List.of(
                            parameters.getParameterCount(),
                            parameters.getParameterTypeName(1),
                            parameters.getParameterTypeName(2)));
            log.see("columns", () -> query.getMetaData().getColumnTypeName(2));
            query.setInt(1, 5);
            log.see("text", query::toString);
            log.see("a value is missing", query::executeQuery);
            log.attempt("no such parameter", () -> query.setInt(3, 1));
            log.see(
                    "a write",
                    () -> connection.prepareStatement("DELETE FROM items").getMetaData());
            log.see("a mistake", () -> connection
                    .prepareStatement("SELECT nothing FROM items")
                    .getMetaData());
        });
    }
}
