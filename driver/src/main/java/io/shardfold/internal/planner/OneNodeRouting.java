package io.shardfold.internal.planner;

import io.shardfold.internal.core.Refusal;
import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.metadata.code.Reach;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.plan.Route;
import io.shardfold.internal.planner.analysis.BoundStatement;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.Var;
import io.shardfold.internal.planner.dml.InsertPushdown;
import io.shardfold.internal.planner.dml.WritePushdown;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Write;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Decides whether one node can run a statement as it is. */
final class OneNodeRouting {
    private OneNodeRouting() {}

    /** It can if constants bound every sharded table, and nothing in it needs home or a table that it would see in part. */
    static Optional<Plan> oneNode(BoundStatement statement) throws SQLException {
        Block top = statement.top;
        if (!canRunOnNode(statement)) {
            return Optional.empty();
        }
        List<Optional<Set<Route.Key>>> bounds = new ArrayList<>();
        List<Range> tables = new ArrayList<>(statement.top.shardedTables());
        if (top.tree() instanceof Write write) {
            Range target = statement.target();
            if (!WritePushdown.endsOnNodes(statement, target) || WritePushdown.mergeInserts(write)) {
                return Optional.empty();
            }
            if (write instanceof Write.Insert) {
                tables.remove(target);
                bounds.add(InsertPushdown.constantKey(statement));
            }
        }
        bounds.add(statement.constants().of(tables));
        for (Block block : top.all()) {
            block.calls().forEach(call -> bounds.add(keyArgument(statement, call, block)));
        }
        if (bounds.stream().anyMatch(Optional::isEmpty)) {
            return Optional.empty();
        }
        List<Route.Key> keys = bounds.stream()
                .flatMap(bound -> bound.orElseThrow().stream())
                .distinct()
                .toList();
        return keys.isEmpty()
                ? Optional.empty()
                : Optional.of(statement.noted(new Plan.Routed(new Route(keys), statement.sql, statement.writes())));
    }

    static boolean canRunOnNode(BoundStatement statement) {
        Block top = statement.top;
        return top.allRanges().stream().noneMatch(range -> range.isLocal() || range.isTemporaryView())
                && top.allCalls().noneMatch(Block.Call::needsHome)
                && top.all().stream().noneMatch(block -> block.role() == Block.Role.WRITING_CTE)
                && unsafeCode(statement, true).isEmpty();
    }

    /** The key that is passed to a function that keeps to it. One that uses no sharded table needs none. */
    private static Optional<Set<Route.Key>> keyArgument(BoundStatement statement, Block.Call call, Block block) {
        Optional<CodePlacement.KeyArgument> key = keyOf(statement, call);
        if (key.isEmpty() || isKeyOfRow(call, block, key.get())) {
            return Optional.of(Set.of());
        }
        return argument(call, key.get())
                .flatMap(
                        argument -> statement.constants().of(argument, key.get().kind(), block));
    }

    private static Optional<CodePlacement.KeyArgument> keyOf(BoundStatement statement, Block.Call call) {
        return call.routine().reach().sharded().isEmpty()
                ? Optional.empty()
                : CodePlacement.of(statement.context.map).keyOf(call.routine(), statement.context.scope);
    }

    private static Optional<Expr> argument(Block.Call call, CodePlacement.KeyArgument key) {
        return call.expr() instanceof Expr.Call written
                ? written.arguments().stream().skip(key.position()).findFirst()
                : Optional.empty();
    }

    /** Whether it only reads, and is given the shard key of a row, on whose node it is then called. */
    private static boolean isKeyOfRow(Block.Call call, Block block, CodePlacement.KeyArgument key) {
        Var var = argument(call, key).map(block::var).orElse(null);
        Range range = var == null ? null : var.range();
        return range != null
                && var != null
                && var.equals(range.key())
                && var.kind() == key.kind()
                && !call.routine().reach().has(Reach.Trait.EFFECTS);
    }

    /** Why stored code would see only part of a sharded table. {@code routed} says that the statement keeps to one node. */
    static Optional<Refusal> unsafeCode(BoundStatement statement, boolean routed) {
        return Stream.concat(
                        statement.top.all().stream().flatMap(block -> block.calls().stream()
                                .map(call -> unsafeCall(statement, call, block, routed))),
                        statement.top.allRanges().stream()
                                .map(range -> RowPolicies.refusal(statement.context.map, range)))
                .flatMap(Optional::stream)
                .findFirst();
    }

    /** The driver makes such calls before it plans, so this is left for those that it cannot take out of a statement. */
    private static Optional<Refusal> unsafeCall(
            BoundStatement statement, Block.Call call, Block block, boolean routed) {
        Routine routine = call.routine();
        if (routine.reach().sharded().isEmpty()
                || keyOf(statement, call)
                        .filter(key -> routed || isKeyOfRow(call, block, key))
                        .isPresent()) {
            return Optional.empty();
        }
        return Optional.of(
                new Refusal(
                        "function %s uses sharded table %s, and cannot be called from this place"
                                .formatted(
                                        routine.name(),
                                        Collections.min(routine.reach().sharded())),
                        "Call it by its name in a select list or in FROM, rather than through an operator, an aggregate or a clause of MERGE, ON CONFLICT or RETURNING."));
    }
}
