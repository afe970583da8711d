package io.shardfold.internal.connection.settings;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import java.lang.ref.WeakReference;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.ServerErrorMessage;

/** The values that a session's settings have on home, and that its nodes must have too. */
public record SettingValues(
        Map<String, String> values, Checked checked, String loginRole, Modes defaultModes, boolean switchesRole) {
    public static final String ISOLATION = "default_transaction_isolation";
    static final String READ_ONLY = "default_transaction_read_only";
    static final String DEFERRABLE = "default_transaction_deferrable";
    public static final String ROLE = "role";
    public static final String AUTHORIZATION = "session_authorization";
    public static final String APPLICATION_NAME = "application_name";
    public static final String SEARCH_PATH = "search_path";
    static final String ARRAY_NULLS = "array_nulls";
    static final String FLOAT_DIGITS = "extra_float_digits";

    static final String REPLICATION_ROLE = "session_replication_role";
    public static final String IDLE_TIMEOUT = "idle_session_timeout";
    public static final String IDLE_IN_TRANSACTION_TIMEOUT = "idle_in_transaction_session_timeout";

    /**
     * Settings that a node is not simply given.
     *
     * @param privileged settings for superusers, which are set only where they exist and differ
     * @param unset custom settings that code reads and home lacks. A node that has one cannot be rid of it.
     */
    public record Checked(Map<String, String> privileged, Set<String> unset, boolean loadsLibraries) {
        public Checked {
            privileged = Map.copyOf(privileged);
            unset = Set.copyOf(unset);
        }
    }

    /**
     * A value is set even if the node has it, so that a reload of the node's configuration cannot change it. But not
     * these, which may need a privilege or name an object that is yet to come.
     */
    private static final Set<String> ONLY_IF_DIFFERENT =
            Set.of(AUTHORIZATION, ROLE, REPLICATION_ROLE, "default_text_search_config", "default_table_access_method");

    private static final Set<String> TIMEOUTS =
            Set.of("statement_timeout", "lock_timeout", "transaction_timeout", IDLE_IN_TRANSACTION_TIMEOUT);

    private static final String CANNOT_CHANGE = "55P02";

    /** What a node says of a value that it lacks, such as a locale, or that the role may not set. */
    private static final Set<String> REJECTIONS = Set.of("22023", "42501", "42602", "42704", CANNOT_CHANGE);

    /** Gives the names that should be unset and are not. */
    private static final String APPLY = """
            SELECT pg_catalog.count(pg_catalog.set_config(setting, wanted, ?)),
                ARRAY(SELECT name FROM pg_catalog.unnest(?::text[]) name
                    WHERE pg_catalog.current_setting(name, true) <> '') AS surplus
            FROM ROWS FROM (pg_catalog.unnest(?::text[]), pg_catalog.unnest(?::text[]), pg_catalog.unnest(?::bool[]))
                change(setting, wanted, always)
            WHERE always OR pg_catalog.current_setting(setting, true) <> wanted""";

    /**
     * Beside custom settings, those that may differ from one user of a connection to the next. Others, such as the time zone and the
     * search path, leave their mark on prepared statements and in pgjdbc's cache of types.
     */
    private static final Pattern WITHOUT_TRACE =
            Pattern.compile("role|session_authorization|application_name|default_transaction_.*|.*_timeout");

    private static final Map<SettingValues, WeakReference<SettingValues>> INTERNED = new WeakHashMap<>();

    private record Change(String name, String value, boolean always) {}

    /** Equal settings are one object, so that sessions and connections are matched without a look at the values. */
    public static SettingValues of(Map<String, String> values, Checked checked, String loginRole) {
        Modes modes = new Modes(
                Objects.requireNonNull(values.get(ISOLATION)),
                "on".equals(values.get(READ_ONLY)),
                "on".equals(values.get(DEFERRABLE)));
        // Flyway, for one, leaves its connection with SET ROLE to the login role.
        String role = values.get(ROLE);
        boolean switchesRole =
                !("none".equals(role) || loginRole.equals(role)) || !loginRole.equals(values.get(AUTHORIZATION));
        SettingValues made = new SettingValues(Map.copyOf(values), checked, loginRole, modes, switchesRole);
        synchronized (INTERNED) {
            return Objects.requireNonNullElse(
                    INTERNED.computeIfAbsent(made, WeakReference::new).get(), made);
        }
    }

    /**
     * Whether a connection that has had the others shows nothing of them once it is given these. It cannot be rid of a
     * setting: a custom one that is reset is empty, and no longer missing.
     */
    public boolean canReplace(@Nullable SettingValues others) {
        if (others == null) {
            return true;
        }
        for (Map.Entry<String, String> other : others.values.entrySet()) {
            String name = other.getKey();
            String own = values.get(name);
            if (own == null
                    || !(own.equals(other.getValue())
                            || name.contains(".")
                            || WITHOUT_TRACE.matcher(name).matches())) {
                return false;
            }
        }
        return checked.privileged.equals(others.checked.privileged);
    }

    public SettingValues with(String name, String value) {
        Map<String, String> changed = new HashMap<>(values);
        changed.put(name, value);
        Set<String> unset = new HashSet<>(checked.unset);
        unset.remove(name);
        return of(changed, new Checked(checked.privileged, unset, checked.loadsLibraries), loginRole);
    }

    public boolean roundsFloats() {
        return Integer.parseInt(Objects.requireNonNull(values.get(FLOAT_DIGITS))) < 1;
    }

    public SettingValues asLoginRole() {
        return with(AUTHORIZATION, loginRole).with(ROLE, "none");
    }

    /** For work beside the session's statements, which sets its own limits and modes. */
    public SettingValues forSideWork() {
        Map<String, String> changed = new HashMap<>(values);
        changed.replaceAll((name, value) -> TIMEOUTS.contains(name) ? "0" : value);
        changed.putAll(Map.of(ISOLATION, Modes.READ_COMMITTED, READ_ONLY, "off"));
        return of(changed, checked, loginRole);
    }

    /** @param previous what the server has been given, or null if we do not know */
    public void applyTo(Connection server, boolean local, @Nullable SettingValues previous) throws SQLException {
        if ("off".equals(values.get(ARRAY_NULLS))) {
            throw Errors.refusal(
                    "rows travel between servers as arrays, in which array_nulls = off would turn NULL into a string",
                    "Set array_nulls to on.");
        }
        List<String> surplus = send(server, local, previous, changesFrom(previous));
        if (!surplus.isEmpty()) {
            throw Errors.server(CANNOT_CHANGE, String.join(", ", surplus) + " is set there, and not on home");
        }
    }

    /** Gives them to a new connection to home. What it has already is left alone, so that a reload still changes it. */
    public void restoreOn(Connection home) throws SQLException {
        send(
                home,
                false,
                null,
                changesFrom(null).stream()
                        .map(change ->
                                new Change(change.name, change.value, change.always && change.name.contains(".")))
                        .toList());
    }

    /** Says which server has rejected a setting in {@link #applyTo}, and what to do. */
    public static SQLException explain(Node node, SQLException error) {
        ServerErrorMessage sent = Errors.sent(error);
        if (sent == null || !REJECTIONS.contains(String.valueOf(error.getSQLState()))) {
            return error;
        }
        SQLException refusal = Errors.refusal(
                "%s cannot take the settings that this session has on home: %s".formatted(node, sent.getMessage()),
                "Configure that server as home is, install there what the value names, or change the setting on home.");
        refusal.initCause(error);
        return refusal;
    }

    private List<String> send(Connection server, boolean local, @Nullable SettingValues previous, List<Change> changes)
            throws SQLException {
        boolean loads =
                checked.loadsLibraries && (previous == null || !previous.checked.privileged.equals(checked.privileged));

        // Code on the node may set one for the length of a transaction.
        Stream<String> unset = checked.unset.stream()
                .filter(name -> previous == null ? !local : !previous.checked.unset.contains(name));
        // A new path can change the columns of prepared statements. pgjdbc prepares them again when it sees this
        // command, unless its text is that of the last one.
        String path = values.get(SEARCH_PATH);
        String tellPgjdbc = previous == null || !Objects.equals(previous.values.get(SEARCH_PATH), path)
                ? "; SET %s search_path FROM CURRENT /* %d */"
                        .formatted(local ? "LOCAL" : "SESSION", Objects.hashCode(path))
                : "";
        String load = loads ? SettingSurvey.LOAD_LIBRARIES + ";" : "";
        try (PreparedStatement statement = server.prepareStatement(load + APPLY + tellPgjdbc)) {
            statement.setBoolean(1, local);
            statement.setObject(2, unset.toArray(String[]::new));
            statement.setObject(3, changes.stream().map(Change::name).toArray(String[]::new));
            statement.setObject(4, changes.stream().map(Change::value).toArray(String[]::new));
            statement.setObject(5, changes.stream().map(Change::always).toArray(Boolean[]::new));
            statement.execute();
            if (loads) {
                statement.getMoreResults();
            }
            ResultSet row = statement.getResultSet();
            row.next();
            return Rows.strings(row, "surplus");
        }
    }

    /** They are made as the login role, which may be allowed more than the role that the session has taken. */
    private List<Change> changesFrom(@Nullable SettingValues previous) {
        List<Change> changes = new ArrayList<>();
        changes.add(new Change(AUTHORIZATION, loginRole, false));
        changes.add(new Change(ROLE, "none", false));
        values.forEach((name, value) -> {
            boolean known = previous != null && value.equals(previous.values.get(name));
            if (!known && !name.equals(AUTHORIZATION) && !name.equals(ROLE)) {
                changes.add(new Change(name, value, !ONLY_IF_DIFFERENT.contains(name)));
            }
        });
        checked.privileged.forEach((name, value) -> changes.add(new Change(name, value, false)));
        for (String name : List.of(AUTHORIZATION, ROLE)) {
            changes.add(new Change(name, Objects.requireNonNull(values.get(name)), false));
        }
        return changes;
    }

    public boolean isSameAs(@Nullable SettingValues other) {
        return other != null && values.equals(other.values) && checked.equals(other.checked);
    }
}
