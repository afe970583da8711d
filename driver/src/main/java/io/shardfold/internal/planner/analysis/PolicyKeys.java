package io.shardfold.internal.planner.analysis;

import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.plan.Route;
import io.shardfold.internal.planner.bind.Binder;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.Var;
import io.shardfold.internal.planner.keys.ConstantKeys;
import io.shardfold.internal.planner.keys.KeyFlow;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.tree.Write;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** Bounds the shard key of a table whose row-level security shows the current role only the tenant that a setting names. */
final class PolicyKeys {
    private PolicyKeys() {}

    static Map<Var, Set<Route.Key>> of(PlanningContext context, Block top) throws SQLException {
        Map<Var, Set<Route.Key>> bounds = new LinkedHashMap<>();
        for (Range range : top.shardedTables()) {
            Relation table = range.relation();
            // A policy rejects the rows of an INSERT or a MERGE, where it only hides those of any other statement.
            Source.Kind use = !range.equals(range.block().target())
                    ? Source.Kind.QUERY
                    : range.block().tree() instanceof Write.Update
                            ? Source.Kind.UPDATE
                            : range.block().tree() instanceof Write.Delete ? Source.Kind.DELETE : null;
            if (table != null && table.policies() != null && use != null && isReadWithOwnRights(context, range)) {
                Optional<String> filter = context.catalog.rowFilter(table, use);
                if (filter.isPresent()) {
                    boundOf(context.map, table, filter.get())
                            .ifPresent(keys -> bounds.put(Objects.requireNonNull(range.key()), keys));
                }
            }
        }
        return bounds;
    }

    private static boolean isReadWithOwnRights(PlanningContext context, Range range) {
        return range.block().path().stream()
                .filter(block -> block.role() == Block.Role.VIEW)
                .map(block -> Objects.requireNonNull(
                        Objects.requireNonNull(block.seenAs()).knownRelation().view()))
                .allMatch(view -> view.securityInvoker() || view.owner().equals(context.scope.role()));
    }

    private static Optional<Set<Route.Key>> boundOf(ShardMap map, Relation table, String filter) throws SQLException {
        Source query = Source.canonical("SELECT FROM %s WHERE %s".formatted(table.sqlName(), filter));
        Block block = Binder.bind(query.tree(), map, NameScope.QUALIFIED);
        return new ConstantKeys(query, map, block, new KeyFlow(block, false))
                .of(block.ranges())
                .filter(keys -> keys.stream().allMatch(Route.Setting.class::isInstance));
    }
}
