package io.shardfold.harness;

import java.time.Duration;
import java.util.concurrent.Callable;

/** Waits for something that another thread or process will bring about. */
public final class Await {
    private static final Duration LIMIT = Duration.ofSeconds(60);

    private Await() {}

    public static void until(String what, Callable<Boolean> condition) {
        until(what, LIMIT, condition);
    }

    /** Polls the condition, and fails the test at the limit. An exception counts as "not yet". */
    public static void until(String what, Duration limit, Callable<Boolean> condition) {
        long start = System.nanoTime();
        Exception last = null;
        for (long pause = 2; System.nanoTime() - start < limit.toNanos(); pause = Math.min(2 * pause, 100)) {
            try {
                if (condition.call()) {
                    return;
                }
            } catch (Exception e) {
                last = e;
            }
            try {
                Thread.sleep(pause);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new AssertionError("interrupted while waiting until " + what, e);
            }
        }
        throw new AssertionError("waited " + limit.toSeconds() + " s in vain until " + what, last);
    }
}
