package io.shardfold.internal.session;

import io.shardfold.internal.connection.settings.Modes;
import io.shardfold.internal.connection.settings.SettingSurvey;
import io.shardfold.internal.connection.settings.SettingValues;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.code.Uses;
import io.shardfold.internal.pg.Wire;
import io.shardfold.internal.sql.Source;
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
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A session's settings and name scope. Home has the truth, and this is a copy that is read again after any statement
 * that may have changed it.
 *
 * <p>Nodes get the values, not the statements. So nothing here needs to know what SET LOCAL, a rollback, a savepoint or
 * a function has done to a setting: home has already worked that out.
 */
final class SessionState {
    /** No list shows these two. */
    private static final List<String> IDENTITY = List.of(SettingValues.AUTHORIZATION, SettingValues.ROLE);

    private static final String IDLE_LIMITS = """
            , pg_catalog.date_part('epoch', pg_catalog.current_setting('idle_session_timeout')::interval * 1000)::int8 AS idle,
            pg_catalog.date_part('epoch',
                pg_catalog.current_setting('idle_in_transaction_session_timeout')::interval * 1000)::int8 AS idle_in_transaction""";

    /** What is inherited are the custom settings that ALTER DATABASE and ALTER ROLE gave this session. */
    private static final String AT_LOGIN = """
            SELECT pg_catalog.pg_backend_pid(), session_user, pg_catalog.current_setting('default_transaction_isolation'),
                pg_catalog.current_setting('default_transaction_read_only')::bool,
                pg_catalog.current_setting('default_transaction_deferrable')::bool,
                EXISTS (
                    SELECT FROM pg_catalog.pg_language
                    WHERE lanname = 'plpgsql' AND pg_catalog.has_language_privilege('public', oid, 'USAGE')) AS runs_blocks,
                ARRAY(
                    SELECT pg_catalog.split_part(entry, '=', 1)
                    FROM pg_catalog.pg_db_role_setting, pg_catalog.unnest(setconfig) entry
                    WHERE setdatabase IN (0, (SELECT oid FROM pg_catalog.pg_database WHERE datname = current_catalog))
                        AND setrole IN (0, (SELECT oid FROM pg_catalog.pg_roles WHERE rolname = session_user))
                        AND entry ~ '^[^=]*[.]') AS inherited""" + IDLE_LIMITS;

    private static final String READ = """
            SELECT pg_catalog.current_schemas(false)::text[] AS path, current_user,
                ARRAY(
                    SELECT relname::text FROM pg_catalog.pg_class
                    WHERE pg_catalog.pg_my_temp_schema() <> 0 AND relnamespace = pg_catalog.pg_my_temp_schema()) AS temporary,
                ARRAY(SELECT pg_catalog.current_setting(name, true) FROM pg_catalog.unnest(?::text[]) name),
                pg_catalog.pg_my_temp_schema() <> 0 AND EXISTS (
                    SELECT FROM pg_catalog.pg_class
                    WHERE relnamespace = pg_catalog.pg_my_temp_schema() AND relkind = 'v') AS has_views""" + IDLE_LIMITS;

    private final StateOnHome onHome = new StateOnHome();
    private final SettingSurvey survey = new SettingSurvey();

    // The settings that statements and stored code read by name, that they have set, and that they may have set.
    private final Set<String> read = new HashSet<>();
    private final Set<String> assigned = new HashSet<>();
    private final Set<String> guessed = new HashSet<>();

    private String loginRole = "";
    private boolean loadsLibraries;
    private @Nullable KnownSettings known;
    private ShardMap map = ShardMap.EMPTY;
    private boolean current;
    /** Whether the values are the last known, and not home's word. */
    private boolean provisional;

    private boolean surveyed;
    private boolean surveyedInTransaction;
    private @Nullable SettingValues values;
    private @Nullable NameScope scope;
    private @Nullable Modes defaultModes;
    private boolean changedInTransaction;
    private boolean modesChangedInTransaction;
    private boolean mayHaveNewLibraries = true;
    private boolean usedHome;
    private boolean mayHoldMore;
    private boolean mayHaveUnknownNames;
    private boolean mayHaveTemporaryViews;
    private String temporaryViews = "";
    private long idleMillis;
    private long idleInTransactionMillis;
    private @Nullable Session session;

    SessionState() {}

