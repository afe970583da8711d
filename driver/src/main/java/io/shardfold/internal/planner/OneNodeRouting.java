package io.shardfold.internal.planner;

import io.shardfold.internal.core.Refusal;
import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.plan.Route;
import io.shardfold.internal.planner.analysis.BoundStatement;
import io.shardfold.internal.planner.analysis.PlanningContext;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.dml.InsertPushdown;
import io.shardfold.internal.planner.dml.WritePushdown;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Write;
import java.sql.SQLException;
import java.util.ArrayList;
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

    /** The key that is passed to a function that {@code create_distributed_function} has declared. Others need none. */
    private static Optional<Set<Route.Key>> keyArgument(BoundStatement statement, Block.Call call, Block block) {
        KeyKind kind = call.routine().keyKind();
        if (kind == null) {
            return Optional.of(Set.of());
        }
        int position = call.routine().keyArgument();
        List<Expr> arguments = call.expr() instanceof Expr.Call written ? written.arguments() : List.of();
        return position < arguments.size()
                ? statement.constants().of(arguments.get(position), kind, block)
                : Optional.empty();
    }

    /** Why stored code would see only part of a sharded table. {@code routed} says that the statement keeps to one node. */
    static Optional<Refusal> unsafeCode(BoundStatement statement, boolean routed) {
        return Stream.concat(
                        statement.top.allCalls().map(call -> unsafeRoutine(statement.context, call.routine(), routed)),
                        statement.top.allRanges().stream()
                                .map(range -> RowPolicies.refusal(statement.context.map, range)))
                .flatMap(Optional::stream)
                .findFirst();
    }

    private static Optional<Refusal> unsafeRoutine(PlanningContext context, Routine routine, boolean routed) {
        if (routine.keyKind() == null) {
            return routine.reach().sharded().stream()
                    .sorted()
                    .findFirst()
                    .map(
                            table -> new Refusal(
                                    "function %s uses sharded table %s".formatted(routine.name(), table),
                                    "If it keeps to one shard key, declare that argument with create_distributed_function. Otherwise send its statements from the application."));
        }
        Optional<Refusal> unproven = KeyedRoutines.refusal(context.map, context.scope, routine);
        if (unproven.isPresent() || routed) {
            return unproven;
        }
        return Optional.of(new Refusal(
                "function " + routine.name()
                        + " runs on the node of its key, and this statement does not keep to one node",
                "Pass the key by position as a constant or parameter, and give each sharded table the same key."));
    }
}
