package io.shardfold.internal.ddl;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import io.shardfold.internal.sql.Crossings;
import io.shardfold.internal.sql.Source;
import java.sql.SQLException;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.provider.MethodSource;

/** Whatever the text, reading it as a schema change fails with nothing but an SQLException. */
class DdlFuzzTest {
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
        Crossings.of(Crossings.DDL, 10_000).forEach(DdlFuzzTest::read);
    }

    private static void read(String sql) {
        for (Source source : Source.split(sql, false)) {
            try {
                assertThat(Utility.of(source, Set.of("u"))).isNotNull();
                assertThat(Alterations.ofStatement(source)).isNotNull();
            } catch (SQLException rejected) {
                assertThat(rejected.getSQLState()).as(sql).hasSize(5);
            }
        }
    }
}
