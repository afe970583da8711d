package io.shardfold.internal.cluster.commit;

import io.shardfold.internal.connection.ServicePools;
import io.shardfold.internal.connection.SessionNames;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.threads.Parallel;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/**
 * Finishes the commits that their owners could not, and forgets the decisions that nobody needs any more. Every client
 * runs it, for the transactions of the roles that it can act as.
 *
 * <p>When it steps in is a matter of courtesy, never of safety. It records "abort" on the decider unless a decision is
 * there, and obeys the row that it then finds. The owner records "commit" under the same key, so only one of them wins.
 */
public final class Recovery {
    /** How long an owner that is connected, but does nothing, may keep others waiting. */
    private static final String PATIENCE = "interval '5 s'";

    private static final String ALREADY_FINISHED = "42704";

    /** An owner that has connected anew has given up what it prepared before, and may be waiting for its locks. */
    private static final String PREPARED = """
            SELECT gid, owner, prepared, (
                SELECT min(session) FROM (%s) tags LEFT JOIN pg_stat_activity USING (pid)
                WHERE tag::text = split_part(gid, ':', 4) AND (backend_start > prepared) IS NOT TRUE) AS session
            FROM pg_prepared_xacts
            WHERE database = current_database() AND gid LIKE 'shardfold:%%'""".formatted(SessionNames.QUERY);

    private static final String STRANDED = """
            SELECT gid, owner, session, extract(epoch FROM now() - prepared) FROM (%s) prepared
            WHERE pg_has_role(session_user, owner, 'MEMBER') AND (session IS NULL OR prepared < now() - %s)""".formatted(PREPARED, PATIENCE);

    private static final String ABANDONED_JOINS = """
            SELECT gid, owner, session, extract(epoch FROM now() - prepared) FROM (%s) prepared
            WHERE session IS NULL AND to_regnamespace('shardfold') IS NULL""".formatted(PREPARED);

    private static final String IS_ACTIVE_SINCE = """
            SELECT EXISTS (
                SELECT FROM pg_stat_activity
                WHERE state = 'active' AND extract(epoch FROM now() - xact_start) > ?
                    AND (pid = ? OR pid IN (SELECT pid FROM (%s) tag WHERE session = ?)))""".formatted(SessionNames.QUERY);

    private static final String COMMITTED = """
            SELECT array_agg(serial) AS serials
            FROM (SELECT serial FROM shardfold.decision WHERE committed AND owner = session_user LIMIT 100000) batch
            HAVING count(*) > 0""";

    private static final String IS_DECIDED =
            "SELECT EXISTS (SELECT FROM shardfold.decision WHERE serial = ? AND committed)";

    /** {@code session} is the id of its owner, or 0 if that is no longer connected. */
    private record Stranded(String name, GlobalId id, String owner, int session, double secondsOld) {}

    private final ServicePools pools;
    private final Parallel parallel;

    public Recovery(ServicePools pools, Parallel parallel) {
        this.pools = pools;
        this.parallel = parallel;
    }

    public void run() throws SQLException {
        List<Node> nodes = readNodes();
        pools.keepOnly(nodes);
        List<Node> servers = Stream.concat(Stream.of(Node.HOME), nodes.stream()).toList();
        Map<Node, SQLException> failures = parallel.attempt(nodes, node -> finishStranded(node, servers));
        failures.forEach((node, error) -> Failures.tolerate("recover transactions on " + node, error));
        parallel.attempt(List.copyOf(failures.keySet()), this::finishCommitted);
        if (failures.isEmpty()) {
            forgetFinished(servers);
        }
    }

    /** Without home. The transactions that home decides must wait for it, and no decision is forgotten. */
    public void runAmong(List<Node> nodes) {
        parallel.attempt(nodes, node -> finishStranded(node, nodes))
                .forEach((node, error) -> Failures.tolerate("recover transactions on " + node, error));
    }

    private List<Node> readNodes() throws SQLException {
        return pools.with(Node.HOME, Node::all);
    }

    private void finishStranded(Node node, List<Node> servers) throws SQLException {
        for (Stranded stranded : pools.with(node, connection -> stranded(connection, STRANDED))) {
            try {
                Optional<Node> decider = servers.stream()
                        .filter(server -> server.id() == stranded.id().decider())
                        .findAny();
                if (decider.isPresent() && !(stranded.session() != 0 && isStillCommitting(stranded, servers))) {
                    boolean committed =
                            pools.with(decider.get(), connection -> settle(decider.get(), connection, stranded));
                    try (Connection connection = pools.borrow(node)) {
                        finish(connection, stranded, committed);
                    }
                }
            } catch (SQLException e) {
                // Its decider is down, or another client was faster. Neither concerns the next transaction.
                Failures.tolerate("finish " + stranded.name(), e);
            }
        }
    }

