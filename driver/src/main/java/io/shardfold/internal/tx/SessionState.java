package io.shardfold.internal.tx;

import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Token;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A session's settings and name scope. Home has the truth, and this is a copy that is read again after any statement
 * that may have changed it.
 *
 * <p>Nodes get the values, not the statements. So nothing here needs to know what SET LOCAL, a rollback, a savepoint or
 * a function has done to a setting: home has already worked that out.
 */
final class SessionState {
    /** These change results, and a node's own configuration may disagree with home's. */
    private static final List<String> ALWAYS_FOLLOWED = List.of(
            SettingValues.AUTHORIZATION,
            SettingValues.ROLE,
            SettingValues.SEARCH_PATH,
            SettingValues.ISOLATION,
            SettingValues.READ_ONLY,
            SettingValues.DEFERRABLE,
            "timezone",
            "timezone_abbreviations",
            "datestyle",
            "intervalstyle",
            SettingValues.FLOAT_DIGITS,
            "bytea_output",
            "standard_conforming_strings",
            SettingValues.ARRAY_NULLS,
            "transform_null_equals",
            "xmloption",
            "xmlbinary",
            "default_text_search_config",
            "row_security",
            "statement_timeout",
            "lock_timeout",
            "application_name");

    /** The transaction carries its own modes, and a node is idle whenever the session is busy elsewhere. */
    private static final Set<String> NEVER_FOLLOWED = Set.of(
            "transaction_isolation",
            "transaction_read_only",
            "transaction_deferrable",
            "seed",
            "idle_session_timeout",
            "idle_in_transaction_session_timeout");

    /** Settings that ALTER DATABASE or ALTER ROLE gave this session on home, and that any role may set on a node. */
    private static final String AT_LOGIN = """
            SELECT pg_catalog.pg_backend_pid(), session_user, pg_catalog.current_setting('default_transaction_isolation'),
                pg_catalog.current_setting('default_transaction_read_only')::bool,
                pg_catalog.current_setting('default_transaction_deferrable')::bool,
                ARRAY(
                    SELECT inherited
                    FROM pg_catalog.pg_db_role_setting, pg_catalog.unnest(setconfig) entry,
                        pg_catalog.split_part(entry, '=', 1) inherited
                    WHERE setdatabase IN (0, (SELECT oid FROM pg_catalog.pg_database WHERE datname = current_catalog))
                        AND setrole IN (0, (SELECT oid FROM pg_catalog.pg_roles WHERE rolname = session_user))
                        AND inherited NOT IN (SELECT name FROM pg_catalog.pg_settings WHERE context <> 'user')
                        AND inherited !~ 'tablespace|preload') AS inherited""";

    private static final String READ = """
            SELECT pg_catalog.current_schemas(false)::text[] AS path, current_user,
                ARRAY(
                    SELECT relname::text FROM pg_catalog.pg_class
                    WHERE pg_catalog.pg_my_temp_schema() <> 0 AND relnamespace = pg_catalog.pg_my_temp_schema()) AS temporary,
                ARRAY(SELECT pg_catalog.current_setting(name, true) FROM pg_catalog.unnest(?::text[]) name)""";

    private final int homePid;
    private final String loginRole;
    private final Set<String> names = new LinkedHashSet<>(ALWAYS_FOLLOWED);

    private boolean current;
    private @Nullable SettingValues values;
    private @Nullable NameScope scope;
    private @Nullable Modes defaultModes;
    private boolean changedInTransaction;
    private boolean modesChangedInTransaction;
    private boolean ranStoredCode;
    private @Nullable Set<String> namesInFunctions;

    private SessionState(ResultSet login) throws SQLException {
        this.homePid = login.getInt(1);
        this.loginRole = login.getString(2);
        this.defaultModes = new Modes(login.getString(3), login.getBoolean(4), login.getBoolean(5));
        Rows.strings(login, "inherited").forEach(this::follow);
    }

    static SessionState atLogin(Connection home) throws SQLException {
        return Rows.one(home, AT_LOGIN, SessionState::new);
    }

    int homePid() {
        return homePid;
    }

    SettingValues values(SqlWork<Connection> home) throws SQLException {
        refresh(home);
        return Objects.requireNonNull(values);
    }

    NameScope scope(SqlWork<Connection> home) throws SQLException {
        refresh(home);
        return Objects.requireNonNull(scope);
    }

