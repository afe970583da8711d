package io.shardfold.internal.constraints;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.schema.blueprint.SchemaSql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** A table on home, as it is now, and the connection to ask about it. */
record HomeTable(Connection home, long oid, String schema, String name, List<String> columns) {
    private static final String FIND = """
            SELECT c.oid::int8, s.nspname, c.relname,
                   ARRAY(SELECT attname::text FROM pg_catalog.pg_attribute
                         WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped) AS columns
            FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace s ON s.oid = c.relnamespace
            WHERE c.oid = pg_catalog.to_regclass(?)""";

    private static final String CONSTRAINTS = """
            SELECT name, type, columns, enabled, rely, enforced, definition, storage, id
            FROM shardfold.all_constraints WHERE relation = ?::oid ORDER BY id""";

    /** Resolves a name, given as SQL, as the session would. */
    static Optional<HomeTable> find(Connection home, String name) throws SQLException {
        Rows.Reader<HomeTable> reader = row ->
                new HomeTable(home, row.getLong(1), row.getString(2), row.getString(3), Rows.strings(row, "columns"));
        return Rows.query(home, FIND, reader, name).stream().findFirst();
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

    List<StoredConstraint> constraints() throws SQLException {
        return Rows.records(home, CONSTRAINTS, StoredConstraint.class, oid);
    }

    Optional<StoredConstraint> constraint(String wanted) throws SQLException {
        return constraints().stream()
                .filter(stored -> stored.name().equals(wanted))
                .min(Comparator.comparing(StoredConstraint::storage));
    }

    /** Runs one action of ALTER TABLE on home alone. */
    void alter(String action) throws SQLException {
        SchemaSql.execute(home, "ALTER TABLE " + sqlName() + " " + action);
    }
}
