package io.shardfold.internal.schema;

import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.SqlFile;
import io.shardfold.internal.metadata.code.Uses;
import io.shardfold.internal.schema.blueprint.Obstacle;
import io.shardfold.internal.schema.blueprint.SchemaSql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Refuses to shard a table that a check or a rule of an unsharded table uses. Home runs those, and would have none of its rows. */
final class HomeCode {
    private static final String QUERY = SqlFile.read(SchemaSync.class, "home-code.sql");

    /** A table that is sharded in the catalog and is no shell yet. */
    private static final String LEAVING = """
            SELECT relation::int8 FROM shardfold.placed_tables()
            WHERE sharded AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = relation AND tgname = 'shardfold_shell')""";

    private record Code(String table, String definition) {}

    private record Leaving(long oid) {}

    private HomeCode() {}

    /** @param map gives a map that shows the new placements */
    static List<Obstacle> obstacles(Connection home, SqlWork<ShardMap> map) throws SQLException {
        List<Code> all = SchemaSql.catalog(home, QUERY, Code.class);
        if (all.isEmpty()) {
            return List.of();
        }
        ShardMap placed = map.run();
        List<Relation> leaving = SchemaSql.catalog(home, LEAVING, Leaving.class).stream()
                .flatMap(table -> placed.relation(table.oid).stream())
                .toList();
        List<Obstacle> obstacles = new ArrayList<>();
        for (Code code : all) {
            Set<String> used = placed.code().reachOf(Uses.of(code.definition)).sharded();
            leaving.stream()
                    .filter(table -> used.contains(table.name()))
                    .forEach(table -> obstacles.add(new Obstacle(
                            table.root(),
                            "a check or rule of %s, which is not sharded, uses %s".formatted(code.table, table.name()),
                            "Do that work in a trigger, or shard both alike and compare their shard keys.")));
        }
        return obstacles;
    }
}
