package io.shardfold.internal.plan;

import io.shardfold.internal.plan.bind.Block;
import io.shardfold.internal.plan.bind.Output;
import io.shardfold.internal.plan.bind.Range;
import io.shardfold.internal.plan.bind.Var;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Walk;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Finds the stages of which each node needs only its share. A node holds only its own keys of every sharded table, so if
 * that bound reaches a staged column, the staged rows with other keys change nothing there.
 *
 * <p>Fewer rows travel, and a node's planner no longer expects a match for each of them, which can make it scan a table
 * where an index would do.
 */
final class SplitStages {
    private SplitStages() {}

    /** The plan that runs a draft on all nodes of a route. */
    static Plan.Fanout fanout(Draft draft, Route route, boolean writes) {
        Source sql = draft.sql;
        boolean mayHaveSplit = draft.top.allRanges().stream().anyMatch(StagedTable::isReadBy)
                && sql.kind() != Source.Kind.INSERT
                && sql.kind() != Source.Kind.MERGE;
        List<Plan.Split> splits = mayHaveSplit ? in(draft) : List.of();
        return new Plan.Fanout(route, sql, writes, writes && draft.reportsWrites(), splits, null);
    }

    private static List<Plan.Split> in(Draft draft) {
        List<Var> shardKeys = draft.shardedTables().stream()
                .map(Range::key)
                .filter(Objects::nonNull)
                .toList();
        List<Plan.Split> splits = new ArrayList<>();
        for (Block block : draft.ownBlocks()) {
            List<Integer> arrays = arraysReadBy(block);
            if (!arrays.isEmpty() && arrays.stream().allMatch(array -> isUsedOnce(draft, array))) {
                draft.flow.boundedOutputs(block, shardKeys).stream()
                        .flatMap(position -> split(block.outputs().get(position), arrays).stream())
                        .findFirst()
                        .ifPresent(splits::add);
            }
        }
        return List.copyOf(splits);
    }

    /** The parameters of a block that is nothing but a {@link StagedTable#select}. A WITH entry could be read twice. */
    private static List<Integer> arraysReadBy(Block block) {
        Query.Select select = block.select();
        if (select == null
                || block.path().stream()
                        .anyMatch(step -> step.seenAs() != null && step.seenAs().cte() != null)
                || block.limit() != null
                || select.distinct() != null
                || block.isAggregated()
                || !block.windowCalls().isEmpty()
                || !(block.input() instanceof Range range
                        && StagedTable.isReadBy(range)
                        && range.syntax() instanceof From.Functions from
                        && !from.ordinality())) {
            return List.of();
        }
        List<Integer> arrays = Walk.all(from, Expr.Placeholder.class).stream()
                .map(Expr.Placeholder::number)
                .toList();
        return IntStream.range(0, arrays.size()).allMatch(i -> arrays.get(i) == arrays.get(0) + i) ? arrays : List.of();
    }

    private static boolean isUsedOnce(Draft draft, int parameter) {
        return draft.sql.tokens().stream()
                        .filter(token ->
                                token.kind() == Token.Kind.PARAMETER && Integer.parseInt(token.value()) == parameter)
                        .count()
                == 1;
    }

    private static Optional<Plan.Split> split(Output output, List<Integer> arrays) {
        if (output.expr() instanceof Expr.Cast cast
                && cast.operand() instanceof Expr.Name name
                && output.kind() != null) {
            for (int i = 0; i < arrays.size(); i++) {
                if (name.parts().equals(List.of("u", "c" + i))) {
                    return Optional.of(new Plan.Split(arrays.get(0), arrays.size(), i, output.kind()));
                }
            }
        }
        return Optional.empty();
    }
}
