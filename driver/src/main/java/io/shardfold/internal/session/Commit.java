package io.shardfold.internal.session;

import io.shardfold.internal.cluster.Cluster;
import io.shardfold.internal.cluster.commit.TwoPhaseCommit;
import io.shardfold.internal.cluster.lease.MapChange;
import io.shardfold.internal.cluster.snapshot.Gate;
import io.shardfold.internal.connection.Access;
import io.shardfold.internal.connection.Activity;
import io.shardfold.internal.connection.Link;
import io.shardfold.internal.connection.Links;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.SqlAction;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.pg.Wire;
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
    /**
     * Whether a transaction has work that its commit may fail to keep. Beside its own writes, those are the remote
     * transactions of foreign tables, and the queries of cursors WITH HOLD, which run then. Few databases have a foreign
     * table, and only those pay for reading the locks.
     */
    private static final String HAS_WORK = """
            SELECT pg_catalog.pg_current_xact_id_if_assigned() IS NOT NULL
                OR EXISTS (SELECT FROM pg_catalog.pg_cursors WHERE is_holdable AND creation_time >= pg_catalog.now())
                OR EXISTS (SELECT FROM pg_catalog.pg_foreign_table) AND EXISTS (
                    SELECT FROM pg_catalog.pg_locks JOIN pg_catalog.pg_foreign_table ON ftrelid = relation
                    WHERE pid = pg_catalog.pg_backend_pid())""";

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
            if (participants.size() == 1
                    && change == null
                    && !participants.get(0).node().standby()) {
                commitAlone(participants.get(0));
            } else {
                commitWritersFirst(transaction, change);
            }
            committed = true;
        } finally {
            if (!committed) {
                rollBack(participants);
                clearGates(participants);
            }
            if (change != null) {
                activity.uninterrupted(change::finish);
            }
        }
    }

    private void commitWritersFirst(Transaction transaction, @Nullable MapChange change) throws SQLException {
        List<Link> writers = writers(transaction);
        SqlAction announce = change == null
                ? () -> {}
                : () -> change.announce(
                        transaction.participants.stream().map(Link::node).toList());
        if (writers.size() > 1) {
            new TwoPhaseCommit(cluster, links, writers, state.maySwitchRole()).run(announce);
        } else if (writers.size() == 1) {
            announce.run();
            commitAlone(writers.get(0));
        }
        if (writers.size() < transaction.participants.size()) {
            commitReaders(
                    transaction.participants.stream()
                            .filter(link -> !writers.contains(link) && !link.isIdle())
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
                && Rows.test(home.connection(), HAS_WORK)) {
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

    /**
     * A node that is lost after its rows were read takes nothing with it. Any other failure may have cost something
     * that no server shows beforehand, such as a notification.
     */
    private void commitReaders(List<Link> readers, boolean alreadyCommitted) throws SQLException {
        Map<Link, SQLException> failures = new LinkedHashMap<>();
        activity.withdrawing(() -> failures.putAll(
                cluster.parallel().attempt(readers, link -> link.connection().commit())));
        for (Map.Entry<Link, SQLException> failure : failures.entrySet()) {
            Link link = failure.getKey();
            if (link.isHome() || !link.isClosed()) {
                throw alreadyCommitted ? failedLate(link.node(), failure.getValue()) : failure.getValue();
            }
            Failures.tolerate("end a transaction on " + link.node(), failure.getValue());
        }
    }

    /** The cause's own state could make the application repeat what has committed. */
    private static SQLException failedLate(Node reader, SQLException cause) {
        SQLException error = Errors.server(
                Failures.UNKNOWN_OUTCOME,
                "the transaction's writes have committed, but its commit then failed on %s, where it seemed only to read: %s"
                        .formatted(reader, cause.getMessage()),
                "Do not run it again. What it did there, such as NOTIFY, may be lost.");
        error.initCause(cause);
        return error;
    }

    /** A wait at a gate that was cut short may have ended just as it got the turnstile. */
    private void clearGates(List<Link> participants) {
        List<Link> nodes = participants.stream()
                .filter(link -> participants.size() > 1 && !link.isHome() && !link.isClosed())
                .toList();
        activity.withdrawing(() -> cluster.parallel()
                .attempt(nodes, link -> Wire.send(link.connection(), Gate.CLEAR))
                .forEach((link, error) -> link.abort()));
    }

    /** Hanging up on a server rolls it back as well, so this cannot fail. */
    void rollBack(List<Link> participants) {
        List<Link> open = participants.stream()
                .filter(link -> !link.isClosed() && !link.isIdle())
                .toList();
        activity.withdrawing(() -> cluster.parallel()
                .attempt(open, link -> link.connection().rollback())
                .forEach((link, error) -> {
                    Failures.tolerate("roll back on " + link.node(), error);
                    link.abort();
                }));
    }
}
