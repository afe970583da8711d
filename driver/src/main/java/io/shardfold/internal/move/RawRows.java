package io.shardfold.internal.move;

import io.shardfold.internal.core.SqlAction;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.metadata.Rows;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Gives the mover a table's rows as they are stored. A move is not an insert or a delete, so whatever would react to one,
 * hide a row or reject an old one is suspended, and restored in the same transaction. A failure needs no cleanup: the
 * rollback restores it all. An owner may do everything here, whereas {@code session_replication_role} would need a
 * superuser.
 */
public final class RawRows {
    /**
     * A synchronized scan would start in mid-table, and so spoil the rows' order on disk. From {@code extra_float_digits}
     * on, they make a value's text mean the same to its writer and its reader.
     */
    private static final String SETTINGS = """
            SELECT format('SET LOCAL %s = %L', name, wanted),
                   format('SET LOCAL %s = %L', name, coalesce(current_setting(name, true), ''))
            FROM (VALUES ('shardfold.maintenance', 'on'), ('shardfold.moving', 'on'), ('row_security', 'off'),
                         ('jit', 'off'), ('synchronize_seqscans', 'off'), ('extra_float_digits', '3'),
                         ('IntervalStyle', 'postgres'), ('lc_monetary', 'C'), ('xmloption', 'content')) s (name, wanted)
            """;

    /** The tables in their order, and in {@code family} also the partitioned tables above them. */
    private static final String TABLES = """
            WITH t AS (SELECT name, name::regclass AS id, position
                       FROM unnest(?::text[]) WITH ORDINALITY u (name, position)),
                 family AS (SELECT coalesce(relid, id) AS id, min(position) AS first, max(position) AS last
                            FROM t LEFT JOIN pg_partition_ancestors(id) ON true GROUP BY 1)
            """;

    /** Policies bind the owner only under FORCE, and never a role that bypasses them. */
    private static final String POLICIES = """
            SELECT 'ALTER TABLE ' || name || ' NO FORCE ROW LEVEL SECURITY',
                   'ALTER TABLE ' || name || ' FORCE ROW LEVEL SECURITY'
            FROM t JOIN pg_class c ON c.oid = t.id
            WHERE c.relforcerowsecurity AND row_security_active(c.oid)
            """;

    /**
     * The triggers whose {@code tgtype} meets a condition, and rules on DELETE.
     */
    private static final String REACTIONS = """
            SELECT format('ALTER TABLE %s DISABLE %s %I', id, kind, object),
                   format('ALTER TABLE %s ENABLE %s %s %I', id,
                          CASE mode WHEN 'A' THEN 'ALWAYS' WHEN 'R' THEN 'REPLICA' END, kind, object)
            FROM (
                SELECT id, 'TRIGGER', g.tgname, g.tgenabled
                FROM family JOIN pg_trigger g ON g.tgrelid = id JOIN pg_proc f ON f.oid = g.tgfoid
                WHERE NOT g.tgisinternal AND ({events})
                  AND f.pronamespace <> 'shardfold'::regnamespace
                  -- PostgreSQL 14 calls a partition's copy of a trigger internal, and it goes with the original.
                  AND (id IN (SELECT id FROM t) OR g.oid IN (SELECT tgparentid FROM pg_trigger WHERE tgisinternal))
                UNION ALL
                SELECT id, 'RULE', rulename, ev_enabled FROM t JOIN pg_rewrite ON ev_class = id AND ev_type = '4'
            ) r (id, kind, object, mode) WHERE mode <> 'D'
            """;

    private static final String ON_INSERT = "tgtype & 4 <> 0";

    /** And on TRUNCATE. ON DELETE SET NULL fires statement triggers on UPDATE even for no rows. */
    private static final String ON_DELETE = "tgtype & (8 | 32) <> 0 OR tgtype & (1 | 16) = 16";

