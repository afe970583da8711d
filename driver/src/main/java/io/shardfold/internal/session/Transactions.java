package io.shardfold.internal.session;

import io.shardfold.internal.cluster.Cluster;
import io.shardfold.internal.cluster.lease.Lease;
import io.shardfold.internal.connection.Access;
import io.shardfold.internal.connection.Activity;
import io.shardfold.internal.connection.Endpoint;
import io.shardfold.internal.connection.Link;
import io.shardfold.internal.connection.Links;
import io.shardfold.internal.connection.settings.Modes;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.threads.Parallel;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGProperty;
import org.postgresql.util.PSQLException;
import org.postgresql.util.PSQLState;

/**
 * When a session's transactions begin and end, as JDBC and SQL define it, and how they fail.
 *
 * <p>A transaction begins on no server. Each joins when a statement first needs it.
 */
final class Transactions {
    /** An error makes PostgreSQL release the locks taken since the last savepoint, and it should here too. */
    static final String FAIL = "DO $$BEGIN RAISE 'the transaction has failed on another server'; END$$";

    private final Links links;
    private final Parallel parallel;
    private final Activity activity;
    private final SessionState state;
    private final MapView maps;
    private final Commit commit;
    private final boolean ignoresReadOnly;
    private final boolean readOnlyUnderAutoCommit;

    private boolean autoCommit = true;
    private boolean readOnly;
    private @Nullable Transaction current;

    Transactions(Endpoint endpoint, Cluster cluster, Links links, Activity activity, SessionState state, MapView maps) {
        this.links = links;
        this.parallel = cluster.parallel();
        this.activity = activity;
        this.state = state;
        this.maps = maps;
        this.commit = new Commit(cluster, links, activity, state);
        this.ignoresReadOnly = endpoint.has(PGProperty.READ_ONLY_MODE, "ignore");
        this.readOnlyUnderAutoCommit = endpoint.has(PGProperty.READ_ONLY_MODE, "always");
    }

    boolean autoCommit() {
        return autoCommit;
    }

    void setAutoCommit(boolean on, StatementContext context) throws SQLException {
        if (on && !autoCommit) {
            commit(context);
        }
        autoCommit = on;
    }

    void setIsolation(int level) throws SQLException {
        requireNoTransaction("isolation level");
        if (links.home().isClosed() && Modes.isLevel(level)) {
            // Home's next connection is given it with the rest.
            state.values(this::homeToAsk);
        }
        if (!links.home().isClosed() || !Modes.isLevel(level)) {
            homeToAsk().setTransactionIsolation(level);
        }
        state.isolationChanged(Modes.isolationOf(level));
    }

    private void requireNoTransaction(String property) throws SQLException {
        if (current != null
                && !autoCommit
                && current.participants.isEmpty()
                && current.commands.isEmpty()
                && current.failure == null) {
            // Only a statement that reached no server has asked for it, and pgjdbc would have sent no BEGIN.
            current = null;
        }
        if (current != null || !links.home().isIdle()) {
            throw new PSQLException(
                    "Cannot change transaction " + property + " in the middle of a transaction.",
                    PSQLState.ACTIVE_SQL_TRANSACTION);
        }
    }

    boolean readOnly() {
        return readOnly;
    }

    void setReadOnly(boolean on) throws SQLException {
        requireNoTransaction("read-only property");
        if (readOnlyUnderAutoCommit && on != readOnly) {
            Rows.run(describer(), "SET default_transaction_read_only = " + on);
            state.allChanged(false);
        }
        readOnly = on;
    }

    /** Whether pgjdbc would begin a transaction with BEGIN READ ONLY. */
    private boolean readOnlyHint() {
        return readOnly && !autoCommit && !ignoresReadOnly;
    }

    boolean inTransaction() {
        return current != null || !autoCommit;
    }

    /** The transaction that has begun, if any. */
    @Nullable
    Transaction current() {
        return current;
    }

    /** The transaction in which the next statement runs; null under autocommit. */
    @Nullable
    Transaction needed() throws SQLException {
        return current != null || autoCommit ? current : begin(false);
    }

    Transaction begin(boolean implicit) throws SQLException {
        Modes defaults = defaultModes();
        current = new Transaction(implicit, defaults, readOnlyHint());
        return current;
    }

    Modes defaultModes() throws SQLException {
        return state.defaultModes(this::homeToAsk);
    }

    /** The modes of the open transaction, or else the session's defaults. */
    Modes modes() throws SQLException {
        return current == null ? defaultModes() : current.modes;
    }

    /** Home, in the transaction only if it has joined already. */
    Connection describer() throws SQLException {
        return outsideTransaction(links.to(Node.HOME));
    }

    /** The same for a question that leaves nothing there. */
    Connection homeToAsk() throws SQLException {
        return outsideTransaction(links.homeToAsk());
    }

