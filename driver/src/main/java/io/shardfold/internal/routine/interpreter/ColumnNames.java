package io.shardfold.internal.routine.interpreter;

import io.shardfold.internal.exec.cache.StatementCache;
import io.shardfold.internal.planner.bind.Binder;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.Var;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Tree;
import io.shardfold.internal.sql.tree.Walk;
import io.shardfold.internal.sql.tree.Write;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The names in a statement that mean columns, or could, whatever variables there are.
 *
 * @param reserved those that are never variables, such as an output's name in ORDER BY
 * @param certain those that a table or subquery is known to have
 * @param possible those that a function or a table outside the map may have
 */
record ColumnNames(Set<Span> reserved, Set<Span> certain, Set<Span> possible) {
    static ColumnNames of(StatementContext context, Source statement) throws SQLException {
        return StatementCache.ofPrepared(context, ColumnNames.class, statement, () -> read(context, statement));
    }

    private static ColumnNames read(StatementContext context, Source statement) throws SQLException {
        ColumnNames names = new ColumnNames(new HashSet<>(), new HashSet<>(), new HashSet<>());
        Tree tree = statement.tree();
        for (Write.Insert insert : Walk.all(tree, Write.Insert.class)) {
            Stream.ofNullable(insert.onConflict())
                    .flatMap(conflict -> conflict.keys().stream())
                    .forEach(key -> names.reserved.add(key.span()));
        }
        for (Block block : Binder.bind(tree, context.map(), context.scope()).all()) {
            if (!block.isInView()) {
                names.addThoseOf(block);
            }
        }
        return names;
    }

    private void addThoseOf(Block block) {
        Stream.of(block.sortKeys(), block.distinctKeys(), block.allGroupKeys())
                .flatMap(List::stream)
                .filter(key -> key.output() >= 0
                        && key.written() instanceof Expr.Name name
                        && name.parts().size() == 1)
                .filter(key -> !key.written().equals(key.expr()))
                .forEach(key -> reserved.add(key.written().span()));
        for (Block.Use use : block.uses()) {
            Var var = use.var();
            Range range = var == null ? null : var.range();
            (range == null || range.vars().contains(var) ? certain : possible).add(use.span());
        }
        if (block.ranges().stream().anyMatch(Range::isOpen)) {
            Walk.all(block.tree(), Expr.Name.class).forEach(name -> possible.add(name.span()));
        }
    }
}
