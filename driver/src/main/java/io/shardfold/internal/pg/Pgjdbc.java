package io.shardfold.internal.pg;

import io.shardfold.internal.core.Errors;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.postgresql.util.DriverInfo;

/** Checks the version of pgjdbc, which the application brings. */
public final class Pgjdbc {
    private static final String OLDEST = "42.7.3";
    private static final Pattern NUMBER = Pattern.compile("\\d+");

    private Pgjdbc() {}

    /** The version on the class path. Named in the usual way, the constant would be the one that we compiled with. */
    public static String version() {
        try {
            return (String) DriverInfo.class.getField("DRIVER_VERSION").get(null);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("pgjdbc does not tell its version", e);
        }
    }

    public static void requireSupported(String version) throws SQLException {
        if (Arrays.compare(numbers(version), numbers(OLDEST)) < 0) {
            throw Errors.server(
                    "08001",
                    "Shardfold needs pgjdbc %s or later, but the class path has %s".formatted(OLDEST, version),
                    "Upgrade org.postgresql:postgresql. With Spring Boot, set the build's property postgresql.version.");
        }
    }

    private static int[] numbers(String version) {
        return NUMBER.matcher(version)
                .results()
                .map(MatchResult::group)
                .mapToInt(Integer::parseInt)
                .toArray();
    }
}
