package io.shardfold.internal.write;

import io.shardfold.internal.capture.Effects;
import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.plan.Target;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.sql.SqlText;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Chooses the plan for a write. It does no I/O. */
final class WritePlanner {
    private WritePlanner() {}

    static Writes.Prepared prepare(Source source, ShardMap map, NameScope scope) throws SQLException {
        Write write;
        try {
            write = (Write) source.tree();
        } catch (SQLException unreadable) {
            // The query planner sends it to home if it needs no node, and otherwise says what is wrong with it.
            return new Writes.Prepared(Delegated.AS_WRITTEN, Effects.Need.COPIES, false);
        }
        Effects effects = Effects.of(map);
        Effects.Need calls = effects.ofCalls(source);
        BoundWrite bound = BoundWrite.of(source, map, scope, write).orElse(null);
        if (bound == null) {
            Optional<Relation> named = map.resolve(write.target().name(), scope);
            Effects.Need need = named.isEmpty() ? calls : calls.and(effects.ofWrite(named.get(), !onlyAdds(write)));
            return new Writes.Prepared(
                    Delegated.AS_WRITTEN,
                    need,
                    named.filter(WritePlanner::isSharded).isPresent());
        }
        Source unqualified = bound.layers().isEmpty() ? source : bound.edited(ViewRules.withoutSchema(source, write));
        if (!unqualified.equals(source)) {
            return prepare(unqualified, map, scope);
        }
        Effects.Need need = calls.and(
                write instanceof Write.Update
                        ? effects.ofUpdate(bound.base(), assignedApartFromKey(bound))
                        : effects.ofWrite(bound.base(), !onlyAdds(write)));
        if (HomeViewWrite.isNeeded(bound)) {
            return new Writes.Prepared(new HomeViewWrite(bound), need, false);
        }
        boolean sharded = isSharded(bound.base());
        return new Writes.Prepared(sharded ? plan(bound) : Delegated.AS_WRITTEN, need, sharded);
    }

    private static boolean isSharded(Relation relation) {
        return relation.placement() == Relation.Placement.SHARDED;
    }

    private static boolean onlyAdds(Write write) {
        return write instanceof Write.Insert insert
                && (insert.onConflict() == null
                        || insert.onConflict().assignments().isEmpty());
    }

    /** {@link RowUpdate} answers for a key that changes, so that one which does not costs nothing. */
    private static Set<String> assignedApartFromKey(BoundWrite bound) {
        return bound.write().assignedColumns().stream()
                .flatMap(name -> bound.baseColumn(name).stream())
                .filter(column -> !bound.isShardedTable() || !bound.router().isKey(column))
                .map(Column::name)
                .collect(Collectors.toSet());
    }

    private static WritePlan plan(BoundWrite bound) throws SQLException {
        Write write = bound.write();
        if (write instanceof Write.Insert insert) {
            return bound.routedBy().isPresent()
                    ? insert(bound, insert)
                    : new Refused(
                            "the INSTEAD OF trigger or rule of view %s runs on one node, but no column of the view is a shard key"
                                    .formatted(bound.base().name()),
                            "Add the shard key to the view, or insert into its tables.");
        }
        if (!bound.isShardedTable()) {
            return Delegated.AS_WRITTEN;
        }
        if (write instanceof Write.Merge merge) {
            return new MergePlan(bound, merge);
        }
        boolean viewsWork = bound.layers().isEmpty()
                || (bound.layers().get(0).definition().onNodes()
                        && Target.isSelfContained(bound.relation(), bound.map()));
        if (write instanceof Write.Update update) {
            return update(bound, update, viewsWork);
        }
        return viewsWork ? Delegated.AS_WRITTEN : new RowDelete(bound);
    }

    /** Whether an entry of a list stands for any number of values, as {@code t.*} does. */
    static boolean expands(Expr expr) {
        return expr instanceof Expr.Star
                || (expr instanceof Expr.Operation operation
                        && operation.operator().equals(".*"));
    }

