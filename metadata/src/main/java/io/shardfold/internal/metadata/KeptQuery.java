package io.shardfold.internal.metadata;

import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import java.util.UUID;
import java.util.stream.Collectors;

/**
 * A query of the catalogs whose plan a session keeps, since planning takes far longer than running. pgjdbc forgets its
 * own prepared statements at every DDL statement, so this one is prepared with SQL. It has no parameters.
 */
public final class KeptQuery {
    private final String label;
    private final String sql;

    public KeptQuery(String sql) {
        this.label = "shardfold_"
                + UUID.nameUUIDFromBytes(sql.getBytes(StandardCharsets.UTF_8))
                        .toString()
                        .replace('-', '_');
        this.sql = sql;
    }

    /** Each row as {@link Rows#records} gives it. */
    public <R extends Record> List<R> records(Connection server, Class<R> type) throws SQLException {
        return rows(server, Rows.reader(type));
    }

    public <T> List<T> rows(Connection server, Rows.Reader<T> reader) throws SQLException {
        try (Results results = new Results(server, List.of(this))) {
            return results.next(reader);
        }
    }

    /** The results of several queries, which take one round trip. */
    static final class Results implements AutoCloseable {
        private final PreparedStatement statement;

        Results(Connection server, List<KeptQuery> queries) throws SQLException {
            statement = server.prepareStatement(queries.stream()
                    .map(query -> "EXECUTE " + query.label)
                    .collect(Collectors.joining(
                            ";",
                            "SELECT "
                                    + String.join(
                                            ",", Collections.nCopies(queries.size(), "shardfold.prepare_once(?, ?)"))
                                    + ";",
                            "")));
            try {
                int parameter = 1;
                for (KeptQuery query : queries) {
                    statement.setString(parameter++, query.label);
                    statement.setString(parameter++, query.sql);
                }
                statement.setFetchSize(0);
                statement.execute();
            } catch (SQLException e) {
                statement.close();
                throw e;
            }
        }

        <T> List<T> next(Rows.Reader<T> reader) throws SQLException {
            if (!statement.getMoreResults()) {
                throw new IllegalStateException("a query gave no result");
            }
            return Rows.all(statement.getResultSet(), reader);
        }

        @Override
        public void close() throws SQLException {
            statement.close();
        }
    }
}
