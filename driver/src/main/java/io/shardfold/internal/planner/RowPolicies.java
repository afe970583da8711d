package io.shardfold.internal.planner;

import io.shardfold.internal.core.Refusal;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.code.Reach;
import io.shardfold.internal.planner.bind.Binder;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Exprs;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.Var;
import io.shardfold.internal.planner.keys.KeyFlow;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.parse.Parser;
import io.shardfold.internal.sql.tree.Expr;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * Proves that a table's policies can judge each row on that row's node. They can if the row's shard key bounds every
 * sharded table that they read, as in {@code team IN (SELECT team FROM member WHERE ...)}, if they hand it to each
 * function that reads one, and if the same holds for the policies of all those tables.
 */
public final class RowPolicies {
    private final ShardMap map;
    private final Map<Long, Boolean> known = new HashMap<>();

    /** The tables that the proof under way has reached. Assuming the best of them ends recursion. */
    private final Set<Long> assumed = new HashSet<>();

    private RowPolicies(ShardMap map) {
        this.map = map;
    }

    /** Whether the table's policies, if it has any, read no sharded row of another node. */
    static boolean readOwnNode(ShardMap map, Relation table) {
        Reach reach = table.policies();
        return reach == null
                || reach.sharded().isEmpty()
                || map.derived(RowPolicies.class, RowPolicies::new).holds(table);
    }

    /** Why no node can apply the policies of this range, if none can. */
    static Optional<Refusal> refusal(ShardMap map, Range range) {
        Relation table = range.relation();
        return table == null || range.isLocal() ? Optional.empty() : refusal(map, table, range.title());
    }

    /** The same for a table, which the refusal calls by this title. */
    public static Optional<Refusal> refusal(ShardMap map, Relation table, String title) {
        Reach reach = table.policies();
        if (reach == null) {
            return Optional.empty();
        }
        String policy = "a row-level security policy of " + title;
        if (reach.home() || reach.dynamic()) {
            return Optional.of(
                    new Refusal(
                            policy + " uses something that only home has",
                            "Make the local tables that it reads reference tables, and keep dynamic SQL, sequences and system catalogs out of it."));
        }
        return readOwnNode(map, table)
                ? Optional.empty()
                : Optional.of(
                        new Refusal(
                                "%s may read rows of sharded table %s on other nodes"
                                        .formatted(policy, String.join(" or ", new TreeSet<>(reach.sharded()))),
                                "Make the table that it looks up a reference table, or shard both alike and have the policy compare their shard keys."));
    }

    private synchronized boolean holds(Relation table) {
        Boolean answer = known.get(table.oid());
        boolean outermost = assumed.isEmpty();
        if (answer != null || !assumed.add(table.oid())) {
            return answer == null || answer;
        }
        try {
            boolean proven =
                    prove(table) && (!outermost || assumed.stream().allMatch(oid -> known.getOrDefault(oid, true)));
            if (outermost || !proven) {
                known.put(table.oid(), proven);
            }
            return proven;
        } finally {
            if (outermost) {
                assumed.clear();
            }
        }
    }

    private boolean prove(Relation table) {
        Source policies = Source.canonical(Objects.requireNonNull(map.code().policiesOf(table.oid())));
        try {
            for (Expr condition : conditions(Parser.expression(policies.cursor()))) {
                String query = "SELECT FROM %s WHERE %s"
                        .formatted(table.sqlName(), condition.span().in(policies.canonical()));
                if (!keepsToRow(Binder.bind(Source.canonical(query).tree(), map, NameScope.QUALIFIED))) {
                    return false;
                }
            }
            return true;
        } catch (SQLException unreadable) {
            return false;
        }
    }

    /** Under AND and OR only whether a condition is true counts, just as in a WHERE clause of its own. */
    private static List<Expr> conditions(Expr expr) {
        return Exprs.is(expr, "AND") || Exprs.is(expr, "OR")
                ? expr.operands().stream()
                        .flatMap(operand -> conditions(operand).stream())
                        .toList()
                : List.of(expr);
    }

    private boolean keepsToRow(Block query) {
        Var key = query.ranges().get(0).key();
        if (key == null) {
            return false;
        }
        KeyFlow flow = new KeyFlow(query, false);
        return flow.reached(query, List.of(key)).containsAll(query.shardedTables())
                && query.allRanges().stream()
                        .map(Range::relation)
                        .filter(Objects::nonNull)
                        .allMatch(read -> readOwnNode(map, read))
                && query.all().stream()
                        .allMatch(block -> block.calls().stream().allMatch(call -> keepsToKey(call, block, key)));
    }

    private boolean keepsToKey(Block.Call call, Block block, Var key) {
        Routine routine = call.routine();
        List<Expr> arguments = call.expr() instanceof Expr.Call written ? written.arguments() : List.of();
        return routine.reach().sharded().isEmpty()
                || routine.bodies().stream().allMatch(body -> body.arguments().stream()
                        .filter(given -> given.number() > 0 && given.kind() == key.kind())
                        .filter(given -> given.position() >= 0 && given.position() < arguments.size())
                        .filter(given -> key.equals(block.var(arguments.get(given.position()))))
                        .anyMatch(given -> KeyedRoutines.readsOnlyKey(map, routine, body, given)));
    }
}
