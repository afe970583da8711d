package io.shardfold.internal.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import java.sql.SQLException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.provider.MethodSource;

/** Gives a reader of DDL mangled statements, on which it may fail with nothing but an SQLException. */
public abstract class DdlFuzzing {
    protected abstract void read(Source statement) throws SQLException;

    @MethodSource("seeds")
    @EnabledIfEnvironmentVariable(named = "JAZZER_FUZZ", matches = "1")
    @FuzzTest(maxDuration = "15s")
    public void guidedByCoverage(byte[] input) {
        readAll(new String(input, UTF_8));
    }

    public static Stream<byte[]> seeds() {
        return Crossings.seeds(Crossings.DDL);
    }

    @Test
    public void crossedStatements() {
        Crossings.of(Crossings.DDL, 10_000).forEach(this::readAll);
    }

    private void readAll(String sql) {
        for (Source source : Source.split(sql, false)) {
            try {
                read(source);
            } catch (SQLException rejected) {
                assertThat(rejected.getSQLState()).as(sql).hasSize(5);
            }
        }
    }
}
