package io.shardfold.internal.session;

import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.sql.parse.TokenCursor;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * A SET CONSTRAINTS statement.
 *
 * @param names each a constraint's name, after that of its schema if one was given; empty for ALL
 * @param onHome those of them that home must be told
 */
record ConstraintTiming(List<List<String>> names, List<List<String>> onHome, boolean deferred)
        implements Transaction.SharedCommand {
    /** Reads what follows SET CONSTRAINTS. */
    static ConstraintTiming read(TokenCursor in) throws SQLException {
        List<List<String>> names = in.accept("all") ? List.of() : in.list(in::qualifiedName);
        return new ConstraintTiming(
                names, names, in.expectAny("deferred", "immediate").equals("deferred"));
    }

    boolean covers(String schema, String name) {
        return names.isEmpty() || names.stream().anyMatch(given -> means(given, schema, name));
    }

    private static boolean means(List<String> given, String schema, String name) {
        return given.get(given.size() - 1).equals(name)
                && (given.size() == 1 || given.get(given.size() - 2).equals(schema));
    }

    /** Home would not defer a declaration that stands in for a deferrable foreign key. The driver checks those. */
    ConstraintTiming withoutStandIns(ShardMap map) {
        Predicate<List<String>> standsIn =
                given -> map.relations().stream().anyMatch(table -> table.foreignKeys().stream()
                        .anyMatch(key -> key.definition().standsIn()
                                && key.definition().deferrable()
                                && means(given, table.schema(), key.name())));
        return new ConstraintTiming(
                names, names.stream().filter(standsIn.negate()).toList(), deferred);
    }

    /** Home checks the names. A node skips those that it lacks, which belong to local tables. */
    @Override
    public String sqlFor(Node server) {
        if (names.isEmpty()) {
            return setting("ALL");
        }
        if (server.isHome()) {
            return onHome.isEmpty()
                    ? "SHOW search_path"
                    : setting(onHome.stream().map(Quote::qualified).collect(Collectors.joining(", ")));
        }
        return "DO "
                + Quote.literal(names.stream()
                        .map(name -> setting(Quote.qualified(name.subList(Math.max(0, name.size() - 2), name.size()))))
                        .map(sql ->
                                "BEGIN " + sql + "; EXCEPTION WHEN undefined_object OR invalid_schema_name THEN END;")
                        .collect(Collectors.joining(" ", "BEGIN ", " END")));
    }

    private String setting(String constraints) {
        return "SET CONSTRAINTS " + constraints + (deferred ? " DEFERRED" : " IMMEDIATE");
    }
}
