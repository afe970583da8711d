package io.shardfold.internal.planner.dml;

import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.planner.analysis.BoundStatement;
import io.shardfold.internal.planner.analysis.Obstacles;
import io.shardfold.internal.planner.analysis.WriteInputs;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.stage.StageObstacles;
import io.shardfold.internal.sql.tree.Write;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/** Leaves a statement nothing to read but stages, and the rows that it changes or locks. */
public final class StageInputs {

    private static final String REASON = "it must be read in the snapshot of the statement's other parts";

    private StageInputs() {}

    public static Optional<Plan> apply(BoundStatement statement) throws SQLException {
        List<Range> tables = statement.context.stagesInputs ? new WriteInputs(statement).tables() : List.of();
        if (tables.isEmpty()) {
            return Optional.empty();
        }
        boolean addsShardedRows = statement.top.tree() instanceof Write write
                && (write instanceof Write.Insert || WritePushdown.mergeInserts(write))
                && WritePushdown.endsOnNodes(statement, statement.target());
        return addsShardedRows
                ? Optional.of(new Plan.Reroute(statement.sql, REASON))
                : StageObstacles.apply(statement, Obstacles.ofTables(statement, tables, REASON));
    }
}
