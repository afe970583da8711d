package io.shardfold.internal.exec.cache;

import com.github.benmanes.caffeine.cache.Caffeine;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.sql.Source;
import java.util.Collections;
import java.util.Map;
import java.util.Set;

/**
 * What the runs of each stage have shown, for as long as its plan is cached. A guess from it that proves wrong costs one
 * wasted run, and is not made again.
 */
public final class StageHistory {
    /** Whether any run was so. */
    private record Seen(boolean large, boolean onSeveralNodes) {
        Seen or(Seen other) {
            return new Seen(large || other.large, onSeveralNodes || other.onSeveralNodes);
        }
    }

    private final Map<Plan.Stage, Seen> seen = Caffeine.newBuilder()
            .weakKeys()
            .executor(Runnable::run)
            .<Plan.Stage, Seen>build()
            .asMap();

    private final Set<Source> givenUp = Collections.newSetFromMap(Caffeine.newBuilder()
            .weakKeys()
            .executor(Runnable::run)
            .<Source, Boolean>build()
            .asMap());

    /** Notes that a plan has had to fall back. That holds for each of its stages that falls back on the same query. */
    public void giveUp(Plan.Fallback fallback) {
        givenUp.add(fallback.query());
    }

    public boolean wasGivenUp(Plan.Fallback fallback) {
        return givenUp.contains(fallback.query());
    }

    public void add(Plan.Stage stage, boolean large, boolean onSeveralNodes) {
        Seen before = seen.get(stage);
        Seen now = new Seen(large, onSeveralNodes);
        if (before == null || !before.or(now).equals(before)) {
            seen.merge(stage, now, Seen::or);
        }
    }

    public boolean isLikelySmall(Plan.Stage stage) {
        Seen runs = seen.get(stage);
        return runs == null ? stage.small() : !runs.large;
    }

    public boolean isLikelyOnOneNode(Plan.Stage stage) {
        Seen runs = seen.get(stage);
        return runs != null && !runs.onSeveralNodes;
    }
}
