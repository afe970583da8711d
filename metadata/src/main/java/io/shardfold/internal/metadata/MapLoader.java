package io.shardfold.internal.metadata;

import io.shardfold.internal.metadata.code.BuiltIns;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Reads the map from home, inside a savepoint that is rolled back, so the caller's transaction keeps its settings and
 * is left with none of the locks that printing a view takes.
 */
public final class MapLoader {
    /** With this search path, the server qualifies every name of the user's in the SQL that it prints. */
    private static final String SETTINGS = """
            SELECT pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true),
                   pg_catalog.set_config('quote_all_identifiers', 'off', true),
                   pg_catalog.set_config('standard_conforming_strings', 'on', true),
                   pg_catalog.set_config('intervalstyle', 'postgres', true),
                   pg_catalog.set_config('extra_float_digits', '3', true),
                   pg_catalog.set_config('jit', 'off', true),
                pg_catalog.set_config('random_page_cost', '1', true)""";

    /**
     * Printing views locks their tables one after another. If we waited long for one while holding another, a
     * migration that needs both could be chosen as the victim of a deadlock. So we let go and start again, unless the
     * caller's transaction has locks of its own, in which case only the server can tell a deadlock from a wait.
     */
    private static final String GIVE_WAY = ", pg_catalog.set_config('lock_timeout', '200ms', true)";

    private static final String LOCK_NOT_AVAILABLE = "55P03";

    /** What the server says of an object that was dropped while it was being printed. */
    private static final Set<String> VANISHED = Set.of("XX000", "42P01", "42704");

    private static final int MOST_VANISHINGS = 5;

    private static final String HEADER = SqlFile.read(MapLoader.class, "map/header.sql");
    private static final String NODES =
            SqlFile.read(MapLoader.class, "map/nodes.sql").replace("{nodes}", Node.ALL);

    /** Names the temporary schema in the query of a temporary view, where the server leaves it out. */
    public interface Qualifier {
        String qualify(String query) throws SQLException;
    }

    private static final CatalogMemory<MapBuilder.Schema> MEMORY = new CatalogMemory<>();

    private record Header(long version, int serverVersion) {}

    private MapLoader() {}

    /** The map as a connection without temporary views sees it. */
    public static ShardMap load(Connection home) throws SQLException {
        return load(home, query -> query);
    }

    /** The map as this connection sees it, with its own uncommitted changes and its temporary views. */
    public static ShardMap load(Connection home, Qualifier qualifier) throws SQLException {
        int format = Catalog.version(home);
        if (format == 0) {
            return ShardMap.EMPTY;
        }
        if (format < Catalog.FORMAT_VERSION) {
            throw Catalog.failure(
                    "the Shardfold catalog has gone back to format " + format,
                    "Open a new connection, which upgrades it.");
        }
        TransactionOrSavepoint scope = TransactionOrSavepoint.of(home);
        int vanishings = 0;
        while (true) {
            try {
                Optional<ShardMap> map = attempt(home, scope, qualifier);
                if (map.isPresent()) {
                    return map.get();
                }
            } catch (SQLException e) {
                String state = String.valueOf(e.getSQLState());
                boolean gaveWay = state.equals(LOCK_NOT_AVAILABLE) && scope.isOwnTransaction();
                if (!gaveWay && !(VANISHED.contains(state) && ++vanishings < MOST_VANISHINGS)) {
                    throw e;
                }
            }
        }
    }

    /**
     * Each query has its own snapshot, and the functions that print SQL use none. But a change commits together with
     * a new version, so if the version is the same before and after, all of them saw the same cluster.
     */
    private static Optional<ShardMap> attempt(Connection home, TransactionOrSavepoint scope, Qualifier qualifier)
            throws SQLException {
        String settings = scope.isOwnTransaction() ? SETTINGS + GIVE_WAY : SETTINGS;
        Header header;
        List<MapBuilder.NodeRow> nodes;
        List<Node> standbys;
        MapBuilder.Schema schema;
        boolean steady;
        try {
            Rows.runAll(home, List.of(scope.begin(), settings));
            header = Rows.records(home, HEADER, Header.class).get(0);
            nodes = Rows.query(home, NODES, MapBuilder.NodeRow::read);
            standbys = Node.standbys(home);
            schema = readSchema(home, BuiltIns.of(home, header.serverVersion()), qualifier);
            steady = Rows.records(home, HEADER, Header.class).get(0).equals(header);
        } catch (SQLException e) {
            throw scope.abandon(home, e);
        }
        Rows.runAll(home, List.of(scope.undo()));
        return steady ? Optional.of(schema.on(nodes, standbys, header.version())) : Optional.empty();
    }

    static MapBuilder.Schema readSchema(Connection home, Map<String, Routine> builtIns, Qualifier qualifier)
            throws SQLException {
        return MEMORY.read(
                home,
                CatalogVersions.read(home),
                earlier -> MapBuilder.build(
                        MapRows.read(home, earlier.map(MapBuilder.Schema::rows), qualifier),
                        builtIns,
                        earlier.value()));
    }
}
