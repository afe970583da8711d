package io.shardfold.internal.copy.format;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import io.shardfold.internal.metadata.KeyKind;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.provider.MethodSource;

/** Whatever the statement or the data, reading it fails with nothing but an SQLException, however it is cut up. */
class CopyFuzzTest {
    private static final List<String> STATEMENTS = List.of(
            "COPY s.t (a, k) FROM STDIN WITH DELIMITER AS ',' NULL '' WHERE a > 1",
            "COPY t FROM STDIN (FORMAT csv, HEADER match, ESCAPE '\\', FORCE_NULL (k))",
            "COPY BINARY t FROM STDIN",
            "COPY (SELECT 1) TO PROGRAM 'x' CSV FORCE QUOTE *");

    private static final byte[] BINARY = HexFormat.of()
            .parseHex(
                    "5047434f50590aff0d0a00" + "0000000000000000" + "0002ffffffff0000000400000007".repeat(3) + "ffff");

    @MethodSource("seeds")
    @EnabledIfEnvironmentVariable(named = "JAZZER_FUZZ", matches = "1")
    @FuzzTest(maxDuration = "15s")
    void guidedByCoverage(byte[] input) throws SQLException {
        read(input);
    }

    static Stream<byte[]> seeds() {
        Stream<String> texts =
                Stream.concat(STATEMENTS.stream(), Stream.of("a,\"b\r\n\\\"\"\r\n\\x41,\\101\r\n\\.\r\n"));
        return Stream.concat(Stream.of(BINARY), texts.map(text -> text.getBytes(UTF_8)));
    }

    @Test
    void damagedSamples() throws SQLException {
        Random random = new Random(1);
        List<byte[]> seeds = seeds().toList();
        for (int i = 0; i < 3000; i++) {
            byte[] seed = seeds.get(random.nextInt(seeds.size()));
            byte[] input = Arrays.copyOf(seed, 1 + random.nextInt(seed.length));
            for (int flips = random.nextInt(3); flips > 0; flips--) {
                input[random.nextInt(input.length)] =
                        random.nextBoolean() ? (byte) random.nextInt() : seed[random.nextInt(seed.length)];
            }
            read(input);
        }
    }

    private static void read(byte[] input) throws SQLException {
        try {
            CopyStatement.parse(new String(input, UTF_8), true).withQuery("SELECT");
        } catch (SQLException rejected) {
            assertThat(rejected.getSQLState()).isIn("42601", "54001");
        }
        for (String sql : STATEMENTS) {
            CopyStatement statement = CopyStatement.parse(sql, true);
            assertThat(keys(statement, input, 1)).isEqualTo(keys(statement, input, 1000));
        }
    }

    private static List<String> keys(CopyStatement statement, byte[] input, int bytesAtATime) {
        ByteReader in = new ByteReader(new Pieces(ByteBuffer.wrap(input), bytesAtATime), 1 << 20);
        CopyFormat format =
                statement.isBinary() ? new BinaryFormat(in, "t", 2) : new LineFormat(statement, in, "t", "k", 15);
        List<String> keys = new ArrayList<>();
        try {
            format.header();
            for (CopyFormat.InputRow row = format.next(); row != null; row = format.next()) {
                format.write(new byte[0], 0, row, new ByteBuilder());
                for (KeyKind kind : KeyKind.values()) {
                    keys.add(row.line() + ":" + format.key(row, 1, kind));
                }
            }
        } catch (SQLException rejected) {
            keys.add(rejected.getMessage());
        }
        return keys;
    }

    private record Pieces(ByteBuffer data, int size) implements ByteReader.Input {

        @Override
        public byte[] next() {
            byte[] piece = new byte[Math.min(size, data.remaining())];
            data.get(piece);
            return piece.length == 0 ? null : piece;
        }
    }
}
