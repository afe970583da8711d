package io.shardfold.internal.exec;

import com.github.benmanes.caffeine.cache.Caffeine;
import io.shardfold.internal.plan.Plan;
import java.util.Map;

/** The steps that have proved slow, for as long as their plans are cached. */
final class SlowSteps {
    /** Beside this, a few more round trips for planning hardly count. */
    private static final long SLOW_NANOS = 20_000_000;

    /** The first run may be slow only because it opens connections. */
    private static final int SLOW_RUNS = 2;

    private final Map<Plan, Integer> slowRuns = Caffeine.newBuilder()
            .weakKeys()
            .executor(Runnable::run)
            .<Plan, Integer>build()
            .asMap();

    void took(Plan step, long nanos) {
        if (nanos >= SLOW_NANOS && !contains(step)) {
            slowRuns.merge(step, 1, Integer::sum);
        }
    }

    boolean contains(Plan step) {
        return slowRuns.getOrDefault(step, 0) >= SLOW_RUNS;
    }
}
