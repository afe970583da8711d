package io.shardfold.internal.planner.stage;

import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.planner.analysis.BoundStatement;
import io.shardfold.internal.planner.analysis.Obstacles;
import io.shardfold.internal.planner.analysis.Rule;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Condition.Equality;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.Var;
import io.shardfold.internal.planner.keys.Anchor;
import io.shardfold.internal.sql.Splice;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a stage to the keys that the rest of the statement can ask for: a semi-join reduction.
 *
 * <p>In {@code part p WHERE p.brand = 7 AND NOT EXISTS (SELECT FROM sale s WHERE s.part = p.id)}, all of {@code sale}
 * would travel for the sake of a few parts. So those parts are staged first and take their table's place, and
 * {@code sale} gets the condition {@code s.part IN (their ids)}, which goes into its own stage.
 *
 * <p>That {@link SemiJoinCondition} drops only rows that cannot meet a staged row. The small table is read once, for both
 * purposes, so neither a concurrent write nor the order in which a server tests conditions can make the rest ask for a
 * key that was left out.
 *
 * <p>If the table next to the stage has no such filter, one further away may narrow it, and the next round goes on from
 * there. Each round takes a table out of the text, so they end.
 *
 * <p>That the rows are few is only an estimate. Where a wrong one could cost much, the rule makes a {@link Bet}.
 */
final class SemiJoinReduction {
    /** Narrowing a table with no more rows than this is not worth another round trip. */
    private static final long FEW_ENOUGH = 100;

    private final BoundStatement statement;
    private final Obstacles obstacles;
    private final ExpectedRows expected;
    private final Range staged;

    /** The subquery that it is staged in, unless it is staged by itself. */
    private final @Nullable Block around;

    private SemiJoinReduction(BoundStatement statement, Obstacles obstacles, Range staged, @Nullable Block around) {
        this.statement = statement;
        this.obstacles = obstacles;
        this.expected = new ExpectedRows(statement);
        this.staged = staged;
        this.around = around;
    }

    static Optional<Plan> apply(BoundStatement statement, Obstacles obstacles) throws SQLException {
        if (!mayNarrow(statement)) {
            return Optional.empty();
        }
        List<SemiJoinReduction> rules = new ArrayList<>();
        obstacles.ranges.keySet().forEach(table -> rules.add(new SemiJoinReduction(statement, obstacles, table, null)));
        for (Block block : obstacles.blocks.keySet()) {
            block.allRanges().forEach(table -> rules.add(new SemiJoinReduction(statement, obstacles, table, block)));
        }
        rules.removeIf(rule -> !rule.isLarge());
        return Rule.first(
                statement,
                same -> Rule.firstOf(rules, SemiJoinReduction::byTablesOnHomeOrInTransit),
                same -> Rule.firstOf(rules, SemiJoinReduction::byAnyTable),
                same -> Rule.firstOf(rules, SemiJoinReduction::byWholeTable));
    }

    /** Which rows are locked, or passed to a volatile function, is left as it is. */
    static boolean mayNarrow(BoundStatement statement) {
        return statement.top.all().stream().allMatch(block -> block.locks().isEmpty() && !block.callsVolatile());
    }

    private Optional<Plan> byTablesOnHomeOrInTransit() throws SQLException {
        return narrow(staged, sources(table -> !wouldStayOnNodes(table)));
    }

    private Optional<Plan> byAnyTable() throws SQLException {
        List<Range> sources = sources(table -> true);
        return sources.stream().anyMatch(this::wouldStayOnNodes)
                        && sources.stream().anyMatch(this::isFiltered)
                        && bet().isPresent()
                ? narrow(staged, sources)
                : Optional.empty();
    }

    /** All rows of a source are few enough if the staged table has many more keys, as beside a short list of ids. */
    private Optional<Plan> byWholeTable() throws SQLException {
        return Rule.firstOf(
                sources(table -> staged.isWholeTable() && SemiJoinCondition.applies(statement, table, staged)),
                source -> {
                    if (bet().isEmpty() || !expected.isSmall(source)) {
                        return Optional.empty();
                    }
                    List<Var> keys = SemiJoinCondition.bounds(statement, source, staged).stream()
                            .map(Equality::right)
                            .distinct()
                            .toList();
                    double matches = (double) expected.filtered(source).orElse(Bet.MOST_ROWS)
                            * expected.perKey(staged, keys).orElse(Bet.MOST_ROWS);
                    return matches * Bet.LEAST_REDUCTION <= expected.all(staged).orElse(0)
                            ? Optional.of(rewrite(source, staged))
                            : Optional.empty();
                });
    }

    private boolean isLarge() {
        Relation relation = staged.relation();
        return relation != null
                && relation.placement() == Relation.Placement.SHARDED
                && !expected.isKeptToSomeKeys(staged);
    }