    private static Connection outsideTransaction(Link home) throws SQLException {
        if (!home.isEnlisted() && !home.isClosed() && !home.isAutoCommit() && home.isIdle()) {
            home.setAutoCommit(true);
        }
        return home.connection();
    }

    /** Between statements home has the session's own mode, since the application may use it for large objects. */
    void restoreHome() throws SQLException {
        Link home = links.home();
        if (!home.isEnlisted() && !home.isClosed() && links.homeLink().isKept()) {
            home.setAutoCommit(!inTransaction());
            home.setReadOnly(readOnlyHint());
        }
    }

    Link joinHome(Transaction transaction) throws SQLException {
        Link home = links.to(Node.HOME);
        if (!home.isEnlisted()) {
            transaction.catchUp(home);
        }
        return home;
    }

    /** The application may have used home behind our back. */
    private @Nullable Transaction withHome() throws SQLException {
        Link home = links.home();
        Transaction transaction = current;
        if (!home.isEnlisted() && !home.isIdle()) {
            transaction = transaction == null ? begin(false) : transaction;
            home.enlist();
            home.recordAccess(Access.READ);
            transaction.participants.add(home);
        }
        return transaction;
    }

    boolean hasFailed() {
        return current != null && current.hasFailed();
    }

    void checkNotFailed() throws SQLException {
        if (current != null && current.hasFailed()) {
            for (Link link : current.participants) {
                if (current.failure == null && link.isClosed()) {
                    throw Failures.naming(link.node(), Failures.connectionClosed());
                }
            }
            SQLException error = Errors.server(
                    "25P02", "current transaction is aborted, commands ignored until end of transaction block");
            error.initCause(current.failure);
            throw error;
        }
    }

    /** Puts every participant in the state that an error has put one of them in. */
    void fail(SQLException cause) {
        Transaction transaction = current;
        if (transaction != null && transaction.failure == null) {
            transaction.failure = cause;
            transaction.halfDone = false;
            List<Link> holding = transaction.participants.stream()
                    .filter(link -> link.attempt() != null || (!link.hasFailed() && !link.isIdle()))
                    .toList();
            activity.withdrawing(() -> parallel.attempt(holding, Transactions::failOn));
        }
    }

    /** Under a savepoint of {@link LockOrder}, an error would not release the locks from before it. */
    private static void failOn(Link link) throws SQLException {
        String attempt = link.attempt();
        link.setAttempt(null);
        link.execute(attempt == null ? FAIL : "ROLLBACK TO %1$s; RELEASE %1$s; %2$s".formatted(attempt, FAIL));
    }

    /** As in PostgreSQL, committing a failed transaction rolls it back. */
    void commit(StatementContext context) throws SQLException {
        Transaction transaction = withHome();
        if (transaction == null) {
            return;
        }
        try {
            if (!transaction.hasFailed()) {
                finishWork(transaction, context);
                links.markUsed(transaction.participants);
                commit.run(transaction);
                end(transaction);
            } else if (transaction.failure == null
                    && transaction.participants.stream().anyMatch(Link::isClosed)) {
                checkNotFailed();
            }
        } finally {
            if (current != null) {
                rollback();
            }
        }
    }

    private void finishWork(Transaction transaction, StatementContext context) throws SQLException {
        transaction.beforeCommit.run();
        transaction.committing = true;
        checkConstraints(transaction, context);
        if (transaction.schemaLease != null) {
            maps.checkSameNodes(transaction.schemaLease);
            joinHome(transaction).recordAccess(Access.WRITE);
        }
    }

    /** Runs the checks that the driver makes itself. They can write, so the rows must not have moved meanwhile. */
    void checkConstraints(Transaction transaction, StatementContext context) throws SQLException {
        if (!transaction.hasDeferredWork()) {
            return;
        }
        Lease planned = transaction.schemaLease == null ? maps.leaseToKeep(true) : maps.lease();
        transaction.fireDue(context);
        for (StatementContext.Work<?> check : List.copyOf(transaction.constraintChecks.values())) {
            check.run(context);
        }
        Lease now = maps.lease();
        if (now.version() != planned.version() && maps.usedFormerOwner(planned, now)) {
            throw MapCheck.outdated();
        }
    }

    void rollback() throws SQLException {
        Transaction transaction = withHome();
        if (transaction != null) {
            commit.rollBack(transaction.participants);
            end(transaction);
        }
    }

    /** Takes all servers out of a transaction that has done nothing yet but for the statement that is to be repeated. */
    void restart(Transaction transaction) {
        commit.rollBack(transaction.participants);
        transaction.startOver();
        maps.transactionEnded();
        state.unwound(true);
    }

    /** For a transaction that has ended on all its servers. */
    private void end(Transaction transaction) throws SQLException {
        current = null;
        transaction.participants.forEach(Link::leaveTransaction);
        state.unwound(true);
        maps.transactionEnded();
        restoreHome();
    }
}
