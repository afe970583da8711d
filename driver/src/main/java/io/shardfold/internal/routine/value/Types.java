package io.shardfold.internal.routine.value;

import io.shardfold.internal.exec.cache.StatementCache;
import io.shardfold.internal.exec.rows.XmlText;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.pg.ServerColumn;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Looks types up on the servers. What it learns of lasting types is kept for as long as the map. */
public final class Types {
    private static final int FIRST_USER_OID = 16384;

    private static final String DESCRIBE = """
            WITH RECURSIVE chain AS (
                SELECT t.oid AS named, t.oid, t.typbasetype FROM pg_catalog.pg_type t WHERE t.oid = CAST(? AS regtype)
                UNION ALL
                SELECT named, t.oid, t.typbasetype FROM chain JOIN pg_catalog.pg_type t ON t.oid = chain.typbasetype)
            SELECT shardfold.type_name(named, -1), shardfold.type_name(t.oid, -1),
                shardfold.type_name(coalesce(r.rngsubtype, CASE WHEN t.typlen = -1 THEN nullif(t.typelem, 0) END), -1),
                t.typnamespace = pg_catalog.pg_my_temp_schema(),
                ARRAY(SELECT attname::text FROM pg_catalog.pg_attribute
                      WHERE attrelid = t.typrelid AND attnum > 0 AND NOT attisdropped ORDER BY attnum),
                ARRAY(SELECT shardfold.type_name(atttypid, atttypmod) FROM pg_catalog.pg_attribute
                      WHERE attrelid = t.typrelid AND attnum > 0 AND NOT attisdropped ORDER BY attnum)
            FROM chain JOIN pg_catalog.pg_type t USING (oid) LEFT JOIN pg_catalog.pg_range r ON r.rngtypid = t.oid
            WHERE t.typbasetype = 0""";

    private record Described(
            String name,
            String base,
            @Nullable String element,
            boolean temporary,
            List<String> fieldNames,
            List<String> fieldTypes) {}

    /** PostgreSQL's own types have the same OID everywhere. */
    private static final Map<List<Integer>, String> BUILT_IN_NAMES = new ConcurrentHashMap<>();

    private final StatementContext context;

    /** The other types have their own on each server. */
    private final Map<List<Object>, String> names = new HashMap<>();

    public Types(StatementContext context) {
        this.context = context;
    }

    /** The type that this SQL names. */
    public Type named(String sql) throws SQLException {
        StatementCache.Slot<Type> slot = StatementCache.slot(context, Type.class, sql);
        Type type = slot.get();
        if (type != null) {
            return type;
        }
        Described found = Rows.records(context.describer(), DESCRIBE, Described.class, sql)
                .get(0);
        List<Type.Field> fields = new ArrayList<>();
        for (String field : found.fieldTypes) {
            fields.add(new Type.Field(found.fieldNames.get(fields.size()), named(field)));
        }
        type = new Type(found.name, found.name, found.base, found.element, fields);
        // Without a modifier, "char" and "bit" have a length of 1, and an interval may name its fields.
        if (sql.contains("(") || Set.of("bpchar", "\"bit\"", "interval").contains(found.name)) {
            type = type.spelled(sql);
        }
        if (!found.temporary) {
            slot.put(type);
        }
        return type;
    }

    /** A record with the columns of a result. */
    public Type of(ResultSet rows) throws SQLException {
        return of(rows.getMetaData(), rows.getStatement().getConnection());
    }

    public Type of(@Nullable ResultSetMetaData columns, Connection server) throws SQLException {
        List<Type.Field> fields = new ArrayList<>();
        for (ServerColumn column : new XmlText(ServerColumn.of(columns)).columns()) {
            fields.add(new Type.Field(column.label(), named(nameOf(column, server))));
        }
        return Type.record(fields);
    }

    private String nameOf(ServerColumn column, Connection server) throws SQLException {
        return Integer.compareUnsigned(column.typeOid(), FIRST_USER_OID) < 0
                ? nameOf(column, server, BUILT_IN_NAMES, List.of(column.typeOid(), column.modifier()))
                : nameOf(column, server, names, List.of(server, context.map(), column.typeOid(), column.modifier()));
    }

    private static <K> String nameOf(ServerColumn column, Connection server, Map<K, String> known, K key)
            throws SQLException {
        String name = known.get(key);
        if (name == null) {
            name = Rows.text(
                    server,
                    "SELECT shardfold.type_name(CAST(? AS oid), ?)",
                    Integer.toUnsignedLong(column.typeOid()),
                    column.modifier());
            known.put(key, name);
        }
        return name;
    }
}
