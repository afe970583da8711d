package io.shardfold.internal.constraints;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.schema.SchemaSql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** A table on home, as it is now. */
record HomeTable(long oid, String schema, String name, List<String> columns) {
    private static final String FIND = """
            SELECT c.oid::int8, s.nspname, c.relname,
                   ARRAY(SELECT attname::text FROM pg_catalog.pg_attribute
                         WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped) AS columns
            FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace s ON s.oid = c.relnamespace
            WHERE c.oid = pg_catalog.to_regclass(?)""";

    /** Resolves a name, given as SQL, as the session would. */
    static Optional<HomeTable> find(Connection home, String name) throws SQLException {
        return Rows.query(
                        home,
                        FIND,
                        row -> new HomeTable(
                                row.getLong("oid"),
                                row.getString("nspname"),
                                row.getString("relname"),
                                Rows.strings(row, "columns")),
                        name)
                .stream()
                .findFirst();
    }

    static HomeTable require(Connection home, String name) throws SQLException {
        return find(home, name)
                .orElseThrow(() -> Errors.server("42P01", "relation \"%s\" does not exist".formatted(name)));
    }

    boolean isTemporary() {
        return schema.startsWith("pg_temp_");
    }

    String sqlName() {
        return Quote.name(schema, name);
    }

    List<Stored> constraints(Connection home) throws SQLException {
        return Rows.query(
                home, "SELECT * FROM shardfold.all_constraints WHERE relation = ?::oid ORDER BY id", Stored::read, oid);
    }

    Optional<Stored> constraint(Connection home, String wanted) throws SQLException {
        return constraints(home).stream()
                .filter(stored -> stored.name().equals(wanted))
                .min(Comparator.comparing(Stored::storage));
    }

    /** Runs one action of ALTER TABLE on home alone. */
    void alter(Connection home, String action) throws SQLException {
        SchemaSql.execute(home, "ALTER TABLE " + sqlName() + " " + action);
    }
}
