package io.shardfold.internal.write.update;

import io.shardfold.internal.core.Refusal;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.effects.Capture;
import io.shardfold.internal.effects.Effects;
import io.shardfold.internal.exec.rows.HeldRows;
import io.shardfold.internal.exec.rows.StagingBudget;
import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.tree.Walk;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.common.Assignments;
import io.shardfold.internal.write.common.BaseClauses;
import io.shardfold.internal.write.common.BoundWrite;
import io.shardfold.internal.write.common.InPlaceWrite;
import io.shardfold.internal.write.common.WriteContext;
import io.shardfold.internal.write.common.WritePlan;
import io.shardfold.internal.write.view.ViewRules;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * An UPDATE or a DELETE that the nodes cannot run by themselves, because it may change the shard key, draws from a
 * sequence, or goes through a view that reads other nodes. One query locks the rows and computes all new values from
 * the old ones, and {@link RowEdits} makes the changes.
 */
final class LockThenWrite implements WritePlan {
    private final BoundWrite bound;
    private final List<Column> columns;
    private final BaseClauses baseClauses;
    private final Source query;
    private final Optional<Refusal> obstacle;

    /** The user's statement, if it can still be run after the query has shown that no key changes. */
    private final @Nullable InPlaceWrite plain;

    /** Tells whether a key is about to change, in a table where none has yet. */
    private final @Nullable Source keyChange;

    LockThenWrite(BoundWrite bound, Assignments assignments, @Nullable InPlaceWrite plain) {
        this.bound = bound;
        this.columns = assignments.columns();
        this.baseClauses = new BaseClauses(bound);
        this.query = RowLocator.lockingQuery(bound, assignments.values());
        this.obstacle = assignments.whyNotStore().or(() -> baseClauses.whyNotReturn());
        boolean repeatable = Walk.children(bound.write()).stream().allMatch(bound::isRepeatable);
        this.plain = repeatable ? plain : null;
        int key = columns.indexOf(bound.key());
        this.keyChange = repeatable
                        && key >= 0
                        && obstacle.isEmpty()
                        && !bound.base().rowsMove()
                        && !assignments.needHomeForEachRow()
                ? RowLocator.keyChangeQuery(bound, assignments.values().get(key))
                : null;
    }

    @Override
    public Optional<Plan> explain(WriteContext context) throws SQLException {
        if (bound.write() instanceof Write.Delete) {
            return Optional.empty();
        }
        context.validate();
        return Optional.of(new Plan.Reroute(
                context.request().source(),
                "the rows are locked and read first, since no node can update them by itself"));
    }

    @Override
    public Result run(WriteContext context) throws SQLException {
        context.validate();
        context.requirePrivilege(bound, ViewRules.eventOf(bound.write()).name());
        if (bound.write() instanceof Write.Delete) {
            Refusal.throwIfPresent(obstacle);
            return context.atomically(() -> withLockedRows(context, new RowEdits(context, bound, baseClauses)::delete));
        }
        if (keyChange != null && !context.read(context.rewritten(keyChange)).isEmpty()) {
            // Before any row is locked, or the statements that came to wait for it would be unable to follow it.
            context.statement().movingRows().allow(bound.base());
        }
        Effects.Need need = Effects.of(context.map()).ofWrite(bound.base(), true);
        return context.atomically(() -> Capture.around(
                context.statement(), need, () -> withLockedRows(context, rows -> update(context, rows))));
    }

    private interface Change {
        Result of(HeldRows rows) throws SQLException;
    }

    private Result withLockedRows(WriteContext context, Change change) throws SQLException {
        try (StagingBudget budget = StagingBudget.of(context.statement())) {
            return change.of(LocatedRows.distinct(context.hold(context.rewritten(query), budget)));
        }
    }

    private Result update(WriteContext context, HeldRows rows) throws SQLException {
        if (obstacle.isEmpty()) {
            return new RowEdits(context, bound, baseClauses).update(columns, rows);
        }
        int key = columns.indexOf(bound.key());
        if (plain == null || !rows.filter(row -> RowEdits.changesKey(row, key)).isEmpty()) {
            throw obstacle.get().toException();
        }
        return plain.run(context);
    }
}
