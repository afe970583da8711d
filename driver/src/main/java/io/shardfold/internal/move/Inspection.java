package io.shardfold.internal.move;

import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/** Questions about all the rows that one server has of a table, whatever guards and policies would hide. */
public final class Inspection {
    /** Equal for tables with the same rows in any order. */
    public record Digest(long rows, String hash) {}

    private Inspection() {}

    /** Whether the server's table is whole enough for the other questions. */
    public static boolean hasColumns(Connection server, Table table) throws SQLException {
        return Rows.test(server, """
                SELECT coalesce(array_agg(attname::text) @> ?::text[], false)
                FROM pg_attribute WHERE attrelid = to_regclass(?)
                """, table.columns().toArray(String[]::new), table.name());
    }

    public static long rowsOutside(Connection server, Table table, List<Integer> buckets) throws SQLException {
        String query = "SELECT count(*) FROM (SELECT %s %s) r (bucket) WHERE bucket NOT IN (SELECT unnest(?::int[]))"
                .formatted(table.bucketSql(), table.allRows());
        return Quiet.reading(
                server,
                List.of(table),
                () -> Rows.one(server, query, row -> row.getLong(1), (Object) buckets.toArray(Integer[]::new)));
    }

    public static Digest digest(Connection server, Table table) throws SQLException {
        String query = "SELECT count(*), coalesce(sum(hashtextextended(ROW(%s)::text COLLATE \"C\", 0)), 0) %s"
                .formatted(Quote.names(table.columns()), table.allRows());
        return Quiet.reading(
                server,
                List.of(table),
                () -> Rows.one(server, query, row -> new Digest(row.getLong(1), row.getString(2))));
    }
}
