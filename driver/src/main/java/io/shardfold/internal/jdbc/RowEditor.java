package io.shardfold.internal.jdbc;

import io.shardfold.internal.exec.Request;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.parse.TokenCursor;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGResultSetMetaData;
import org.postgresql.util.PSQLException;
import org.postgresql.util.PSQLState;

/**
 * The statements behind an updatable result set. They find a row by its key, and give it back with the result set's
 * columns. Their results hold nothing on a server, so nobody has to close them.
 *
 * @param names the table's column behind each of the result's, or an empty name for a computed one
 */
record RowEditor(
        ShardfoldConnection connection, ResultSetMetaData columns, String table, List<String> names, List<String> key) {
    private static final String KEYS = """
            SELECT pg_catalog.array_agg(a.attname::pg_catalog.text) AS columns
            FROM pg_catalog.pg_index i
            JOIN pg_catalog.pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = ANY (i.indkey)
            WHERE i.indrelid = ?::pg_catalog.regclass AND i.indisunique AND i.indpred IS NULL AND i.indexprs IS NULL
            GROUP BY i.indexrelid, i.indisprimary HAVING pg_catalog.bool_and(a.attnotnull)
            ORDER BY i.indisprimary DESC""";

    static RowEditor of(ShardfoldConnection connection, @Nullable Request query, ResultSetMetaData columns)
            throws SQLException {
        PGResultSetMetaData origins = columns.unwrap(PGResultSetMetaData.class);
        List<String> names = new ArrayList<>();
        String table = null;
        for (int column = 1; column <= columns.getColumnCount(); column++) {
            names.add(origins.getBaseColumnName(column));
            if (!origins.getBaseTableName(column).isEmpty()) {
                table = Quote.name(origins.getBaseSchemaName(column), origins.getBaseTableName(column));
            }
        }
        if (table == null || query == null || !readsOneTable(query.source())) {
            throw notUpdatable(
                    "ResultSet is not updateable.  The query that generated this result set must select only one table.");
        }
        for (List<String> key : Rows.query(connection, KEYS, row -> Rows.strings(row, "columns"), table)) {
            if (names.containsAll(key)) {
                return new RowEditor(connection, columns, table, names, key);
            }
        }
        throw notUpdatable("No eligible primary or unique key found for table " + table + ".");
    }

    private static boolean readsOneTable(Source query) {
        TokenCursor tokens = query.cursor();
        return tokens.skipTo("from")
                && tokens.peek(1).isName()
                && !(tokens.skipTo(",", "join", "where", "group", "order", "for") && tokens.atAny(Set.of(",", "join")));
    }

    private static SQLException notUpdatable(String message) {
        return new PSQLException(message, PSQLState.INVALID_CURSOR_STATE);
    }

    void checkColumn(int column) throws SQLException {
        if (column < 1 || column > names.size()) {
            throw JdbcErrors.noSuchIndex(column, names.size());
        }
        if (names.get(column - 1).isEmpty()) {
            throw notUpdatable("Column " + columns.getColumnLabel(column) + " is computed, and cannot be updated.");
        }
    }

    ResultSet select(ResultSet row) throws SQLException {
        List<@Nullable Object> values = new ArrayList<>();
        String sql = "SELECT " + outputs(row, values) + " FROM " + table + where(row, values);
        return prepare(sql, values).executeQuery();
    }

    ResultSet update(ResultSet row, Map<Integer, @Nullable Object> changes) throws SQLException {
        List<@Nullable Object> values = new ArrayList<>(changes.values());
        String assignments = changed(changes).map(name -> name + " = ?").collect(Collectors.joining(", "));
        String sql =
                "UPDATE " + table + " SET " + assignments + where(row, values) + " RETURNING " + outputs(row, values);
        return prepare(sql, values).executeQuery();
    }

    ResultSet insert(Map<Integer, @Nullable Object> changes) throws SQLException {
        List<@Nullable Object> values = new ArrayList<>(changes.values());
        String sql = "INSERT INTO %s (%s) VALUES (%s) RETURNING %s"
                .formatted(
                        table,
                        changed(changes).collect(Collectors.joining(", ")),
                        String.join(", ", Collections.nCopies(changes.size(), "?")),
                        outputs(null, values));
        return prepare(sql, values).executeQuery();
    }

    void delete(ResultSet row) throws SQLException {
        List<@Nullable Object> values = new ArrayList<>();
        String sql = "DELETE FROM " + table + where(row, values);
        prepare(sql, values).execute();
    }

    private Stream<String> changed(Map<Integer, @Nullable Object> changes) {
        return changes.keySet().stream().map(column -> Quote.name(names.get(column - 1)));
    }

    private String where(ResultSet row, List<@Nullable Object> values) throws SQLException {
        StringJoiner condition = new StringJoiner(" AND ", " WHERE ", "");
        for (String name : key) {
            condition.add(Quote.name(name) + " = ?");
            values.add(row.getObject(names.indexOf(name) + 1));
        }
        return condition.toString();
    }

    /** A computed column keeps the value that it had. */
    private String outputs(@Nullable ResultSet row, List<@Nullable Object> values) throws SQLException {
        StringJoiner outputs = new StringJoiner(", ");
        for (int column = 1; column <= names.size(); column++) {
            String output = Quote.name(names.get(column - 1));
            if (names.get(column - 1).isEmpty()) {
                output = "CAST(? AS " + columns.getColumnTypeName(column) + ")";
                values.add(row == null ? null : row.getObject(column));
            }
            outputs.add(output + " AS " + Quote.name(columns.getColumnLabel(column)));
        }
        return outputs.toString();
    }

    private PreparedStatement prepare(String sql, List<@Nullable Object> values) throws SQLException {
        PreparedStatement statement = connection.prepareEdit(sql);
        for (int i = 0; i < values.size(); i++) {
            statement.setObject(i + 1, values.get(i));
        }
        return statement;
    }
}
