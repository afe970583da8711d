package io.shardfold.internal.sql.tree;

import io.shardfold.internal.sql.lex.Span;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A SELECT, VALUES, TABLE or set operation, with the clauses that apply to its whole result. */
public record Query(
        Span span,
        Query.@Nullable With with,
        Body body,
        List<SortKey> orderBy,
        @Nullable Limit limit,
        List<Lock> locks) implements Tree {

    /** What makes the rows. Its span includes any parentheses that belong to its parts. */
    public sealed interface Body {
        Span span();
    }

    /** {@code windowClause} covers {@code WINDOW w AS (...), ...}. */
    public record Select(
            Span span,
            @Nullable Distinct distinct,
            List<Item> items,

            List<From> from,
            @Nullable Expr where,
            @Nullable GroupBy groupBy,
            @Nullable Expr having,
            Map<String, Window> windows,
            @Nullable Span windowClause)
            implements Body {
        /** From the first item to the last. There must be one. */
        public Span itemsSpan() {
            return items.get(0).span().through(items.get(items.size() - 1).span());
        }

        /** From the first entry of FROM to the last. There must be one. */
        public Span fromSpan() {
            return from.get(0).span().through(from.get(from.size() - 1).span());
        }
    }

    /** The operator is UNION, INTERSECT or EXCEPT. */
    public record SetOperation(Span span, String operator, boolean all, Query left, Query right) implements Body {}

    /** Each row is a ROW operation whose span includes its parentheses. */
    public record Values(Span span, List<Expr.Operation> rows) implements Body {}

    /** A query in parentheses with further clauses outside them. Bare parentheses leave no trace in the tree. */
    public record Nested(Span span, Query query) implements Body {}

    /** The span covers {@code DISTINCT} or {@code DISTINCT ON (...)}. */
    public record Distinct(Span span, List<Expr> on) {}

    /** An entry of a select list or of RETURNING. The span covers parentheses and the alias. */
    public record Item(Span span, Expr expr, @Nullable String alias) {}

    /** The span covers the whole clause, from the word GROUP. */
    public record GroupBy(Span span, List<Expr> keys) {}

    /**
     * The span covers parentheses, the direction and NULLS. All else is as written, since only a server knows which way
     * the operator of USING sorts.
     *
     * @param nulls {@code first} or {@code last}
     */
    public record SortKey(
            Span span,
            Expr expr,
            boolean descending,
            @Nullable String using,
            @Nullable String nulls) {
        /** The words after the expression, with a space before each. */
        public String order() {
            String direction = using != null ? " USING " + using : descending ? " DESC" : "";
            return nulls == null ? direction : direction + " NULLS " + nulls.toUpperCase(Locale.ROOT);
        }
    }

    /** A window; {@code base} is the named one that it refers to, and {@code frame} holds the frame's offsets. */
    public record Window(@Nullable String base, List<Expr> partitionBy, List<SortKey> orderBy, List<Expr> frame) {
        public List<Expr> expressions() {
            List<Expr> all = new ArrayList<>(partitionBy);
            orderBy.forEach(key -> all.add(key.expr()));
            all.addAll(frame);
            return all;
        }
    }

    /**
     * LIMIT, OFFSET and FETCH together; the span covers them all. {@code LIMIT ALL} has no count, and
     * {@code FETCH FIRST ROW ONLY} has the literal 1 with an empty span.
     */
    public record Limit(
            Span span, @Nullable Expr count, @Nullable Expr offset, boolean withTies) {}

    /** {@code FOR UPDATE} and its kin. The strength is UPDATE, NO KEY UPDATE, SHARE or KEY SHARE. */
    public record Lock(Span span, String strength, List<String> of, boolean skipLocked, boolean noWait) {}

    /** The span runs from the word WITH to the end of the last entry. */
    public record With(Span span, boolean recursive, List<Cte> ctes) {}

    /** One entry of WITH, from its name to its end. {@code addedColumns} are those that SEARCH and CYCLE add. */
    public record Cte(Span span, String name, List<String> columns, Tree body, List<String> addedColumns) {}
}