    /**
     * A node cannot show who it is while the transaction that adds it is only prepared there. Whoever answers, it is safe
     * to commit what home has decided to commit.
     */
    private void finishCommitted(Node node) throws SQLException {
        try (Connection connection = pools.connectUnverified(node)) {
            for (Stranded stranded : stranded(connection, STRANDED)) {
                if (pools.with(
                        Node.HOME,
                        home -> Rows.test(home, IS_DECIDED, stranded.id().serial())
                                && settle(Node.HOME, home, stranded))) {
                    finish(connection, stranded, true);
                }
            }
        }
    }

    private static List<Stranded> stranded(Connection node, String query) throws SQLException {
        List<Optional<Stranded>> found = Rows.query(node, query, row -> {
            String name = row.getString(1);
            String owner = row.getString(2);
            int session = row.getInt(3);
            double secondsOld = row.getDouble(4);
            return GlobalId.parse(name).map(id -> new Stranded(name, id, owner, session, secondsOld));
        });
        return found.stream().flatMap(Optional::stream).toList();
    }

    /**
     * One participant may check deferred constraints for minutes after another has prepared. But a session that is busy
     * with a later transaction has given this one up, and may even be waiting for its locks.
     */
    private boolean isStillCommitting(Stranded stranded, List<Node> servers) {
        int session = stranded.session();
        double seconds = stranded.secondsOld();
        Set<Node> working = ConcurrentHashMap.newKeySet();
        parallel.attempt(servers, server -> {
            if (pools.with(
                    server,
                    connection ->
                            Rows.test(connection, IS_ACTIVE_SINCE, seconds, server.isHome() ? session : 0, session))) {
                working.add(server);
            }
        });
        return !working.isEmpty();
    }

    /**
     * Whether the transaction has committed. If it has not, it now never will. Whoever wrote the row may have given up
     * waiting for a standby, so we wait again.
     */
    private static boolean settle(Node decider, Connection connection, Stranded stranded) throws SQLException {
        boolean committed = Rows.test(
                connection, "SELECT shardfold.settle(?, ?)", stranded.id().serial(), stranded.owner());
        Durability.flush(decider, connection);
        return committed;
    }

    private static void finish(Connection connection, Stranded stranded, boolean commit) throws SQLException {
        Rows.run(connection, "SET ROLE " + Quote.name(stranded.owner()));
        try {
            Rows.run(connection, (commit ? "COMMIT" : "ROLLBACK") + " PREPARED " + Quote.literal(stranded.name()));
        } finally {
            Rows.run(connection, "SET ROLE NONE");
        }
    }

    /**
     * A decision to abort stays, because its owner may yet wake up. A decision to commit goes once nothing is prepared
     * under it, and the order of the steps matters:
     *
     * <ol>
     *   <li>Read the decisions. Each was made after all its participants had prepared, so step 3 misses none of them.
     *   <li>Read the nodes afresh, since one of those transactions may have added a node.
     *   <li>Read what is prepared on all of them. If one does not answer, forget nothing.
     *   <li>Flush each, so that no failover brings back as prepared what it has committed.
     * </ol>
     */
    private void forgetFinished(List<Node> servers) throws SQLException {
        Map<Node, List<String>> decisions = new ConcurrentHashMap<>();
        parallel.forEach(servers, server -> pools.with(
                        server, connection -> Rows.query(connection, COMMITTED, row -> Rows.strings(row, "serials")))
                .forEach(serials -> decisions.put(server, serials)));
        if (decisions.isEmpty()) {
            return;
        }
        Set<String> needed = ConcurrentHashMap.newKeySet();
        parallel.forEach(readNodes(), node -> {
            try (Connection connection = pools.borrow(node)) {
                Rows.query(connection, PREPARED, row -> row.getString(1))
                        .forEach(name -> GlobalId.parse(name).ifPresent(id -> needed.add(id.serial())));
                Durability.flush(node, connection);
            }
        });
        for (Map.Entry<Node, List<String>> entry : decisions.entrySet()) {
            Object finished = entry.getValue().stream()
                    .filter(serial -> !needed.contains(serial))
                    .toArray(String[]::new);
            try (Connection connection = pools.borrow(entry.getKey())) {
                Rows.run(connection, "SELECT shardfold.forget_decisions(?)", finished);
            }
        }
    }

    /**
     * A client that died while adding a node may have left its work prepared there. Unless home committed, no cluster
     * lists that database, so no recovery visits it, and the next attempt to add it would wait for those locks for ever.
     * If home did commit, this is a node under another address. So home decides here too.
     */
    public static void clearAbandonedJoin(Connection node, ServicePools pools) throws SQLException {
        for (Stranded join : stranded(node, ABANDONED_JOINS)) {
            // The first node is added in the transaction that installs the catalog.
            boolean committed = pools.with(
                    Node.HOME,
                    home -> Rows.test(home, "SELECT to_regnamespace('shardfold') IS NOT NULL")
                            && settle(Node.HOME, home, join));
            try {
                finish(node, join, committed);
            } catch (SQLException e) {
                if (!Failures.is(e, ALREADY_FINISHED)) {
                    throw e;
                }
            }
        }
    }
}
