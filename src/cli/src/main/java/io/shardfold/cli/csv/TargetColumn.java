package io.shardfold.cli.csv;

import io.shardfold.internal.metadata.Rows;
import java.sql.Connection;
import java.sql.SQLException;
import java.text.Normalizer;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** A column that a file can fill. */
record TargetColumn(String name, Kind kind, boolean alwaysIdentity) {
    /** What decides how a cell is read. */
    enum Kind {
        INTEGER,
        NUMBER,
        DATE,
        TEXT,
        OTHER
    }

    private static final String COLUMNS = """
            SELECT attname, attidentity = 'a' AS always_identity,
                   CASE WHEN base IN ('int2'::regtype, 'int4'::regtype, 'int8'::regtype) THEN 'INTEGER'
                        WHEN base IN ('numeric'::regtype, 'float4'::regtype, 'float8'::regtype) THEN 'NUMBER'
                        WHEN base IN ('date'::regtype, 'timestamp'::regtype, 'timestamptz'::regtype) THEN 'DATE'
                        WHEN typcategory = 'S' THEN 'TEXT'
                        ELSE 'OTHER' END AS kind
            FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid, coalesce(nullif(typbasetype, 0), atttypid) AS base
            WHERE attrelid = ?::regclass AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
            ORDER BY attnum""";

    static List<TargetColumn> of(Connection connection, String table) throws SQLException {
        return Rows.query(
                connection,
                COLUMNS,
                row -> new TargetColumn(
                        row.getString("attname"),
                        Kind.valueOf(row.getString("kind")),
                        row.getBoolean("always_identity")),
                table);
    }

    /** The column that a heading names: "Order ID" finds order_id, unless a column has exactly that name. */
    static Optional<TargetColumn> named(String heading, List<TargetColumn> columns) {
        return columns.stream()
                .filter(column -> column.name.equals(heading))
                .findFirst()
                .or(() -> columns.stream()
                        .filter(column ->
                                !heading.isBlank() && folded(column.name).equals(folded(heading)))
                        .findFirst());
    }

    private static String folded(String name) {
        return Normalizer.normalize(name, Normalizer.Form.NFKC)
                .toLowerCase(Locale.ROOT)
                .replaceAll("[\\s_-]+", "");
    }
}
