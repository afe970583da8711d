package io.shardfold.internal.planner.bind;

import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Tree;
import io.shardfold.internal.sql.tree.Walk;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Small questions about expressions. */
public final class Exprs {
    private Exprs() {}

    public static boolean is(@Nullable Expr expr, String operator) {
        return expr instanceof Expr.Operation operation && operation.operator().equals(operator);
    }

    /** The parts of a predicate between its ANDs. */
    public static Stream<Expr> conjuncts(Expr predicate) {
        return is(predicate, "AND") ? predicate.operands().stream().flatMap(Exprs::conjuncts) : Stream.of(predicate);
    }

    /** The fields of a row constructor, or else the expression alone. A star in it hides which field is where. */
    public static List<Expr> fields(Expr expr) {
        boolean row = is(expr, "ROW")
                && expr.operands().stream().noneMatch(field -> field instanceof Expr.Star || is(field, ".*"));
        return row ? expr.operands() : List.of(expr);
    }

    /** Whether the expression, or one inside it, is of this type. */
    public static boolean contains(Expr expr, Class<? extends Expr> type) {
        return !Walk.all(expr, type).isEmpty();
    }

    /** The expressions in a part of a tree that belong to its own block: a subquery is one, and its clauses are not. */
    public static List<Expr> outsideSubqueries(Object root) {
        List<Expr> found = new ArrayList<>();
        Walk.visit(root, part -> {
            if (part instanceof Expr expr) {
                found.add(expr);
            }
            return !(part instanceof Tree);
        });
        return found;
    }

    /** Whether it names no column and has no subquery. */
    public static boolean isClosed(Expr expr) {
        return Walk.all(expr, Expr.class).stream()
                .noneMatch(part ->
                        part instanceof Expr.Name || part instanceof Expr.Star || part instanceof Expr.Subquery);
    }

    /** Whether PostgreSQL takes its type from the place where it stands. */
    public static boolean isUntyped(@Nullable Expr expr) {
        return expr instanceof Expr.Placeholder
                || (expr instanceof Expr.Literal literal
                        && (literal.kind() == Expr.Literal.Kind.STRING || literal.kind() == Expr.Literal.Kind.NULL));
    }

    /** The value of a literal that is a small whole number, or -1. */
    public static int smallNumber(@Nullable Expr expr) {
        return expr instanceof Expr.Literal literal
                        && literal.kind() == Expr.Literal.Kind.NUMBER
                        && literal.value().matches("\\d{1,9}")
                ? Integer.parseInt(literal.value())
                : -1;
    }
}
