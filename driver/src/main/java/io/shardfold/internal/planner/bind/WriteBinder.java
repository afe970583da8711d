package io.shardfold.internal.planner.bind;

import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Write;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Binds the clauses of one INSERT, UPDATE, DELETE or MERGE. */
final class WriteBinder {
    private final Binder binder;
    private final Block block;
    private final Scope outer;
    private final FromBinder from;

    WriteBinder(Binder binder, Block block, Scope outer) {
        this.binder = binder;
        this.block = block;
        this.outer = outer;
        this.from = new FromBinder(binder, block, outer);
    }

    void bind(Write write) throws SQLException {
        Range target = from.relation(write.target());
        block.target = target;
        List<Scope.Entry> entries = new ArrayList<>(List.of(Scope.Entry.of(target)));
        if (write instanceof Write.Insert insert) {
            insert(insert, entries.get(0));
        } else if (write instanceof Write.Merge merge) {
            merge(merge, target, entries);
        } else if (write instanceof Write.Update update) {
            filter(target, update.from(), update.where(), entries);
            assignments(update.assignments(), exprs(entries));
        } else {
            Write.Delete delete = (Write.Delete) write;
            filter(target, delete.using(), delete.where(), entries);
        }
        Write.Returning returning = write.returning();
        if (returning != null) {
            OutputBinder outputs = new OutputBinder(block, outer.with(block, entries));
            for (Query.Item item : returning.items()) {
                outputs.add(item, exprs(entries));
            }
        }
    }

    private ExprBinder exprs(List<Scope.Entry> entries) {
        return new ExprBinder(binder, block, outer.with(block, entries));
    }

    private void filter(Range target, List<From> others, @Nullable Expr where, List<Scope.Entry> entries)
            throws SQLException {
        block.input = target;
        entries.addAll(from.bindAll(others));
        block.where.addAll(exprs(entries).conditions(where));
    }

    private void insert(Write.Insert insert, Scope.Entry target) throws SQLException {
        subscripts(insert.columns(), exprs(List.of()));
        if (insert.source() != null) {
            block.branches.add(binder.bind(insert.source(), Block.Role.INSERT_SOURCE, block, outer));
        }
        Write.OnConflict conflict = insert.onConflict();
        if (conflict != null) {
            // The proposed row has the target's shape, and is written to the same node.
            Scope.Entry excluded =
                    new Scope.Entry("excluded", target.fields(), target.ranges(), false, target.unnamed());
            ExprBinder exprs = exprs(List.of(target, excluded));
            assignments(conflict.assignments(), exprs);
            exprs.bind(conflict.where());
        }
    }

    /** MERGE is a join that keeps the unmatched rows of a side if a clause acts on them. */
    private void merge(Write.Merge merge, Range target, List<Scope.Entry> entries) throws SQLException {
        FromBinder.Bound source = from.bind(merge.source(), List.of());
        entries.addAll(0, source.entries());
        boolean keepsSource = acts(merge, Write.When.Match.NOT_MATCHED);
        From.Join.Kind kind;
        if (acts(merge, Write.When.Match.NOT_MATCHED_BY_SOURCE)) {
            kind = keepsSource ? From.Join.Kind.FULL : From.Join.Kind.LEFT;
        } else {
            kind = keepsSource ? From.Join.Kind.RIGHT : From.Join.Kind.INNER;
        }
        Input.Join join =
                new Input.Join(kind, target, source.input(), exprs(entries).conditions(merge.on()), List.of(), null);
        block.input = join;
        block.joins.add(join);
        for (Write.When clause : merge.clauses()) {
            ExprBinder exprs = exprs(
                    switch (clause.match()) {
                        case MATCHED -> entries;
                        case NOT_MATCHED -> source.entries();
                        case NOT_MATCHED_BY_SOURCE -> List.of(Scope.Entry.of(target));
                    });
            exprs.bind(clause.condition());
            assignments(clause.assignments(), exprs);
            subscripts(clause.columns(), exprs);
            exprs.bindAll(clause.values());
        }
    }

    private static boolean acts(Write.Merge merge, Write.When.Match match) {
        return merge.clauses().stream()
                .anyMatch(clause -> clause.match() == match && clause.action() != Write.When.Action.NOTHING);
    }

    private void assignments(List<Write.Assignment> assignments, ExprBinder exprs) throws SQLException {
        for (Write.Assignment assignment : assignments) {
            subscripts(assignment.targets(), exprs);
            exprs.bind(assignment.value());
            assignment.targets().forEach(target -> block.assigned.add(target.column()));
        }
    }

    private static void subscripts(List<Write.Target> targets, ExprBinder exprs) throws SQLException {
        for (Write.Target target : targets) {
            exprs.bindAll(target.subscripts());
        }
    }
}
