package io.shardfold.internal.planner.repartition;

import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.plan.LargeStage;
import io.shardfold.internal.planner.aggregate.QueryPushdown;
import io.shardfold.internal.planner.analysis.BoundStatement;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.Var;
import io.shardfold.internal.planner.keys.Anchor;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.tree.Expr;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the columns by which large stages are divided. It tries them: it marks the stages as shares, and asks the
 * analysis of shard keys whether the nodes could then run the query. So a choice can be slow, but never wrong.
 */
final class KeySearch {
    /** With more rows of one value than this, a key leaves too much to one node to be the first choice. */
    private static final double SKEWED = 0.25;

    private static final int MOST_PAIRS = 1000;

    /** How much of the top block the nodes can do, beyond FROM and WHERE. */
    enum Reach {
        INPUT,
        DISTINCT_AGGREGATES,
        GROUPS,
        ALL
    }

    /** One stage, divided by one column. */
    record Cut(LargeStage stage, StageReading reading, int column) {
        double skew() {
            return stage.skews().get(column);
        }

        @Nullable
        KeyKind kind() {
            return reading.kind(column);
        }
    }

    /** Cuts with which the nodes can run the statement, and its text with them. */
    record Choice(List<Cut> cuts, BoundStatement divided, Reach reach) {
        long bytes() {
            return cuts.stream().mapToLong(cut -> cut.stage.bytes()).sum();
        }

        double skew() {
            return cuts.stream().mapToDouble(Cut::skew).max().orElse(0);
        }

        boolean divides(LargeStage stage) {
            return cuts.stream().anyMatch(cut -> cut.stage.equals(stage));
        }
    }

    private static final Comparator<Choice> BY_WORTH = Comparator.comparingLong(Choice::bytes)
            .thenComparing(choice -> choice.reach != Reach.INPUT && choice.skew() <= SKEWED)
            .thenComparing(Choice::reach)
            .thenComparing(choice -> -choice.skew())
            .thenComparing(choice -> choice.cuts.stream().allMatch(cut -> cut.kind() != null));

    private final BoundStatement statement;

    /** The possible cuts of each stage, the largest first. */
    private final List<List<Cut>> cutsOfStages = new ArrayList<>();

    KeySearch(BoundStatement statement, List<LargeStage> large) {
        this.statement = statement;
        for (LargeStage stage : large.stream()
                .sorted(Comparator.comparingLong(each -> -each.bytes()))
                .toList()) {
            StageReading.of(statement, stage.firstParameter(), stage.columns())
                    .filter(StageReading::selectsAll)
                    .ifPresent(reading -> cutsOfStages.add(IntStream.range(0, stage.columns())
                            .mapToObj(column -> new Cut(stage, reading, column))
                            .toList()));
        }
    }

    /** The bytes of the large stages that the statement reads. */
    long bytes() {
        return cutsOfStages.stream()
                .mapToLong(cuts -> cuts.get(0).stage.bytes())
                .sum();
    }

    /** A full join or a set operation needs both of its sides divided, so the two largest are also tried together. */
    Optional<Choice> best() throws SQLException {
        List<List<Cut>> starts = new ArrayList<>(List.of(List.of()));
        cutsOfStages.forEach(cuts -> cuts.forEach(cut -> starts.add(List.of(cut))));
        if (cutsOfStages.size() > 1) {
            cutsOfStages.get(0).stream()
                    .flatMap(first -> cutsOfStages.get(1).stream()
                            .filter(second -> first.kind() != null && first.kind() == second.kind())
                            .map(second -> List.of(first, second)))
                    .limit(MOST_PAIRS)
                    .forEach(starts::add);
        }
        Choice best = bestOf(starts).orElse(null);
        for (List<Cut> cuts : cutsOfStages) {
            if (best != null && !best.divides(cuts.get(0).stage)) {
                List<Cut> soFar = best.cuts;
                best = bestOf(cuts.stream()
                                .map(cut -> Stream.concat(soFar.stream(), Stream.of(cut))
                                        .toList())
                                .toList())
                        .orElse(best);
            }
        }
        return Optional.ofNullable(best);
    }

    private Optional<Choice> bestOf(List<List<Cut>> trials) throws SQLException {
        List<Choice> choices = new ArrayList<>();
        for (List<Cut> cuts : trials) {
            attempt(cuts).ifPresent(choices::add);
        }
        choices.sort(BY_WORTH.reversed());
        for (Choice choice : choices) {
            if (canHash(choice.cuts)) {
                return Optional.of(choice);
            }
        }
        return Optional.empty();
    }

    private Optional<Choice> attempt(List<Cut> cuts) throws SQLException {
        Splice text = statement.splice();
        cuts.forEach(cut -> cut.reading.divide(cut.column, text));
        BoundStatement divided = statement.withText(Source.canonical(text.text()));
        if (divided.top.usedRanges().stream().noneMatch(Range::isShare)) {
            return Optional.empty();
        }
        return QueryPushdown.clearCandidates(divided).stream()
                .map(candidate -> reach(divided, candidate.input()))
                .max(Comparator.naturalOrder())
                .map(reach -> new Choice(cuts, divided, reach));
    }

    /** A set operation has no input. */
    private static Reach reach(BoundStatement divided, @Nullable Anchor<Var> input) {
        Block top = divided.top;
        if (input == null || divided.anchors.obstacle(top, input).isEmpty()) {
            return Reach.ALL;
        }
        if (!top.goesRowByRow() && divided.anchors.groupingObstacle(top, input).isEmpty()) {
            return Reach.GROUPS;
        }
        List<Expr.Call> distinct =
                top.aggregates().stream().filter(Expr.Call::distinct).toList();
        return !distinct.isEmpty()
                        && distinct.stream()
                                .allMatch(call -> divided.anchors.together(input, top.vars(call.arguments())))
                ? Reach.DISTINCT_AGGREGATES
                : Reach.INPUT;
    }

    private boolean canHash(List<Cut> cuts) throws SQLException {
        for (Cut cut : cuts) {
            if (cut.kind() == null
                    && !statement.context.catalog.canHash(String.valueOf(
                            cut.reading.describe().get(cut.column).sql()))) {
                return false;
            }
        }
        return true;
    }
}