    /** For a session that begins without home. */
    SessionState(KnownSettings defaults) {
        loginRole = defaults.values().loginRole();
        defaultModes = defaults.values().defaultModes();
        idleMillis = defaults.idleMillis();
        idleInTransactionMillis = defaults.idleInTransactionMillis();
    }

    /** Reads what a new connection to home begins with, and gives the id of its process. */
    int logIn(Connection home) throws SQLException {
        return Rows.one(home, AT_LOGIN, login -> {
            loginRole = login.getString(2);
            loadsLibraries = login.getBoolean("runs_blocks");
            Rows.strings(login, "inherited").forEach(this::follow);
            if (!onHome.hasChanged()) {
                defaultModes = new Modes(login.getString(3), login.getBoolean(4), login.getBoolean(5));
                readIdleLimits(login);
            }
            return login.getInt(1);
        });
    }

    /** The same for a connection that takes the place of an earlier one. */
    int restoreOn(Connection home) throws SQLException {
        int pid = logIn(home);
        if (known != null && onHome.hasChanged()) {
            known.restoreOn(home);
        }
        mayHaveNewLibraries = true;
        configurationChanged();
        return pid;
    }

    /** What the session would lose with its connection to home, or null if a new one would do as well. */
    @Nullable
    String irreplaceable() {
        String held = onHome.irreplaceable();
        return held == null && mayHaveUnknownNames ? "settings whose names were computed" : held;
    }

    /** Whether there are changes that would be lost with home, unless they are {@linkplain #settle read} first. */
    boolean isUnsettled() {
        return onHome.isUnread();
    }

    /** For outside any transaction. It makes now the round trip that the next statement would have to. */
    void settle(SqlWork<Connection> home) throws SQLException {
        unwound(true);
        current = false;
        refresh(home);
    }

    SettingValues values(SqlWork<Connection> home) throws SQLException {
        refresh(home);
        return Objects.requireNonNull(values);
    }

