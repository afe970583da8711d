package io.shardfold.internal.planner.stage;

import io.shardfold.internal.metadata.ForeignKey;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.planner.analysis.BoundStatement;
import io.shardfold.internal.planner.analysis.ColumnType;
import io.shardfold.internal.planner.analysis.Obstacles;
import io.shardfold.internal.planner.analysis.Ordering;
import io.shardfold.internal.planner.analysis.Rule;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Exprs;
import io.shardfold.internal.planner.bind.Input;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.keys.Uniqueness;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Applies a query's LIMIT to the table that it is sorted by, before the joins that need other nodes.
 *
 * <p>For {@code orders o JOIN customer c ON c.id = o.customer ORDER BY o.day DESC LIMIT 20}, the 20 latest orders are
 * staged, and only their customers are read. Each row of the result comes from one row of that <em>leading</em> table, and
 * is sorted as that is. So the result for its first rows is the start of the whole result.
 *
 * <p>It is long enough if no row of the leading table can be dropped. Otherwise more are read, and the result is counted.
 */
final class FirstRows {
    /** How many leading rows are read for each that is wanted, and at the least, if some can be dropped. */
    private static final int SURPLUS = 10;

    private static final int LEAST_WITH_SURPLUS = 200;

    private final BoundStatement statement;
    private final Obstacles obstacles;
    private final Block top;
    private final Query.Limit limit;
    private final Range leading;

    /** How many of the sort keys, from the first, are its own. */
    private final int ownKeys;

    private FirstRows(BoundStatement statement, Obstacles obstacles, Query.Limit limit, Range leading) {
        this.statement = statement;
        this.obstacles = obstacles;
        this.top = statement.top;
        this.limit = limit;
        this.leading = leading;
        this.ownKeys = (int) top.sortKeys().stream().takeWhile(this::isOwn).count();
    }

    /** For a query in which every leading row gives a row. */
    static Optional<Plan> ifNoneIsDropped(BoundStatement statement, Obstacles obstacles) throws SQLException {
        return Rule.firstOf(candidates(statement, obstacles), rule -> {
            Optional<List<ForeignKey>> proof = rule.proofThatNoneIsDropped();
            return proof.isEmpty()
                    ? Optional.empty()
                    : rule.plan(rule::exactly).map(plan -> relyingOn(proof.get(), plan));
        });
    }

    static Optional<Plan> withSurplus(BoundStatement statement, Obstacles obstacles) throws SQLException {
        return Rule.firstOf(candidates(statement, obstacles), rule -> rule.plan(rule::countingTheResult));
    }

    private static List<FirstRows> candidates(BoundStatement statement, Obstacles obstacles) {
        Block top = statement.top;
        Query.Limit limit = top.limit();
        if (limit == null
                || limit.count() == null
                || limit.withTies()
                || !Stream.of(limit.count(), limit.offset())
                        .filter(Objects::nonNull)
                        .allMatch(Exprs::isClosed)
                || !top.goesRowByRow()
                || top.distinct() != null
                || !SemiJoinReduction.mayNarrow(statement)) {
            return List.of();
        }
        return top.ranges().stream()
                .filter(table -> SemiJoinReduction.canGoFirst(table) && !table.isPaddedIn(top.input()))
                .map(table -> new FirstRows(statement, obstacles, limit, table))
                .filter(rule -> rule.ownKeys > 0 || top.sortKeys().isEmpty())
                .toList();
    }

    private boolean isOwn(Block.Key key) {
        Expr expr = key.expr();
        return expr == null
                ? key.var() != null && leading.equals(key.var().range())
                : TableFilters.isOwn(leading, expr)
                        && SafeConditions.isSafe(expr)
                        && !Exprs.contains(expr, Expr.Subquery.class);
    }

