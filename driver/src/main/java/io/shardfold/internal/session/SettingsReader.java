package io.shardfold.internal.session;

import io.shardfold.internal.connection.settings.Modes;
import io.shardfold.internal.connection.settings.SettingSurvey;
import io.shardfold.internal.connection.settings.SettingValues;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.ShardMap;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Asks home for a session's settings. It keeps track of their names, since PostgreSQL lists no custom ones. */
final class SettingsReader {
    /** No list shows these two. */
    private static final List<String> IDENTITY = List.of(SettingValues.AUTHORIZATION, SettingValues.ROLE);

    private static final String IDLE_LIMITS = """
            , pg_catalog.date_part('epoch', pg_catalog.current_setting('idle_session_timeout')::interval * 1000)::int8 AS idle,
            pg_catalog.date_part('epoch',
                pg_catalog.current_setting('idle_in_transaction_session_timeout')::interval * 1000)::int8 AS idle_in_transaction""";

    /** What is inherited are the settings that ALTER DATABASE and ALTER ROLE gave this session. */
    private static final String AT_LOGIN = """
            SELECT pg_catalog.pg_backend_pid(), session_user, pg_catalog.current_setting('default_transaction_isolation'),
                pg_catalog.current_setting('default_transaction_read_only')::bool,
                pg_catalog.current_setting('default_transaction_deferrable')::bool,
                EXISTS (
                    SELECT FROM pg_catalog.pg_language
                    WHERE lanname = 'plpgsql' AND pg_catalog.has_language_privilege('public', oid, 'USAGE')) AS runs_blocks,
                ARRAY(
                    SELECT entry
                    FROM pg_catalog.pg_db_role_setting, pg_catalog.unnest(setconfig) entry
                    WHERE setdatabase IN (0, (SELECT oid FROM pg_catalog.pg_database WHERE datname = current_catalog))
                        AND setrole IN (0, (SELECT oid FROM pg_catalog.pg_roles WHERE rolname = session_user))
                    ORDER BY setdatabase, setrole, entry) AS inherited""" + IDLE_LIMITS;

    private static final String READ = """
            SELECT pg_catalog.current_schemas(false)::text[] AS path, current_user,
                ARRAY(
                    SELECT relname::text FROM pg_catalog.pg_class
                    WHERE pg_catalog.pg_my_temp_schema() <> 0 AND relnamespace = pg_catalog.pg_my_temp_schema()) AS temporary,
                ARRAY(SELECT pg_catalog.current_setting(name, true) FROM pg_catalog.unnest(?::text[]) name),
                pg_catalog.pg_my_temp_schema() <> 0 AND EXISTS (
                    SELECT FROM pg_catalog.pg_class
                    WHERE relnamespace = pg_catalog.pg_my_temp_schema() AND relkind = 'v') AS has_views""" + IDLE_LIMITS;

    /** What a connection to home begins with. */
    record Login(int pid, Modes modes, IdleWatch.Limits idleLimits, List<String> inherited) {}

    record Reading(KnownSettings settings, boolean hasTemporaryViews) {}

    private final SettingSurvey survey = new SettingSurvey();

    // The settings that statements and stored code read by name, that they have set, and that they may have set.
    private final Set<String> read = new HashSet<>();
    private final Set<String> assigned = new HashSet<>();
    private final Set<String> guessed = new HashSet<>();

    private String loginRole = "";
    private boolean loadsLibraries;
    private boolean mayHaveNewLibraries = true;
    private boolean surveyed;
    private boolean surveyedInTransaction;

    Login logIn(Connection home) throws SQLException {
        surveyAgain(true);
        return Rows.one(home, AT_LOGIN, login -> {
            loginRole = login.getString(2);
            loadsLibraries = login.getBoolean("runs_blocks");
            List<String> inherited = Rows.strings(login, "inherited");
            inherited.stream()
                    .map(entry -> entry.substring(0, entry.indexOf('=')))
                    .filter(name -> name.contains("."))
                    .forEach(this::mayBeSet);
            Modes modes = new Modes(login.getString(3), login.getBoolean(4), login.getBoolean(5));
            return new Login(login.getInt(1), modes, idleLimits(login), inherited);
        });
    }

