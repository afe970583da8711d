package io.shardfold.internal.write.insert;

import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.sql.Routines;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.common.BoundWrite;
import io.shardfold.internal.write.common.ColumnDefaults;
import io.shardfold.internal.write.common.InsertColumns;
import io.shardfold.internal.write.common.RefusedWrite;
import io.shardfold.internal.write.common.WritePlan;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Chooses the plan for an INSERT into a sharded table, or into a view that has a shard key. */
public final class InsertPlanner {
    private InsertPlanner() {}

    /** {@code conflicts} is null if each node can settle the conflicts of its own rows. */
    public static WritePlan plan(BoundWrite bound, RowInsert.@Nullable ConflictResolver conflicts) throws SQLException {
        Write.Insert insert = (Write.Insert) bound.write();
        if (insert.columns().stream()
                .flatMap(column -> column.subscripts().stream())
                .anyMatch(subscript -> bound.needs(subscript).central())) {
            return new RefusedWrite(
                    "a subscript in the column list of this INSERT needs home or the rows of other nodes",
                    "Compute it first, and pass it as a parameter.");
        }
        List<List<Expr>> rows = ValuesGrid.written(insert);
        if (rows.isEmpty() || rows.stream().flatMap(List::stream).anyMatch(Expr::expands)) {
            return new SelectInsert(bound, insert, conflicts, bound.text(insert.sourceSpan()));
        }
        int width = rows.get(0).size();
        Optional<InsertColumns> given = InsertColumns.of(bound, insert.columns(), width);
        if (given.isEmpty() || !areValid(rows, given.get(), insert, bound)) {
            return RefusedWrite.INVALID;
        }
        if (rows.size() == 1 && rows.get(0).stream().anyMatch(cell -> returnsSet(bound.map(), cell))) {
            String select = "SELECT "
                    + SqlText.list(
                            width,
                            i -> rows.get(0).get(i) instanceof Expr.Default
                                    ? ColumnDefaults.sql(given.get().get(i))
                                    : bound.text(rows.get(0).get(i)));
            return new SelectInsert(bound, insert, conflicts, select);
        }
        ValuesGrid grid = new ValuesGrid(bound, insert, given.get(), conflicts != null);
        return conflicts == null ? new ValuesInsert(bound, insert, grid) : new EvaluatedInsert(grid, conflicts);
    }

    /** Our statements say OVERRIDING SYSTEM VALUE, so they would let through what the user's does not. */
    private static boolean areValid(
            List<List<Expr>> rows, InsertColumns columns, Write.Insert insert, BoundWrite bound) {
        List<Integer> onlyDefaults = IntStream.range(0, columns.size())
                .filter(i -> {
                    Column.Generation generation = bound.base()
                            .column(columns.get(i).name())
                            .orElseThrow()
                            .generation();
                    return generation == Column.Generation.COMPUTED
                            || (generation == Column.Generation.IDENTITY_ALWAYS && insert.overriding() == null);
                })
                .boxed()
                .toList();
        return rows.stream()
                .allMatch(row -> row.size() == columns.size()
                        && onlyDefaults.stream().allMatch(i -> row.get(i) instanceof Expr.Default));
    }

    /** A lone row of VALUES may call a set-returning function, and then it is a SELECT. */
    private static boolean returnsSet(ShardMap map, Expr expr) {
        return Routines.of(map, expr).filter(Routine::returnsSet).isPresent()
                || expr.operands().stream().anyMatch(operand -> returnsSet(map, operand));
    }
}
