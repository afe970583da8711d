package io.shardfold.internal.planner.bind;

import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Names an output that has no alias, as PostgreSQL does. */
public final class ColumnNames {
    public static final String NONE = "?column?";

    private ColumnNames() {}

    public static String of(Query.Item item) {
        return item.alias() != null ? item.alias() : of(item.expr());
    }

    static String of(Expr expr) {
        String strong = strong(expr);
        if (strong != null) {
            return strong;
        }
        if (expr instanceof Expr.Cast cast) {
            String type = cast.type().replaceAll("\\s*[(\\[].*|.*\\.|\"", "");
            return switch (type) {
                case "smallint" -> "int2";
                case "int", "integer" -> "int4";
                case "bigint" -> "int8";
                case "real" -> "float4";
                case "double precision" -> "float8";
                case "decimal" -> "numeric";
                case "boolean" -> "bool";
                case "character varying" -> "varchar";
                default -> type;
            };
        }
        return Exprs.is(expr, "CASE") ? "case" : NONE;
    }

    /** The name that survives a cast around the expression. */
    private static @Nullable String strong(Expr expr) {
        if (expr instanceof Expr.Name name) {
            return name.parts().get(name.parts().size() - 1);
        }
        if (expr instanceof Expr.Call call) {
            return call.function();
        }
        if (expr instanceof Expr.Cast cast) {
            return strong(cast.operand());
        }
        if (expr instanceof Expr.Subquery subquery) {
            return switch (subquery.kind()) {
                case EXISTS -> "exists";
                case ARRAY -> "array";
                case SCALAR -> firstColumn(subquery.query());
                case ANY, ALL -> null;
            };
        }
        return expr instanceof Expr.Operation operation ? strong(operation) : null;
    }

    private static @Nullable String strong(Expr.Operation operation) {
        List<Expr> operands = operation.operands();
        return switch (operation.operator()) {
            case "ARRAY" -> "array";
            case "ROW" -> "row";
            case "AT TIME ZONE" -> "timezone";
            case "COLLATE", "[]" -> strong(operands.get(0));
            // An ELSE that is a column gives its name, and THEN ... END does not: the spans do not tell them apart.
            case "CASE" -> null;
            default ->
                operation.operator().startsWith(".") ? operation.operator().substring(1) : null;
        };
    }

    private static String firstColumn(Query query) {
        if (query.body() instanceof Query.Select select) {
            return select.items().isEmpty() ? NONE : of(select.items().get(0));
        }
        if (query.body() instanceof Query.SetOperation operation) {
            return firstColumn(operation.left());
        }
        return query.body() instanceof Query.Nested nested ? firstColumn(nested.query()) : "column1";
    }

    /** Whether PostgreSQL may give it another name than {@link #of} does. */
    static boolean isDoubtful(Expr expr) {
        if (expr instanceof Expr.Cast cast) {
            return isDoubtful(cast.operand());
        }
        if (expr instanceof Expr.Subquery subquery) {
            return subquery.kind() == Expr.Subquery.Kind.SCALAR
                    && subquery.query().body() instanceof Query.Select select
                    && select.items().stream()
                            .anyMatch(item -> item.alias() == null
                                    && (item.expr() instanceof Expr.Star || isDoubtful(item.expr())));
        }
        return Exprs.is(expr, "CASE")
                && strong(expr.operands().get(expr.operands().size() - 1)) != null;
    }
}
