package io.shardfold.internal.jdbc;

import io.shardfold.internal.core.Errors;
import java.sql.SQLException;
import java.util.Properties;
import org.jspecify.annotations.Nullable;

/** The driver's URL, which is pgjdbc's with {@code shardfold:} after {@code jdbc:}. */
public final class Urls {
    /** By name, because the public package depends on this one. */
    public static final String DRIVER = "io.shardfold.ShardfoldDriver";

    private static final String PREFIX = "jdbc:shardfold:";

    private Urls() {}

    public static boolean isOurs(@Nullable String url) {
        return url != null && url.startsWith(PREFIX);
    }

    public static String toPgjdbc(String url) {
        return "jdbc:" + url.substring(PREFIX.length());
    }

    public static String fromPgjdbc(String url) {
        return url.replaceFirst("^jdbc:", PREFIX);
    }

    /** The properties in the URL, laid over the given ones. The error does not repeat a URL, which may hold a password. */
    public static Properties properties(String url, Properties given) throws SQLException {
        Properties all = isOurs(url) ? org.postgresql.Driver.parseURL(toPgjdbc(url), given) : null;
        if (all == null) {
            throw Errors.server(
                    "08001", "cannot parse the URL", "Write " + PREFIX + "postgresql://host:port/database?name=value.");
        }
        return all;
    }
}
