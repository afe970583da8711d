package io.shardfold.internal.metadata;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/**
 * Installs schema {@code shardfold} and brings it up to this release's format. Each method works in the caller's
 * transaction, or in one of its own if there is none.
 */
public final class Catalog {
    /**
     * The scripts that lead to each format from the one before, in directories v1, v2 and so on. Those named
     * {@code home-} run on home, {@code node-} on nodes and {@code all-} on both. A released script never changes.
     */
    private static final List<List<String>> MIGRATIONS = List.of(
            List.of(
                    "all-core",
                    "home-core",
                    "all-commit",
                    "home-leases",
                    "all-guards",
                    "all-writes",
                    "node-views",
                    "home-capture",
                    "home-claims",
                    "node-claims",
                    "node-claimed-keys",
                    "home-constraints",
                    "home-moves",
                    "home-admin"),
            List.of(
                    "node-home",
                    "home-lapsed-leases",
                    "node-leases",
                    "home-takeover",
                    "home-sequences",
                    "all-shells",
                    "all-buckets",
                    "node-claim-guard",
                    "home-handovers",
                    "all-withheld",
                    "all-clock",
                    "all-keys",
                    "home-planned",
                    "home-claimed-indexes",
                    "all-sealed-changes",
                    "home-sealed-changes",
                    "node-sealed-changes",
                    "node-provisional-claims",
                    "home-sizes",
                    "home-moving-rows",
                    "home-materialized-views",
                    "home-backups",
                    "home-activity",
                    "home-replicas",
                    "all-snapshots",
                    "all-spills",
                    "home-foreign-keys",
                    "home-doubted-keys",
                    "all-foreign-keys",
                    "all-key-requests",
                    "all-key-ends",
                    "node-key-triggers",
                    "all-routines",
                    "all-xml",
                    "all-triggers",
                    "home-triggers",
                    "all-change-log",
                    "home-table-moves",
                    "all-catalog-reading"));

    /** The format that this release reads and writes. */
    public static final int FORMAT_VERSION = MIGRATIONS.size();

    /** The advisory lock that lets one installer at a time into a database. It spells "shardfol". */
    private static final long INSTALL_LOCK = 0x7368617264666f6cL;

    private static final String NOT_IN_PREREQUISITE_STATE = "55000";

    /** What a database says about itself. Home's id is 0. */
    public record Member(int formatVersion, UUID cluster, int nodeId) {}

    private Catalog() {}

    /** Makes this database the home of a new cluster, or brings its catalog up to date. */
    public static void install(Connection home) throws SQLException {
        migrate(home, Node.HOME.id(), Optional.empty());
    }

    /** Makes this database a node that serves no other home, and brings its part of the catalog up to date. */
    public static void installOnNode(Connection server, Node node) throws SQLException {
        migrate(server, node.id(), Optional.of(node.cluster()));
        Rows.run(
                server,
                "INSERT INTO shardfold.home (identity) VALUES (?) ON CONFLICT (only_row) DO UPDATE SET identity = excluded.identity",
                node.home());
    }

    /** The identity of the home that a node serves. Empty if its format is too old to say. */
    public static Optional<String> homeOf(Connection node) throws SQLException {
        return Rows.test(node, "SELECT pg_catalog.to_regclass('shardfold.home') IS NULL")
                ? Optional.empty()
                : Rows.texts(node, "SELECT identity FROM shardfold.home").stream()
                        .findAny();
    }

    /** Whether home has a catalog that {@link #install} must bring up to date before its map can be read. */
    public static boolean isOutdated(Connection home) throws SQLException {
        int version = version(home);
        return version > 0 && version < FORMAT_VERSION;
    }

    /** The format of home's catalog, or 0 if it has none. Fails if a later release wrote it, or if this is a node. */
    public static int version(Connection home) throws SQLException {
        Optional<Member> member = member(home);
        if (member.isPresent()) {
            require(member.get(), Node.HOME.id(), member.get().cluster());
        }
        return member.map(Member::formatVersion).orElse(0);
    }

    /** Empty if the database belongs to no cluster. */
    public static Optional<Member> member(Connection server) throws SQLException {
        try (Statement statement = server.createStatement()) {
            try (ResultSet found = statement.executeQuery("SELECT pg_catalog.to_regclass('shardfold.member')")) {
                if (!found.next() || found.getString(1) == null) {
                    return Optional.empty();
                }
            }
            try (ResultSet row =
                    statement.executeQuery("SELECT format_version, cluster_id, node_id FROM shardfold.member")) {
                return row.next()
                        ? Optional.of(new Member(row.getInt(1), UUID.fromString(row.getString(2)), row.getInt(3)))
                        : Optional.empty();
            }
        }
    }

