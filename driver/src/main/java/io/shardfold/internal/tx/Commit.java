package io.shardfold.internal.tx;

import io.shardfold.internal.core.SqlAction;
import io.shardfold.internal.metadata.Rows;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Ends a transaction on all its servers, in the cheapest way that is atomic.
 *
 * <p>Servers that only read go last. They may hold locks, an advisory lock on home say, that must outlast the writes.
 */
final class Commit {
    private static final String HAS_WRITTEN = "SELECT pg_catalog.pg_current_xact_id_if_assigned() IS NOT NULL";

    private final Cluster cluster;
    private final Links links;
    private final Activity activity;
    private final SessionState state;

    Commit(Cluster cluster, Links links, Activity activity, SessionState state) {
        this.cluster = cluster;
        this.links = links;
        this.activity = activity;
        this.state = state;
    }

    /** Whatever happens, no server is left in the transaction. */
    void run(Transaction transaction) throws SQLException {
        List<Link> participants = transaction.participants;
        MapChange change = transaction.schemaLease == null ? null : new MapChange(links.home(), cluster.pools());
        boolean committed = false;
        try {
            if (participants.size() == 1 && change == null) {
                commitAlone(participants.get(0));
            } else {
                commitWritersFirst(transaction, change);
            }
            committed = true;
        } finally {
            if (!committed) {
                rollBack(participants);
            }
            if (change != null) {
                activity.uninterrupted(change::finish);
            }
        }
    }

    private void commitWritersFirst(Transaction transaction, @Nullable MapChange change) throws SQLException {
        List<Link> writers = writers(transaction);
        SqlAction announce = change == null ? () -> {} : change::announce;
        if (writers.size() > 1) {
            new TwoPhaseCommit(cluster, links, activity, writers, state.maySwitchRole()).run(announce);
        } else if (writers.size() == 1) {
            announce.run();
            commitAlone(writers.get(0));
        }
        if (writers.size() < transaction.participants.size()) {
            commitReaders(
                    transaction.participants.stream()
                            .filter(link -> !writers.contains(link))
                            .toList(),
                    !writers.isEmpty());
        }
    }

    private List<Link> writers(Transaction transaction) throws SQLException {
        List<Link> writers = new ArrayList<>();
        if (transaction.neverWrites) {
            return writers;
        }
        for (Link link : transaction.participants) {
            if (link.access() == Access.WRITE && !link.isIdle()) {
                writers.add(link);
            }
        }
        // Statements for home are not parsed, so only home knows. Asking is cheaper than preparing.
        Link home = links.home();
        if (!writers.isEmpty()
                && home.access() == Access.READ
                && !home.isIdle()
                && Rows.test(home.connection(), HAS_WRITTEN)) {
            writers.add(home);
        }
        return writers;
    }

    private void commitAlone(Link link) throws SQLException {
        try {
            link.connection().commit();
        } catch (SQLException e) {
            boolean unknown = !link.isHome() && link.access() == Access.WRITE && link.isClosed();
            throw unknown ? TwoPhaseCommit.unknownOutcome(link.node(), e) : e;
        }
        if (!link.isHome()) {
            // Deferred triggers raise their notices at the commit, where pgjdbc gives them to the connection.
            links.warn(link.connection().getWarnings());
            link.connection().clearWarnings();
        }
    }

    /** A node that is lost after its rows were read takes nothing with it, but home may have written unasked. */
    private void commitReaders(List<Link> readers, boolean alreadyCommitted) throws SQLException {
        Map<Link, SQLException> failures = new LinkedHashMap<>();
        activity.uninterrupted(() -> failures.putAll(
                cluster.parallel().attempt(readers, link -> link.connection().commit())));
        for (Map.Entry<Link, SQLException> failure : failures.entrySet()) {
            Link link = failure.getKey();
            if (!alreadyCommitted && (link.isHome() || !link.isClosed())) {
                throw failure.getValue();
            }
            Failures.tolerate("end a transaction on " + link.node(), failure.getValue());
        }
    }

    /** Hanging up on a server rolls it back as well, so this cannot fail. */
    void rollBack(List<Link> participants) {
        List<Link> open = participants.stream()
                .filter(link -> !link.isClosed() && !link.isIdle())
                .toList();
        activity.uninterrupted(() -> cluster.parallel()
                .attempt(open, link -> link.connection().rollback())
                .forEach((link, error) -> {
                    Failures.tolerate("roll back on " + link.node(), error);
                    link.abort();
                }));
    }
}
