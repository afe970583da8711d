package io.shardfold;

import io.shardfold.harness.Jdbc;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;

/**
 * The exact types and collations of a query's columns. JDBC shows neither a domain nor a collation, so a rewrite that
 * lost one would go unnoticed until the rows were sorted or stored.
 */
public final class ResultTypes {
    private ResultTypes() {}

    /** The SQL of the step that gives a plan's result, with NULL for the staged rows. Empty if it has no such step. */
    public static Optional<String> lastStep(List<String> explain) {
        return explain.stream()
                .filter(line -> line.startsWith("  SQL: "))
                .map(line -> line.substring("  SQL: ".length()).replaceAll("\\$\\d+", "NULL"))
                .findFirst();
    }

    /** {@code server} has all the tables. It analyses the query, and does not run it. */
    public static List<String> of(Connection server, String query) throws SQLException {
        int width;
        try (PreparedStatement described = server.prepareStatement(query)) {
            width = described.getMetaData().getColumnCount();
        }
        StringJoiner names = new StringJoiner(", ", "(", ")").setEmptyValue("");
        StringJoiner types = new StringJoiner(", ");
        for (int i = 0; i < width; i++) {
            names.add("c" + i);
            types.add("pg_typeof(c%1$d), pg_collation_for(c%1$d::text)".formatted(i));
        }
        return Jdbc.rows(server, """
                SELECT %s FROM (SELECT) one
                LEFT JOIN (SELECT * FROM (SELECT * FROM (%s) q OFFSET 0) q WHERE false OFFSET 0) q %s ON true""".formatted(types, query, names));
    }
}
