package io.shardfold.internal.write;

import io.shardfold.internal.capture.Effects;
import io.shardfold.internal.metadata.Column;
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
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Chooses the plan for a write. It does no I/O. */
final class WritePlanner {
    private WritePlanner() {}

    static Writes.Prepared prepare(Scene scene) throws SQLException {
        Write write;
        try {
            write = (Write) scene.source().tree();
        } catch (SQLException unreadable) {
            // The query planner sends it to home if it needs no node, and otherwise says what is wrong with it.
            return new Writes.Prepared(Delegated.AS_WRITTEN, Effects.Need.COPIES, false);
        }
        Optional<WriteTarget> target = target(scene, write);
        if (target.isPresent() && !target.get().layers().isEmpty()) {
            Source unqualified = scene.edited(ViewRules.withoutSchema(scene.source(), write));
            if (!unqualified.equals(scene.source())) {
                return prepare(new Scene(unqualified, scene.map(), scene.scope()));
            }
        }
        Optional<Relation> written = target.map(WriteTarget::base)
                .or(() -> scene.map().resolve(write.target().name(), scene.scope()));
        Effects effects = Effects.of(scene.map());
        Effects.Need need = effects.ofCalls(scene.source());
        if (written.isPresent()) {
            need = need.and(needOfRows(effects, write, written.get(), target));
        }
        if (target.isPresent() && HomeViewWrite.isNeeded(write, target.get())) {
            return new Writes.Prepared(new HomeViewWrite(scene, write, target.get()), need, false);
        }
        boolean sharded = written.filter(relation -> relation.placement() == Relation.Placement.SHARDED)
                .isPresent();
        WritePlan plan = sharded && target.isPresent() ? plan(scene, write, target.get()) : Delegated.AS_WRITTEN;
        return new Writes.Prepared(plan, need, sharded);
    }

    private static Effects.Need needOfRows(
            Effects effects, Write write, Relation written, Optional<WriteTarget> target) {
        if (write instanceof Write.Update update && target.isPresent()) {
            return effects.ofUpdate(
                    written,
                    update.assignedColumns().stream()
                            .flatMap(name -> target.get().baseColumn(name).stream())
                            .map(Column::name)
                            // RowUpdate answers for a key that changes, so that one which does not costs nothing.
                            .filter(name -> written.key() == null
                                    || !name.equals(written.key().column()))
                            .collect(Collectors.toSet()));
        }
        boolean onlyAdds = write instanceof Write.Insert insert
                && (insert.onConflict() == null
                        || insert.onConflict().assignments().isEmpty());
        return effects.ofWrite(written, !onlyAdds);
    }

    private static WritePlan plan(Scene scene, Write write, WriteTarget target) throws SQLException {
        Relation base = target.base();
        if (write instanceof Write.Insert insert) {
            Optional<Relation.Key> key = Target.keyOf(base, scene.map());
            return key.isPresent()
                    ? insert(
                            scene,
                            insert,
                            target,
                            new KeyRouter(
                                    base.columns().get(key.get().position()),
                                    key.get().kind()))
                    : new Refused(
                            "the INSTEAD OF trigger or rule of view %s runs on one node, but no column of the view is a shard key"
                                    .formatted(base.name()),
                            "Add the shard key to the view, or insert into its tables.");
        }
        if (!target.isShardedTable()) {
            return Delegated.AS_WRITTEN;
        }
        if (write instanceof Write.Merge merge) {
            return new MergePlan(scene, merge, target);
        }
        boolean viewsWork = target.layers().isEmpty()
                || (target.layers().get(0).definition().onNodes()
                        && Target.isSelfContained(target.relation(), scene.map()));
        if (write instanceof Write.Update update) {
            return update(scene, update, target, viewsWork);
        }
        return viewsWork ? Delegated.AS_WRITTEN : new RowDelete(scene, (Write.Delete) write, target);
    }

