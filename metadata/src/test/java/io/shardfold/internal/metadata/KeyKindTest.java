package io.shardfold.internal.metadata;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Jdbc;
import io.shardfold.harness.TestCluster;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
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

    @Example
    void nullIsInBucketZero() throws SQLException {
        assertThat(KeyKind.values()).allMatch(kind -> kind.bucket(null) == 0);
        for (String type : List.of("int", "text", "uuid")) {
            assertThat(onServer("?::" + type, null)).isZero();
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
}
