package io.shardfold.internal.write;

import io.shardfold.internal.exec.Request;
import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.plan.Route;
import io.shardfold.internal.plan.keys.Pins;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.tree.Expr;
import org.jspecify.annotations.Nullable;

/** A literal or a parameter, perhaps under casts that leave a shard key as it is. */
record Constant(Expr expr, Route.Value source) {
    static final Constant NULL =
            new Constant(new Expr.Literal(new Span(0, 0), Expr.Literal.Kind.NULL, ""), new Route.Fixed(null));

    /** Null if the expression is anything else. */
    static @Nullable Constant of(Expr expr, KeyKind kind) {
        return Pins.value(expr, kind, null)
                .map(value -> new Constant(expr, value))
                .orElse(null);
    }

    @Nullable
    Object value(Request request) {
        return source.in(request.source(), request.parameters());
    }
}
