package io.shardfold.internal.cluster.commit;

import com.github.benmanes.caffeine.cache.Caffeine;
import io.shardfold.internal.connection.Activity;
import io.shardfold.internal.connection.Link;
import io.shardfold.internal.connection.ServicePools;
import io.shardfold.internal.metadata.Node;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Keeps a sequence from repeating, after a crash or a failover of home, a value that a row on a node holds.
 *
 * <p>PostgreSQL logs a sequence 32 values ahead, and any session draws those without logging. On one server the commit
 * of a row flushes that record too, but a commit on a node does not. So a value leaves home only when its record is
 * {@linkplain Durability durable}. Home names the record by a <em>mark</em>, and all sessions of a JVM share the marks
 * that are known to be durable, so that a record takes one flush however many values it covers.
 */
public final class SequenceLog {
    /** In the place of a mark, for a sequence that could not be read. */
    static final String UNKNOWN = "?";

    /** In the place of all marks, if home has no synchronous standby and has flushed its whole log. */
    private static final String FLUSHED = "flushed";

    /** A sequence that is set back gives its marks again. */
    private static final Duration MEMORY = Duration.ofSeconds(10);

    private final ServicePools pools;
    private final Set<String> durable = Collections.newSetFromMap(Caffeine.newBuilder()
            .expireAfterWrite(MEMORY)
            .executor(Runnable::run)
            .<String, Boolean>build()
            .asMap());

    private final ReentrantLock flushing = new ReentrantLock();
    private final AtomicLong flushesBegun = new AtomicLong();

    /** The number of the latest flush that succeeded. Guarded by {@link #flushing}. */
    private long latestFlush;

    public SequenceLog(ServicePools pools) {
        this.pools = pools;
    }

    /** @param report what {@code shardfold.sequence_marks} said on that link, after the values had been drawn */
    public void makeDurable(String report, Link home, Activity activity) throws SQLException {
        List<String> marks = List.of(report.split(" "));
        if (report.isEmpty() || report.equals(FLUSHED) || durable.containsAll(marks)) {
            return;
        }
        long tooEarly = flushesBegun.get();
        flushing.lock();
        try {
            if (!durable.containsAll(marks)) {
                activity.checkNotInterrupted();
                if (latestFlush <= tooEarly) {
                    flush();
                }
                // If the connection that drew is gone, the flush may have reached a home that has lost the record.
                home.execute("SELECT");
                remember(marks);
            }
        } finally {
            flushing.unlock();
        }
    }

    private void flush() throws SQLException {
        long number = flushesBegun.incrementAndGet();
        try (Connection service = pools.borrow(Node.HOME)) {
            Durability.flush(Node.HOME, service);
        }
        latestFlush = number;
    }

    private void remember(List<String> marks) {
        marks.stream().filter(mark -> !mark.equals(UNKNOWN)).forEach(durable::add);
    }

    /** For when a sequence may have been set back. */
    public void forget() {
        durable.clear();
    }
}
