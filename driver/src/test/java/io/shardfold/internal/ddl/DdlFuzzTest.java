package io.shardfold.internal.ddl;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.internal.schema.TableAlteration;
import io.shardfold.internal.sql.DdlFuzzing;
import io.shardfold.internal.sql.Source;
import java.sql.SQLException;
import java.util.Set;

/** Whatever the text, reading it as a schema change fails with nothing but an SQLException. */
class DdlFuzzTest extends DdlFuzzing {
    @Override
    protected void read(Source statement) throws SQLException {
        assertThat(CommandClassifier.of(statement, Set.of("u"))).isNotNull();
        assertThat(TableAlteration.ofStatement(statement)).isNotNull();
    }
}
