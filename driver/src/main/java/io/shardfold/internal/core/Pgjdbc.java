package io.shardfold.internal.core;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.postgresql.core.JdbcCallParseInfo;
import org.postgresql.core.Parser;
import org.postgresql.core.QueryExecutor;
import org.postgresql.util.DriverInfo;

/** What differs between the versions of pgjdbc that an application may bring. */
public final class Pgjdbc {
    private static final String OLDEST = "42.7.3";
    private static final Pattern NUMBER = Pattern.compile("\\d+");

    private static final Method MODIFY_CALL = Stream.of(Parser.class.getMethods())
            .filter(method -> method.getName().equals("modifyJdbcCall"))
            .findFirst()
            .orElseThrow();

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

    /** Turns the escape <code>{call f(?)}</code> into SQL. Older versions also take the protocol's, which is 3. */
    public static JdbcCallParseInfo parseCall(String sql, QueryExecutor server) throws SQLException {
        boolean standardStrings = server.getStandardConformingStrings();
        int version = server.getServerVersionNum();
        Object[] arguments = MODIFY_CALL.getParameterCount() == 4
                ? new Object[] {sql, standardStrings, version, server.getEscapeSyntaxCallMode()}
                : new Object[] {sql, standardStrings, version, 3, server.getEscapeSyntaxCallMode()};
        try {
            return (JdbcCallParseInfo) MODIFY_CALL.invoke(null, arguments);
        } catch (ReflectiveOperationException e) {
            if (e instanceof InvocationTargetException && e.getCause() instanceof SQLException malformed) {
                throw malformed;
            }
            throw new IllegalStateException("pgjdbc could not read a call", e);
        }
    }

    /** The most entries that {@code reWriteBatchedInserts} makes one INSERT of, if each has so many parameters. */
    public static int mostRewrittenEntries(QueryExecutor server, int parameters) {
        int most;
        try {
            int chosen = (int) QueryExecutor.class
                    .getMethod("getReWriteBatchedInsertsSize")
                    .invoke(server);
            most = chosen > 0 ? Math.min(chosen, 32_768) : parameters == 0 ? 1024 : 32_768;
        } catch (ReflectiveOperationException olderVersion) {
            most = parameters == 0 ? 1024 : 128;
        }
        return Math.max(1, Math.min(most, Parameter.MOST / Math.max(1, parameters)));
    }
}
