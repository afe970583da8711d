package io.shardfold.cli.advise;

import io.shardfold.cli.advise.Schema.Column;
import io.shardfold.cli.advise.Schema.Link;
import io.shardfold.cli.text.Amounts;
import io.shardfold.internal.effects.claims.Claims;
import io.shardfold.internal.metadata.Catalog;
import io.shardfold.internal.metadata.MapLoader;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.code.Reach;
import io.shardfold.internal.planner.RowPolicies;
import io.shardfold.internal.schema.SchemaSync;
import io.shardfold.internal.schema.blueprint.NodeBlueprint;
import io.shardfold.internal.schema.blueprint.Obstacle;
import io.shardfold.internal.schema.blueprint.PlacedForeignKey;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Tries layouts in the catalog, inside a transaction that is always rolled back. No row moves, and the driver's own checks
 * say what it would refuse and where it would run each piece of code.
 */
final class Rehearsal implements AutoCloseable {
    private static final String PLACE =
            "INSERT INTO shardfold.placement (relation, kind, key_column) VALUES (?::oid, ?, ?)";
    private static final String CROSS = "INSERT INTO shardfold.crossing_key VALUES (?::oid, ?) ON CONFLICT DO NOTHING";
    private static final Set<String> MAY_NOT_INSTALL = Set.of("25006", "42501");

    /**
     * A layout that the driver accepts.
     *
     * @param map the map that it would have
     * @param obstacles why some tables are not where they would best be
     */
    record Result(TableLayout layout, ShardMap map, List<String> obstacles) {}

    private final Connection home;

    private Rehearsal(Connection home) {
        this.home = home;
    }

    /** The connection must be in autocommit, and is so again after {@link #close}. */
    static Rehearsal begin(Connection home) throws SQLException {
        home.setAutoCommit(false);
        Rehearsal rehearsal = new Rehearsal(home);
        try {
            Catalog.install(home);
            return rehearsal;
        } catch (SQLException e) {
            rehearsal.close();
            throw MAY_NOT_INSTALL.contains(String.valueOf(e.getSQLState()))
                    ? new SQLException(
                            "advise tries its layout in a transaction that it rolls back, and must be able to create a schema there."
                                    + " Connect to the primary as the role that will run the script.\n"
                                    + e.getMessage(),
                            e.getSQLState(),
                            e)
                    : e;
        }
    }

    /** A table that is in the way is no longer sharded, and if it still is in the way, no longer copied. */
    Result settle(Schema schema, KeyChoice choice, Census census) throws SQLException {
        ShardMap unsharded = MapLoader.load(home);
        Set<String> unshardable = new HashSet<>();
        Set<String> uncopyable = new HashSet<>();
        Map<String, String> reasons = new LinkedHashMap<>();
        while (true) {
            TableLayout layout = TableLayout.of(schema, choice, unsharded, unshardable, uncopyable);
            ShardMap map = place(schema, layout, census);
            List<Obstacle> obstacles = layout.keys().isEmpty() ? List.of() : obstacles(schema, layout, census, map);
            if (obstacles.isEmpty()) {
                return new Result(layout, map, List.copyOf(reasons.values()));
            }
            // One at a time, since the next may go away with it.
            Obstacle first = obstacles.get(0);
            String table = map.relation(first.table())
                    .flatMap(relation -> schema.table(relation.root()))
                    .map(Schema.Table::name)
                    .filter(name -> !layout.local().contains(name))
                    .orElseThrow(first.refusal()::toException);
            boolean sharded = layout.keys().containsKey(table);
            (sharded ? unshardable : uncopyable).add(table);
            reasons.putIfAbsent(
                    table,
                    "%s cannot be %s: %s. %s"
                            .formatted(
                                    table,
                                    sharded ? "sharded" : "copied",
                                    first.refusal().reason(),
                                    first.refusal().hint()));
        }
    }

    private ShardMap place(Schema schema, TableLayout layout, Census census) throws SQLException {
        Rows.run(home, "DELETE FROM shardfold.placement; DELETE FROM shardfold.crossing_key");
        for (String table : layout.references()) {
            Rows.run(home, PLACE, schema.table(table).oid(), "reference", null);
        }
        for (Column key : layout.keys().values()) {
            Rows.run(home, PLACE, schema.table(key.table()).oid(), "sharded", key.name());
        }
        Set<Long> withRowsApart = new HashSet<>();
        for (Link link : schema.links()) {
            if (layout.count(link, census).apart() > 0) {
                withRowsApart.add(link.oid());
            }
        }
        for (PlacedForeignKey key : NodeBlueprint.read(home).foreignKeys()) {
            if (key.suggestsCrossing() || (key.isWidened() && withRowsApart.contains(key.oid()))) {
                Rows.run(home, CROSS, key.child().oid(), key.name());
            }
        }
        return MapLoader.load(home);
    }

    private List<Obstacle> obstacles(Schema schema, TableLayout layout, Census census, ShardMap map)
            throws SQLException {
        List<Obstacle> obstacles = new ArrayList<>(SchemaSync.obstacles(home, map));
        obstacles.addAll(Claims.obstacles(home, map));
        for (Schema.Table table : schema.tables().values()) {
            if (!layout.keys().containsKey(table.name())) {
                homeObstacle(map, table).ifPresent(obstacles::add);
            }
            if (!layout.local().contains(table.name())) {
                policyObstacle(map, map.relation(table.oid()).orElseThrow()).ifPresent(obstacles::add);
            }
        }
        for (Link link : schema.links()) {
            long orphans = layout.count(link, census).orphans();
            if (link.validated() && orphans > 0) {
                obstacles.add(new Obstacle(
                        schema.table(link.child()).oid(),
                        "its foreign key %s is marked valid, but finds no parent for %s"
                                .formatted(link.name(), Amounts.count(orphans, "row")),
                        "Delete the orphans, or add the key again as NOT VALID."));
            }
        }
        return obstacles;
    }

    /** Home applies it itself, and has no sharded rows. The script would pass, and then the table's statements fail. */
    private static Optional<Obstacle> homeObstacle(ShardMap map, Schema.Table table) {
        Reach policies = map.relation(table.oid()).orElseThrow().policies();
        return shardedTables(map, Objects.requireNonNullElse(policies, Reach.NOTHING))
                .findFirst()
                .map(used -> new Obstacle(
                        used,
                        "a policy of %s, which is not sharded, uses it".formatted(table.name()),
                        "Do that work in a trigger, or shard both alike and compare their shard keys."));
    }

    /** A policy that no node can apply would fail every statement. If it looks up another table, that is to blame. */
    private static Optional<Obstacle> policyObstacle(ShardMap map, Relation table) {
        Reach reach = Objects.requireNonNullElse(table.policies(), Reach.NOTHING);
        long blamed = reach.home() || reach.dynamic()
                ? table.oid()
                : shardedTables(map, reach)
                        .filter(oid -> oid != table.oid())
                        .findFirst()
                        .orElse(table.oid());
        return RowPolicies.refusal(map, table, table.name()).map(refusal -> new Obstacle(blamed, refusal));
    }

    private static Stream<Long> shardedTables(ShardMap map, Reach reach) {
        return reach.sharded().stream()
                .sorted()
                .flatMap(name -> map.named(name).stream())
                .filter(table -> table.key() != null)
                .map(Relation::root);
    }

    @Override
    public void close() throws SQLException {
        home.rollback();
        home.setAutoCommit(true);
    }
}
