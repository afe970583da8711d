package io.shardfold.harness;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OutcomeTest {
    private static Connection connection;

    @BeforeAll
    static void connect() throws SQLException {
        connection = ServerSet.oracle().connect("postgres");
    }

    @AfterAll
    static void disconnect() throws SQLException {
        connection.close();
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '"', textBlock = """
            VALUES (1), (2);                    VALUES (2), (1);                      true
            VALUES (1), (2) ORDER BY 1;         VALUES (1), (2) ORDER BY 1 DESC;      false
            VALUES (1), (1);                    VALUES (1);                           false
            SELECT 1 AS a;                      SELECT 1 AS b;                        false
            SELECT 1::int AS a;                 SELECT 1::bigint AS a;                false
            SELECT 1.0 AS a;                    SELECT 1.00 AS a;                     false
            SELECT NULL::text;                  SELECT 'NULL'::text;                  false
            SELECT 0.1::float8 + 0.2 AS a;      SELECT 0.3::float8 AS a;              true
            SELECT 1 / 0;                       SELECT 2 / 0;                         true
            SELECT 1 / 0;                       SELECT 'x'::int;                      false
            """)
    void tellsOutcomesApart(String left, String right, boolean same) {
        Optional<String> difference = Outcome.of(connection, left).differenceFrom(Outcome.of(connection, right));
        assertThat(difference.isEmpty()).isEqualTo(same);
    }

    @Test
    void onlyTheOutermostOrderByPromisesAnOrder() {
        assertThat(SqlText.isOrdered("SELECT rank() OVER (ORDER BY a), 'order by' FROM t"))
                .isFalse();
        assertThat(SqlText.isOrdered("SELECT '(' FROM t ORDER BY 1")).isTrue();
    }
}
