package io.shardfold.internal.exec.rows;

import io.shardfold.internal.core.DriverProperty;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.Settings;
import io.shardfold.internal.session.StatementContext;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * What one statement may stage, and where. All statements of the JVM share some memory, and what does not fit goes to a
 * file. Several threads draw on it at once.
 */
public final class StagingBudget implements AutoCloseable {
    /** Staged text is held about three times over while it is sent on. */
    private static final long SHARED_BYTES = Runtime.getRuntime().maxMemory() / 24;

    /** Beyond this, a server reads chunks as fast as it does one parameter. */
    private static final long MOST_BYTES_OF_ONE = 16 << 20;

    private static final AtomicLong SHARED_IN_USE = new AtomicLong();

    private final StatementContext context;
    private final Settings settings;
    private final AtomicLong bytes = new AtomicLong();
    private final AtomicLong rows = new AtomicLong();
    private final AtomicLong inMemory = new AtomicLong();

    private @Nullable SpillFile file;
    private volatile boolean registered;

    private StagingBudget(StatementContext context) {
        this.context = context;
        this.settings = context.settings();
    }

    /** One that is closed when the statement ends, at the latest. */
    public static StagingBudget of(StatementContext context) {
        return new StagingBudget(context);
    }

    Settings settings() {
        return settings;
    }

    /** Counts rows that pass through the client against the limit that the user has set on bytes. */
    public void count(List<@Nullable String[]> passing) throws SQLException {
        take(0, passing.stream().mapToLong(TextChunk::bytesOf).sum());
    }

    /** Counts rows against the limits that the user has set. */
    void take(long moreRows, long moreBytes) throws SQLException {
        String hint = "Filter earlier, or join and group by the shard key; EXPLAIN shows what is staged.";
        if (bytes.addAndGet(moreBytes) > settings.maxStagedBytes()) {
            throw Errors.server(
                    "54000",
                    "the statement needs to move more than %d bytes between servers (%s)"
                            .formatted(settings.maxStagedBytes(), DriverProperty.MAX_STAGED_BYTES.key()),
                    hint);
        }
        if (rows.addAndGet(moreRows) > settings.maxStagedRows() && settings.maxStagedRows() > 0) {
            throw Errors.refusal(
                    "the statement needs to move more than %d rows between servers (%s)"
                            .formatted(settings.maxStagedRows(), DriverProperty.MAX_STAGED_ROWS.key()),
                    hint);
        }
    }

    void giveBack(long fewerRows, long fewerBytes) {
        rows.addAndGet(-fewerRows);
        bytes.addAndGet(-fewerBytes);
    }

    /** Keeps a chunk until the budget is closed. */
    KeptChunk keep(TextChunk chunk) throws SQLException {
        return mayHold(chunk.bytes()) ? () -> chunk : onDisk(chunk);
    }

    KeptChunk onDisk(TextChunk chunk) throws SQLException {
        checkNotCancelled();
        return file().write(chunk);
    }

    /** A cancel request stops only a server that is busy, and work on chunks is mostly the client's. */
    void checkNotCancelled() throws SQLException {
        context.checkNotInterrupted();
    }

    /** Whether so many more bytes may stay in memory. */
    boolean mayHold(long more) {
        if (inMemory.get() + more > MOST_BYTES_OF_ONE || SHARED_IN_USE.get() + more > SHARED_BYTES) {
            return false;
        }
        closeAtEnd();
        inMemory.addAndGet(more);
        SHARED_IN_USE.addAndGet(more);
        return true;
    }

    /** Only once it holds something, since stored code makes any number of budgets that never do. */
    private void closeAtEnd() {
        if (!registered) {
            synchronized (context) {
                if (!registered) {
                    context.closeAtEnd(this);
                    registered = true;
                }
            }
        }
    }

    private synchronized SpillFile file() throws SQLException {
        if (file == null) {
            closeAtEnd();
            file = new SpillFile();
        }
        return file;
    }

    @Override
    public synchronized void close() {
        SHARED_IN_USE.addAndGet(-inMemory.getAndSet(0));
        Failures.discard(file);
        file = null;
    }
}
