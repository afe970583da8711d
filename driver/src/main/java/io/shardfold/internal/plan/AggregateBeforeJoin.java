package io.shardfold.internal.plan;

import io.shardfold.internal.plan.bind.Range;
import io.shardfold.internal.sql.Source;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Stages a table's {@link TableGroups groups} instead of its rows.
 *
 * <p>In {@code SELECT c.id, sum(o.total) FROM customer c LEFT JOIN orders o ON o.customer = c.id GROUP BY 1}, each node
 * sends one sum for each customer, and the block adds those up.
 */
final class AggregateBeforeJoin {
    private AggregateBeforeJoin() {}

    /** Rewrites the first of these tables that it can. Each comes with the reason why it is staged. */
    static Optional<Plan> apply(Draft draft, Map<Range, String> staged) throws SQLException {
        for (Map.Entry<Range, String> entry : staged.entrySet()) {
            Optional<TableGroups> groups = TableGroups.of(draft, entry.getKey());
            if (groups.isPresent()) {
                return stage(draft, groups.get().rewrite(), entry.getValue());
            }
        }
        return Optional.empty();
    }

    private static Optional<Plan> stage(Draft draft, TableGroups.Rewrite groups, String reason) throws SQLException {
        List<ColumnType> types = draft.planner.describe(groups.select() + groups.from() + groups.groupBy());
        if (!Stages.canTravel(types)) {
            return Optional.empty();
        }
        Stages stages = new Stages(draft);
        StagedTable rows = stages.add(
                reason + ", so it is grouped before it travels",
                plan(draft, stages, groups),
                Remainder.numbered(types),
                false);
        return Optional.of(stages.then(groups.over(rows.select())));
    }

    /** A group may arrive in several rows, so where each node can find its share, home need not combine them first. */
    private static Plan plan(Draft draft, Stages stages, TableGroups.Rewrite groups) throws SQLException {
        return stages.plan("SELECT" + groups.from() + groups.where()) instanceof Plan.Fanout rows
                        && rows.route().isAll()
                ? SplitStages.fanout(draft.withText(Source.canonical(groups.query())), Route.ALL, false)
                : stages.plan(groups.query());
    }
}
