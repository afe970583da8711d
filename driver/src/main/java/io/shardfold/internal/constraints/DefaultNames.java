package io.shardfold.internal.constraints;

import io.shardfold.internal.metadata.Rows;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;

/** The names that PostgreSQL gives constraints: {@code table_columns_label}, cut to fit and numbered until free. */
final class DefaultNames {
    private static final int MAX_BYTES = 63;

    private static final String IS_TAKEN = """
            SELECT EXISTS (SELECT FROM pg_catalog.pg_constraint WHERE connamespace = t.relnamespace AND conname = wanted)
                OR ? AND EXISTS (SELECT FROM pg_catalog.pg_class WHERE relnamespace = t.relnamespace AND relname = wanted)
            FROM pg_catalog.pg_class t, CAST(? AS name) wanted
            WHERE t.oid = ?::oid""";

    private DefaultNames() {}

    static String choose(HomeTable table, ConstraintSpec constraint) throws SQLException {
        String label =
                switch (constraint.type()) {
                    case PRIMARY_KEY -> "pkey";
                    case UNIQUE, UNIQUE_NULLS_NOT_DISTINCT -> "key";
                    case FOREIGN_KEY -> "fkey";
                    case CHECK -> "check";
                    case NOT_NULL -> "not_null";
                };
        String columns = constraint.type() == ConstraintType.PRIMARY_KEY ? "" : String.join("_", constraint.columns());
        String name = fit(table.name(), columns, label);
        // A key also needs its name for its index, should it become checked.
        for (int n = 1; Rows.test(table.home(), IS_TAKEN, constraint.type().isKey(), name, table.oid()); n++) {
            name = fit(table.name(), columns, label + n);
        }
        return name;
    }

    /** Shortens the longer of the first two parts, a byte at a time. */
    private static String fit(String table, String columns, String label) {
        int room = MAX_BYTES - label.length() - (columns.isEmpty() ? 1 : 2);
        int tableBytes = bytes(table);
        int columnBytes = bytes(columns);
        while (tableBytes + columnBytes > room) {
            if (tableBytes > columnBytes) {
                tableBytes--;
            } else {
                columnBytes--;
            }
        }
        return cut(table, tableBytes) + (columns.isEmpty() ? "" : "_" + cut(columns, columnBytes)) + "_" + label;
    }

    private static String cut(String text, int maxBytes) {
        String kept = text;
        while (bytes(kept) > maxBytes) {
            kept = kept.substring(0, kept.offsetByCodePoints(kept.length(), -1));
        }
        return kept;
    }

    private static int bytes(String text) {
        return text.getBytes(StandardCharsets.UTF_8).length;
    }
}
