package io.shardfold.internal.planner.stage;

import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.planner.analysis.BoundStatement;
import io.shardfold.internal.planner.analysis.Obstacles;
import io.shardfold.internal.planner.analysis.Rule;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Exprs;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A {@link SemiJoinReduction} by rows that are likely to be few: a subquery with a LIMIT, VALUES, a temporary table, or a
 * function of constants, as in {@code unnest(?) id LEFT JOIN customer USING (id)}.
 *
 * <p>Only a server knows the types of such rows. So they are staged on trial, and the text that reads the stage shows
 * which tables they bound.
 */
record ListedRows(BoundStatement statement, Obstacles obstacles, Range source) {
    static Optional<Plan> apply(BoundStatement statement, Obstacles obstacles) throws SQLException {
        List<Range> sources = SemiJoinReduction.mayNarrow(statement)
                ? statement.top.usedRanges().stream()
                        .filter(range -> !range.block().isInView() && areFew(range, statement.context.scope))
                        .toList()
                : List.of();
        return Rule.firstOf(sources, source -> new ListedRows(statement, obstacles, source).plan());
    }

    private static boolean areFew(Range range, NameScope scope) {
        Block body = range.body();
        if (body != null) {
            boolean listed = body.tree() instanceof Query query && query.body() instanceof Query.Values;
            return (listed || body.limit() != null)
                    && AddedConditions.hasTextOfItsOwn(body)
                    && Obstacles.canRunAlone(body);
        }
        if (range.isWholeTable() && range.syntax() instanceof From.Table table) {
            return range.relation() == null
                    && scope.temporary().contains(table.name().get(table.name().size() - 1))
                    && TableFilters.of(range).conditions().stream().allMatch(SafeConditions::isSafe);
        }
        return range.syntax() instanceof From.Functions functions
                && range.stageParameters().isEmpty()
                && functions.calls().stream().allMatch(Exprs::isClosed)
                && range.block().callsIn(functions.span()).allMatch(call -> call.routine()
                        .builtIn());
    }

    private Optional<Plan> plan() throws SQLException {
        List<Range> others = obstacles.stagedTables().stream()
                .filter(table -> !SemiJoinCondition.holds(source, table))
                .toList();
        Optional<Bet> bet = Bet.toSpare(others, statement);
        StageObstacles first = new StageObstacles(statement);
        String reason = "the few rows of %s tell which other rows are needed".formatted(source.title());
        StagedTable rows = bet.isEmpty() || !isUsedOnlyByItsColumns() ? null : first.stageWhole(source, reason);
        if (rows == null) {
            return Optional.empty();
        }
        BoundStatement staged = statement.withText(Source.canonical(first.text.text()));
        Range reading = rangeOf(rows, staged);
        if (reading == null
                || staged.top.shardedTables().stream()
                        .filter(table -> others.stream().anyMatch(other -> isSame(other, table)))
                        .noneMatch(table -> SemiJoinCondition.applies(staged, reading, table))) {
            return Optional.empty();
        }
        Splice text = staged.splice();
        SemiJoinCondition.addForAll(staged, reading, rows.namedAs(reading), text);
        return Optional.of(staged.noted(bet.get().on(first.stages.then(text.text()))));
    }

    /**
     * A stage has no system columns, and its row is an anonymous record. A name that seems to be the row may be its only
     * column.
     */
    private boolean isUsedOnlyByItsColumns() throws SQLException {
        if (source.body() != null) {
            return true;
        }
        List<String> columns = statement.columnNames(source);
        boolean rowIsColumn = !source.isWholeTable()
                && columns.equals(List.of(source.label()))
                && source.mentions().stream().noneMatch(Expr.Star.class::isInstance);
        return Set.copyOf(columns).size() == columns.size()
                && columns.containsAll(source.usedNames())
                && (!source.isUsedAsRow() || rowIsColumn);
    }

    private static boolean isSame(Range table, Range again) {
        return table.label().equals(again.label()) && Objects.equals(table.relation(), again.relation());
    }

    private static @Nullable Range rangeOf(StagedTable rows, BoundStatement staged) {
        return staged.ownBlocks().stream()
                .filter(block ->
                        block.stage() != null && block.stage().stageParameters().contains(rows.firstParameter()))
                .filter(AddedConditions::hasTextOfItsOwn)
                .map(Block::seenAs)
                .filter(Objects::nonNull)
                .findAny()
                .orElse(null);
    }
}
