package io.shardfold.internal.constraints;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.internal.sql.DdlFuzzing;
import io.shardfold.internal.sql.Source;
import java.sql.SQLException;

/** Whatever the text, looking in it for constraints and their qualifiers fails with nothing but an SQLException. */
class QualifierFuzzTest extends DdlFuzzing {
    @Override
    protected void read(Source statement) throws SQLException {
        assertThat(TableDdlParser.parse(statement, (child, parent) -> child.equals(parent)))
                .isNotNull();
    }
}
