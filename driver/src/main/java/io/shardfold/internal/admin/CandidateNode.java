package io.shardfold.internal.admin;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.Catalog;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/** A database that is about to serve as a node, and the checks that it must pass. */
final class CandidateNode {
    /** With a second key, an advisory lock that marks a database in this transaction. It spells "node". */
    private static final int MARK = 0x6e6f6465;

    private static final int MARK_HOME = 0;
    private static final int MARK_NEW_NODE = 1;

    /** Columns come and go between versions, so they are read by name from JSON. */
    private static final String FACTS = """
            SELECT current_setting('server_version_num')::int / 10000, pg_encoding_to_char(encoding),
                   concat_ws(', ', 'LC_COLLATE ' || replace(lower(datcollate), '-', ''),
                             'LC_CTYPE ' || replace(lower(datctype), '-', ''),
                             'locale ' || coalesce(j ->> 'datlocale', j ->> 'daticulocale'),
                             'provider ' || nullif(j ->> 'datlocprovider', 'c'), 'rules ' || (j ->> 'daticurules')),
                   current_setting('max_prepared_transactions')::int > 0, pg_is_in_recovery()
            FROM pg_database d, to_jsonb(d) j WHERE datname = current_database()
            """;
    /** ICU has hundreds of predefined collations. The root's version and one language's stand for all. */
    private static final String NAMED_COLLATIONS = """
            SELECT pg_catalog.format('collation %I', collname), pg_catalog.pg_collation_actual_version(oid)
            FROM pg_catalog.pg_collation
            WHERE collencoding IN (-1, pg_catalog.pg_char_to_encoding(pg_catalog.getdatabaseencoding()))
                AND (collprovider = 'c' OR collname IN ('und-x-icu', 'es-x-icu') OR oid >= 16384)""";
    /** From PostgreSQL 15 on. */
    private static final String DEFAULT_COLLATION = """
            SELECT 'the default collation', pg_catalog.pg_database_collation_actual_version(oid)
            FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database()
            UNION ALL
            SELECT 'the collation that its indexes were built with', datcollversion
            FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database() AND datcollversion IS NOT NULL""";

    private record Facts(int version, String encoding, String collation, boolean prepares, boolean standby) {}

    private record CollationVersion(String of, String version) {}

    private final Node node;
    private final Connection home;
    private final Connection server;

    CandidateNode(Node node, Connection home, Connection server) {
        this.node = node;
        this.home = home;
        this.server = server;
    }

    /** Keeps a later call in this transaction from adding the database again under another name. */
    static void markAsNode(Connection node) throws SQLException {
        Rows.run(node, "SELECT pg_advisory_xact_lock(?, ?)", MARK, MARK_NEW_NODE);
    }

    /** It must compare and sort text as home does, and be able to take part in an atomic commit. */
    void requireCompatible() throws SQLException {
        Facts ours = Rows.records(home, FACTS, Facts.class).get(0);
        Facts its = Rows.records(server, FACTS, Facts.class).get(0);
        if (its.version() < ours.version()) {
            throw unfit(
                    "runs PostgreSQL %d, and home runs %d".formatted(its.version(), ours.version()),
                    "Use a server of home's version or a later one.");
        }
        if (its.standby()) {
            throw unfit("is a standby", "Promote it, or give the address of its primary.");
        }
        if (!its.encoding().equals(ours.encoding())) {
            throw unfit(
                    "has encoding %s, and home has %s".formatted(its.encoding(), ours.encoding()),
                    "Create the database with home's encoding.");
        }
        if (!its.collation().equals(ours.collation())) {
            throw unfit(
                    "has collation (%s), and home has (%s)".formatted(its.collation(), ours.collation()),
                    "Create the database with home's locale.");
        }
        Optional<String> versions = collationDifference(home, server);
        if (versions.isPresent()) {
            throw unfit(
                    versions.get(),
                    "Use a server with the same versions of libc and ICU as home. After changing them, rebuild its indexes and refresh the collation versions.");
        }
        if (!its.prepares()) {
            throw unfit(
                    "has max_prepared_transactions = 0",
                    "Set max_prepared_transactions to at least max_connections, and restart that server.");
        }
    }

