package io.shardfold.internal.jdbc;

import io.shardfold.internal.pg.EditableRows;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Adds to JDBC's lists of keys those that home has only as declarations: the unchecked ones, and those from home's tables to sharded ones. */
final class UncheckedKeys {
    private static final String PRIMARY = """
            SELECT pg_catalog.current_database() AS table_cat, table_schema AS table_schem, table_name,
                   columns[key_seq] AS column_name, key_seq, constraint_name AS pk_name
            FROM shardfold.constraints, pg_catalog.generate_subscripts(columns, 1) key_seq
            WHERE constraint_type = 'PRIMARY KEY' AND NOT (enabled AND enforced)
              AND table_schema = coalesce(?, table_schema) AND table_name = coalesce(?, table_name)""";

    /** The numbers are those of {@code DatabaseMetaData.importedKeyCascade} and its kin. */
    private static final String FOREIGN = """
            SELECT pg_catalog.current_database() AS pktable_cat, ps.nspname AS pktable_schem,
                   p.relname AS pktable_name, d.parent_columns[key_seq] AS pkcolumn_name,
                   pg_catalog.current_database() AS fktable_cat, cs.nspname AS fktable_schem,
                   c.relname AS fktable_name, d.columns[key_seq] AS fkcolumn_name, key_seq,
                   coalesce(pg_catalog.array_position(rules, on_update) - 1, 3) AS update_rule,
                   coalesce(pg_catalog.array_position(rules, on_delete) - 1, 3) AS delete_rule, d.name AS fk_name,
                   CASE WHEN is_deferred THEN 5 WHEN is_deferrable THEN 6 ELSE 7 END AS deferrability
            FROM shardfold.declarations d LEFT JOIN shardfold.foreign_keys USING (id)
            JOIN pg_catalog.pg_class c ON c.oid = d.relation JOIN pg_catalog.pg_namespace cs ON cs.oid = c.relnamespace
            JOIN pg_catalog.pg_class p ON p.oid = d.parent JOIN pg_catalog.pg_namespace ps ON ps.oid = p.relnamespace,
                 pg_catalog.generate_subscripts(d.columns, 1) key_seq,
                 CAST('{CASCADE, RESTRICT, SET NULL, NO ACTION, SET DEFAULT}' AS text[]) rules
            WHERE d.applies AND NOT pg_catalog.pg_is_other_temp_schema(cs.oid)
              AND ps.nspname = coalesce(?, ps.nspname) AND p.relname = coalesce(?, p.relname)
              AND cs.nspname = coalesce(?, cs.nspname) AND c.relname = coalesce(?, c.relname)
            ORDER BY d.name, key_seq""";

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
