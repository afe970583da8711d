package io.shardfold.internal.exec.rows;

import io.shardfold.internal.core.DriverProperty;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Settings;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicLong;

/** How much one statement may stage. Several threads draw on it at once. */
public final class StagingBudget {

    private final Settings settings;
    private final long mostBytes;
    private final AtomicLong bytes = new AtomicLong();
    private final AtomicLong rows = new AtomicLong();

    public StagingBudget(Settings settings) {
        this.settings = settings;
        this.mostBytes = settings.mostBytesToHold();
    }

    void take(long moreRows, long moreBytes) throws SQLException {

        if (bytes.addAndGet(moreBytes) > mostBytes) {
            throw Errors.server(
                    "54000",
                    "the statement needs to move more than %d bytes between servers (%s)"
                            .formatted(mostBytes, DriverProperty.MAX_STAGED_BYTES.key()),
                    "Filter earlier, or join and group by the shard key; EXPLAIN shows what is staged. Or raise %s, and the heap to eight times that."
                            .formatted(DriverProperty.MAX_STAGED_BYTES.key()));
        }
        if (rows.addAndGet(moreRows) > settings.maxStagedRows() && settings.maxStagedRows() > 0) {
            throw Errors.refusal(
                    "the statement needs to move more than %d rows between servers (%s)"
                            .formatted(settings.maxStagedRows(), DriverProperty.MAX_STAGED_ROWS.key()),
                    "Filter earlier, or join and group by the shard key; EXPLAIN shows what is staged.");
        }
    }

    void giveBack(long fewerRows, long fewerBytes) {
        rows.addAndGet(-fewerRows);
        bytes.addAndGet(-fewerBytes);
    }
}
