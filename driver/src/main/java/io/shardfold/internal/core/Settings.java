package io.shardfold.internal.core;

import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Properties;
import java.util.stream.Stream;

/** The checked values of a connection's {@link DriverProperty properties}. */
public record Settings(
        long maxStagedBytes,
        long maxStagedRows,
        long repartitionBytes,
        boolean consistentReads,
        boolean snapshotBarrier,
        boolean constraintRules,
        boolean readsFromReplica,
        long dedicatedConnections,
        boolean busyPoll) {

    /** The limit for rows that a write must hold all at once. They are held about three times over while they are sent on. */
    public long mostBytesToHold() {
        return Math.min(maxStagedBytes, Runtime.getRuntime().maxMemory() / 8);
    }

    /** How much of a stream of rows to hold. */
    public long bytesAtATime() {
        return Math.min(mostBytesToHold() / 4, 8 << 20);
    }

    /**
     * Reads our properties and ignores pgjdbc's. A misspelt name or a bad value is an error, which repeats
     * no value: after a mistyped separator, one may hold the password.
     */
    public static Settings of(Properties properties) throws SQLException {
        List<String> known =
                Stream.of(DriverProperty.values()).map(DriverProperty::key).toList();
        for (String name : properties.stringPropertyNames()) {
            if (name.toLowerCase(Locale.ROOT).startsWith(DriverProperty.PREFIX) && !known.contains(name)) {
                throw Errors.server(
                        "22023",
                        "unknown property " + name.replaceFirst("(?s)[^\\w.].*", "..."),
                        "Use one of " + String.join(", ", known) + ".");
            }
        }
        return new Settings(
                number(properties, DriverProperty.MAX_STAGED_BYTES),
                number(properties, DriverProperty.MAX_STAGED_ROWS),
                number(properties, DriverProperty.REPARTITION_BYTES),
                flag(properties, DriverProperty.CONSISTENT_READS),
                flag(properties, DriverProperty.SNAPSHOT_BARRIER),
                flag(properties, DriverProperty.CONSTRAINT_RULES),
                value(properties, DriverProperty.READ_FROM, "(?i)primary|replica", "primary or replica")
                        .equalsIgnoreCase("replica"),
                number(properties, DriverProperty.DEDICATED_CONNECTIONS),
                flag(properties, DriverProperty.BUSY_POLL));
    }

    private static long number(Properties properties, DriverProperty property) throws SQLException {
        return Long.parseLong(value(properties, property, "\\d{1,18}", "a whole number that is not negative"));
    }

    private static boolean flag(Properties properties, DriverProperty property) throws SQLException {
        return value(properties, property, "(?i)true|false|on|off", "true or false")
                .matches("(?i)true|on");
    }

    private static String value(Properties properties, DriverProperty property, String pattern, String expected)
            throws SQLException {
        String value =
                properties.getProperty(property.key(), property.defaultValue()).strip();
        if (!value.matches(pattern)) {
            throw Errors.server("22023", "invalid value for " + property.key(), "Give " + expected + ".");
        }
        return value;
    }
}
