package io.shardfold.internal.plan;

import io.shardfold.internal.plan.bind.Block;
import io.shardfold.internal.plan.bind.Range;
import io.shardfold.internal.plan.bind.Var;
import io.shardfold.internal.plan.keys.Anchor;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Plans a query. It picks the anchor that leaves the most data where it is, and stages what is in that anchor's way.
 * When nothing is, the nodes run as much of the top block as they can, and home the rest.
 */
final class QueryPushdown {
    /** Local tables up to this size are sent to the nodes without a second thought. */
    private static final long SMALL_BYTES = 1 << 20;

    /** A guess at how much smaller one key's rows are than their table. */
    private static final int KEYS_PER_TABLE = 1000;

    /** {@code input} is null for a set operation, which has no FROM. */
    private record Candidate(@Nullable Anchor<Var> input, Obstacles obstacles) {}

    private final Draft draft;
    private final Block top;

    private QueryPushdown(Draft draft) {
        this.draft = draft;
        this.top = draft.top;
    }

    static Optional<Plan> apply(Draft draft) throws SQLException {
        return Optional.of(new QueryPushdown(draft).plan());
    }

    private Plan plan() throws SQLException {
        Optional<Candidate> best = best(candidates());
        if (best.isEmpty()) {
            return onHome();
        }
        Obstacles obstacles = best.get().obstacles;
        if (obstacles.ranges.keySet().stream().anyMatch(range -> range.isLocal() && range.isUsedAsRow())) {
            // The nodes lack the row type of a local table.
            return onHome();
        }
        if (obstacles.needsStaging()) {
            return Staging.apply(draft, obstacles);
        }
        Anchor<Var> input = best.get().input;
        Optional<String> grouping = input == null ? Optional.empty() : draft.anchors.groupingObstacle(top, input);
        Optional<Plan> plan = Optional.empty();
        if (grouping.isEmpty() && obstacles.stuck.isEmpty()) {
            boolean distinctOnNodes =
                    input == null || draft.anchors.obstacle(top, input).isEmpty();
            plan = LockFirstRows.apply(draft);
            plan = plan.isPresent() ? plan : MergeRows.apply(draft, distinctOnNodes);
        }
        if (plan.isEmpty() && input != null) {
            String reason =
                    grouping.orElse(obstacles.stuck.isEmpty() ? "its rows hold a record" : "a function needs home");
            plan = Staging.prepare(draft, instance -> {
                Block outer = instance.path().get(1);
                return outer.role() == Block.Role.SUBQUERY
                        && !top.isInInput(outer.tree().span());
            });
            plan = plan.isPresent() ? plan : PartialAggregates.apply(draft, input, reason);
            plan = plan.isPresent() ? plan : GatherInput.apply(draft, reason);
        }
        return plan.isPresent() ? draft.noted(plan.get()) : onHome();
    }

    private Plan onHome() throws SQLException {
        return Staging.apply(draft, Obstacles.onHome(draft, "the rest of the query needs its rows from all nodes"));
    }

    private List<Candidate> candidates() {
        // With nothing above it to sort or group, a query passes on the order of its subquery.
        boolean passesOrderOn = top.sortKeys().isEmpty()
                && !top.isAggregated()
                && top.windowCalls().isEmpty();
        List<Candidate> candidates = new ArrayList<>();
        if (top.select() == null) {
            draft.anchors.ofBranches(top).stream()
                    .filter(anchor -> !(anchor.ordered() && passesOrderOn))
                    .forEach(anchor ->
                            candidates.add(new Candidate(null, Obstacles.onNodes(draft, anchor.shardKeys()))));
        } else {
            draft.anchors.ofInput(top).stream()
                    .filter(anchor -> !(anchor.ordered() && passesOrderOn))
                    .forEach(anchor ->
                            candidates.add(new Candidate(anchor, Obstacles.onNodes(draft, anchor.shardKeys()))));
        }
        candidates.removeIf(candidate -> !candidate.obstacles.stuck.entrySet().stream()
                .allMatch(stuck -> candidate.input != null && isAfterWhere(stuck.getKey(), stuck.getValue())));
        return candidates;
    }

    /** A call there can run on home, over the rows that the nodes have joined and filtered. */
    private boolean isAfterWhere(Block.Call call, Block block) {
        Block outer = block.equals(top) ? top : block.path().get(1);
        boolean ownText = block.equals(top) || outer.role() == Block.Role.SUBQUERY;
        return ownText
                && !top.isInInput(
                        block.equals(top) ? call.expr().span() : outer.tree().span());
    }

    private Optional<Candidate> best(List<Candidate> candidates) throws SQLException {
        List<Candidate> clear = candidates.stream()
                .filter(candidate -> !candidate.obstacles.needsStaging())
                .toList();
        if (!clear.isEmpty()) {
            return clear.stream()
                    .min(Comparator.comparing(candidate -> candidate.input != null
                            && draft.anchors.obstacle(top, candidate.input).isPresent()));
        }
        List<Range> local = top.allRanges().stream().filter(Range::isLocal).toList();
        if (local.isEmpty()
                && candidates.stream()
                                .map(candidate -> candidate.obstacles.reached)
                                .distinct()
                                .count()
                        <= 1) {
            return candidates.stream().findFirst();
        }
        Candidate best = null;
        long most = -1;
        for (Candidate candidate : candidates) {
            long staying = bytes(candidate.obstacles.reached, true);
            if (staying > most) {
                best = candidate;
                most = staying;
            }
        }
        // On home each table is staged by itself, so with several, one key does not make them all small.
        long localBytes = bytes(local, false);
        boolean homeHasMore = best != null
                && localBytes > SMALL_BYTES
                && localBytes > bytes(best.obstacles.reached, best.obstacles.reached.size() == 1);
        return homeHasMore ? Optional.empty() : Optional.ofNullable(best);
    }

    private long bytes(Collection<Range> tables, boolean byKey) throws SQLException {
        long sum = 0;
        for (Range table : tables) {
            boolean pinned = byKey && draft.pins().of(List.of(table)).isPresent();
            sum += draft.planner.bytes(table) / (pinned ? KEYS_PER_TABLE : 1);
        }
        return sum;
    }
}