    /** Whether an entry of a list stands for any number of values, as {@code t.*} does. */
    static boolean expands(Expr expr) {
        return expr instanceof Expr.Star
                || (expr instanceof Expr.Operation operation
                        && operation.operator().equals(".*"));
    }

    private static Optional<WriteTarget> target(Scene scene, Write write) throws SQLException {
        Optional<Relation> relation = scene.map().resolve(write.target().name(), scene.scope());
        return relation.isEmpty()
                ? Optional.empty()
                : WriteTarget.of(scene.map(), relation.get(), write.target(), ViewRules.eventOf(write));
    }

    private static WritePlan insert(Scene scene, Write.Insert insert, WriteTarget target, KeyRouter router)
            throws SQLException {
        if (insert.columns().stream()
                .flatMap(column -> column.subscripts().stream())
                .anyMatch(subscript -> scene.demands(subscript).central())) {
            return new Refused(
                    "a subscript in the column list of this INSERT needs home or the rows of other nodes",
                    "Compute it first, and pass it as a parameter.");
        }
        Conflicts conflicts = Conflicts.of(scene, insert, target);
        List<List<Expr>> rows = ValuesGrid.written(insert);
        if (rows.isEmpty() || rows.stream().flatMap(List::stream).anyMatch(WritePlanner::expands)) {
            return new SelectInsert(scene, insert, target, router, conflicts, scene.text(insert.sourceSpan()));
        }
        int width = rows.get(0).size();
        Optional<InsertColumns> given = InsertColumns.of(target, scene.source(), insert.columns(), width);
        if (given.isEmpty() || !rows.stream().allMatch(row -> isValid(row, given.get(), insert, target))) {
            return Refused.INVALID;
        }
        if (rows.size() == 1 && rows.get(0).stream().anyMatch(cell -> returnsSet(scene.map(), cell))) {
            String select = "SELECT "
                    + SqlText.list(
                            width,
                            i -> rows.get(0).get(i) instanceof Expr.Default
                                    ? Defaults.sql(given.get().get(i))
                                    : scene.text(rows.get(0).get(i)));
            return new SelectInsert(scene, insert, target, router, conflicts, select);
        }
        ValuesGrid grid = new ValuesGrid(scene, insert, target, given.get(), router, conflicts != null);
        if (conflicts == null) {
            return new ValuesInsert(scene, insert, target, grid, router);
        }
        Evaluation evaluation = Objects.requireNonNull(grid.evaluation());
        RowInsert sink = new RowInsert(grid.form(), router, List.of());
        return (writer, request) -> writer.session()
                .atomically(() -> conflicts.insert(writer, request, sink, evaluation.run(writer, request)));
    }

    /** Our statements say OVERRIDING SYSTEM VALUE, so they would let through what the user's does not. */
    private static boolean isValid(List<Expr> row, InsertColumns columns, Write.Insert insert, WriteTarget target) {
        return row.size() == columns.size()
                && IntStream.range(0, row.size()).allMatch(i -> {
                    Column.Generation generation = target.base()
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

    private static WritePlan update(Scene scene, Write.Update update, WriteTarget target, boolean viewsWork)
            throws SQLException {
        Assignments assignments = Assignments.of(scene, target, update.assignments());
        if (!assignments.isValid()) {
            return Refused.INVALID;
        }
        if (update.where() instanceof Expr.Operation where && where.operator().equals("CURRENT OF")) {
            return Delegated.AS_WRITTEN;
        }
        if (!viewsWork || assignments.needHomeForEachRow()) {
            return new RowUpdate(scene, update, target, assignments, null);
        }
        Splice text = scene.splice();
        assignments.spellOutDefaults(text);
        Source edited = scene.edited(text);
        if (edited.equals(scene.source()) && assignments.toKey().isEmpty()) {
            return Delegated.AS_WRITTEN;
        }
        Delegated plain = new Delegated(edited);
        return assignments.mayChangeKey(update.where())
                ? KeyUpdate.of(scene, update, target, assignments, plain)
                : plain;
    }
}
