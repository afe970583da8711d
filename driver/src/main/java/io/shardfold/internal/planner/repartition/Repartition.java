package io.shardfold.internal.planner.repartition;

import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.plan.LargeStage;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.planner.analysis.BoundStatement;
import io.shardfold.internal.planner.analysis.Rule;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.stage.StageBuilder;
import io.shardfold.internal.planner.stage.StagedTable;
import io.shardfold.internal.planner.stage.TableStage;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.lex.Lexer;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Walk;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Has all nodes share the work on large stages, which would otherwise go to home alone, or whole to every node.
 *
 * <p>It runs when the stages have been read, so it knows their sizes and needs no estimate of them. It makes them
 * {@link ShareLabel shares}, by the keys that a {@link KeySearch} finds, and the ordinary rules do the rest.
 */
public final class Repartition {
    private final BoundStatement statement;
    private final Block top;
    private final List<LargeStage> large;
    private final boolean always;

    /** The stages that the statement reads as shares already are among the {@code large}. */
    public Repartition(BoundStatement statement, List<LargeStage> large, boolean always) {
        this.statement = statement;
        this.top = statement.top;
        this.large = large;
        this.always = always;
    }

    public Optional<Plan> plan() throws SQLException {
        if (statement.writes() || work(top) <= 1 || namesLocalType()) {
            return Optional.empty();
        }
        Optional<Plan> plan =
                Rule.first(statement, same -> SeparateDistinctAggregates.apply(statement, large), same -> divide());
        return plan.isPresent() && pays(plan.get()) ? plan : Optional.empty();
    }

    private Optional<Plan> divide() throws SQLException {
        KeySearch search = new KeySearch(statement, large);
        KeySearch.Choice choice = search.best().orElse(null);
        if (choice == null) {
            return divideTablesToo();
        }
        boolean mostWouldGoToAll = choice.bytes() + bytesOfShares() < search.bytes() - choice.bytes();
        boolean leavesAllToHome = choice.reach() == KeySearch.Reach.INPUT && inputIsOneStage();
        // A node expects few rows of a subquery over a share, and could scan a table for each.
        boolean misleadsNodes = bytesOfShares() > 0 && !tables().isEmpty();
        return leavesAllToHome || (!always && (mostWouldGoToAll || misleadsNodes))
                ? Optional.empty()
                : Optional.of(
                        statement.context.replanner.plan(choice.divided().sql.canonical(), statement.freeParameter));
    }

    /** For a join on no shard key. It is worth staging the tables as well if the busiest node then gets fewer bytes. */
    private Optional<Plan> divideTablesToo() throws SQLException {
        List<Range> tables = tables();
        if (tables.isEmpty() || !tables.stream().allMatch(this::canStage)) {
            return Optional.empty();
        }
        double evenShare = 1.0 / statement.context.map.nodesWithRows().size();
        long staged = new KeySearch(statement, large).bytes() + bytesOfShares();
        long all = staged;
        for (Range table : tables) {
            all += bytesInUse(table);
        }
        if (!always && evenShare * all >= staged) {
            return Optional.empty();
        }
        StageBuilder stages = new StageBuilder(statement);
        Splice text = statement.splice();
        List<LargeStage> added = new ArrayList<>();
        for (Range table : tables) {
            StagedTable rows = new TableStage(statement, table)
                    .apply(stages, text, table.title() + " is divided like the rows that it is joined to");
            added.add(new LargeStage(
                    rows.firstParameter(),
                    1 + bytesInUse(table),
                    Collections.nCopies(rows.columns().size(), 0.0)));
        }
        List<LargeStage> together =
                Stream.concat(large.stream(), added.stream()).distinct().toList();
        KeySearch.Choice choice = new KeySearch(statement.withText(Source.canonical(text.text())), together)
                .best()
                .orElse(null);
        boolean worthIt =
                choice != null && added.stream().allMatch(choice::divides) && (always || choice.skew() * all < staged);
        return choice != null && worthIt
                ? Optional.of(stages.then(stages.plan(choice.divided().sql.canonical())))
                : Optional.empty();
    }

    private List<Range> tables() {
        return top.shardedTables().stream().filter(range -> !range.isShare()).toList();
    }

    /** Only for a table whose stage is the plain query of some columns, and has the rows of all nodes. */
    private boolean canStage(Range table) {
        return table.isWholeTable()
                && table.usesPlainColumns()
                && table.block().path().stream().allMatch(block -> block.cte() == null && !block.isInView())
                && statement.constants().of(List.of(table)).isEmpty();
    }

    private long bytesInUse(Range table) throws SQLException {
        int columns = table.vars().size();
        return statement.context.bytes(table)
                / columns
                * (table.isStarred() ? columns : table.usedNames().size());
    }

    private long bytesOfShares() {
        Set<Integer> read = top.usedRanges().stream()
                .filter(Range::isShare)
                .flatMap(share -> share.stageParameters().stream())
                .collect(Collectors.toSet());
        return large.stream()
                .filter(stage -> read.contains(stage.firstParameter()))
                .mapToLong(LargeStage::bytes)
                .sum();
    }

    /** The nodes lack the row types of local tables. */
    private boolean namesLocalType() {
        return Walk.all(top.tree(), Expr.Cast.class).stream()
                .flatMap(cast -> Lexer.lex(cast.type()).stream())
                .map(Token::value)
                .anyMatch(name -> statement.context.scope.temporary().contains(name)
                        || statement.context.map.named(name).stream()
                                .anyMatch(relation -> relation.placement() == Relation.Placement.LOCAL));
    }

    /** Home must be left with less to do than before, which is also why repartitioning ends. */
    private boolean pays(Plan plan) throws SQLException {
        if (!(plan.last() instanceof Plan.Home home)) {
            return true;
        }
        Query.Select select = top.select();
        boolean homeSortsAllAnyway = inputIsOneStage()
                && (!top.isAggregated() || !top.groupKeys().isEmpty())
                && !top.sortKeys().isEmpty()
                && top.limit() == null
                && select != null
                && select.having() == null
                && top.aggregates().stream().noneMatch(Expr.Call::distinct);
        return (always || !homeSortsAllAnyway) && work(statement.withText(home.sql()).top) < work(top);
    }

    private boolean inputIsOneStage() {
        return work(top) - ownWork(top) == 1;
    }

    /** Counts the inputs of a query, and the steps that must bring its rows together. */
    private static long work(Block query) {
        return query.all().stream()
                        .filter(Block::isUsed)
                        .mapToLong(Repartition::ownWork)
                        .sum()
                + query.usedRanges().stream()
                        .filter(range -> range.body() == null)
                        .count();
    }

    private static long ownWork(Block block) {
        return Stream.of(
                                block.isAggregated(),
                                !block.windowCalls().isEmpty(),
                                block.distinct() != null,
                                block.setOperation() != null)
                        .filter(has -> has)
                        .count()
                + block.aggregates().stream().filter(Expr.Call::distinct).count();
    }
}
