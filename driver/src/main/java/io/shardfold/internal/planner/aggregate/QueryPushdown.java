package io.shardfold.internal.planner.aggregate;

import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.planner.analysis.BoundStatement;
import io.shardfold.internal.planner.analysis.Obstacles;
import io.shardfold.internal.planner.analysis.RowKeys;
import io.shardfold.internal.planner.analysis.Rule;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.Var;
import io.shardfold.internal.planner.keys.Anchor;
import io.shardfold.internal.planner.stage.StageObstacles;
import io.shardfold.internal.sql.tree.Expr;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Plans a query. It picks the anchor that leaves the most data where it is, and stages what is in that anchor's way.
 * When nothing is, the nodes run as much of the top block as they can, and home the rest.
 */
public final class QueryPushdown {
    /** Local tables up to this size are sent to the nodes without a second thought. */
    private static final long SMALL_BYTES = 1 << 20;

    /** A guess at how much smaller one key's rows are than their table. */
    private static final int KEYS_PER_TABLE = 1000;

    /** {@code input} is null for a set operation, which has no FROM. */
    public record Candidate(@Nullable Anchor<Var> input, Obstacles obstacles) {}

    private final BoundStatement statement;
    private final Block top;

    private QueryPushdown(BoundStatement statement) {
        this.statement = statement;
        this.top = statement.top;
    }

    public static Optional<Plan> apply(BoundStatement statement) throws SQLException {
        return Rule.first(
                statement,
                same -> new QueryPushdown(statement).onNodes(),
                same -> StageObstacles.apply(
                        statement, Obstacles.onHome(statement, "the rest of the query needs its rows from all nodes")));
    }

    /** The ways in which the nodes can run FROM and WHERE as they stand. */
    public static List<Candidate> clearCandidates(BoundStatement statement) {
        return new QueryPushdown(statement)
                .candidates().stream()
                        .filter(candidate -> !candidate.obstacles.needsStaging() && candidate.obstacles.stuck.isEmpty())
                        .toList();
    }

    private Optional<Plan> onNodes() throws SQLException {
        Candidate best = best(candidates()).orElse(null);
        Optional<Plan> lockFirst = locksOnlyOnNodes(best) ? Optional.empty() : LockFirstRows.inSteps(statement);
        if (lockFirst.isPresent()) {
            return lockFirst;
        }
        // The nodes lack the row type of a local table.
        if (best == null
                || best.obstacles.ranges.keySet().stream().anyMatch(range -> range.isLocal() && range.isUsedAsRow())) {
            return Optional.empty();
        }
        return best.obstacles.needsStaging()
                ? StageObstacles.apply(statement, best.obstacles)
                : finish(best.input, best.obstacles.stuck.isEmpty()).map(statement::noted);
    }

    /** Whether each table that the top block locks is locked by the step that applies its LIMIT. */
    private boolean locksOnlyOnNodes(@Nullable Candidate best) {
        return best != null
                && best.obstacles.stuck.isEmpty()
                && RowMarks.lockedIn(top).stream()
                        .flatMap(range -> RowKeys.tablesUnder(range).stream())
                        .noneMatch(table ->
                                table.isLocal() || (table.isSharded() && !best.obstacles.reached.contains(table)));
    }

    /** Nothing is in the way of FROM and WHERE. The rules come in the order of how much they leave to the nodes. */
    private Optional<Plan> finish(@Nullable Anchor<Var> input, boolean nodesCanCallAll) throws SQLException {
        Optional<String> grouping = input == null ? Optional.empty() : statement.anchors.groupingObstacle(top, input);
        Optional<Plan> plan = Optional.empty();
        if (grouping.isEmpty() && nodesCanCallAll) {
            boolean distinctOnNodes =
                    input == null || statement.anchors.obstacle(top, input).isEmpty();
            plan = Rule.first(
                    statement, LockFirstRows::onNodes, same -> SortAndLimit.apply(statement, distinctOnNodes));
        }
        if (plan.isPresent() || input == null) {
            return plan;
        }
        String reason = grouping.orElse(nodesCanCallAll ? "its rows hold a record" : "a function needs home");
        return Rule.first(
                statement,
                same -> StageObstacles.prepare(statement, this::isAfterWhere),
                same -> groupsRarelyRepeat(input) ? GatherInput.apply(statement, reason) : Optional.empty(),
                same -> PartialAggregates.apply(statement, input, reason),
                same -> GatherInput.apply(statement, reason));
    }