    /**
     * It must belong to no cluster. An address proves nothing, as a database has many, and what this transaction has
     * written is not visible yet. So the transaction's own databases are recognized by the locks that it holds.
     *
     * @return whether it is a node that was removed from this cluster, and still has its tables
     */
    boolean requireUnused() throws SQLException {
        Rows.run(home, "SELECT pg_advisory_xact_lock(?, ?)", MARK, MARK_HOME);
        if (isMarked(MARK_HOME)) {
            throw taken("is the home database", "Give another database. It may be on the same server.");
        }
        if (isMarked(MARK_NEW_NODE)) {
            throw taken("is already a node", "The view shardfold.nodes lists them.");
        }
        Optional<Catalog.Member> member = Catalog.member(server);
        if (member.isEmpty()) {
            requireNoTablesOfOurs();
            return false;
        }
        int id = member.get().nodeId();
        if (!member.get().cluster().equals(node.cluster()) || servesAnotherHome(server, node)) {
            throw taken("belongs to another cluster, or to another copy of this one", "Give an empty database.");
        }
        if (id == Node.HOME.id() || Node.all(home).stream().anyMatch(other -> other.id() == id)) {
            throw taken(
                    "is already " + (id == Node.HOME.id() ? "home" : "node " + id),
                    "To give a node a new address, call shardfold_update_node.");
        }
        return true;
    }

    /** It must be the node itself, or a copy of it. Any other database would answer for rows that it lacks. */
    void requireSameNode() throws SQLException {
        if (Catalog.member(server)
                .filter(member -> member.cluster().equals(node.cluster()) && member.nodeId() == node.id())
                .isEmpty()) {
            throw unfit(
                    "is not node %d of this cluster".formatted(node.id()),
                    "Give the address of that node, or of a promoted standby or a restored copy of it.");
        }
    }

    static boolean servesAnotherHome(Connection server, Node node) throws SQLException {
        return !Catalog.homeOf(server).orElse(node.home()).equals(node.home());
    }

    private void requireNoTablesOfOurs() throws SQLException {
        List<String> ours = Rows.texts(home, "SELECT format('%I.%I', table_schema, table_name) FROM shardfold.tables");
        List<String> both =
                Rows.texts(server, "SELECT name FROM unnest(?) name WHERE to_regclass(name) IS NOT NULL", (Object)
                        ours.toArray(String[]::new));
        if (!both.isEmpty()) {
            throw unfit("already has a table " + both.get(0), "Give an empty database.");
        }
    }

    private boolean isMarked(int mark) throws SQLException {
        return !Rows.test(server, "SELECT pg_try_advisory_xact_lock(?, ?)", MARK, mark);
    }

    private SQLException unfit(String problem, String hint) {
        return Errors.server("55000", address() + " " + problem, hint);
    }

    private SQLException taken(String problem, String hint) {
        return Errors.server("42710", address() + " " + problem, hint);
    }

    private String address() {
        return node.address() + "/" + node.database();
    }

    /** Describes a collation that both servers have in different versions, which can order and equate texts differently. */
    static Optional<String> collationDifference(Connection home, Connection server) throws SQLException {
        List<CollationVersion> ours = collations(home);
        return collations(server).stream()
                .flatMap(its -> ours.stream()
                        .filter(our -> our.of().equals(its.of()) && !our.equals(its))
                        .map(our -> "has version %s of %s, and home has version %s"
                                .formatted(its.version(), its.of(), our.version())))
                .findFirst();
    }

    private static List<CollationVersion> collations(Connection server) throws SQLException {
        String all = server.getMetaData().getDatabaseMajorVersion() < 15
                ? NAMED_COLLATIONS
                : DEFAULT_COLLATION + " UNION ALL " + NAMED_COLLATIONS;
        return Rows.records(
                server,
                "SELECT name, coalesce(version, 'none') FROM (%s) c (name, version)".formatted(all),
                CollationVersion.class);
    }
}
