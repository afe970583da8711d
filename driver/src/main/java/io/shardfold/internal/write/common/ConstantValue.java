package io.shardfold.internal.write.common;

import io.shardfold.internal.plan.Route;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.tree.Expr;
import org.jspecify.annotations.Nullable;

/** A literal or a parameter of a write, whose value the client can read without asking a server. */
public record ConstantValue(Expr expr, Route.Value source) {
    public static final ConstantValue NULL =
            new ConstantValue(new Expr.Literal(new Span(0, 0), Expr.Literal.Kind.NULL, ""), new Route.Fixed(null));

    public @Nullable Object value(WriteContext context) {
        return source.in(context.request().source(), context.request().parameters());
    }
}
