package io.shardfold.internal.connection.settings;

import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.code.SettingUses;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Which of the settings that home can list must follow a session to its nodes: all, but for those that are known to
 * belong to one server. Listing them takes home a millisecond, so it is done seldom, and mostly for the names.
 */
public final class SettingSurvey {
    /**
     * A server lists an extension's settings only once it has loaded the library, which checking one of its functions
     * makes it do. A library that cannot be loaded has no settings that matter.
     */
    static final String LOAD_LIBRARIES = """
            DO $$DECLARE one_function oid; BEGIN
                FOR one_function IN
                    SELECT pg_catalog.min(oid) FROM pg_catalog.pg_proc
                    WHERE oid >= 16384 AND probin IS NOT NULL AND pg_catalog.has_function_privilege(oid, 'EXECUTE')
                    GROUP BY probin
                LOOP
                    BEGIN PERFORM pg_catalog.fmgr_c_validator(one_function); EXCEPTION WHEN OTHERS THEN END;
                END LOOP;
            END$$""";

    private static final String LIST = """
            SELECT name, context, source, CASE WHEN context = 'superuser' THEN pg_catalog.current_setting(name) END
            FROM pg_catalog.pg_settings""";

    /** The transaction carries its own modes, {@code IdleWatch} minds idleness, and the others name a server's files. */
    private static final Pattern NEVER = Pattern.compile("""
            transaction_(isolation|read_only|deferrable) | idle_session_timeout
            | .*_libraries | dynamic_library_path | extension_(control_path|destdir)
            """, Pattern.COMMENTS);

    /** They suit a server's hardware, storage, logs, network or standbys, and change no result. */
    private static final Pattern TUNING = Pattern.compile("""
            .*_(mem|cost|concurrency|tablespaces?) | hash_mem_multiplier | temp_buffers | effective_cache_size
            | (max|min_parallel|parallel|io|vacuum|wal|commit|log|debug|trace|tcp)_.* | jit.* | synchronous_commit
            | backend_flush_after | file_copy_method | default_toast_compression | client_connection_check_interval
            """, Pattern.COMMENTS);

    /** Sources of a value that somebody meant for this database or role, and not for home's server. */
    private static final Set<String> CHOSEN = Set.of("global", "database", "user", "database user");

    private final Set<String> followed = new HashSet<>();
    private final Set<String> optional = new HashSet<>();
    private final Set<String> listed = new HashSet<>();
    private final Set<String> prefixes = new HashSet<>();
    private final Map<String, String> privileged = new HashMap<>();
    private boolean hasSessionValues;

    /** What an earlier one found is kept: a node that has followed a setting must also follow its reset. */
    public void take(Connection home, boolean loadsLibraries) throws SQLException {
        if (loadsLibraries) {
            Rows.run(home, LOAD_LIBRARIES);
        }
        Rows.query(home, LIST, this::classify);
    }

    private String classify(ResultSet row) throws SQLException {
        String name = row.getString("name").toLowerCase(Locale.ROOT);
        String source = row.getString("source");
        boolean forAnyRole = row.getString("context").equals("user");
        boolean forSuperuser = row.getString("context").equals("superuser");
        boolean custom = name.contains(".");
        if (custom) {
            prefixes.add(prefixOf(name));
        }
        if (custom || forSuperuser) {
            listed.add(name);
        }
        if (!(forAnyRole || forSuperuser) || NEVER.matcher(name).matches()) {
            return name;
        }
        boolean restricted = forSuperuser && !name.equals(SettingValues.REPLICATION_ROLE);
        // PostgreSQL's own restricted settings are for logs, statistics, repairs or home alone.
        boolean ofOneServer = custom
                ? SettingUses.OF_MONITORS.matcher(name).matches()
                : restricted || TUNING.matcher(name).matches();
        boolean chosen =
                source.equals("session") || (forAnyRole && CHOSEN.contains(source) && !name.contains("tablespace"));
        if (restricted && (chosen || !ofOneServer || privileged.containsKey(name))) {
            privileged.put(name, row.getString(4));
            hasSessionValues |= chosen;
        } else if (!restricted) {
            (chosen || !ofOneServer ? followed : optional).add(name);
        }
        return name;
    }

    private static String prefixOf(String name) {
        return name.substring(0, name.indexOf('.'));
    }

    /** Those that any role may read. */
    public Set<String> followed() {
        return followed;
    }

    /** Those for superusers, with their values: asking for one by name can fail after SET ROLE. */
    public Map<String, String> privileged() {
        return privileged;
    }

    /** Whether the session has ever set one of {@link #privileged}, so that a reset may change it. */
    public boolean hasSessionValues() {
        return hasSessionValues;
    }

    /** Whether the setting belongs to one server unless the session sets it. */
    public boolean isOptional(String name) {
        return optional.contains(name);
    }

    /** Whether it is a custom setting that no library has been seen to define. */
    public boolean isUnlisted(String name) {
        return name.contains(".") && !listed.contains(name);
    }

    /** The same for a name that may be that of a library's secret, which this role can neither list nor ask for. */
    public boolean isSafeToAsk(String name) {
        return name.contains(".") && !prefixes.contains(prefixOf(name));
    }

    /** Whether a change of this setting can be learned only from another survey. */
    public boolean isNeededFor(String name) {
        return listed.contains(name) && !followed.contains(name);
    }
}
