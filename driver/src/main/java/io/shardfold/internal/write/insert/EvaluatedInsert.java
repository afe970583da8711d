package io.shardfold.internal.write.insert;

import io.shardfold.internal.core.Result;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.write.common.WriteContext;
import io.shardfold.internal.write.common.WritePlan;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** INSERT ... VALUES whose rows may clash on any node. Home evaluates every cell, so that the nodes can be asked about them. */
public final class EvaluatedInsert implements WritePlan {
    private final ValuesGrid grid;
    private final CellEvaluation evaluation;
    private final RowInsert sink;
    private final RowInsert.ConflictResolver conflicts;

    EvaluatedInsert(ValuesGrid grid, RowInsert.ConflictResolver conflicts) {
        this.grid = grid;
        this.evaluation = Objects.requireNonNull(grid.evaluation());
        this.sink = new RowInsert(grid.template(), List.of());
        this.conflicts = conflicts;
    }

    @Override
    public Result run(WriteContext context) throws SQLException {
        return context.atomically(() -> conflicts.insert(context, sink, evaluation.run(context)));
    }

    public RowInsert sink() {
        return sink;
    }

    /** For a statement of one row, the row of each entry of a batch. */
    public List<@Nullable String[]> rowOfEach(WriteContext context, List<Request> entries) throws SQLException {
        return evaluation.runForEach(context, entries);
    }

    /** Such a statement with a further parameter for each cell. */
    public Source sqlOfOneRow() {
        return grid.sqlWithParameters();
    }
}
