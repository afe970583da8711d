package io.shardfold.internal.planner.analysis;

import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.plan.Route;
import io.shardfold.internal.plan.Targets;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Output;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.Var;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import java.util.Collections;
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
public final class StageSplits {
    private StageSplits() {}

    /** The plan that runs a statement on all nodes of a route. */
    public static Plan.Fanout fanout(BoundStatement statement, Route route, boolean writes) {
        boolean inserts = statement.sql.kind() == Source.Kind.INSERT || statement.sql.kind() == Source.Kind.MERGE;
        List<Plan.Split> splits = inserts
                ? List.of()
                : statement.ownBlocks().stream()
                        .flatMap(block -> split(statement, block).stream())
                        .distinct()
                        .toList();
        List<Targets.Target> targets = writes ? TargetRows.all(statement) : List.of();
        return new Plan.Fanout(
                route,
                statement.sql,
                writes,
                !readsOnlyStages(statement),
                writes && statement.reportsWrites(),
                splits,
                targets,
                null);
    }

    /** The block must be the only reader of a stage, which a WITH entry need not be. Text keys are not divided. */
    private static Optional<Plan.Split> split(BoundStatement statement, Block block) {
        Range stage = block.stage();
        if (stage != null && stage.isShare()) {
            return Optional.of(ofShare(statement, block, stage));
        }
        if (stage == null || !passesRowsOn(block, stage)) {
            return Optional.empty();
        }
        List<Integer> arrays = stage.stageParameters();
        if (!IntStream.range(0, arrays.size())
                .allMatch(i -> arrays.get(i) == arrays.get(0) + i && isUsedOnce(statement, arrays.get(i)))) {
            return Optional.empty();
        }
        List<Var> shardKeys = statement.top.shardedTables().stream()
                .map(Range::key)
                .filter(Objects::nonNull)
                .toList();
        for (int position : statement.flow.boundedOutputs(block, shardKeys)) {
            Output output = block.outputs().get(position);
            int column = stage.vars().indexOf(output.var());
            if (column >= 0 && output.kind() != null && !output.kind().isCollatable()) {
                return Optional.of(new Plan.Split(arrays.get(0), arrays.size(), column, output.kind(), null));
            }
        }
        return Optional.empty();
    }

    /** A share may leave out some columns of its stage. */
    private static Plan.Split ofShare(BoundStatement statement, Block block, Range share) {
        Var key = Objects.requireNonNull(share.key());
        int position = share.vars().indexOf(key);
        Expr.Cast array = (Expr.Cast)
                ((From.Functions) share.syntax()).calls().get(0).operands().get(position);
        String value = block.outputs().stream()
                .filter(output -> key.equals(output.var()))
                .map(output -> statement.text(Objects.requireNonNull(output.expr())))
                .findFirst()
                .orElseThrow();
        KeyKind kind = key.kind();
        String bucket = kind != null
                ? kind.bucketSql(value)
                : "pg_catalog.hash_array(ARRAY[%s]) & %d".formatted(value, KeyKind.BUCKETS - 1);
        String keys = statement.splice().replace(array.operand().span(), "$1").text(array.span());
        List<Integer> arrays = share.stageParameters();
        int first = Collections.min(arrays);
        return new Plan.Split(
                first,
                Collections.max(arrays) - first + 1,
                arrays.get(position) - first,
                kind,
                "SELECT ARRAY(SELECT coalesce(%s, 0) FROM pg_catalog.unnest(%s) keys (%s))"
                        .formatted(bucket, keys, key.name()));
    }

    /** Whether it has shares, and neither it nor a function of the user's reads anything but stages. */
    private static boolean readsOnlyStages(BoundStatement statement) {
        List<Range> ranges = statement.top.usedRanges();
        return ranges.stream().anyMatch(Range::isShare)
                && ranges.stream().noneMatch(range -> range.kind() == Range.Kind.TABLE || range.isView())
                && statement.top.allCalls().allMatch(call -> call.routine().builtIn());
    }

    private static boolean passesRowsOn(Block block, Range stage) {
        return block.path().stream().allMatch(step -> step.cte() == null)
                && block.limit() == null
                && block.distinct() == null
                && block.goesRowByRow()
                && !((From.Functions) stage.syntax()).ordinality();
    }

    private static boolean isUsedOnce(BoundStatement statement, int parameter) {
        return statement.sql.tokens().stream()
                        .filter(token ->
                                token.kind() == Token.Kind.PARAMETER && Integer.parseInt(token.value()) == parameter)
                        .count()
                == 1;
    }
}
