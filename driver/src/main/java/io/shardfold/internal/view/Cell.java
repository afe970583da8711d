package io.shardfold.internal.view;

import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.sql.tree.Expr;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One value of a row to insert, as SQL for a VALUES list.
 *
 * @param identity equal for two cells only if their values are sure to be
 */
record Cell(String sql, Object identity) {
    static final Cell DEFAULT = new Cell("DEFAULT", Expr.Default.class);
    static final Cell NULL = new Cell("NULL", Void.class);

    /** Text that takes the type of its column. */
    static Cell ofText(@Nullable String value) {
        return value == null ? NULL : new Cell(Quote.literal(value), value);
    }

    /** An expression that may give another value each time. */
    static Cell ofSql(String sql) {
        return new Cell(sql, new Object());
    }

    static Cell of(Expr expr, UserText user, List<Parameter> parameters) {
        if (expr instanceof Expr.Default) {
            return DEFAULT;
        }
        String sql = user.of(expr.span());
        if (expr instanceof Expr.Literal literal) {
            return literal.kind() == Expr.Literal.Kind.NULL ? NULL : new Cell(sql, literal.value());
        }
        if (expr instanceof Expr.Placeholder placeholder && placeholder.number() <= parameters.size()) {
            return new Cell(
                    sql,
                    Objects.requireNonNullElse(
                            parameters.get(placeholder.number() - 1).value(), NULL.identity));
        }
        if (expr instanceof Expr.Cast cast) {
            Object inner = of(cast.operand(), user, parameters).identity;
            return new Cell(sql, inner.equals(NULL.identity) ? inner : List.of(cast.type(), inner));
        }
        return ofSql(sql);
    }

    /** Whether two rows with this in a unique column would collide. */
    boolean isDefinite() {
        return !identity.equals(DEFAULT.identity) && !identity.equals(NULL.identity);
    }
}