    /** Whether the nodes would hash a whole table only to send about as many rows, and as wide, as it has. */
    private boolean groupsRarelyRepeat(Anchor<Var> anchor) throws SQLException {
        if (!(top.input() instanceof Range table)
                || !top.where().isEmpty()
                || !top.children().isEmpty()
                || !top.aggregates().stream()
                        .allMatch(call -> top.vars(call.operands()).size()
                                == call.operands().size())) {
            return false;
        }
        Stream<Var> distinct = top.aggregates().stream()
                .filter(Expr.Call::distinct)
                .map(call -> top.vars(call.arguments()))
                .filter(values -> !statement.anchors.together(anchor, values))
                .flatMap(List::stream);
        List<String> keys = Stream.concat(
                        top.groupKeys().stream().map(Block.Key::var).filter(Objects::nonNull), distinct)
                .map(Var::name)
                .toList();
        return statement.context.rarelyRepeats(table, keys);
    }

    private List<Candidate> candidates() {
        // With nothing above it to sort or group, a query passes on the order of its subquery.
        boolean passesOrderOn = top.sortKeys().isEmpty() && top.goesRowByRow();
        Stream<Candidate> candidates = top.select() == null
                ? statement.anchors.ofBranches(top).stream()
                        .filter(anchor -> !(anchor.ordered() && passesOrderOn))
                        .map(anchor -> new Candidate(null, Obstacles.onNodes(statement, anchor.shardKeys())))
                : statement.anchors.ofInput(top).stream()
                        .filter(anchor -> !(anchor.ordered() && passesOrderOn))
                        .map(anchor -> new Candidate(anchor, Obstacles.onNodes(statement, anchor.shardKeys())));
        return candidates
                .filter(candidate -> candidate.obstacles.stuck.entrySet().stream()
                        .allMatch(stuck -> candidate.input != null && canRunOnHome(stuck.getKey(), stuck.getValue())))
                .toList();
    }

    /** A call after WHERE can, over the rows that the nodes have joined and filtered. */
    private boolean canRunOnHome(Block.Call call, Block block) {
        return block.equals(top) ? !top.isInInput(call.span()) : isAfterWhere(block);
    }

    private boolean isAfterWhere(Block inner) {
        Block outer = inner.path().get(1);
        return outer.role() == Block.Role.SUBQUERY
                && !top.isInInput(outer.tree().span());
    }

    private Optional<Candidate> best(List<Candidate> candidates) throws SQLException {
        List<Candidate> clear = candidates.stream()
                .filter(candidate -> !candidate.obstacles.needsStaging())
                .toList();
        if (!clear.isEmpty()) {
            return clear.stream()
                    .min(Comparator.comparing(candidate -> candidate.input != null
                            && statement.anchors.obstacle(top, candidate.input).isPresent()));
        }
        List<Range> local = top.allRanges().stream().filter(Range::isLocal).toList();
        Stream<Set<Range>> choices = candidates.stream().map(candidate -> candidate.obstacles.reached);
        if (local.isEmpty() && choices.distinct().count() <= 1) {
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
            boolean pinned = byKey && statement.constants().of(List.of(table)).isPresent();
            sum += statement.context.bytes(table) / (pinned ? KEYS_PER_TABLE : 1);
        }
        return sum;
    }
}
