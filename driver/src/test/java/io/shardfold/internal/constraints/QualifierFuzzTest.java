package io.shardfold.internal.constraints;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import io.shardfold.internal.sql.Crossings;
import io.shardfold.internal.sql.Source;
import java.sql.SQLException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.provider.MethodSource;

/** Whatever the text, looking in it for constraints and their qualifiers fails with nothing but an SQLException. */
class QualifierFuzzTest {
    @MethodSource("seeds")
    @EnabledIfEnvironmentVariable(named = "JAZZER_FUZZ", matches = "1")
    @FuzzTest(maxDuration = "15s")
    void guidedByCoverage(byte[] input) {
        read(new String(input, UTF_8));
    }

    static Stream<byte[]> seeds() {
        return Crossings.seeds(Crossings.DDL);
    }

    @Test
    void crossedStatements() {
        Crossings.of(Crossings.DDL, 10_000).forEach(QualifierFuzzTest::read);
    }

    private static void read(String sql) {
        for (Source source : Source.split(sql, false)) {
            try {
                assertThat(TableDdlParser.parse(source)).isNotNull();
            } catch (SQLException rejected) {
                assertThat(rejected.getSQLState()).as(sql).hasSize(5);
            }
        }
    }
}
