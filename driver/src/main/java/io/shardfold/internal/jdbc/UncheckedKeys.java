package io.shardfold.internal.jdbc;

import io.shardfold.internal.pg.EditableRows;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Adds to JDBC's lists of keys those that are declared but not checked, and so are not PostgreSQL's constraints. */
final class UncheckedKeys {
    private static final String PRIMARY = """
            SELECT pg_catalog.current_database() AS table_cat, table_schema AS table_schem, table_name,
                   columns[key_seq] AS column_name, key_seq, constraint_name AS pk_name
            FROM shardfold.constraints, pg_catalog.generate_subscripts(columns, 1) key_seq
            WHERE constraint_type = 'PRIMARY KEY' AND NOT (enabled AND enforced)
              AND table_schema = coalesce(?, table_schema) AND table_name = coalesce(?, table_name)""";

    /** Such a key has no actions and is never deferred: 3 is importedKeyNoAction, and 7 importedKeyNotDeferrable. */
    private static final String FOREIGN = """
            SELECT pg_catalog.current_database() AS pktable_cat, referenced_schema AS pktable_schem,
                   referenced_table AS pktable_name, referenced_columns[key_seq] AS pkcolumn_name,
                   pg_catalog.current_database() AS fktable_cat, table_schema AS fktable_schem,
                   table_name AS fktable_name, columns[key_seq] AS fkcolumn_name,
                   key_seq, 3 AS update_rule, 3 AS delete_rule, constraint_name AS fk_name, 7 AS deferrability
            FROM shardfold.constraints, pg_catalog.generate_subscripts(columns, 1) key_seq
            WHERE constraint_type = 'FOREIGN KEY' AND NOT (enabled AND enforced)
              AND referenced_schema = coalesce(?, referenced_schema) AND referenced_table = coalesce(?, referenced_table)
              AND table_schema = coalesce(?, table_schema) AND table_name = coalesce(?, table_name)
            ORDER BY constraint_name, key_seq""";

    private static final List<String> BY_PARENT = List.of("PKTABLE_SCHEM", "PKTABLE_NAME", "FK_NAME");
    private static final List<String> BY_CHILD = List.of("FKTABLE_SCHEM", "FKTABLE_NAME", "FK_NAME");

    private UncheckedKeys() {}

    /** Each method takes a catalog, a schema and a table; {@code getCrossReference} takes the parent's, then the child's. */
    static void addTo(EditableRows rows, Connection home, String method, Object[] given) throws SQLException {
        switch (method) {
            case "getPrimaryKeys" -> add(rows, home, PRIMARY, List.of("TABLE_NAME"), given[1], given[2]);
            case "getImportedKeys" -> add(rows, home, FOREIGN, BY_PARENT, null, null, given[1], given[2]);
            case "getExportedKeys" -> add(rows, home, FOREIGN, BY_CHILD, given[1], given[2], null, null);
            case "getCrossReference" -> add(rows, home, FOREIGN, BY_CHILD, given[1], given[2], given[4], given[5]);
            default -> {}
        }
    }

    private static void add(
            EditableRows rows, Connection home, String sql, List<String> order, @Nullable Object... names)
            throws SQLException {
        try (PreparedStatement query = home.prepareStatement(sql)) {
            for (int i = 0; i < names.length; i++) {
                query.setString(i + 1, "".equals(names[i]) ? null : (String) names[i]);
            }
            ResultSet keys = query.executeQuery();
            while (keys.next()) {
                rows.add(keys);
            }
            if (keys.isAfterLast()) {
                rows.sortBy(order);
            }
        }
    }
}
