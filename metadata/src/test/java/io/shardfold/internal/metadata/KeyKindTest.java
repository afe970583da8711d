package io.shardfold.internal.metadata;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Jdbc;
import io.shardfold.harness.TestCluster;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.AlphaChars;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;
import net.jqwik.api.lifecycle.AfterContainer;
import net.jqwik.api.lifecycle.BeforeContainer;

class KeyKindTest {
    private static TestCluster cluster;
    private static Connection server;

    @BeforeContainer
    static void start() throws Exception {
        cluster = TestCluster.builder().nodes(0).unattached().start();
        server = cluster.home().connect();
        Catalog.install(server);
        Rows.run(server, "CREATE EXTENSION citext");
    }

    @AfterContainer
    static void stop() throws Exception {
        server.close();
        cluster.close();
    }

    @Property(seed = "1")
    void integersOfEveryWidthHashAsOnTheServer(@ForAll long wide, @ForAll int plain, @ForAll short narrow)
            throws SQLException {
        for (Number key : List.<Number>of(wide, plain, narrow)) {
            int expected = onServer("?", key);
            assertThat(KeyKind.INTEGER.bucket(key)).isEqualTo(expected);
            assertThat(KeyKind.INTEGER.bucket(key.toString())).isEqualTo(expected);
            assertThat(KeyKind.INTEGER.bucket(new BigDecimal(key + ".000"))).isEqualTo(expected);
        }
    }

    @Property(seed = "2")
    void textHashesAsOnTheServer(@ForAll("texts") String key) throws SQLException {
        assertThat(KeyKind.TEXT.bucket(key)).isEqualTo(onServer("?::varchar", key));
    }

    @Provide
    Arbitrary<String> texts() {
        return Arbitraries.oneOf(
                        Arbitraries.integers().between(1, 0x7f),
                        Arbitraries.integers().between(0x80, 0xd7ff),
                        Arbitraries.integers().between(0x10000, 0x10ffff))
                .map(Character::toString)
                .list()
                .ofMaxSize(40)
                .map(characters -> String.join("", characters));
    }

    @Property(seed = "3")
    void uuidsInEverySpellingHashAsOnTheServer(@ForAll long high, @ForAll long low) throws SQLException {
        UUID key = new UUID(high, low);
        assertThat(KeyKind.UUID.bucket(key)).isEqualTo(onServer("?", key));
        String text = key.toString();
        for (String spelling : List.of(text.toUpperCase(Locale.ROOT), "{" + text + "}", text.replace("-", ""))) {
            assertThat(KeyKind.UUID.bucket(spelling)).isEqualTo(onServer("?::uuid", spelling));
        }
    }

    @Property(seed = "4", tries = 200)
    void trailingSpacesDoNotCountInAChar(@ForAll("texts") String key, @ForAll boolean padded) throws SQLException {
        assertAgree(KeyKind.CHAR, "char(50)", key, padded ? key + "  " : key);
    }

    @Property(seed = "5", tries = 200)
    void caseDoesNotCountInACitext(@ForAll("texts") String key) throws SQLException {
        String ascii = key.replaceAll("\\P{ASCII}", "I");
        assertAgree(KeyKind.CITEXT, "citext", ascii, ascii.toUpperCase(Locale.ROOT), ascii.toLowerCase(Locale.ROOT));
        assertThat(KeyKind.CITEXT.bucket(key)).isIn(KeyKind.UNKNOWN, onServer(KeyKind.CITEXT, "citext", key));
        assertThat(Rows.test(server, """
                SELECT a <> b OR shardfold.bucket_of_citext(a) = shardfold.bucket_of_citext(b)
                FROM (SELECT ?::citext, upper(?)::citext) pair (a, b)""", key, key)).isTrue();
    }

    @Property(seed = "6", tries = 200)
    void scaleDoesNotCountInANumeric(@ForAll BigInteger digits, @ForAll @IntRange(min = -20, max = 40) int scale)
            throws SQLException {
        BigDecimal key = new BigDecimal(digits, scale);
        assertAgree(
                KeyKind.NUMERIC,
                "numeric",
                key,
                key.toString(),
                key.setScale(45),
                key.setScale(41).toPlainString());
    }

    @Property(seed = "7", tries = 200)
    void datesAndTimesHashAsOnTheServer(
            @ForAll @LongRange(min = -62_000_000_000_000_000L, max = 253_000_000_000_000_000L) long micros,
            @ForAll @IntRange(min = -56, max = 56) int quarterHours)
            throws SQLException {
        Instant instant = Instant.EPOCH.plus(micros, ChronoUnit.MICROS);
        OffsetDateTime time = instant.atOffset(ZoneOffset.ofTotalSeconds(quarterHours * 900));
        String local = time.toLocalDateTime().toString();
        Rows.run(
                server,
                "SELECT set_config('TimeZone', ?, false)",
                quarterHours % 2 == 0 ? "Asia/Kathmandu" : "America/Lima");

        assertAgree(KeyKind.DATE, "date", time.toLocalDate(), time.toLocalDate().toString());
        assertAgree(KeyKind.TIMESTAMP, "timestamp", time.toLocalDateTime(), local.replace('T', ' '), time.toString());
        assertAgree(KeyKind.TIMESTAMPTZ, "timestamptz", instant, instant.toString(), time.toString());
    }

