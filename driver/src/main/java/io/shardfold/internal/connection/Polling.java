package io.shardfold.internal.connection;

import java.io.IOException;
import java.io.InputStream;
import java.util.function.LongSupplier;

/**
 * Waits for the answers of one server, without sleeping if they have been quick.
 *
 * <p>Waking a thread takes several microseconds, which is a sixth of a round trip to a nearby server. Polling saves
 * that, but occupies the core, so quick answers must earn it, and a poll in vain uses up many of them. A connection
 * whose answers are never quick never polls.
 */
final class Polling {
    static final long QUICK_NANOS = 100_000;
    static final int QUICK_ANSWERS_TO_START = 8;
    static final int QUICK_ANSWERS_PER_MISS = 64;

    /** Outlasts two misses in a row, as when the server is briefly off its core. */
    private static final int MOST_CREDIT = 2 * QUICK_ANSWERS_PER_MISS;

    private final LongSupplier clock;
    private int credit = -QUICK_ANSWERS_TO_START;

    Polling(LongSupplier clock) {
        this.clock = clock;
    }

    /** Reads the first bytes of the answer to a request that has just been sent. */
    int readAnswer(InputStream in, byte[] bytes, int offset, int length) throws IOException {
        long start = clock.getAsLong();
        if (credit >= 0) {
            credit = arrives(in, start) ? Math.min(credit + 1, MOST_CREDIT) : credit - QUICK_ANSWERS_PER_MISS;
            return in.read(bytes, offset, length);
        }
        int count = in.read(bytes, offset, length);
        if (isQuick(start)) {
            credit++;
        }
        return count;
    }

    /** It does not yield: on a busy machine, that would give the core away for a whole time slice. */
    private boolean arrives(InputStream in, long start) throws IOException {
        while (in.available() == 0) {
            if (!isQuick(start)) {
                return false;
            }
            Thread.onSpinWait();
        }
        return true;
    }

    private boolean isQuick(long start) {
        return clock.getAsLong() - start < QUICK_NANOS;
    }
}
