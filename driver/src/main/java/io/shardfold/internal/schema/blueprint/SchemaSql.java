package io.shardfold.internal.schema.blueprint;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.SqlAction;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.metadata.CatalogScope;
import io.shardfold.internal.metadata.KeptQuery;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.SqlFile;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Runs the statements that this package writes, under the settings that they need. */
public final class SchemaSql {
    /** Makes PostgreSQL qualify every name that it prints, and keeps users' objects out of our queries. */
    private static final String CATALOG_READING = """
            SAVEPOINT shardfold_reading;
            SET LOCAL search_path = pg_catalog, pg_temp; SET LOCAL jit = off; SET LOCAL extra_float_digits = 3;
            SET LOCAL TimeZone = UTC; SET LOCAL random_page_cost = 1; SET LOCAL quote_all_identifiers = off""";

    private static final String SWAP = """
            SELECT name, coalesce(pg_catalog.current_setting(name, true), ''), pg_catalog.set_config(name, value, true)
            FROM ROWS FROM (pg_catalog.unnest(?::text[]), pg_catalog.unnest(?::text[])) s (name, value)""";

    private SchemaSql() {}

    /** Sends the text as it is: no JDBC escapes, and {@code ?} is an operator. */
    public static void execute(Connection server, String sql) throws SQLException {
        try (Statement statement = server.createStatement()) {
            statement.setEscapeProcessing(false);
            statement.execute(sql);
        } catch (SQLException e) {
            throw Errors.withoutPosition(e);
        }
    }

    /** One at a time, since several in one text would form a transaction. */
    public static void execute(Connection server, List<String> statements) throws SQLException {
        for (String sql : statements) {
            execute(server, sql);
        }
    }

    /** The columns of the first row, as text. Like {@link #execute}, it takes the text as it is. */
    public static List<@Nullable String> row(Connection server, String sql) throws SQLException {
        try (Statement statement = server.createStatement()) {
            statement.setEscapeProcessing(false);
            ResultSet rows = statement.executeQuery(sql);
            List<@Nullable String> values = new ArrayList<>();
            for (int i = 1; (i > 1 || rows.next()) && i <= rows.getMetaData().getColumnCount(); i++) {
                values.add(rows.getString(i));
            }
            return values;
        }
    }

    /** The value of a query that must see every row, so that a policy which would hide some is an error. */
    public static String ofAllRows(Connection server, String sql) throws SQLException {
        return String.valueOf(with(server, Map.of("row_security", "off"), () -> row(server, sql))
                .get(0));
    }

    /** Reads records from the system catalogs, {@link #readingCatalogs with qualified names}. */
    public static <R extends Record> List<R> catalog(
            Connection server, String sql, Class<R> type, @Nullable Object... parameters) throws SQLException {
        return readingCatalogs(
                server,
                () -> parameters.length == 0
                        ? new KeptQuery(sql).records(server, type)
                        : Rows.records(server, sql, type, parameters));
    }

    /** The same with a {@linkplain CatalogScope#query scoped} query. */
    public static <R extends Record> List<R> catalog(Connection server, CatalogScope scope, String sql, Class<R> type)
            throws SQLException {
        return readingCatalogs(server, () -> {
            scope.apply(server);
            return CatalogScope.query(sql).records(server, type);
        });
    }

    /** Runs statements with other settings, as {@link #with} does. */
    public static void execute(Connection server, Map<String, String> settings, List<String> statements)
            throws SQLException {
        if (!statements.isEmpty()) {
            SqlAction all = () -> execute(server, statements);
            with(server, settings, all.asWork());
        }
    }

    /** Printing a view locks the tables that it reads. The rollback lets go of them, and restores the settings. */
    public static <T extends @Nullable Object> T readingCatalogs(Connection server, SqlWork<T> reads)
            throws SQLException {
        execute(server, CATALOG_READING);
        T result = reads.run();
        execute(server, "ROLLBACK TO shardfold_reading; RELEASE shardfold_reading");
        return result;
    }

    /**
     * Changes settings for the length of the work, inside a transaction. If the work fails, the rollback that must
     * follow restores them.
     */
    public static <T extends @Nullable Object> T with(Connection server, Map<String, String> settings, SqlWork<T> work)
            throws SQLException {
        Map<String, String> old = swap(server, settings);
        T result = work.run();
        swap(server, old);
        return result;
    }

    /** Undoes the work, and only the work, if it fails. */
    public static Optional<SQLException> attempt(Connection server, List<String> statements) throws SQLException {
        execute(server, "SAVEPOINT shardfold_attempt");
        try {
            execute(server, statements);
            execute(server, "RELEASE shardfold_attempt");
            return Optional.empty();
        } catch (SQLException e) {
            if (isInterruption(e)) {
                throw e;
            }
            execute(server, "ROLLBACK TO shardfold_attempt; RELEASE shardfold_attempt");
            return Optional.of(e);
        }
    }

    /** A lost connection, a deadlock, a cancel or a lock timeout: nothing that is wrong with the statement. */
    private static boolean isInterruption(SQLException error) {
        return String.valueOf(error.getSQLState()).matches("(08|40|57)...|55P03");
    }

    static String file(String name) {
        return SqlFile.read(SchemaSql.class, name + ".sql");
    }

    /** Returns the values that the settings had. */
    private static Map<String, String> swap(Connection server, Map<String, String> settings) throws SQLException {
        record Setting(String name, String old) {}
        return Rows.records(
                        server,
                        SWAP,
                        Setting.class,
                        settings.keySet().toArray(String[]::new),
                        settings.values().toArray(String[]::new))
                .stream()
                .collect(Collectors.toMap(Setting::name, Setting::old));
    }

    static KeptQuery scoped(String name) {
        return CatalogScope.query(file(name));
    }
}