    /** The tables that could be read first, innermost first. One inside another's filter goes with that. */
    private List<Range> sources(Predicate<Range> among) {
        List<Range> sources = new ArrayList<>(statement.top.allRanges().stream()
                .filter(table -> canGoFirst(table) && !table.equals(staged))
                .filter(among)
                .toList());
        List<TableFilters> moving = Stream.concat(Stream.of(staged), sources.stream())
                .map(TableFilters::of)
                .toList();
        sources.removeIf(source -> moving.stream()
                .anyMatch(filters -> filters.contain(source.syntax().span())));
        sources.removeAll(companions());
        Collections.reverse(sources);
        return sources;
    }

    /** The tables that will run in one step with the staged one, so that reading them first would save nothing. */
    private List<Range> companions() {
        for (Block block : staged.block().path()) {
            boolean lookedUp = block.equals(staged.block()) && block.subquery() != null && block.isAggregated();
            boolean pushedDown = around != null
                    && block.path().contains(around)
                    && statement.anchors.ofInput(block).stream()
                            .map(Anchor::shardKeys)
                            .anyMatch(
                                    keys -> statement.flow.reached(block, keys).contains(staged));
            if (lookedUp || pushedDown) {
                return block.allRanges();
            }
        }
        return List.of();
    }

    /** Stages the nearest source with few rows that bounds the target, or that bounds another source which does. */
    private Optional<Plan> narrow(Range target, List<Range> sources) throws SQLException {
        if (!SemiJoinCondition.canBeAddedFor(target)) {
            return Optional.empty();
        }
        List<Range> near = new ArrayList<>(sources);
        near.removeIf(
                source -> SemiJoinCondition.bounds(statement, source, target).isEmpty());
        for (Range source : near) {
            OptionalLong rows = fewRows(source);
            if (rows.isPresent()) {
                Optional<Plan> fewer = rows.getAsLong() > FEW_ENOUGH
                        ? narrow(source, without(sources, List.of(source)))
                        : Optional.empty();
                return fewer.isPresent() ? fewer : Optional.of(rewrite(source, target));
            }
        }
        return Rule.firstOf(near, source -> narrow(source, without(sources, near)));
    }

    private static List<Range> without(List<Range> tables, List<Range> others) {
        return tables.stream().filter(table -> !others.contains(table)).toList();
    }

    static boolean canGoFirst(Range table) {
        return table.isWholeTable()
                && !table.isShare()
                && !table.equals(table.block().target())
                && table.usesPlainColumns()
                && AddedConditions.hasTextOfItsOwn(table.block())
                && TableFilters.of(table).conditions().stream().allMatch(SafeConditions::isSafe);
    }

    /** How many rows are expected to pass a table's own filters, if they are few. */
    private OptionalLong fewRows(Range table) throws SQLException {
        // Asking a node takes a connection, which costs more than a small stage does.
        if (!isFiltered(table) || (table.isSharded() && expected.isSmall(staged))) {
            return OptionalLong.empty();
        }
        OptionalLong rows = expected.filtered(table);
        boolean few = rows.isPresent()
                && rows.getAsLong() <= (isBet(table) ? bet().map(Bet::mostRows).orElse(-1L) : Bet.MOST_ROWS)
                && rows.getAsLong() * Bet.LEAST_REDUCTION <= expected.all(table).orElse(0);
        return few ? rows : OptionalLong.empty();
    }

    private boolean isFiltered(Range table) {
        return !TableFilters.of(table).where(statement).isEmpty();
    }

    private boolean wouldStayOnNodes(Range table) {
        return table.isSharded() && !obstacles.ranges.containsKey(table);
    }

    /** Whether reading a source first does harm if its rows are not few after all. */
    private boolean isBet(Range source) throws SQLException {
        return wouldStayOnNodes(source)
                || (!expected.isSmall(source) && statement.context.bytes(source) > statement.context.bytes(staged));
    }

    private Optional<Bet> bet() throws SQLException {
        return Bet.toSpare(List.of(staged), statement);
    }

    private Plan rewrite(Range source, Range target) throws SQLException {
        StageBuilder stages = new StageBuilder(statement);
        Splice text = statement.splice();
        String reason = "the few rows of %s tell which rows of %s are needed".formatted(source.title(), target.title());
        StagedTable rows = new TableStage(statement, source).apply(stages, text, reason);
        List<Range> targets = new ArrayList<>(List.of(target));
        if (source.isSharded()) {
            // The tables that were beside it on the nodes lose the conditions that it gave them.
            targets.addAll(statement.top.shardedTables());
        }
        SemiJoinCondition.add(statement, source, rows, targets, text);
        Plan narrowed = stages.then(text.text());
        return statement.noted(isBet(source) ? bet().orElseThrow().on(narrowed) : narrowed);
    }
}