    private static WritePlan insert(BoundWrite bound, Write.Insert insert) throws SQLException {
        if (insert.columns().stream()
                .flatMap(column -> column.subscripts().stream())
                .anyMatch(subscript -> bound.demands(subscript).central())) {
            return new Refused(
                    "a subscript in the column list of this INSERT needs home or the rows of other nodes",
                    "Compute it first, and pass it as a parameter.");
        }
        Conflicts conflicts = Conflicts.of(bound, insert);
        List<List<Expr>> rows = ValuesGrid.written(insert);
        if (rows.isEmpty() || rows.stream().flatMap(List::stream).anyMatch(WritePlanner::expands)) {
            return new SelectInsert(bound, insert, conflicts, bound.text(insert.sourceSpan()));
        }
        int width = rows.get(0).size();
        Optional<InsertColumns> given = InsertColumns.of(bound, insert.columns(), width);
        if (given.isEmpty() || !rows.stream().allMatch(row -> isValid(row, given.get(), insert, bound))) {
            return Refused.INVALID;
        }
        if (rows.size() == 1 && rows.get(0).stream().anyMatch(cell -> returnsSet(bound.map(), cell))) {
            String select = "SELECT "
                    + SqlText.list(
                            width,
                            i -> rows.get(0).get(i) instanceof Expr.Default
                                    ? Defaults.sql(given.get().get(i))
                                    : bound.text(rows.get(0).get(i)));
            return new SelectInsert(bound, insert, conflicts, select);
        }
        ValuesGrid grid = new ValuesGrid(bound, insert, given.get(), conflicts != null);
        if (conflicts == null) {
            return new ValuesInsert(bound, insert, grid);
        }
        Evaluation evaluation = Objects.requireNonNull(grid.evaluation());
        RowInsert sink = new RowInsert(grid.form(), List.of());
        return (writer, request) -> writer.session()
                .atomically(() -> conflicts.insert(writer, request, sink, evaluation.run(writer, request)));
    }

    /** Our statements say OVERRIDING SYSTEM VALUE, so they would let through what the user's does not. */
    private static boolean isValid(List<Expr> row, InsertColumns columns, Write.Insert insert, BoundWrite bound) {
        return row.size() == columns.size()
                && IntStream.range(0, row.size()).allMatch(i -> {
                    Column.Generation generation = bound.base()
                            .column(columns.get(i).name())
                            .orElseThrow()
                            .generation();
                    return row.get(i) instanceof Expr.Default
                            || (generation != Column.Generation.COMPUTED
                                    && (generation != Column.Generation.IDENTITY_ALWAYS
                                            || insert.overriding() != null));
                });
    }

    /** A lone row of VALUES may call a set-returning function, and then it is a SELECT. */
    private static boolean returnsSet(ShardMap map, Expr expr) {
        return Demands.routine(map, expr).filter(Routine::returnsSet).isPresent()
                || expr.operands().stream().anyMatch(operand -> returnsSet(map, operand));
    }

    private static WritePlan update(BoundWrite bound, Write.Update update, boolean viewsWork) throws SQLException {
        Assignments assignments = new Assignments(bound, update.assignments());
        if (!assignments.isValid()) {
            return Refused.INVALID;
        }
        if (update.where() instanceof Expr.Operation where && where.operator().equals("CURRENT OF")) {
            return Delegated.AS_WRITTEN;
        }
        if (!viewsWork || assignments.needHomeForEachRow()) {
            return new RowUpdate(bound, assignments, null);
        }
        Splice text = bound.splice();
        assignments.spellOutDefaults(text);
        Source edited = bound.edited(text);
        if (edited.equals(bound.source()) && assignments.toKey().isEmpty()) {
            return Delegated.AS_WRITTEN;
        }
        Delegated plain = new Delegated(edited);
        return assignments.mayChangeKey(update.where()) ? KeyUpdate.of(bound, assignments, plain) : plain;
    }
}