    /** NOT VALID constraints other than the guards, since old rows may break them, and foreign keys to a table that is loaded later. */
    private static final String CONSTRAINTS = """
            SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', id, conname),
                   format('ALTER TABLE %1$s ADD CONSTRAINT %2$I %3$s; COMMENT ON CONSTRAINT %2$I ON %1$s IS %4$L',
                          id, conname, pg_get_constraintdef(k.oid), obj_description(k.oid, 'pg_constraint'))
            FROM family JOIN pg_constraint k ON k.conrelid = id
            WHERE NOT convalidated AND coninhcount = 0 AND conparentid = 0
              AND conname NOT IN ('shardfold_bucket', 'shardfold_claim_bucket')
              AND NOT EXISTS (SELECT FROM pg_depend d JOIN pg_proc f ON (f.tableoid, f.oid) = (refclassid, refobjid)
                              WHERE (classid, objid) = (k.tableoid, k.oid) AND pronamespace = 'shardfold'::regnamespace)
            UNION ALL
            SELECT format('ALTER TABLE %s ALTER CONSTRAINT %I DEFERRABLE', child.id, conname),
                   format('ALTER TABLE %s ALTER CONSTRAINT %I NOT DEFERRABLE', child.id, conname)
            FROM family child JOIN pg_constraint ON conrelid = child.id
                 JOIN family parent ON parent.id = confrelid AND parent.last > child.first
            WHERE convalidated AND NOT condeferrable AND conparentid = 0
            """;

    /** The NOT VALID constraints of the columns' domains, at any depth, as far as the role may drop them. That locks no table. */
    private static final String DOMAIN_CONSTRAINTS = """
            SELECT format('ALTER DOMAIN %s DROP CONSTRAINT %I', contypid::regtype, conname),
                format('ALTER DOMAIN %1$s ADD CONSTRAINT %2$I %3$s; COMMENT ON CONSTRAINT %2$I ON DOMAIN %1$s IS %4$L',
                    contypid::regtype, conname, pg_get_constraintdef(k.oid), obj_description(k.oid, 'pg_constraint'))
            FROM pg_constraint k JOIN pg_type d ON d.oid = contypid
            WHERE NOT convalidated AND typnamespace <> 'shardfold'::regnamespace AND pg_has_role(typowner, 'USAGE')
              AND contypid IN (
                WITH RECURSIVE used (type) AS (
                    SELECT atttypid FROM t JOIN pg_attribute ON attrelid = id
                    UNION
                    SELECT unnest(ARRAY[typbasetype, typelem] || ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = typrelid))
                    FROM used JOIN pg_type ON oid = type)
                TABLE used)
            """;

    /** The deferrable constraints of these tables, and the foreign keys that refer to them. */
    private static final String DEFERRABLE = """
            SELECT DISTINCT head || 'DEFERRED', concat(head, 'IMMEDIATE', CASE WHEN k.condeferred THEN '; ' || head || 'DEFERRED' END)
            FROM family JOIN pg_constraint k ON id IN (k.conrelid, k.confrelid),
                 format('SET CONSTRAINTS %s.%I ', k.connamespace::regnamespace, k.conname) head
            WHERE k.condeferrable AND k.conparentid = 0
            """;

    /** A way to write rows. */
    public interface Mode {
        void run(Connection server, List<MovableTable> tables, SqlAction work) throws SQLException;
    }

    private record Suspension(String suspend, String restore) {}

    /** The statements that put a constraint's checks off, and that make them and restore its initial mode. */
    private record Deferrable(String defer, String check) {}

    private RawRows() {}

    /** Whether {@link #writing} would alter a table for another reason than a trigger or a rule. */
    public static boolean mayRejectRows(Connection server, List<MovableTable> tables) throws SQLException {
        return !find(server, tables, POLICIES + " UNION ALL " + CONSTRAINTS, Suspension.class)
                .isEmpty();
    }

    /** Whether {@link #reading} would alter the table. */
    public static boolean hidesRows(Connection server, MovableTable table) throws SQLException {
        return !find(server, List.of(table), POLICIES, Suspension.class).isEmpty();
    }

    /** Runs work that sees every row of the tables. */
    public static <T extends @Nullable Object> T reading(Connection server, List<MovableTable> tables, SqlWork<T> work)
            throws SQLException {
        List<Suspension> steps = new ArrayList<>(Rows.records(server, SETTINGS, Suspension.class));
        steps.addAll(find(server, tables, POLICIES, Suspension.class));
        return during(server, steps, work);
    }

