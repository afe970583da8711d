package io.shardfold.internal.plan;

import io.shardfold.internal.core.Refusal;
import io.shardfold.internal.metadata.Reach;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.plan.bind.Block;
import io.shardfold.internal.plan.bind.Range;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.parse.Parser;
import io.shardfold.internal.sql.parse.TokenCursor;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Write;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** Decides whether one node can run a statement as it is. */
final class Routing {
    private Routing() {}

    /** It can if constants bound every sharded table, and nothing in it needs home or a table that it would see in part. */
    static Optional<Plan> oneNode(Draft draft) throws SQLException {
        Block top = draft.top;
        if (top.all().stream().anyMatch(block -> needsHome(block) || block.role() == Block.Role.WRITING_CTE)
                || unsafeCode(draft, true).isPresent()) {
            return Optional.empty();
        }
        List<Optional<Set<Route.Key>>> bounds = new ArrayList<>();
        List<Range> tables = new ArrayList<>(draft.shardedTables());
        if (top.tree() instanceof Write write) {
            Range target = Objects.requireNonNull(top.target());
            if (!WritePushdown.endsOnNodes(draft, target) || WritePushdown.mergeInserts(write)) {
                return Optional.empty();
            }
            if (write instanceof Write.Insert) {
                tables.remove(target);
                bounds.add(InsertPushdown.constantKey(draft));
            }
        }
        bounds.add(draft.pins().of(tables));
        distributedCalls(draft).forEach((call, block) -> bounds.add(keyArgument(draft, call, block)));
        if (bounds.stream().anyMatch(Optional::isEmpty)) {
            return Optional.empty();
        }
        List<Route.Key> keys = bounds.stream()
                .flatMap(bound -> bound.orElseThrow().stream())
                .distinct()
                .toList();
        return keys.isEmpty()
                ? Optional.empty()
                : Optional.of(draft.noted(new Plan.Routed(new Route(keys), draft.sql, draft.writes())));
    }

    private static boolean needsHome(Block block) {
        return block.ranges().stream().anyMatch(Range::isLocal)
                || block.calls().stream().anyMatch(Routing::needsHome);
    }

    /** Dynamic SQL may name anything. On home a sharded table fails loudly, and on a node it would be seen in part. */
    static boolean needsHome(Block.Call call) {
        Routine routine = call.routine();
        return routine.keyKind() == null
                && (routine.reach().home() || routine.reach().dynamic());
    }

    /** The calls of functions that {@code create_distributed_function} has declared, with their blocks. */
    static Map<Block.Call, Block> distributedCalls(Draft draft) {
        Map<Block.Call, Block> calls = new LinkedHashMap<>();
        for (Block block : draft.top.all()) {
            block.calls().stream()
                    .filter(call -> call.routine().keyKind() != null)
                    .forEach(call -> calls.put(call, block));
        }
        return calls;
    }

    private static Optional<Set<Route.Key>> keyArgument(Draft draft, Block.Call call, Block block) {
        int position = call.routine().keyArgument();
        List<Expr> arguments = call.expr() instanceof Expr.Call written ? written.arguments() : List.of();
        return position < arguments.size()
                ? draft.pins()
                        .of(
                                arguments.get(position),
                                Objects.requireNonNull(call.routine().keyKind()),
                                block)
                : Optional.empty();
    }

    /** Why the statement cannot run on several servers: stored code in it would see only part of a sharded table. */
    static Optional<Refusal> unsafeFunction(Draft draft) {
        return unsafeCode(draft, false);
    }

    private static Optional<Refusal> unsafeCode(Draft draft, boolean routed) {
        for (Block block : draft.top.all()) {
            for (Block.Call call : block.calls()) {
                Routine routine = call.routine();
                Optional<Refusal> broken = routine.keyKind() == null
                        ? Optional.empty()
                        : KeyedRoutines.refusal(draft.planner.map, draft.planner.scope, routine);
                if (broken.isPresent()) {
                    return broken;
                }
                if (routine.keyKind() != null && !routed) {
                    return Optional.of(
                            new Refusal(
                                    "function %s runs on the node of its key, and this statement does not keep to one node"
                                            .formatted(routine.name()),
                                    "Pass the key by position as a constant or parameter, and give each sharded table the same key."));
                }
                if (routine.keyKind() == null && !routine.reach().sharded().isEmpty()) {
                    return Optional.of(
                            new Refusal(
                                    "function %s uses sharded table %s"
                                            .formatted(
                                                    routine.name(),
                                                    first(routine.reach().sharded())),
                                    "If it keeps to one shard key, declare that argument with create_distributed_function. Otherwise send its statements from the application."));
                }
            }
        }
        return draft.top.allRanges().stream()
                .flatMap(range -> unsafePolicy(range).stream())
                .findFirst();
    }

    static Optional<Refusal> unsafePolicy(Range range) {
        Relation table = range.relation();
        Reach policies = table == null || range.isLocal() ? null : table.policies();
        if (policies == null || (policies.sharded().isEmpty() && !policies.dynamic() && !policies.home())) {
            return Optional.empty();
        }
        String what = policies.sharded().isEmpty()
                ? "something that only home has"
                : "sharded table " + first(policies.sharded());
        return Optional.of(new Refusal(
                "a row-level security policy of %s uses %s".formatted(range.title(), what),
                "Write the policy over the row's own columns, settings and reference tables."));
    }

    private static String first(Set<String> names) {
        return Collections.min(names);
    }

    /** {@code CALL p(...)} as the tree of {@code SELECT p(...)}, with the spans of the CALL. */
    static Query asQuery(Source sql) throws SQLException {
        TokenCursor cursor = sql.cursor();
        cursor.expect("call");
        Expr call = Parser.expression(cursor);
        Query.Select select = new Query.Select(
                call.span(),
                null,
                List.of(new Query.Item(call.span(), call, null)),
                null,
                List.of(),
                null,
                null,
                null,
                Map.of(),
                null);
        return new Query(call.span(), null, select, List.of(), null, List.of());
    }
}
