package io.shardfold.internal.exec.rows;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.pg.ServerColumn;
import java.sql.ResultSet;
import java.sql.SQLException;

/**
 * Values pass between servers as text, in which {@code extra_float_digits} below 1 rounds a float. It would then no longer
 * equal itself, so a session with that setting passes on none.
 */
final class FloatText {
    /** Looks into arrays, domains, composites and ranges. Every geometric type is made of floats. */
    private static final String HOLDS_FLOATS = """
            WITH RECURSIVE part (id) AS (
                SELECT pg_catalog.unnest(?::int[])::oid
                UNION
                SELECT inside FROM part JOIN pg_catalog.pg_type t ON t.oid = id, LATERAL (
                    VALUES (typelem), (typbasetype)
                    UNION ALL SELECT atttypid FROM pg_catalog.pg_attribute WHERE attrelid = typrelid AND attnum > 0
                    UNION ALL SELECT rngsubtype FROM pg_catalog.pg_range WHERE id IN (rngtypid, rngmultitypid)) parts (inside))
            SELECT EXISTS (SELECT FROM part JOIN pg_catalog.pg_type t ON t.oid = id
                           WHERE typname IN ('float4', 'float8') OR typcategory = 'G')""";

    private FloatText() {}

    /** Refuses, and closes the result, if one of its columns holds floats. */
    static void refuse(Result result) throws SQLException {
        try {
            ResultSet rows = result.parts().get(0);
            // Servers number their own types differently, so we ask the one that gave the rows.
            if (Rows.test(rows.getStatement().getConnection(), HOLDS_FLOATS, (Object) ServerColumn.typeOids(rows))) {
                throw Errors.refusal(
                        "this statement passes floating-point values between servers, and extra_float_digits would round them",
                        "Set extra_float_digits to 1 or more.");
            }
        } catch (SQLException e) {
            result.close();
            throw e;
        }
    }
}
