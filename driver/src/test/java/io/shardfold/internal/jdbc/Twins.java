package io.shardfold.internal.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Jdbc;
import io.shardfold.harness.TestCluster;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.io.StringWriter;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.sql.Array;
import java.sql.BatchUpdateException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.SQLXML;
import java.sql.Savepoint;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Runs the same JDBC calls through the driver and through pgjdbc on one server, and compares all that they observe. */
final class Twins {
    interface Calls {
        void run(Connection connection, Log log) throws Exception;
    }

    interface Step {
        Object run() throws Exception;
    }

    interface Action {
        void run() throws Exception;
    }

    /** What one side saw. */
    static final class Log {
        private final List<String> lines = new ArrayList<>();

        /** Notes the value, or the SQLSTATE of the failure. */
        void see(String what, Step step) {
            String seen;
            try {
                seen = show(step.run());
            } catch (Exception e) {
                seen = show(e instanceof InvocationTargetException ? e.getCause() : e);
            }
            // Where pgjdbc sends the toString() of an array, that holds an address.
            lines.add(what + ": " + seen.replaceAll("@\\p{XDigit}+", "@"));
        }

        void attempt(String what, Action action) {
            see(what, () -> {
                action.run();
                return "done";
            });
        }

        void call(Object target, Method method, Object... arguments) {
            see(signature(method) + Arrays.deepToString(arguments), () -> method.invoke(target, arguments));
        }
    }

    private Twins() {}

    /** Each side gets a connection of its own. */
    static void compare(TestCluster cluster, Calls calls) throws Exception {
        compare(cluster, "", calls);
    }

    /** The same, with further properties for both URLs, each after an ampersand. */
    static void compare(TestCluster cluster, String properties, Calls calls) throws Exception {
        List<String> expected = observe(cluster.plain().url() + properties, calls);
        List<String> actual = observe(cluster.url() + properties, calls);
        List<String> differences = new ArrayList<>();
        for (int i = 0; i < Math.min(expected.size(), actual.size()); i++) {
            if (!actual.get(i).equals(expected.get(i))) {
                differences.add("\n" + actual.get(i) + "\n    but pgjdbc: " + expected.get(i));
            }
        }
        assertThat(differences).isEmpty();
        assertThat(actual).isNotEmpty().hasSameSizeAs(expected);
    }

    private static List<String> observe(String url, Calls calls) throws Exception {
        Log log = new Log();
        try (Connection connection = DriverManager.getConnection(url)) {
            calls.run(connection, log);
        }
        return log.lines;
    }

    /** An interface's methods, in an order that is the same on every run. */
    static List<Method> methods(Class<?> type, Predicate<Method> wanted) {
        return Stream.of(type.getMethods())
                .filter(wanted)
                .sorted(Comparator.comparing(Twins::signature))
                .toList();
    }

    static String signature(Method method) {
        return Stream.of(method.getParameterTypes())
                .map(Class::getSimpleName)
                .collect(Collectors.joining(",", method.getName() + "(", ")"));
    }

    private static String show(Object value) {
        try {
            return describe(value);
        } catch (SQLException | IOException e) {
            return show(e);
        }
    }

    private static String describe(Object value) throws SQLException, IOException {
        if (value instanceof BatchUpdateException e) {
            return "batch error " + e.getSQLState() + Arrays.toString(e.getUpdateCounts()) + show(e.getNextException());
        } else if (value instanceof SQLWarning warning) {
            return warning.getMessage() + ", " + show(warning.getNextWarning());
        } else if (value instanceof SQLException e) {
            return e.getClass().getSimpleName() + " " + e.getSQLState();
        } else if (value instanceof Throwable e) {
            return e.getClass().getSimpleName();
        } else if (value instanceof ResultSet rows) {
            return Jdbc.rows(rows).toString();
        } else if (value instanceof Array array) {
            return array.getBaseTypeName() + show(array.getArray()) + show(array.getResultSet());
        } else if (value instanceof InputStream stream) {
            return show(stream.readAllBytes());
        } else if (value instanceof Reader reader) {
            StringWriter text = new StringWriter();
            reader.transferTo(text);
            return text.toString();
        } else if (value instanceof SQLXML xml) {
            return xml.getString();
        } else if (value instanceof java.sql.Wrapper || value instanceof Savepoint) {
            return "an object";
        }
        return value == null ? "null" : value.getClass().getSimpleName() + Arrays.deepToString(new Object[] {value});
    }
}