    @Property(seed = "8", tries = 200)
    void bytesHashAsOnTheServer(@ForAll byte[] key, @ForAll @AlphaChars String letters) throws SQLException {
        String hex = "\\x" + HexFormat.of().withUpperCase().formatHex(key);
        assertAgree(KeyKind.BYTEA, "bytea", hex);
        assertAgree(KeyKind.BYTEA, "bytea", letters);
        assertThat(KeyKind.BYTEA.bucket(key)).isEqualTo(KeyKind.BYTEA.bucket(hex));
    }

    @Property(seed = "9", tries = 50)
    void anEnumHashesByItsLabel(@ForAll("texts") String text) throws SQLException {
        String label =
                text.substring(0, text.offsetByCodePoints(0, Math.min(15, text.codePointCount(0, text.length()))));
        Rows.run(server, "DROP TYPE IF EXISTS label; CREATE TYPE label AS ENUM (%s)".formatted(Quote.literal(label)));
        assertAgree(KeyKind.ENUM, "label", label);
    }

    @Example
    void nullIsInBucketZero() throws SQLException {
        assertThat(KeyKind.values()).allMatch(kind -> kind.bucket(null) == 0);
        for (KeyKind kind : KeyKind.values()) {
            assertThat(onServer(kind, kind == KeyKind.ENUM ? "name" : kind.name(), null))
                    .isZero();
        }
    }

    @Example
    void whatOnlyAServerCanReadIsUnknown() {
        assertThat(List.of(
                        6.4,
                        0x1p53,
                        0x1p24f,
                        Double.NaN,
                        new BigDecimal("6.4"),
                        BigInteger.TWO.pow(63),
                        "",
                        " 7",
                        "0x1F",
                        "1_000",
                        "٧",
                        true))
                .allMatch(value -> KeyKind.INTEGER.bucket(value) == KeyKind.UNKNOWN);
        assertThat(List.of(7, "a\0b", "half \ud83d a pair"))
                .allMatch(value -> KeyKind.TEXT.bucket(value) == KeyKind.UNKNOWN);
        assertThat(List.of(7, "1-2-3-4-5", "{" + new UUID(1, 2)))
                .allMatch(value -> KeyKind.UUID.bucket(value) == KeyKind.UNKNOWN);
        assertThat(List.of(0.1, "NaN", "1e999999999", "1_0"))
                .allMatch(value -> KeyKind.NUMERIC.bucket(value) == KeyKind.UNKNOWN);
        assertThat(List.of("01/02/2024", "today", "2024-01-02 BC", "2024-01-02 24:00", "2024-01-02 03:04:05.1234567"))
                .allMatch(value -> KeyKind.TIMESTAMP.bucket(value) == KeyKind.UNKNOWN
                        && KeyKind.DATE.bucket(value) == KeyKind.UNKNOWN);
        assertThat(KeyKind.TIMESTAMPTZ.bucket("2024-01-02 03:00")).isEqualTo(KeyKind.UNKNOWN);
        assertThat(KeyKind.BYTEA.bucket("a\\001")).isEqualTo(KeyKind.UNKNOWN);
    }

    @Example
    void theServerInlinesTheBucketFunction() throws SQLException {
        assertThat(
                        Jdbc.rows(
                                server,
                                "EXPLAIN VERBOSE SELECT shardfold.bucket(n), shardfold.bucket(n::text) FROM generate_series(1, 2) n"))
                .anyMatch(line -> line.contains("hashint8") && line.contains("hashtext"));
    }

    private static int onServer(String argument, Object value) throws SQLException {
        return Rows.one(server, "SELECT shardfold.bucket(" + argument + ")", row -> row.getInt(1), value);
    }

    /** Java and the server give one bucket to all these forms of one key. */
    private static void assertAgree(KeyKind kind, String type, Object... forms) throws SQLException {
        int expected = kind.bucket(forms[0]);
        for (Object form : forms) {
            assertThat(kind.bucket(form)).as("%s in Java", form).isEqualTo(expected);
            assertThat(onServer(kind, type, form.toString()))
                    .as("%s on the server", form)
                    .isEqualTo(expected);
        }
    }

    private static int onServer(KeyKind kind, String type, String text) throws SQLException {
        return Rows.one(server, "SELECT " + kind.bucketSql("?::text::" + type), row -> row.getInt(1), text);
    }
}