    /** Runs work that adds or removes rows of the tables, which are in the order of loading. */
    static void writing(Connection server, List<MovableTable> tables, SqlAction work) throws SQLException {
        suspending(
                server,
                tables,
                List.of(reactions(ON_INSERT + " OR " + ON_DELETE), CONSTRAINTS, DOMAIN_CONSTRAINTS),
                work);
    }

    /** The same for work that only adds rows. Each table that need not be altered is one whose clients need not wait. */
    static void inserting(Connection server, List<MovableTable> tables, SqlAction work) throws SQLException {
        suspending(server, tables, List.of(reactions(ON_INSERT), CONSTRAINTS, DOMAIN_CONSTRAINTS), work);
    }

    /** The same for work that only removes rows, and those of all parents in one statement. */
    static void deleting(Connection server, List<MovableTable> tables, SqlAction work) throws SQLException {
        suspending(server, tables, List.of(reactions(ON_DELETE)), work);
    }

    private static String reactions(String events) {
        return REACTIONS.replace("{events}", events);
    }

    private static void suspending(
            Connection server, List<MovableTable> tables, List<String> suspensions, SqlAction work)
            throws SQLException {
        checkPending(server, tables);
        List<Suspension> steps = new ArrayList<>(Rows.records(server, SETTINGS, Suspension.class));
        String query = POLICIES + " UNION ALL " + String.join(" UNION ALL ", suspensions);
        steps.addAll(find(server, tables, query, Suspension.class));
        SqlAction deferring = () -> deferring(server, tables, work);
        during(server, steps, deferring.asWork());
    }

    /** The same for tables in which nothing reacts to a row, and only a domain may reject an old one. It alters none of them. */
    public static void loading(Connection server, List<MovableTable> tables, SqlAction work) throws SQLException {
        SqlAction deferring = () -> deferring(server, tables, work);
        List<Suspension> steps = new ArrayList<>(Rows.records(server, SETTINGS, Suspension.class));
        steps.addAll(find(server, tables, DOMAIN_CONSTRAINTS, Suspension.class));
        during(server, steps, deferring.asWork());
    }

    private static void deferring(Connection server, List<MovableTable> tables, SqlAction work) throws SQLException {
        List<Deferrable> deferrable = find(server, tables, DEFERRABLE, Deferrable.class);
        Rows.runAll(server, deferrable.stream().map(Deferrable::defer).toList());
        work.run();
        checkNow(server, deferrable);
    }

    /** Runs work within {@link #writing} or {@link #loading} on several servers at once. */
    public static void onAll(List<Connection> servers, Mode mode, List<MovableTable> tables, SqlAction work)
            throws SQLException {
        List<Connection> rest = servers.subList(1, servers.size());
        mode.run(servers.get(0), tables, rest.isEmpty() ? work : () -> onAll(rest, mode, tables, work));
    }

    /** A table cannot be altered or dropped while it has deferred checks pending. */
    static void checkPending(Connection server, List<MovableTable> tables) throws SQLException {
        checkNow(server, find(server, tables, DEFERRABLE, Deferrable.class));
    }

    private static <T extends @Nullable Object> T during(Connection server, List<Suspension> steps, SqlWork<T> work)
            throws SQLException {
        List<String> suspend = new ArrayList<>();
        List<String> restore = new ArrayList<>();
        for (Suspension step : steps) {
            suspend.add(step.suspend());
            restore.add(0, step.restore());
        }
        Rows.runAll(server, suspend);
        T result = work.run();
        Rows.runAll(server, restore);
        return result;
    }

    private static <R extends Record> List<R> find(
            Connection server, List<MovableTable> tables, String query, Class<R> type) throws SQLException {
        return Rows.records(server, TABLES + query, type, (Object) MovableTable.names(tables));
    }

    private static void checkNow(Connection server, List<Deferrable> constraints) throws SQLException {
        Rows.runAll(server, constraints.stream().map(Deferrable::check).toList());
    }
}
