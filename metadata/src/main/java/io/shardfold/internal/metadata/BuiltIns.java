package io.shardfold.internal.metadata;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

/** PostgreSQL's own functions, and which of them would answer differently on a node. */
final class BuiltIns {
    /** Functions that are written without parentheses. They are not in {@code pg_proc} under these names. */
    static final Map<String, Reach> KEYWORDS = Map.of(
            "current_timestamp", Reach.CLOCK,
            "current_date", Reach.CLOCK,
            "current_time", Reach.CLOCK,
            "localtime", Reach.CLOCK,
            "localtimestamp", Reach.CLOCK,
            "current_catalog", Reach.HOME,
            "current_schema", Reach.HOME,
            "system_user", Reach.HOME);

    private static final Set<String> CLOCKS = Set.of("now", "transaction_timestamp", "statement_timestamp", "age");

    private static final Set<String> SEQUENCES = Set.of("nextval", "currval", "lastval");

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

    private BuiltIns() {}

    /** The routines by name. They are read once for each version of PostgreSQL. */
    static Map<String, Routine> of(Connection home, int serverVersion) throws SQLException {
        Map<String, Routine> known = BY_SERVER_VERSION.get(serverVersion);
        if (known == null) {
            known = read(home);
            BY_SERVER_VERSION.put(serverVersion, known);
        }
        return known;
    }

    /** What a function that is written in C touches, as far as its name tells. */
    static Reach reach(String name) {
        if (CLOCKS.contains(name)) {
            return Reach.CLOCK;
        }
        if (SEQUENCES.contains(name)) {
            return Reach.SEQUENCE;
        }
        if (DYNAMIC.matcher(name).matches()) {
            return Reach.DYNAMIC.plus(Reach.HOME);
        }
        return HOME.matcher(name).matches() && !HARMLESS.matcher(name).matches() ? Reach.HOME : Reach.NOTHING;
    }

    private static Map<String, Routine> read(Connection home) throws SQLException {
        Map<String, Routine> routines = new HashMap<>();
        try (Statement statement = home.createStatement();
                ResultSet rows = statement.executeQuery("""
                        SELECT proname, pg_catalog.bool_or(prokind = 'a'), pg_catalog.bool_or(proretset),
                               pg_catalog.bool_or(provolatile = 'v')
                        FROM pg_catalog.pg_proc WHERE oid < 16384 GROUP BY proname""")) {
            while (rows.next()) {
                String name = rows.getString(1);
                routines.put(
                        name,
                        new Routine(
                                name,
                                true,
                                rows.getBoolean(2),
                                rows.getBoolean(3),
                                rows.getBoolean(4),
                                reach(name),
                                -1,
                                null));
            }
        }
        KEYWORDS.forEach(
                (name, reach) -> routines.put(name, new Routine(name, true, false, false, false, reach, -1, null)));
        return Map.copyOf(routines);
    }
}