    private static IdleWatch.Limits idleLimits(ResultSet row) throws SQLException {
        return new IdleWatch.Limits(row.getLong("idle"), row.getLong("idle_in_transaction"));
    }

    /** Gives whether the name is new. */
    boolean isRead(String name) {
        return read.add(name.toLowerCase(Locale.ROOT));
    }

    void isSet(String name) {
        mayBeSet(name);
        assigned.add(name.toLowerCase(Locale.ROOT));
    }

    void mayBeSet(String name) {
        String folded = name.toLowerCase(Locale.ROOT);
        guessed.add(folded);
        surveyed &= !survey.isNeededFor(folded);
    }

    void mayAllBeReset() {
        surveyed &= !survey.hasSessionValues();
    }

    void surveyAgain(boolean withNewLibraries) {
        surveyed = false;
        mayHaveNewLibraries |= withNewLibraries;
    }

    void unwound(boolean undoesChanges, boolean ended) {
        surveyed &= !(undoesChanges && surveyedInTransaction);
        surveyedInTransaction &= !ended;
    }

    /** Whether these answer for all that is read. If not the statement fails, and later ones need not fail for its names. */
    boolean isCoveredBy(KnownSettings known, ShardMap map) {
        boolean covered = read.stream().allMatch(known::cover);
        read.removeIf(name -> !known.cover(name) && !map.settingUses().read().contains(name));
        return covered;
    }

    /** Outside a transaction, it also learns what the session holds on home. */
    Reading read(Connection home, boolean inTransaction, StateOnHome held) throws SQLException {
        if (!surveyed) {
            survey.take(home, loadsLibraries && mayHaveNewLibraries);
            mayHaveNewLibraries = false;
            surveyed = true;
            surveyedInTransaction = inTransaction;
        }
        Set<String> names = new LinkedHashSet<>(IDENTITY);
        names.addAll(survey.followed());
        assigned.stream().filter(survey::isUnlisted).forEach(names::add);
        guessed.stream().filter(survey::isOptional).forEach(names::add);
        Stream.concat(read.stream(), guessed.stream())
                .filter(survey::isSafeToAsk)
                .forEach(names::add);
        Rows.Reader<Reading> reader = row -> {
            if (!inTransaction) {
                held.take(row);
            }
            NameScope scope = new NameScope(
                    Rows.strings(row, "path"), row.getString(2), Set.copyOf(Rows.strings(row, "temporary")));
            return new Reading(
                    new KnownSettings(values(row, names), scope, Set.copyOf(read), idleLimits(row)),
                    row.getBoolean("has_views"));
        };
        return Rows.one(
                home, inTransaction ? READ : READ + held.columns(), reader, (Object) names.toArray(String[]::new));
    }

    private SettingValues values(ResultSet row, Set<String> names) throws SQLException {
        Map<String, String> found = new HashMap<>();
        Iterator<@Nullable String> value =
                Arrays.asList((String[]) row.getArray(4).getArray()).iterator();
        for (String name : names) {
            found.compute(name, (key, absent) -> value.next());
        }
        // A custom setting exists from its first use on, so a name that home lacks was only a guess.
        guessed.retainAll(found.keySet());
        assigned.retainAll(found.keySet());
        Set<String> unset = new HashSet<>(read);
        unset.removeIf(name -> !names.contains(name) || found.containsKey(name));
        // A node is idle whenever the session works elsewhere. The driver closes its connection.
        found.put(SettingValues.IDLE_TIMEOUT, "0");

        return SettingValues.of(
                found, new SettingValues.Checked(survey.privileged(), unset, loadsLibraries), loginRole);
    }
}