    /** Kept apart from the rest, so that a transaction can begin without asking home. */
    Modes defaultModes(SqlWork<Connection> home) throws SQLException {
        if (defaultModes == null) {
            defaultModes = values(home).defaultModes();
        }
        return defaultModes;
    }

    /** Whether home's values may be ones that the open transaction will take with it. */
    boolean changedInTransaction() {
        return changedInTransaction;
    }

    boolean maySwitchRole() {
        return !current || values == null || values.switchesRole();
    }

    /** Notes a statement that ran on home. Most neither set anything nor call what might. */
    void observe(Source source, List<Parameter> parameters, ShardMap map, boolean inTransaction) {
        boolean storedCode =
                source.kind() == Source.Kind.CALL || source.cursor().at("do");
        boolean setConfig = false;
        List<Token> tokens = source.tokens();
        for (int i = 1; i < tokens.size(); i++) {
            Token name = tokens.get(i - 1);
            if (name.isName() && tokens.get(i).is("(")) {
                setConfig |= SettingNames.isSetConfig(name);
                storedCode |=
                        map.routine(name.value()).filter(SessionState::maySet).isPresent();
            }
        }
        if (setConfig) {
            SettingNames.inCalls(source, parameters).forEach(name -> changed(name, inTransaction));
        }
        if (storedCode) {
            SettingNames.inArguments(source, parameters).forEach(this::follow);
        }
        // Without a catalog we do not know the functions, so any statement may have called one.
        boolean unknown = map.nodes().isEmpty();
        ranStoredCode |= storedCode || unknown;
        if (setConfig || storedCode || unknown || source.kind() == Source.Kind.UTILITY) {
            changed(inTransaction);
        }
    }

    private static boolean maySet(Routine routine) {
        return !routine.builtIn() && (routine.reach().home() || routine.reach().dynamic());
    }

    void changed(String name, boolean inTransaction) {
        follow(name);
        if (name.regionMatches(true, 0, "default_transaction_", 0, "default_transaction_".length())) {
            allChanged(inTransaction);
        }
        changed(inTransaction);
    }

    void allChanged(boolean inTransaction) {
        defaultModes = null;
        modesChangedInTransaction |= inTransaction;
        changed(inTransaction);
    }

    void changed(boolean inTransaction) {
        current = false;
        changedInTransaction |= inTransaction;
    }

    /** Frameworks set the level around each transaction, so this change is noted without asking home. */
    void isolationChanged(String level) {
        values = values == null ? null : values.with(SettingValues.ISOLATION, level);
        defaultModes = defaultModes == null ? null : defaultModes.withIsolation(level);
    }

    /** A new schema can change the search path, and a new function can set anything. */
    void mapChanged() {
        current = false;
        namesInFunctions = null;
    }

    /** The end of a transaction, or a rollback to a savepoint, undoes some of its changes. */
    void unwound(boolean ended) {
        current &= !changedInTransaction;
        if (modesChangedInTransaction) {
            defaultModes = null;
        }
        if (ended) {
            changedInTransaction = false;
            modesChangedInTransaction = false;
        }
    }

    private void follow(String name) {
        String folded = name.toLowerCase(Locale.ROOT);
        if (!NEVER_FOLLOWED.contains(folded)) {
            names.add(folded);
        }
    }

    private void refresh(SqlWork<Connection> home) throws SQLException {
        if (current) {
            return;
        }
        Connection connection = home.run();
        if (ranStoredCode) {
            if (namesInFunctions == null) {
                namesInFunctions = SettingNames.inFunctions(connection);
            }
            namesInFunctions.forEach(this::follow);
        }
        current = Rows.one(connection, READ, this::take, (Object) names.toArray(String[]::new));
    }

    private boolean take(ResultSet row) throws SQLException {
        NameScope read =
                new NameScope(Rows.strings(row, "path"), row.getString(2), Set.copyOf(Rows.strings(row, "temporary")));
        // Callers keep their plans for as long as they get the same object.
        scope = read.equals(scope) ? scope : read;
        Map<String, String> found = new HashMap<>();
        Iterator<@Nullable String> value =
                Arrays.asList((String[]) row.getArray(4).getArray()).iterator();
        for (String name : names) {
            found.compute(name, (key, absent) -> value.next());
        }
        // A custom setting exists from its first use on, so a name that home lacks was only a guess.
        names.retainAll(found.keySet());
        values = SettingValues.of(found, loginRole);
        if (!changedInTransaction) {
            defaultModes = values.defaultModes();
        }
        return true;
    }
}
