package io.shardfold.internal.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Walk;
import java.sql.SQLException;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.provider.MethodSource;

/** Whatever the text, reading it fails with nothing but an SQLException, and every span lies within it. */
class SqlFuzzTest {
    @MethodSource("seeds")
    @EnabledIfEnvironmentVariable(named = "JAZZER_FUZZ", matches = "1")
    @FuzzTest(maxDuration = "15s")
    void guidedByCoverage(byte[] input) {
        read(new String(input, UTF_8), input.length % 2 == 0, input.length % 5 != 0);
    }

    static Stream<byte[]> seeds() {
        return Crossings.seeds(Grammar.statements());
    }

    @Test
    void crossedStatements() {
        Random random = new Random(1);
        for (String sql : Crossings.of(Grammar.statements(), 20_000)) {
            read(sql, random.nextBoolean(), random.nextBoolean());
        }
    }

    private static void read(String sql, boolean prepared, boolean standardStrings) {
        for (Source source : Source.split(sql, prepared, standardStrings)) {
            assertThat(source.fingerprint().isEmpty()).isEqualTo(source.kind() == Source.Kind.EMPTY);
            try {
                Span whole = new Span(0, source.canonical().length());
                for (Expr expr : Walk.all(Source.canonical(source.canonical()).tree(), Expr.class)) {
                    assertThat(whole.contains(expr.span())).isTrue();
                    expr.operands().forEach(operand -> assertThat(expr.span().contains(operand.span()))
                            .isTrue());
                }
            } catch (SQLException rejected) {
                assertThat(rejected.getSQLState()).isIn("42601", "54001");
            }
        }
    }
}