    /** As they were when last read. Any thread may ask while the session's own waits for it. */
    SettingValues latestValues() {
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

    /** Notes the settings that the next statement reads. */
    void willRun(Source source) {
        source.uses()
                .settingsRead()
                .forEach(name -> current &= !read.add(name.value().toLowerCase(Locale.ROOT)));
    }

    /** For a write on a node, where code may read a setting whose name is spelled out at neither end. */
    void checkNamesAreKnown() throws SQLException {
        if (mayHaveUnknownNames && map.settingUses().computesReadsOnNodes()) {
            throw Errors.refusal(
                    "this session may have set a setting by a computed name, and a trigger, constraint or distributed function reads one by a computed name",
                    "Spell the name out in current_setting, or else in set_config on a new connection.");
        }
    }

    /** Whether home may keep what no node has a copy of: advisory locks, temporary tables, channels. */
    boolean mayHoldMoreOnHome() {
        return mayHoldMore || onHome.held() != null;
    }

    boolean mayHaveTemporaryViews() {
        return mayHaveTemporaryViews;
    }

    /** The {@linkplain TemporaryViews#edition edition} of the temporary views when last read; empty if there were none. */
    String temporaryViews() {
        return temporaryViews;
    }

    /** The names of all temporary relations when last read. */
    Set<String> temporaryRelations() {
        return scope == null ? Set.of() : scope.temporary();
    }

    /** Tells the session's {@link IdleWatch} its limits, now and whenever they have been read again. */
    void belongTo(Session owner) {
        session = owner;
        owner.idle.limitTo(idleMillis, idleInTransactionMillis);
    }

    private void readIdleLimits(ResultSet row) throws SQLException {
        idleMillis = row.getLong("idle");
        idleInTransactionMillis = row.getLong("idle_in_transaction");
        if (session != null) {
            belongTo(session);
        }
    }

    void usesHome() {
        usedHome = true;
    }

    /** For between statements: a trigger of the last one may have changed a setting. */
    void nextStatement(boolean inTransaction) {
        if (usedHome && map.settingUses().setsUnasked()) {
            ranStoredCode(inTransaction);
        }
        usedHome = false;
        if (provisional && !Objects.requireNonNull(session).home.isAway()) {
            provisional = false;
            current = false;
        }
    }

    /** Notes a statement that ran on home. Most neither set anything nor call what might. */
    void observe(Source source, List<Parameter> parameters, boolean inTransaction) {
        boolean storedCode = source.kind() == Source.Kind.CALL
                || source.cursor().at("do")
                || map.calledBy(source.uses()).anyMatch(SessionState::maySet);
        boolean unnamed = source.cursor().at("load")
                || (source.kind() != Source.Kind.QUERY
                        && source.uses().relations().stream()
                                .anyMatch(table -> table.name().equals("pg_settings")));
        for (Optional<String> name : SettingNames.setBy(source, parameters)) {
            name.ifPresent(known -> changed(known, inTransaction));
            unnamed |= name.isEmpty();
            mayHaveUnknownNames |= name.isEmpty();
        }
        mayHaveUnknownNames |= Uses.inStrings(source.blockCode()).stream().anyMatch(Uses::writesUnnamedSetting);
        if (storedCode || unnamed) {
            SettingNames.inArguments(source, parameters).forEach(this::follow);
            ranStoredCode(inTransaction);
        }
        if (unnamed) {
            surveyed = false;
            allChanged(inTransaction);
        }
        mayHaveTemporaryViews |=
                source.kind() == Source.Kind.UTILITY && source.cursor().skipTo("view");
        mayHoldMore = mayHoldMore
                || storedCode
                || source.kind() == Source.Kind.UTILITY
                || map.calledBy(source.uses())
                        .anyMatch(routine -> routine.name().contains("advisory_lock"));
        // Without a catalog we do not know the functions, so any statement may have called one.
        if (onHome.observe(source, map, storedCode) || map.nodes().isEmpty() || source.kind() == Source.Kind.UTILITY) {
            changed(inTransaction);
        }
    }

    private static boolean maySet(Routine routine) {
        return routine.builtIn()
                ? routine.reach().dynamic()
                : routine.isVolatile()
                        || routine.reach().home()
                        || routine.reach().dynamic();
    }

    private void ranStoredCode(boolean inTransaction) {
        map.settingUses().written().forEach(this::follow);
        mayHaveUnknownNames |= map.settingUses().computesWrites();
        changed(inTransaction);
    }

    void changed(String name, boolean inTransaction) {
        onHome.changed();
        changedLocally(name, inTransaction);
    }

    /** For SET LOCAL, which leaves no more than the name of a custom setting. */
    void changedLocally(String name, boolean inTransaction) {
        onHome.changedKnowingly();
        follow(name);
        assigned.add(name.toLowerCase(Locale.ROOT));
        if (name.regionMatches(true, 0, "default_transaction_", 0, "default_transaction_".length())) {
            allChanged(inTransaction);
        }
        current = false;
        changedInTransaction |= inTransaction;
    }

    void discarded(boolean inTransaction) {
        onHome.mayHaveLetGo();
        allChanged(inTransaction);
    }

    void allChanged(boolean inTransaction) {
        surveyed &= !survey.hasSessionValues();
        defaultModes = null;
        modesChangedInTransaction |= inTransaction;
        changed(inTransaction);
    }

    void changed(boolean inTransaction) {
        onHome.changed();
        current = false;
        changedInTransaction |= inTransaction;
    }

    /** Frameworks set the level around each transaction, so this change is noted without asking home. */
    void isolationChanged(String level) {
        values = values == null ? null : values.with(SettingValues.ISOLATION, level);
        defaultModes = defaultModes == null ? null : defaultModes.withIsolation(level);
        if (known == null) {
            onHome.changed();
        } else {
            known = known.with(SettingValues.ISOLATION, level);
            onHome.changedKnowingly();
        }
    }

    /** A new schema can change the search path, new code can read any setting, and a new extension has its own. */
    void mapChanged(ShardMap changed) {
        map = changed;
        mayHaveNewLibraries = true;
        read.addAll(changed.settingUses().read());
        configurationChanged();
    }

    void configurationChanged() {
        current = false;
        surveyed = false;
    }

    /** The end of a transaction, or a rollback to a savepoint, undoes some of its changes. */
    void unwound(boolean ended) {
        current &= !changedInTransaction;
        surveyed &= !(changedInTransaction && surveyedInTransaction);
        if (modesChangedInTransaction) {
            defaultModes = null;
        }
        if (ended) {
            changedInTransaction = false;
            surveyedInTransaction = false;
            modesChangedInTransaction = false;
        }
    }

    private void follow(String name) {
        String folded = name.toLowerCase(Locale.ROOT);
        guessed.add(folded);
        surveyed &= !survey.isNeededFor(folded);
    }

    private void refresh(SqlWork<Connection> home) throws SQLException {
        if (current) {
            return;
        }
        HomeConnection away = Objects.requireNonNull(session).home;
        try {
            if (!(away.isAway() && doWithoutHome())) {
                read(home.run());
            }
        } catch (SQLException e) {
            if (!(Failures.isLostConnection(e) && away.survives(e) && doWithoutHome())) {
                throw e;
            }
        }
    }

    /** Takes the settings as they were last known, if they are all that the next statement can need. */
    private boolean doWithoutHome() {
        Session owner = Objects.requireNonNull(session);
        KnownSettings defaults = onHome.hasChanged()
                ? null
                : KnownSettings.Defaults.of(owner.cluster).get(owner.endpoint);
        KnownSettings last = defaults == null ? known : defaults;
        if (last == null || changedInTransaction || irreplaceable() != null || !last.resolveNamesIn(map)) {
            return false;
        }
        if (!read.stream().allMatch(last::cover)) {
            // The statement fails, and the next may not read the same.
            read.removeIf(name -> !last.cover(name) && !map.settingUses().read().contains(name));
            return false;
        }
        assume(last);
        return true;
    }

    private void assume(KnownSettings settings) {
        known = settings;
        values = settings.values();
        scope = settings.scope();
        defaultModes = settings.values().defaultModes();
        current = true;
        provisional = true;
    }

    /** The settings, for a change without home; null unless they include this one, or it is a custom one. */
    @Nullable
    KnownSettings toChange(String name) {
        return doWithoutHome()
                        && known != null
                        && (name.contains(".") || known.values().values().containsKey(name))
                ? known
                : null;
    }

    /** For a setting that a node has worked out in home's place. Home's next connection is given it with the rest. */
    void changedWithoutHome(String name, KnownSettings settings) {
        changedLocally(name, false);
        assume(settings);
    }

    private void read(Connection connection) throws SQLException {
        // Even the driver's own work sets some for the length of a transaction.
        changedInTransaction |= !Wire.isIdle(connection);
        if (!surveyed) {
            survey.take(connection, loadsLibraries && mayHaveNewLibraries);
            mayHaveNewLibraries = false;
            surveyed = true;
            surveyedInTransaction = changedInTransaction;
        }
        Set<String> names = new LinkedHashSet<>(IDENTITY);
        names.addAll(survey.followed());
        assigned.stream().filter(survey::isUnlisted).forEach(names::add);
        guessed.stream().filter(survey::isOptional).forEach(names::add);
        Stream.concat(read.stream(), guessed.stream())
                .filter(survey::isSafeToAsk)
                .forEach(names::add);
        boolean hasViews = Rows.one(
                connection, READ + onHome.columns(), row -> take(row, names), (Object) names.toArray(String[]::new));
        temporaryViews = hasViews ? TemporaryViews.edition(connection) : "";
        mayHaveTemporaryViews |= hasViews;
        current = true;
    }

    /** Gives whether the session has a temporary view. */
    private boolean take(ResultSet row, Set<String> names) throws SQLException {
        NameScope now =
                new NameScope(Rows.strings(row, "path"), row.getString(2), Set.copyOf(Rows.strings(row, "temporary")));
        // Callers keep their plans for as long as they get the same object.
        scope = now.equals(scope) ? scope : now;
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
        // A node is idle whenever the session works elsewhere. Its connection ends with the session.
        found.put(SettingValues.IDLE_TIMEOUT, "0");
        values = SettingValues.of(
                found, new SettingValues.Checked(survey.privileged(), unset, loadsLibraries), loginRole);
        readIdleLimits(row);
        if (!changedInTransaction) {
            defaultModes = values.defaultModes();
            known = new KnownSettings(
                    values, Objects.requireNonNull(scope), Set.copyOf(read), idleMillis, idleInTransactionMillis);
            onHome.take(row);
            Session owner = Objects.requireNonNull(session);
            KnownSettings.Defaults.of(owner.cluster).learn(owner.endpoint, known, onHome.hasChanged());
        }
        return row.getBoolean("has_views");
    }
}
