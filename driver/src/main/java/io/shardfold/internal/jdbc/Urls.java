package io.shardfold.internal.jdbc;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.pg.Pgjdbc;
import java.sql.SQLException;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.postgresql.Driver;
import org.postgresql.PGProperty;

/** The driver's URL, which is pgjdbc's with {@code shardfold:} after {@code jdbc:}. */
public final class Urls {
    /** By name, because the public package depends on this one. */
    public static final String DRIVER = "io.shardfold.ShardfoldDriver";

    private static final String PREFIX = "jdbc:shardfold:";

    /** Ends the URL that tools are shown. pgjdbc reads it but will not connect, so nobody gets to home alone by mistake. */
    private static final String MARK = "protocolVersion=shardfold";

    private static final Pattern MARKED =
            Pattern.compile("(jdbc:postgresql:.*[?&])%s(?:&(.*))?".formatted(MARK), Pattern.DOTALL);

    /** pgjdbc logs a URL that it cannot read, and takes {@code user:password@} for part of a host or a port. */
    private static final Pattern WELL_FORMED = Pattern.compile(
            "%1$spostgresql:(//%2$s(,%2$s)*/[^/?]*|//|[^/?@]*)(\\?.*)?"
                    .formatted(PREFIX, "([^@;&=/?,:]*|[^@;&=/?,]*(:\\d+|]))"),
            Pattern.DOTALL);

    /** Another property inside a value, as in {@code user=ada;password=x}. */
    private static final Pattern SWALLOWED =
            Pattern.compile("(?i)[;&?]\\s*\\w+\\s*=|(?<![._])(password|passwd|pwd)\\s*[=:]");

    /** The properties that may hold any text, and that no error repeats. */
    private static final Pattern FREE_TEXT = Pattern.compile("(?i).*(password|arg)|ApplicationName");

    private Urls() {}

    public static boolean isOurs(@Nullable String url) {
        return url != null && (url.startsWith(PREFIX) || MARKED.matcher(url).matches());
    }

    /** pgjdbc's URL for home, from either form of ours. */
    public static String toPgjdbc(String url) {
        String plain = url.startsWith(PREFIX) ? "jdbc:" + url.substring(PREFIX.length()) : url;
        Matcher marked = MARKED.matcher(plain);
        if (!marked.matches()) {
            return plain;
        }
        return marked.group(2) == null
                ? marked.group(1).substring(0, marked.end(1) - 1)
                : marked.group(1) + marked.group(2);
    }

    /** A form that begins as pgjdbc's does, since libraries choose their SQL by that, and still leads to this driver. */
    static String forTools(String url) {
        String plain = toPgjdbc(url);
        return plain + (plain.contains("?") ? "&" : "?") + MARK;
    }

    public static String fromPgjdbc(String url) {
        return url.replaceFirst("^jdbc:", PREFIX);
    }

    /**
     * The properties in the URL, laid over the given ones. A mistake may have put the password anywhere, so no error
     * repeats a value, and neither pgjdbc nor a server, which would, gets to see one that looks mistyped.
     */
    public static Properties properties(String url, Properties given) throws SQLException {
        Pgjdbc.requireSupported(Pgjdbc.version());
        Properties all =
                WELL_FORMED.matcher(fromPgjdbc(toPgjdbc(url))).matches() ? Driver.parseURL(toPgjdbc(url), given) : null;
        if (all == null) {
            throw Errors.server(
                    "08001", "cannot parse the URL", "Write " + PREFIX + "postgresql://host:port/database?name=value.");
        }
        for (PGProperty property : PGProperty.values()) {
            String name = property.getName();
            if (!FREE_TEXT.matcher(name).matches()
                    && SWALLOWED.matcher(all.getProperty(name, "")).find()) {
                throw Errors.server(
                        "08001",
                        "the value of %s seems to hold another property".formatted(name),
                        "In a URL, write ? before the first property and & before each other.");
            }
        }
        return all;
    }
}
