package io.shardfold.cli.csv;

import io.shardfold.internal.metadata.Rows;
import java.sql.Connection;
import java.sql.SQLException;
import java.text.Normalizer;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * A column that a file can fill.
 *
 * @param scale how many digits it keeps after the decimal mark
 * @param mark the decimal mark that the server reads for it, which for money is that of its locale
 */
record TargetColumn(String name, Kind kind, int scale, String mark, boolean alwaysIdentity) {
    /** What decides how a cell is read. */
    enum Kind {
        INTEGER,
        NUMBER,
        MONEY,
        DATE,
        TEXT,
        OTHER
    }

    private static final String COLUMNS = """
            WITH RECURSIVE typed AS (
                SELECT attnum, attname, attidentity, atttypid AS base, atttypmod AS modifier FROM pg_attribute
                WHERE attrelid = ?::regclass AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
              UNION ALL
                SELECT attnum, attname, attidentity, typbasetype, typtypmod
                FROM typed JOIN pg_type ON oid = base AND typtype = 'd')
            SELECT attname, attidentity = 'a' AS always_identity, kind,
                   CASE WHEN kind = 'INTEGER' THEN 0
                        WHEN kind = 'MONEY' THEN scale(0::money::numeric)
                        WHEN kind = 'NUMBER' AND modifier >= 0 THEN (((modifier - 4) & 2047) # 1024) - 1024
                        ELSE 16383 END AS scale,
                   coalesce(CASE kind WHEN 'MONEY' THEN substring(1.5::money::text FROM '1(.)5') END, '.') AS mark
            FROM typed JOIN pg_type ON oid = base AND typtype <> 'd', coalesce(
                   CASE WHEN base IN ('int2'::regtype, 'int4'::regtype, 'int8'::regtype) THEN 'INTEGER'
                        WHEN base IN ('numeric'::regtype, 'float4'::regtype, 'float8'::regtype) THEN 'NUMBER'
                        WHEN base = 'money'::regtype THEN 'MONEY'
                        WHEN base IN ('date'::regtype, 'timestamp'::regtype, 'timestamptz'::regtype) THEN 'DATE'
                        WHEN typcategory = 'S' THEN 'TEXT' END, 'OTHER') AS kind
            ORDER BY attnum""";

    static List<TargetColumn> of(Connection connection, String table) throws SQLException {
        return Rows.query(
                connection,
                COLUMNS,
                row -> new TargetColumn(
                        row.getString("attname"),
                        Kind.valueOf(row.getString("kind")),
                        row.getInt("scale"),
                        row.getString("mark"),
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
