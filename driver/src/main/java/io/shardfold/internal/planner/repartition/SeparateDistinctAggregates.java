package io.shardfold.internal.planner.repartition;

import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.plan.LargeStage;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.planner.analysis.AggregateSplitter;
import io.shardfold.internal.planner.analysis.BoundStatement;
import io.shardfold.internal.planner.analysis.NameAllocator;
import io.shardfold.internal.planner.analysis.Rule;
import io.shardfold.internal.planner.analysis.TextEdits;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.ShareLabel;
import io.shardfold.internal.planner.stage.StagedTable;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.TreeMap;

/**
 * No one key suits {@code SELECT count(DISTINCT a), count(DISTINCT b) FROM stage}. So each column gets a subquery of its
 * own, over the stage divided by that column. Each gives one row, and the rows are joined.
 */
final class SeparateDistinctAggregates {
    private final BoundStatement statement;
    private final Block top;
    private final Range input;
    private final StageReading reading;

    private SeparateDistinctAggregates(BoundStatement statement, Range input, StageReading reading) {
        this.statement = statement;
        this.top = statement.top;
        this.input = input;
        this.reading = reading;
    }

    static Optional<Plan> apply(BoundStatement statement, List<LargeStage> large) throws SQLException {
        if (!(statement.top.input() instanceof Range input) || !hasShape(statement, input)) {
            return Optional.empty();
        }
        return Rule.firstOf(large, stage -> {
            Optional<StageReading> reading = StageReading.of(statement, stage.firstParameter(), stage.columns())
                    .filter(found -> found.blocks().equals(statement.top.children()) && found.selectsAll());
            return reading.isEmpty()
                    ? Optional.empty()
                    : new SeparateDistinctAggregates(statement, input, reading.get()).rewrite(stage);
        });
    }

    /** A column of a subquery would lose the precedence that COLLATE gives. */
    private static boolean hasShape(BoundStatement statement, Range input) {
        Block top = statement.top;
        Query.Select select = Objects.requireNonNull(top.select());
        From.Alias alias = input.syntax().alias();
        return select.where() == null
                && select.groupBy() == null
                && select.having() == null
                && select.distinct() == null
                && top.children().size() == 1
                && alias != null
                && alias.columns().isEmpty()
                && input.usesPlainColumns()
                && !input.isStarred()
                && top.sortKeys().isEmpty()
                && top.allCalls().noneMatch(call -> call.isVolatile() || call.needsHome())
                && top.aggregates().stream()
                        .allMatch(call -> AggregateSplitter.knows(top, call)
                                && !statement.saysCollate(call.span())
                                && (!call.distinct() || call.arguments().get(0) instanceof Expr.Name));
    }

    private Optional<Plan> rewrite(LargeStage stage) throws SQLException {
        Map<Integer, List<Expr.Call>> byKey = new TreeMap<>();
        top.aggregates().stream().filter(Expr.Call::distinct).forEach(call -> byKey.computeIfAbsent(
                        input.vars().indexOf(top.var(call.arguments().get(0))), key -> new ArrayList<>())
                .add(call));
        if (byKey.size() < 2 || byKey.keySet().stream().anyMatch(key -> key < 0 || reading.kind(key) == null)) {
            return Optional.empty();
        }
        top.aggregates().stream()
                .filter(call -> !call.distinct())
                .forEach(byKey.values().iterator().next()::add);
        StagedTable rows = new StagedTable(reading.describe(), stage.firstParameter());
        Splice text = statement.splice();
        StringJoiner from = new StringJoiner(", ", " ", " ");
        byKey.forEach((key, calls) -> from.add(subquery(rows, key, calls, text)));
        TextEdits.keepOutputNames(statement, top.tree(), text);
        return statement.replan(text.replace(input.syntax().span(), from.toString()));
    }

    /** Gives the entry of FROM that makes these calls, and has the text read their results from it. */
    private String subquery(StagedTable rows, int key, List<Expr.Call> calls, Splice text) {
        NameAllocator names = statement.context.names();
        List<Integer> used = top.uses().stream()
                .filter(use -> calls.stream().anyMatch(call -> call.span().contains(use.span())))
                .map(use -> input.vars().indexOf(use.var()))
                .distinct()
                .sorted()
                .toList();
        StringJoiner items = new StringJoiner(", ");
        for (Expr.Call call : calls) {
            String name = names.fresh("aggregate");
            items.add(statement.text(call) + " AS " + name);
            text.replace(call.span(), " " + name + " ");
        }
        return "(SELECT %s FROM (%s) AS %s) AS %s"
                .formatted(
                        items,
                        rows.select(used, new ShareLabel(used.indexOf(key), true)),
                        Quote.name(input.label()),
                        names.fresh("totals"));
    }
}
