package io.shardfold.internal.planner.aggregate;

import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.planner.analysis.BoundStatement;
import io.shardfold.internal.planner.analysis.ColumnType;
import io.shardfold.internal.planner.analysis.ExprSignatures;
import io.shardfold.internal.planner.analysis.TableOids;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Output;
import io.shardfold.internal.planner.bind.Var;
import io.shardfold.internal.planner.stage.StageBuilder;
import io.shardfold.internal.planner.stage.StagedTable;
import io.shardfold.internal.sql.tree.Expr;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/**
 * The nodes join and filter, and send the columns that the rest of the top SELECT uses. Home runs that rest as it was
 * written, so this is right for any aggregate, window or function.
 */
final class GatherInput {
    private GatherInput() {}

    static Optional<Plan> apply(BoundStatement statement, String reason) throws SQLException {
        Block top = statement.top;
        ExprSignatures signatures = new ExprSignatures(statement, top);
        if (!top.knowsAllColumns() || !staysValid(top, signatures)) {
            return Optional.empty();
        }
        SplitSelect rest = new SplitSelect(statement);
        for (Output output : top.outputs()) {
            if (output.sql() != null) {
                rest.send(signatures.of(output), output.sql());
            }
        }
        for (Block.Use use : top.uses()) {
            if (top.isInInput(use.span())) {
                continue;
            }
            // The name t.f is a call if there is no such column, and then the nodes would be the ones to make it.
            if (use.expr() instanceof Expr.Star
                    || top.allCalls().anyMatch(call -> call.span().equals(use.span()) && call.needsHome())) {
                return Optional.empty();
            }
            Var var = use.var();
            String sql = statement.text(use.span());
            rest.send(
                    signatures.of(use.expr()),
                    var == null ? sql : TableOids.staged(statement, var.range(), var.name(), sql));
            rest.replace(use.span(), signatures.of(use.expr()));
        }
        List<ColumnType> columns = statement.describe(rest.onNodes());
        if (!StageBuilder.canTravel(columns)) {
            return Optional.empty();
        }
        StageBuilder stages = new StageBuilder(statement);
        StagedTable rows = stages.add(reason, stages.plan(rest.onNodes() + statement.locks()), columns, false);
        return Optional.of(stages.then(rest.onHome(rows)));
    }

    /** Only columns are replaced, so expressions that were equal stay equal if their columns have one name each. */
    private static boolean staysValid(Block top, ExprSignatures signatures) {
        return signatures.sortKeysMatchByText()
                ? !top.isAggregated() || signatures.columnsHaveOneName(false)
                : signatures.columnsHaveOneName(true);
    }
}
