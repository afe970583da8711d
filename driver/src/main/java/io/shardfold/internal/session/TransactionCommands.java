package io.shardfold.internal.session;

import io.shardfold.internal.connection.Endpoint;
import io.shardfold.internal.connection.Link;
import io.shardfold.internal.connection.Links;
import io.shardfold.internal.connection.settings.Modes;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.threads.Parallel;
import io.shardfold.internal.metadata.Quote;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Function;
import org.postgresql.PGProperty;

/**
 * The commands that shape an open transaction: savepoints, its modes and the timing of its constraints. Each runs on
 * the servers that have joined, and the transaction remembers it for those that will.
 */
final class TransactionCommands {
    private static final String WRITABLE = "shardfold_writable";
    private static final String SWEEP = "shardfold_sweep";

    /** A prime, so that in a loop of statements and savepoints the sweep does not always come at the same one. */
    private static final int SWEEP_EVERY = 61;

    private final Links links;
    private final Parallel parallel;
    private final SessionState state;
    private final MapView maps;
    private final Transactions transactions;
    private final boolean sweeps;

    TransactionCommands(
            Endpoint endpoint,
            Links links,
            Parallel parallel,
            SessionState state,
            MapView maps,
            Transactions transactions) {
        this.links = links;
        this.parallel = parallel;
        this.state = state;
        this.maps = maps;
        this.transactions = transactions;
        this.sweeps = endpoint.has(PGProperty.CLEANUP_SAVEPOINTS, "true");
    }

    /**
     * Does what {@code cleanupSavepoints} asks for. With {@code autosave}, pgjdbc sets a savepoint before all that it
     * sends, and each holds a lock until it is released. Renewing one of ours releases all that came after it.
     */
    void sweepAutosaves(Transaction transaction) throws SQLException {
        if (!sweeps || !links.savesEachStatement() || ++transaction.sinceSweep < SWEEP_EVERY) {
            return;
        }
        transaction.sinceSweep = 0;
        List<Transaction.SharedCommand> taken = transaction.commands;
        try {
            if (!taken.isEmpty()
                    && taken.get(taken.size() - 1) instanceof Transaction.Savepoint last
                    && last.name().equals(SWEEP)) {
                onParticipants(transaction, link -> "RELEASE " + SWEEP + "; SAVEPOINT " + SWEEP);
            } else {
                take(transaction, transaction.newSavepoint(SWEEP));
            }
        } catch (SQLException e) {
            transaction.halfDone = true;
            throw e;
        }
    }

    void savepoint(String name) throws SQLException {
        Transaction transaction = inBlock("SAVEPOINT");
        transactions.checkNotFailed();
        sweepAutosaves(transaction);
        if (maps.isPassThrough()) {
            transactions.joinHome(transaction);
        }
        take(transaction, transaction.newSavepoint(name));
    }

    void rollbackTo(String name) throws SQLException {
        Transaction transaction = inBlock("ROLLBACK TO SAVEPOINT");
        int savepoint = transaction.savepoint(name);
        transaction.participants.forEach(link -> link.setAttempt(null));
        onParticipants(transaction, link -> "ROLLBACK TO SAVEPOINT " + Quote.name(name));
        transaction.rewindTo(savepoint);
        state.unwound(false);
        maps.forgetOwn();
    }

    void release(String name) throws SQLException {
        Transaction transaction = inBlock("RELEASE SAVEPOINT");
        transactions.checkNotFailed();
        int savepoint = transaction.savepoint(name);
        onParticipants(transaction, link -> "RELEASE SAVEPOINT " + Quote.name(name));
        transaction.release(savepoint);
    }

    /** A commit across servers must write its decision, and only the end of a savepoint undoes READ ONLY. */
    void setModes(Transaction transaction, Modes modes, String sql) throws SQLException {
        if (transaction.started && modes.readOnly() && !transaction.modes.readOnly()) {
            Transaction.Savepoint writable = transaction.newSavepoint(WRITABLE);
            take(transaction, writable);
            transaction.beforeCommit = () -> {
                if (transaction.commands.contains(writable)) {
                    release(WRITABLE);
                }
            };
        }
        onParticipants(transaction, link -> sql);
        transaction.modes = modes;
    }

    void setConstraints(Transaction transaction, ConstraintTiming timing, StatementContext context)
            throws SQLException {
        if (!timing.names().isEmpty()) {
            transactions.joinHome(transaction);
        }
        take(transaction, timing.names().isEmpty() ? timing : timing.withoutStandIns(context.map()));
        if (!timing.deferred()) {
            try {
                transactions.checkConstraints(transaction, context);
            } catch (SQLException e) {
                // The checks have used up what they check, which autosave cannot bring back.
                transaction.halfDone = true;
                throw e;
            }
        }
    }

    private Transaction inBlock(String command) throws SQLException {
        Transaction transaction = transactions.needed();
        if (transaction == null) {
            throw Errors.server("25P01", command + " can only be used in transaction blocks");
        }
        return transaction;
    }

    private void take(Transaction transaction, Transaction.SharedCommand command) throws SQLException {
        if (!links.home().isIdle()) {
            transactions.joinHome(transaction);
        }
        onParticipants(transaction, link -> command.sqlFor(link.node()));
        transaction.commands.add(command);
    }

    private void onParticipants(Transaction transaction, Function<Link, String> sql) throws SQLException {
        links.markUsed(transaction.participants);
        parallel.forEach(transaction.participants, link -> {
            String release = link.attempt() == null ? "" : "RELEASE " + link.attempt() + "; ";
            link.setAttempt(null);
            links.warn(link.execute(release + sql.apply(link)));
        });
    }
}