    /** The foreign keys that show that no leading row is dropped; empty if one may be. */
    private Optional<List<ForeignKey>> proofThatNoneIsDropped() {
        List<Expr> own = TableFilters.of(leading).conditions();
        List<Input.Join> inner = top.joins().stream()
                .filter(join -> join.narrowed().contains(leading))
                .toList();
        List<ForeignKey> keys = inner.stream()
                .flatMap(join -> keyThatPromisesAMatch(join).stream())
                .toList();
        boolean proven = keys.size() == inner.size()
                && !top.multipliesRows()
                && top.where().stream().allMatch(condition -> own.contains(condition.expr()));
        return proven ? Optional.of(keys) : Optional.empty();
    }

    private Optional<ForeignKey> keyThatPromisesAMatch(Input.Join join) {
        Input other = join.left().ranges().contains(leading) ? join.right() : join.left();
        return statement.context.useConstraints && other instanceof Range parent
                ? Uniqueness.ofExactMatch(join, parent).filter(key -> parent.showsEveryRow())
                : Optional.empty();
    }

    private static Plan relyingOn(List<ForeignKey> keys, Plan plan) {
        List<String> notes = keys.stream()
                .map(key -> key.name() + " lets LIMIT come before a join")
                .toList();
        return notes.isEmpty() ? plan : new Plan.Noted(notes, plan);
    }

    private interface Rewrite {
        Optional<Plan> apply(Bet bet, String order) throws SQLException;
    }

    private Optional<Plan> plan(Rewrite rewrite) throws SQLException {
        List<Range> spared = obstacles.stagedTables().stream()
                .filter(table -> table.equals(leading) || SemiJoinCondition.applies(statement, leading, table))
                .toList();
        Optional<String> order = Ordering.orderBy(statement, ownKeys);
        Optional<Bet> bet = order.isEmpty() ? Optional.empty() : Bet.toSpare(spared, statement);
        return bet.isEmpty()
                ? Optional.empty()
                : rewrite.apply(bet.get(), order.get()).map(statement::noted);
    }

    private Optional<Plan> exactly(Bet bet, String order) throws SQLException {
        StageBuilder stages = new StageBuilder(statement);
        Splice text = statement.splice();
        stageLeading(stages, text, order, Ordering.rowsThrough(statement, limit));
        return Optional.of(bet.on(stages.then(text.text())));
    }

    /** The result is whole if it has as many rows as were wanted, or if no leading row was left out. */
    private Optional<Plan> countingTheResult(Bet bet, String order) throws SQLException {
        List<ColumnType> columns = statement.describe(statement.sql.canonical());
        if (!StageBuilder.canTravel(columns)) {
            return Optional.empty();
        }
        String read = "greatest(%d * least(%s, %d), %d)"
                .formatted(SURPLUS, Ordering.rowsThrough(statement, limit), Bet.MOST_ROWS, LEAST_WITH_SURPLUS);
        StageBuilder first = new StageBuilder(statement);
        Splice text = statement.splice();
        StagedTable leadingRows = stageLeading(first, text, order, read);

        StageBuilder second = first.next();
        StagedTable result = second.add("its rows may be too few", second.plan(text.text()), columns, true);

        StageBuilder third = second.next();
        String isShort =
                "SELECT WHERE (SELECT count(*) FROM (%s) result) >= CAST(%s AS bigint) IS NOT TRUE AND (SELECT count(*) FROM (%s) leading_rows) >= %s"
                        .formatted(result.select(), Ordering.count(statement, limit), leadingRows.select(), read);
        third.add("if they are, another plan runs", third.plan(isShort), List.of(), true);
        return Optional.of(bet.on(first.then(second.then(bet.unlessRefuted(third.then(result.select()))))));
    }

    /** Where later keys decide between its rows, all that tie with the last are needed. */
    private StagedTable stageLeading(StageBuilder stages, Splice text, String order, String count) throws SQLException {
        String cut =
                ownKeys == top.sortKeys().size() ? " LIMIT " + count : " FETCH FIRST (" + count + ") ROWS WITH TIES";
        String reason = "the first rows of %s tell which other rows are needed".formatted(leading.title());
        StagedTable rows = new TableStage(statement, leading).first(order + cut, stages, text, reason);
        SemiJoinCondition.addForAll(statement, leading, rows, text);
        return rows;
    }
}