    private static void migrate(Connection server, int nodeId, Optional<UUID> cluster) throws SQLException {
        TransactionOrSavepoint scope = TransactionOrSavepoint.of(server);
        try (Statement statement = server.createStatement()) {
            statement.setEscapeProcessing(false);
            statement.execute(scope.begin());
            try {
                String searchPath = Rows.text(server, "SHOW search_path");
                String role = Rows.text(server, "SHOW role");
                String standardStrings = Rows.text(server, "SHOW standard_conforming_strings");
                statement.execute("SELECT pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true)");
                statement.execute("SET LOCAL standard_conforming_strings = on");
                runMigrations(statement, nodeId, cluster);
                Rows.run(
                        server,
                        "SELECT set_config('role', ?, true), set_config('search_path', ?, true)",
                        role,
                        searchPath);
                Rows.run(
                        server,
                        "SELECT pg_catalog.set_config('standard_conforming_strings', ?, true)",
                        standardStrings);
                statement.execute(scope.keep());
            } catch (SQLException e) {
                throw scope.abandon(server, e);
            }
        }
    }

    private static void runMigrations(Statement statement, int nodeId, Optional<UUID> wanted) throws SQLException {
        Connection server = statement.getConnection();
        // Reading a table makes the session notice a catalog that was committed while it waited for the lock.
        statement.execute("SELECT pg_advisory_xact_lock(" + INSTALL_LOCK + "); SELECT FROM pg_namespace LIMIT 0");
        Optional<Member> member = member(server);
        UUID cluster = wanted.or(() -> member.map(Member::cluster)).orElseGet(UUID::randomUUID);
        if (member.isPresent()) {
            require(member.get(), nodeId, cluster);
            actAsOwner(server, member.get());
        } else {
            requireSameHash(server);
        }
        boolean home = nodeId == Node.HOME.id();
        for (int version = member.map(Member::formatVersion).orElse(0) + 1; version <= FORMAT_VERSION; version++) {
            for (String script : MIGRATIONS.get(version - 1)) {
                if (!script.startsWith(home ? "node-" : "home-")) {
                    statement.execute(
                            asOneStatement(SqlFile.read(Catalog.class, "v" + version + "/" + script + ".sql")));
                }
            }
            statement.execute("""
                    INSERT INTO shardfold.member (format_version, cluster_id, node_id) VALUES (%s, '%s', %s)
                    ON CONFLICT (only_row) DO UPDATE SET format_version = excluded.format_version""".formatted(version, cluster, nodeId));
            if (home) {
                statement.execute("""
                        INSERT INTO shardfold.catalog AS c (format_version, cluster_id) VALUES (%s, '%s')
                        ON CONFLICT (only_row)
                        DO UPDATE SET format_version = excluded.format_version, map_version = c.map_version + 1""".formatted(version, cluster));
            }
        }
    }

    /** What a migration adds must belong to the role that owns the rest, whoever happens to run it. */
    private static void actAsOwner(Connection server, Member member) throws SQLException {
        String owner =
                Rows.text(server, "SELECT pg_get_userbyid(nspowner) FROM pg_namespace WHERE nspname = 'shardfold'");
        if (!Rows.test(server, "SELECT pg_has_role(session_user, ?::name, 'MEMBER')", owner)) {
            throw failure(
                    "the Shardfold catalog has format %s, and only its owner can bring it to format %s"
                            .formatted(member.formatVersion(), FORMAT_VERSION),
                    "Connect once with this release as role %s. Running \"shardfold status\" is enough."
                            .formatted(Quote.name(owner)));
        }
        Rows.run(server, "SELECT set_config('role', ?, true)", owner);
    }

    /** The server then finds the statements itself. pgjdbc stops splitting a script at the first BEGIN ATOMIC. */
    private static String asOneStatement(String script) {
        return "DO " + Quote.literal("BEGIN EXECUTE " + Quote.literal(script) + "; END");
    }

    private static void require(Member member, int nodeId, UUID cluster) throws SQLException {
        if (member.formatVersion() > FORMAT_VERSION) {
            throw failure(
                    "the Shardfold catalog has format %s, and this driver knows formats up to %s"
                            .formatted(member.formatVersion(), FORMAT_VERSION),
                    "Use the release of Shardfold that last upgraded the cluster, or a later one.");
        }
        if (member.nodeId() != nodeId || !member.cluster().equals(cluster)) {
            throw failure(
                    "this database is already %s of Shardfold cluster %s"
                            .formatted(member.nodeId() == 0 ? "the home" : "node " + member.nodeId(), member.cluster()),
                    nodeId == 0 ? "Put the cluster's home database in the URL." : "Add an empty database as the node.");
        }
    }

    /** A big-endian server hashes text and UUIDs differently, and would disagree with the driver about buckets. */
    private static void requireSameHash(Connection server) throws SQLException {
        int bucket = Integer.parseInt(Rows.text(server, "SELECT hashtext('shardfold' COLLATE \"C\") & 4095"));
        if (bucket != KeyKind.TEXT.bucket("shardfold")) {
            throw failure("this server hashes text differently from the driver", "Use a little-endian server.");
        }
    }

    static SQLException failure(String reason, String hint) {
        return new SQLException(reason + "\n  Hint: " + hint, NOT_IN_PREREQUISITE_STATE);
    }
}
