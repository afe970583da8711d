package io.shardfold.internal.plan.bind;

import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.tree.Expr;
import org.jspecify.annotations.Nullable;

/**
 * A place where a block's column or whole row is named.
 *
 * @param expr an {@link Expr.Name}, or an {@link Expr.Star} other than a plain item of the block's own select list
 * @param var the column; null for a whole row
 */
public record Use(Expr expr, @Nullable Var var) {
    public Span span() {
        return expr.span();
    }
}
