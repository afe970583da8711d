package io.shardfold.internal.sql.tree;

import io.shardfold.internal.sql.lex.Span;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A value expression. Names are folded as PostgreSQL folds them. A span leaves out the parentheses around its own
 * expression and includes those around its operands, so its text is always a whole expression.
 */
public sealed interface Expr {
    Span span();

    /** The expressions directly inside this one, in text order. A subquery's own clauses are not among them. */
    default List<Expr> operands() {
        return List.of();
    }

    /** Whether it stands for any number of columns, as {@code t.*} and {@code (x).*} do. */
    default boolean expands() {
        return this instanceof Star
                || (this instanceof Operation field && field.operator().equals(".*"));
    }

    /** {@code c}, {@code t.c} or {@code s.t.c}; also a bare table name used as a whole row. */
    record Name(Span span, List<String> parts) implements Expr {}

    /** {@code *} or {@code t.*}. In {@code TABLE t}, its span is the word TABLE. */
    record Star(Span span, List<String> qualifier) implements Expr {}

    /** A constant. A string's value is decoded; a number's is its text, with any minus sign folded in. */
    record Literal(Span span, Kind kind, String value) implements Expr {
        public enum Kind {
            NUMBER,
            STRING,
            BOOLEAN,
            BITS,
            NULL
        }
    }

    /** {@code $n}, counted from 1. */
    record Placeholder(Span span, int number) implements Expr {}

    /** The word DEFAULT in VALUES or SET. */
    record Default(Span span) implements Expr {}

    /** {@code x::t}, {@code CAST(x AS t)} or {@code t 'x'}. The type is in lower case with single spaces. */
    record Cast(Span span, Expr operand, String type) implements Expr {
        @Override
        public List<Expr> operands() {
            return List.of(operand);
        }
    }

    /**
     * A function call, also those with syntax of their own: COALESCE, GROUPING, EXTRACT, TRIM, and CURRENT_DATE or
     * CURRENT_USER without parentheses. A named argument is an {@link Operation} {@code =>} over its value.
     * {@code count(*)} has no arguments. {@code orderBy} is an aggregate's own, or that of WITHIN GROUP.
     */
    record Call(
            Span span,
            List<String> name,
            List<Expr> arguments,
            boolean distinct,
            List<Query.SortKey> orderBy,
            @Nullable Expr filter,
            Query.@Nullable Window over)
            implements Expr {
        /** The name without its schema. */
        public String function() {
            return name.get(name.size() - 1);
        }

        @Override
        public List<Expr> operands() {
            List<Expr> all = new ArrayList<>(arguments);
            orderBy.forEach(key -> all.add(key.expr()));
            if (filter != null) {
                all.add(filter);
            }
            if (over != null) {
                all.addAll(over.expressions());
            }
            return all;
        }
    }

    /**
     * Everything else, as an operator over operands. Words are in upper case: {@code AND} and {@code OR} (chains are
     * flat), {@code NOT}, {@code =}, {@code <>}, {@code IN} and {@code NOT IN} (the value, then the list),
     * {@code = ANY}, {@code < ALL}, {@code IS NULL}, {@code IS NOT NULL}, {@code IS NOT DISTINCT FROM},
     * {@code BETWEEN}, {@code LIKE}, {@code CASE}, {@code ROW}, {@code ARRAY}, {@code COLLATE}, {@code []} for a
     * subscript, {@code .name} and {@code .*} for fields, and in GROUP BY {@code ROLLUP}, {@code CUBE} and
     * {@code GROUPING SETS}. The empty grouping set is a {@code ROW} without operands. After 64 links, the rest of a
     * chain such as {@code a + b - c} is one operation whose operator lists them all.
     */
    record Operation(Span span, String operator, List<Expr> operands) implements Expr {}

    /**
     * A query inside an expression. {@code x IN (q)} is ANY with {@code =}, and {@code x NOT IN (q)} is ALL with
     * {@code <>}. Only ANY and ALL have a left side and an operator.
     */
    record Subquery(Span span, Kind kind, @Nullable Expr left, String operator, Query query) implements Expr {
        public enum Kind {
            SCALAR,
            EXISTS,
            ARRAY,
            ANY,
            ALL
        }

        @Override
        public List<Expr> operands() {
            return left == null ? List.of() : List.of(left);
        }
    }
}
