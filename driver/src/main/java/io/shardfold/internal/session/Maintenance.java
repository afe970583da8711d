package io.shardfold.internal.session;

import io.shardfold.internal.cluster.commit.ProvisionalClaims;
import io.shardfold.internal.cluster.lease.MapChange;
import io.shardfold.internal.connection.Access;
import io.shardfold.internal.connection.settings.Modes;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.SqlAction;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.metadata.Node;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a statement needs that changes the cluster itself: its schema, its nodes, or where its rows are. */
public final class Maintenance {
    private final StatementContext context;
    private final Session session;
    private final AtomicWork atomic;

    Maintenance(StatementContext context, AtomicWork atomic) {
        this.context = context;
        this.session = context.session;
        this.atomic = atomic;
    }

    /**
     * Like {@link StatementContext#atomically}, for work on the cluster itself, which takes its locks and then reads the map. It is
     * never repeated, and under autocommit it runs under READ COMMITTED whatever the session's default.
     */
    public <T extends @Nullable Object> T run(SqlWork<T> work) throws SQLException {
        context.check.waive();
        return atomic.run(Modes.READ_COMMITTED, work);
    }

    /** The same for work that locks tables, which is repeated as {@link #givingWay} says. */
    public <T extends @Nullable Object> T change(SqlWork<T> work) throws SQLException {
        return run(() -> GivingWay.run(session, work));
    }

    /**
     * Like {@link StatementContext#atomically}, for work that locks whole tables. Rather than deadlock with another
     * transaction, it is undone and run again.
     */
    public <T extends @Nullable Object> T givingWay(SqlWork<T> work) throws SQLException {
        return context.atomically(() -> GivingWay.run(session, work));
    }

    /** {@link #run} for work without a result. */
    public void perform(SqlAction action) throws SQLException {
        run(action.asWork());
    }

    /**
     * Like {@link StatementContext#onEach}, for commands such as VACUUM, which read no rows for the caller and may not be allowed in a
     * transaction. They get none unless one is open, and are not run again if the map changes meanwhile.
     */
    public <T extends @Nullable Object> List<T> upkeep(List<Node> nodes, NodeWork<T> work) throws SQLException {
        context.check.waive();
        return context.onEach(nodes, Access.WRITE, work);
    }

    /** Runs brief work at a moment when no commit across servers is under way. All nodes must be up. */
    public <T extends @Nullable Object> T betweenCommits(SqlWork<T> work) throws SQLException {
        return session.cluster.barrier().around(context.map().nodes(), session.activity, down -> {
            if (!down.isEmpty()) {
                throw down.values().iterator().next();
            }
            return work.run();
        });
    }

    /** Like {@link StatementContext#use}, for a database that this transaction makes a node. */
    public Connection useJoining(Node node) throws SQLException {
        // An attempt that gave way has left its connection in the transaction.
        if (session.links.nodes().stream()
                .noneMatch(link -> link.isEnlisted() && link.node().equals(node))) {
            session.links.toJoining(node);
        }
        return context.use(node, Access.WRITE);
    }

    /** From now on {@link StatementContext#map} shows the transaction's changes, and its commit gives them to every client. */
    public void schemaChanged() throws SQLException {
        session.state.changed(session.transactions.inTransaction());
        Transaction transaction = session.transactions.needed();
        if (transaction == null) {
            SqlAction inTransaction = this::schemaChanged;
            atomic.run(Modes.READ_COMMITTED, inTransaction.asWork());
            return;
        }
        if (transaction.schemaLease == null) {
            transaction.schemaLease = session.maps.lease();
        }
        context.use(Node.HOME, Access.WRITE);
        session.maps.schemaChanged();
    }

    /** Tells other clients that the map may change, so that until then they run statements in a way that can be undone. */
    public void warnClients() throws SQLException {
        context.use(Node.HOME, Access.WRITE);
        new MapChange(session.links.home(), session.cluster.pools()).warnClients();
    }

    /**
     * Until this transaction ends, other clients start none, while those that are open run on. It returns once their
     * statements that could not be run again have ended, and fails with 55P03 if that takes too long.
     */
    public void holdClients(Duration patience) throws SQLException {
        context.use(Node.HOME, Access.WRITE);
        new MapChange(session.links.home(), session.cluster.pools()).holdClients(patience);
    }

    /** Closes the provisional claims whose transactions have ended, if all nodes answer. */
    public void sweepClaims() {
        try {
            new ProvisionalClaims(session.cluster.pools(), session.cluster.parallel()).sweep(Duration.ZERO);
        } catch (SQLException e) {
            Failures.tolerate("close provisional claims", e);
        }
    }

    /** Like {@link #holdClients}, but only statements that could not be run again have to wait. */
    public void warnOfMove(Duration patience) throws SQLException {
        context.use(Node.HOME, Access.WRITE);
        new MapChange(session.links.home(), session.cluster.pools()).warnOfMove(patience);
    }
}
