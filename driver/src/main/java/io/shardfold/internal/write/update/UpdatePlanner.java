package io.shardfold.internal.write.update;

import io.shardfold.internal.planner.analysis.WriteTargets;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.common.Assignments;
import io.shardfold.internal.write.common.BoundWrite;
import io.shardfold.internal.write.common.InPlaceWrite;
import io.shardfold.internal.write.common.RefusedWrite;
import io.shardfold.internal.write.common.WritePlan;
import java.sql.SQLException;
import java.util.List;

/** Chooses the plan for an UPDATE or a DELETE of a sharded table, which may be behind simple views. */
public final class UpdatePlanner {
    private UpdatePlanner() {}

    public static WritePlan plan(BoundWrite bound) throws SQLException {
        boolean viewsWork = bound.layers().isEmpty()
                || (bound.layers().get(0).definition().onNodes()
                        && WriteTargets.isSelfContained(bound.relation(), bound.map()));
        if (bound.write() instanceof Write.Update update) {
            return update(bound, update, viewsWork);
        }
        return viewsWork ? InPlaceWrite.AS_WRITTEN : new LockThenWrite(bound, new Assignments(bound, List.of()), null);
    }

    private static WritePlan update(BoundWrite bound, Write.Update update, boolean viewsWork) throws SQLException {
        Assignments assignments = new Assignments(bound, update.assignments());
        if (!assignments.isValid()) {
            return RefusedWrite.INVALID;
        }
        if (update.where() instanceof Expr.Operation where && where.operator().equals("CURRENT OF")) {
            return InPlaceWrite.AS_WRITTEN;
        }
        if (!viewsWork || assignments.needHomeForEachRow()) {
            return new LockThenWrite(bound, assignments, null);
        }
        Splice text = bound.splice();
        assignments.spellOutDefaults(text);
        Source edited = bound.edited(text);
        if (edited.equals(bound.source()) && assignments.toKey().isEmpty()) {
            return InPlaceWrite.AS_WRITTEN;
        }
        InPlaceWrite plain = new InPlaceWrite(edited);
        return assignments.mayChangeKey(update.where()) ? ConstantKeyUpdate.of(bound, assignments, plain) : plain;
    }
}
