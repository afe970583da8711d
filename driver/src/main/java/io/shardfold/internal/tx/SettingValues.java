package io.shardfold.internal.tx;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.Rows;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The values that a session's settings have on home, and that its nodes must have too. */
record SettingValues(Map<String, String> values, String loginRole, Modes defaultModes, boolean switchesRole) {
    static final String ISOLATION = "default_transaction_isolation";
    static final String READ_ONLY = "default_transaction_read_only";
    static final String DEFERRABLE = "default_transaction_deferrable";
    static final String ROLE = "role";
    static final String AUTHORIZATION = "session_authorization";
    static final String SEARCH_PATH = "search_path";
    static final String ARRAY_NULLS = "array_nulls";
    static final String FLOAT_DIGITS = "extra_float_digits";

    private static final String APPLY = """
            SELECT pg_catalog.count(pg_catalog.set_config(wanted_name, wanted_value, ?))
            FROM ROWS FROM (pg_catalog.unnest(?::text[]), pg_catalog.unnest(?::text[])) wanted(wanted_name, wanted_value)
            WHERE pg_catalog.current_setting(wanted_name, true) IS DISTINCT FROM wanted_value""";

    static SettingValues of(Map<String, String> values, String loginRole) {
        Modes modes = new Modes(
                Objects.requireNonNull(values.get(ISOLATION)),
                "on".equals(values.get(READ_ONLY)),
                "on".equals(values.get(DEFERRABLE)));
        // Flyway, for one, leaves its connection with SET ROLE to the login role.
        String role = values.get(ROLE);
        boolean switchesRole =
                !("none".equals(role) || loginRole.equals(role)) || !loginRole.equals(values.get(AUTHORIZATION));
        return new SettingValues(Map.copyOf(values), loginRole, modes, switchesRole);
    }

    SettingValues with(String name, String value) {
        Map<String, String> changed = new HashMap<>(values);
        changed.put(name, value);
        return of(changed, loginRole);
    }

    boolean roundsFloats() {
        return Integer.parseInt(Objects.requireNonNull(values.get(FLOAT_DIGITS))) < 1;
    }

    SettingValues asLoginRole() {
        return with(AUTHORIZATION, loginRole).with(ROLE, "none");
    }

    /** Sets what differs, as the login role, which may be allowed more than the role that the session has taken. */
    void applyTo(Connection node, boolean local, @Nullable SettingValues previous) throws SQLException {
        if ("off".equals(values.get(ARRAY_NULLS))) {
            throw Errors.refusal(
                    "rows travel between servers as arrays, in which array_nulls = off would turn NULL into a string",
                    "Set array_nulls to on.");
        }
        List<String> names = new ArrayList<>(values.keySet());
        names.removeAll(List.of(AUTHORIZATION, ROLE));
        names.addAll(List.of(AUTHORIZATION, ROLE));
        Object allNames =
                Stream.concat(Stream.of(AUTHORIZATION, ROLE), names.stream()).toArray(String[]::new);
        Object allValues = Stream.concat(
                        Stream.of(loginRole, "none"), names.stream().map(values::get))
                .toArray(String[]::new);
        // A new path can change the columns of prepared statements. pgjdbc prepares them again when it sees this
        // command, unless its text is that of the last one.
        String path = values.get(SEARCH_PATH);
        String tellPgjdbc = previous == null || !Objects.equals(previous.values.get(SEARCH_PATH), path)
                ? "; SET %s search_path FROM CURRENT /* %d */"
                        .formatted(local ? "LOCAL" : "SESSION", Objects.hashCode(path))
                : "";
        Rows.run(node, APPLY + tellPgjdbc, local, allNames, allValues);
    }

    boolean isSameAs(@Nullable SettingValues other) {
        return other != null && values.equals(other.values);
    }
}
