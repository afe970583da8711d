package io.shardfold.internal.metadata.code;

import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.code.Reach.Trait;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

/** PostgreSQL's own functions, and which of them would answer differently on a node. */
public final class BuiltIns {
    /** Functions that are written without parentheses. They are not in {@code pg_proc} under these names. */
    static final Map<String, Trait> KEYWORDS = Map.of(
            "current_timestamp", Trait.CLOCK,
            "current_date", Trait.CLOCK,
            "current_time", Trait.CLOCK,
            "localtime", Trait.CLOCK,
            "localtimestamp", Trait.CLOCK,
            "current_catalog", Trait.HOME,
            "current_schema", Trait.HOME,
            "system_user", Trait.HOME);

    private static final Set<String> CLOCKS = Set.of("now", "transaction_timestamp", "age");

    private static final Set<String> SEQUENCES = Set.of("nextval", "currval", "lastval");

    /** The functions that measure files. */
    public static final Set<String> SIZES = Set.of(
            "pg_relation_size", "pg_table_size", "pg_indexes_size", "pg_total_relation_size", "pg_database_size");

    /** The functions that stop another session. */
    public static final Set<String> SIGNALS = Set.of("pg_cancel_backend", "pg_terminate_backend");

    /** They run a query that is given as text, or read tables that are given by name. */
    private static final Pattern DYNAMIC =
            Pattern.compile("(query|table|cursor|schema|database)_to_xml.*|ts_stat|ts_rewrite|crosstab.?|connectby");

    /** Every {@code pg_} function counts unless it is known to be harmless, so that a later server's are safe too. */
    private static final Pattern HOME = Pattern.compile("""
            setval | setseed | set_config
            | lo_.* | loread | lowrite | dblink.*
            | _?pg_.* | txid_.* | mxid_age | currtid2? | version | inet_(client|server)_.*
            | current_(database|query|schemas?) | getdatabaseencoding
            | has_.*_privilege | row_security_active | acl(default|explode) | makeaclitem
            | (to_)?reg(class|collation|namespace|oper|operator|proc|procedure|role|type|typemod)(in|out)?
            | (obj|col|shobj)_description | format_type | oidvectortypes
            | brin_(de)?summarize_.* | gin_clean_pending_list
            """, Pattern.COMMENTS);

    private static final Pattern HARMLESS = Pattern.compile("""
            pg_( sleep.* | typeof | collation_for | column_(size|compression) | size_(pretty|bytes) | trigger_depth
               | input_.* | lsn.* | wal_lsn_diff | client_encoding | char_to_encoding | encoding_.* )
            """, Pattern.COMMENTS);

    private static final Map<Integer, Map<String, Routine>> BY_SERVER_VERSION = new ConcurrentHashMap<>();

    private record Row(String name, boolean aggregate, boolean returnsSet, boolean isVolatile) {}

    private BuiltIns() {}

    /** The routines by name. They are read once for each version of PostgreSQL. */
    public static Map<String, Routine> of(Connection home, int serverVersion) throws SQLException {
        Map<String, Routine> known = BY_SERVER_VERSION.get(serverVersion);
        if (known == null) {
            known = read(home);
            BY_SERVER_VERSION.put(serverVersion, known);
        }
        return known;
    }

    /** What a function that is written in C touches, as far as its name tells. */
    static Reach reach(String name) {
        if (name.equals("pg_trigger_depth")) {
            return Reach.of(Trait.TRIGGER_DEPTH);
        }
        if (name.equals("statement_timestamp")) {
            return Reach.of(Trait.CLOCK, Trait.STATEMENT_CLOCK);
        }
        if (CLOCKS.contains(name)) {
            return Reach.of(Trait.CLOCK);
        }
        if (SEQUENCES.contains(name)) {
            return Reach.of(Trait.HOME, Trait.SEQUENCE);
        }
        if (SIZES.contains(name)) {
            return Reach.of(Trait.HOME, Trait.SIZES);
        }
        if (SIGNALS.contains(name)) {
            return Reach.of(Trait.HOME, Trait.SIGNALS);
        }
        if (DYNAMIC.matcher(name).matches()) {
            return Reach.of(Trait.HOME, Trait.DYNAMIC);
        }
        return HOME.matcher(name).matches() && !HARMLESS.matcher(name).matches() ? Reach.of(Trait.HOME) : Reach.NOTHING;
    }

    private static Map<String, Routine> read(Connection home) throws SQLException {
        Map<String, Routine> routines = new HashMap<>();
        for (Row row : Rows.records(home, """
                SELECT proname, pg_catalog.bool_or(prokind = 'a'), pg_catalog.bool_or(proretset),
                       pg_catalog.bool_or(provolatile = 'v')
                FROM pg_catalog.pg_proc WHERE oid < 16384 GROUP BY proname""", Row.class)) {
            routines.put(
                    row.name,
                    new Routine(
                            row.name,
                            true,
                            row.aggregate,
                            row.returnsSet,
                            row.isVolatile,
                            row.isVolatile && reach(row.name).home()
                                    ? reach(row.name).plus(Reach.of(Trait.EFFECTS))
                                    : reach(row.name),
                            List.of()));
        }
        KEYWORDS.forEach((name, trait) -> routines.put(name, Routine.scalar(name, false, Reach.of(trait))));
        return Map.copyOf(routines);
    }
}
