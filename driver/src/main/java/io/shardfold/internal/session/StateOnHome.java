package io.shardfold.internal.session;

import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.sql.Source;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a session would lose with its connection to home, beyond an open transaction. Any thread may ask. */
final class StateOnHome {
    /** A column for a query that reads the settings. */
    private static final String CHEAP_TO_FIND = """
            , CASE WHEN EXISTS (SELECT FROM pg_catalog.pg_listening_channels()) THEN 'a LISTEN'
                WHEN pg_catalog.pg_my_temp_schema() <> 0 AND EXISTS (
                    SELECT FROM pg_catalog.pg_depend
                    WHERE refclassid = 'pg_catalog.pg_namespace'::regclass AND refobjid = pg_catalog.pg_my_temp_schema())
                THEN 'a temporary table' END AS plain""";

    private static final String LOCK = "an advisory lock";

    private static final String ALL = CHEAP_TO_FIND + """
            , CASE WHEN EXISTS (
                    SELECT FROM pg_catalog.pg_locks WHERE pid = pg_catalog.pg_backend_pid() AND locktype = 'advisory') THEN '%s'
                WHEN EXISTS (SELECT FROM pg_catalog.pg_cursors WHERE is_holdable) THEN 'a cursor'
                WHEN EXISTS (SELECT FROM pg_catalog.pg_prepared_statements WHERE from_sql) THEN 'a prepared statement'
                END AS hidden""".formatted(LOCK);

    private static final Set<String> HARMLESS_UTILITIES = Set.of("show", "notify", "fetch", "move", "lock");

    private volatile @Nullable String plain;
    private volatile @Nullable String hidden;
    private volatile boolean unread;
    private boolean mustSearch;
    private boolean hasChanged;

    /** Says that the session may have changed a setting beyond its transaction, or made a temporary table. */
    void changed() {
        hasChanged = true;
        unread = true;
    }

    /** The same for a change that is known without asking home. */
    void changedKnowingly() {
        hasChanged = true;
    }

    /** Notes a statement that ran on home. Gives whether only home can tell what the session holds now. */
    boolean observe(Source source, ShardMap map, boolean ranStoredCode) {
        if (source.uses().takesSessionLock()) {
            hidden = LOCK;
        }
        boolean inDoubt =
                (source.kind() == Source.Kind.UTILITY && !source.tokens().get(0).isAny(HARMLESS_UTILITIES))
                        || source.cursor().at("do")
                        || (ranStoredCode && map.settingUses().takesLocks())
                        || map.nodes().isEmpty()
                        || source.uses().calls().stream()
                                .anyMatch(call -> call.function().contains("advisory_unlock"));
        mustSearch |= inDoubt;
        return inDoubt;
    }

    /** For DISCARD. */
    void mayHaveLetGo() {
        mustSearch = true;
    }

    /** The columns that {@link #take} needs. */
    String columns() {
        return mustSearch ? ALL : CHEAP_TO_FIND;
    }

    /** For a row that was read outside any transaction. */
    void take(ResultSet row) throws SQLException {
        plain = row.getString("plain");
        if (mustSearch) {
            hidden = row.getString("hidden");
        }
        mustSearch = false;
        unread = false;
    }

    boolean isUnread() {
        return unread;
    }

    /** Whether its settings may differ from those of a new session. */
    boolean hasChanged() {
        return hasChanged;
    }

    /** Something other than a setting that it is known to have there. */
    @Nullable
    String held() {
        return hidden != null ? hidden : plain;
    }

    /** Something that a new connection could not be given, or null if there is nothing. */
    @Nullable
    String irreplaceable() {
        String found = held();
        return found == null && unread ? "what its last statements may have set" : found;
    }
}
