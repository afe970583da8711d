package io.shardfold.internal.exec;

import com.github.benmanes.caffeine.cache.Caffeine;
import io.shardfold.internal.plan.Plan;
import java.util.Map;

/**
 * What the runs of each stage have shown, for as long as its plan is cached. A guess from it that proves wrong costs one
 * wasted run, and is not made again.
 */
final class StageHistory {
    /** Beside this, a few more round trips for planning hardly count. */
    private static final long SLOW_NANOS = 20_000_000;

    /** The first run may be slow only because it opens connections. */
    private static final int SLOW_RUNS = 2;

    /** Whether any run was so, and how many were slow. */
    private record Seen(boolean large, boolean onSeveralNodes, int slowRuns) {
        Seen or(Seen other) {
            return new Seen(
                    large || other.large,
                    onSeveralNodes || other.onSeveralNodes,
                    Math.min(slowRuns + other.slowRuns, SLOW_RUNS));
        }
    }

    private final Map<Plan.Stage, Seen> seen = Caffeine.newBuilder()
            .weakKeys()
            .executor(Runnable::run)
            .<Plan.Stage, Seen>build()
            .asMap();

    void add(Plan.Stage stage, boolean large, boolean onSeveralNodes, long nanos) {
        Seen before = seen.get(stage);
        Seen now = new Seen(large, onSeveralNodes, nanos < SLOW_NANOS ? 0 : 1);
        if (before == null || !before.or(now).equals(before)) {
            seen.merge(stage, now, Seen::or);
        }
    }

    boolean isLikelySmall(Plan.Stage stage) {
        Seen runs = seen.get(stage);
        return runs == null ? stage.small() : !runs.large;
    }

    boolean isSlow(Plan.Stage stage) {
        Seen runs = seen.get(stage);
        return runs != null && runs.slowRuns == SLOW_RUNS;
    }

    boolean isLikelyOnOneNode(Plan.Stage stage) {
        Seen runs = seen.get(stage);
        return runs != null && !runs.onSeveralNodes;
    }
}
