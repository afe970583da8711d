package io.shardfold.internal.cluster.lease;

import io.shardfold.internal.connection.AdvisoryLock;
import io.shardfold.internal.connection.ServicePools;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.threads.Deadline;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Keeps all clients from starting transactions, for a limited time. Unlike {@link MapChange#holdClients} it belongs to no
 * transaction, and promises nothing: it only thins out the traffic. Any thread may use it.
 */
public final class ClientHold implements AutoCloseable {
    private static final Duration LONGEST = Duration.ofSeconds(8);

    /** Home ends the hold if we freeze. The lock is busy for longer than a moment only if clients are held already. */
    private static final String HOLD =
            """
            SET LOCAL lock_timeout = '100ms';
            SET LOCAL idle_in_transaction_session_timeout = %d;
            SELECT %s""".formatted(2 * LONGEST.toMillis(), AdvisoryLock.CLIENTS_HELD.call("pg_advisory_xact_lock"));

    private final ServicePools pools;
    private @Nullable Connection holder;
    private Deadline end = Deadline.in(Duration.ZERO);

    public ClientHold(ServicePools pools) {
        this.pools = pools;
    }

    /** Begins the hold, or lets it go on. It lasts until {@link #endIfDue} finds that this time has passed. */
    public synchronized void extend(Duration length) {
        end = Deadline.in(length.compareTo(LONGEST) < 0 ? length : LONGEST);
        try {
            if (holder == null) {
                holder = pools.borrow(Node.HOME);
                holder.setAutoCommit(false);
            }
            Rows.run(holder, HOLD);
            try (Connection aside = pools.borrow(Node.HOME)) {
                Rows.run(aside, "NOTIFY " + Lease.CHANNEL);
            }
        } catch (SQLException e) {
            Failures.tolerate("hold back new transactions", e);
            close();
        }
    }

    public synchronized void endIfDue() {
        if (end.hasPassed()) {
            close();
        }
    }

    /** The pool rolls the holder back. */
    @Override
    public synchronized void close() {
        Failures.discard(holder);
        holder = null;
    }
}
