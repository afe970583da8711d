package io.shardfold.internal.admin;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.Rows;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A table that a call names, as home defines it.
 *
 * @param name its name as SQL and for messages, qualified only if the search path does not find it
 * @param kind its {@code pg_class.relkind}
 * @param placement {@code sharded}, {@code reference} or {@code local}
 * @param keyKind the kind of its shard key, as {@code shardfold.key_kind} spells it, if it is sharded
 */
record NamedRelation(
        long oid,
        String name,
        String kind,
        boolean temporary,
        boolean partition,
        boolean owned,
        boolean system,
        String placement,
        @Nullable String keyKind) {

    static final String KEY_TYPES =
            "an integer type, numeric, uuid, bytea, date, timestamp or timestamptz; or, in a UTF8 database, of text, varchar, char, citext or an enum to which no function casts strings.";

    private static final String QUERY = """
            SELECT c.oid, c.oid::regclass::text, c.relkind, c.relpersistence = 't', c.relispartition,
                   pg_has_role(c.relowner, 'USAGE'),
                   c.relnamespace::regnamespace::text IN ('pg_catalog', 'information_schema', 'shardfold', 'shardfold_owners'),
                   coalesce(p.kind, 'local'), shardfold.key_kind(a.atttypid)
            FROM pg_class c
            LEFT JOIN shardfold.wanted_placement p ON p.relation = c.oid
            LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attname = p.key_column
            WHERE c.oid = ?::oid""";

    private static final String COLUMN = """
            SELECT format_type(atttypid, atttypmod), shardfold.key_kind(atttypid), attgenerated <> '',
                   coalesce((SELECT collisdeterministic FROM pg_collation WHERE oid = attcollation), true)
            FROM pg_attribute WHERE attrelid = ?::oid AND attname = ?::name AND attnum > 0 AND NOT attisdropped""";

    static NamedRelation read(Connection home, long oid) throws SQLException {
        return Rows.records(home, QUERY, NamedRelation.class, oid).stream()
                .findAny()
                .orElseThrow(() -> Errors.server("42P01", "relation with OID %d does not exist".formatted(oid)));
    }

    boolean isLocal() {
        return placement.equals("local");
    }

    /** Fails unless it is a whole, lasting table of the caller's. */
    void requireMovable() throws SQLException {
        if (!kind.equals("r") && !kind.equals("p")) {
            throw Errors.server("42809", name + " is not a table", "A view follows the tables that it reads.");
        }
        if (temporary || system) {
            throw Errors.server(
                    "42809",
                    "%s is a %s table".formatted(name, temporary ? "temporary" : "system"),
                    "It has to stay on home.");
        }
        if (partition) {
            throw Errors.server(
                    "42809", name + " is a partition", "Name the partitioned table. Its partitions follow it.");
        }
        if (!owned) {
            throw Errors.server("42501", "must be owner of table " + name);
        }
    }

    void requireLocal() throws SQLException {
        if (!isLocal()) {
            throw Errors.server(
                    "42P16",
                    "table %s is already distributed, as a %s table".formatted(name, placement),
                    "Call undistribute_table first, or alter_distributed_table for another shard key.");
        }
    }

    /** Returns the kind of its key. */
    String requireSharded() throws SQLException {
        if (keyKind == null) {
            throw Errors.server(
                    "22023", "%s is not a sharded table".formatted(name), "The view shardfold.tables lists them.");
        }
        return keyKind;
    }

    /** Fails unless the table is sharded by this kind of key, which is all that colocation takes. */
    void requireColocatedWith(String kindOfKey, String other) throws SQLException {
        if (!requireSharded().equals(kindOfKey)) {
            String detail = "Their shard keys are of kinds %s and %s.".formatted(kindOfKey, keyKind);
            throw Errors.server(
                    "42804",
                    "cannot colocate %s with %s".formatted(other, name),
                    Map.of('D', detail, 'H', "Give both the same type."));
        }
    }

    /** The kind of key that the column would be, if it can be one. */
    String keyOn(Connection home, String column) throws SQLException {
        record KeyColumn(String type, @Nullable String kind, boolean generated, boolean deterministic) {}
        KeyColumn found = Rows.records(home, COLUMN, KeyColumn.class, oid, column).stream()
                .findAny()
                .orElseThrow(() ->
                        Errors.server("42703", "column \"%s\" of table %s does not exist".formatted(column, name)));
        String unfit = "column \"%s\" of table %s cannot be a shard key, as it ".formatted(column, name);
        if (found.kind() == null) {
            throw Errors.refusal(unfit + "has type " + found.type(), "Choose a column of " + KEY_TYPES);
        }
        if (found.generated()) {
            throw Errors.refusal(unfit + "is generated", "Choose a column whose value an INSERT gives.");
        }
        if (!found.deterministic()) {
            throw Errors.refusal(
                    unfit + "has a nondeterministic collation",
                    "Choose a column in which equal values are the same text.");
        }
        return found.kind();
    }
}
