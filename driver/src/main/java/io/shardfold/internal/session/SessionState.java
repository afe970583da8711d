package io.shardfold.internal.session;

import io.shardfold.internal.connection.settings.Modes;
import io.shardfold.internal.connection.settings.SettingValues;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.code.Uses;
import io.shardfold.internal.pg.Wire;
import io.shardfold.internal.sql.Source;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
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
    private final StateOnHome onHome = new StateOnHome();
    private final SettingsReader reader = new SettingsReader();

    private @Nullable KnownSettings known;
    private @Nullable List<String> inherited;
    private ShardMap map = ShardMap.EMPTY;
    private boolean current;

    /** Whether the values are not the word of the present connection to home, and must be read again when that can be. */
    private boolean provisional;

    private @Nullable SettingValues values;
    private @Nullable NameScope scope;
    private @Nullable Modes defaultModes;
    private boolean changedInTransaction;
    private boolean modesChangedInTransaction;

    private boolean usedHome;
    private boolean mayHoldMore;
    private boolean mayHaveUnknownNames;
    private boolean mayHaveTemporaryViews;
    private String temporaryViews = "";
    private IdleWatch.Limits idleLimits = new IdleWatch.Limits(0, 0);

    private @Nullable Session session;

    SessionState() {}

    /** For a session that begins without home. */
    SessionState(KnownSettings defaults) {

        defaultModes = defaults.values().defaultModes();
        idleLimits = defaults.idleLimits();
    }

    /** Reads what a new connection to home begins with, and gives the id of its process. */
    int logIn(Connection home) throws SQLException {
        SettingsReader.Login login = reader.logIn(home);
        if (known != null && inherited != null && !inherited.equals(login.inherited())) {
            // ALTER ROLE and ALTER DATABASE do not reach a session that is open.
            onHome.changedKnowingly();
        }
        inherited = login.inherited();
        if (!onHome.hasChanged()) {
            defaultModes = login.modes();
            limitIdleness(login.idleLimits());
        }
        return login.pid();
    }

    /** The same for a connection that takes the place of an earlier one. */
    int restoreOn(Connection home) throws SQLException {
        int pid = logIn(home);
        if (known != null && onHome.hasChanged()) {
            known.restoreOn(home);
        }
        provisional = true;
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
        source.uses().settingsRead().forEach(name -> current &= !reader.isRead(name.value()));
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
        owner.idle.limitTo(idleLimits);
    }

    private void limitIdleness(IdleWatch.Limits limits) {
        idleLimits = limits;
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
            SettingNames.inArguments(source, parameters).forEach(reader::mayBeSet);
            ranStoredCode(inTransaction);
        }
        if (unnamed) {
            reader.surveyAgain(false);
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
        map.settingUses().written().forEach(reader::mayBeSet);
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
        reader.isSet(name);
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
        reader.mayAllBeReset();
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
        changed.settingUses().read().forEach(reader::isRead);
        reader.surveyAgain(true);
        current = false;
    }

    void configurationChanged() {
        current = false;
        reader.surveyAgain(false);
    }

    /** The end of a transaction, or a rollback to a savepoint, undoes some of its changes. */
    void unwound(boolean ended) {
        current &= !changedInTransaction;
        reader.unwound(changedInTransaction, ended);
        if (modesChangedInTransaction) {
            defaultModes = null;
        }
        if (ended) {
            changedInTransaction = false;

            modesChangedInTransaction = false;
        }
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
        KnownSettings defaults = KnownSettings.Defaults.of(owner.cluster).get(owner.endpoint);
        KnownSettings last = known;
        if (defaults != null) {
            last = !onHome.hasChanged() ? defaults : known == null ? null : known.lackingToo(defaults);
        }
        if (last == null
                || changedInTransaction
                || irreplaceable() != null
                || !last.resolveNamesIn(map)
                || !reader.isCoveredBy(last, map)) {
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
        SettingsReader.Reading reading = reader.read(connection, changedInTransaction, onHome);
        KnownSettings now = reading.settings();
        values = now.values();
        // Callers keep their plans for as long as they get the same object.
        scope = now.scope().equals(scope) ? scope : now.scope();
        limitIdleness(now.idleLimits());
        if (!changedInTransaction) {
            defaultModes = values.defaultModes();
            known = now;
            Session owner = Objects.requireNonNull(session);
            KnownSettings.Defaults.of(owner.cluster).learn(owner.endpoint, now, onHome.hasChanged());
        }
        temporaryViews = reading.hasTemporaryViews() ? TemporaryViews.edition(connection) : "";
        mayHaveTemporaryViews |= reading.hasTemporaryViews();
        provisional = false;
        current = true;
    }
}
