package io.shardfold.internal.sql.tree;

import io.shardfold.internal.sql.lex.Span;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A statement that changes rows. */
public sealed interface Write extends Tree {
    From.Table target();

    @Nullable
    Returning returning();

    /** The FROM of an UPDATE, or the USING of a DELETE. */
    default List<From> joined() {
        return this instanceof Update update
                ? update.from()
                : this instanceof Delete delete ? delete.using() : List.of();
    }

    /** The WHERE of an UPDATE or a DELETE. */
    default @Nullable Expr where() {
        return null;
    }

    /** The SET list of an UPDATE. */
    default List<Assignment> assignments() {
        return List.of();
    }

    /** The names of the columns in that list. */
    default List<String> assignedColumns() {
        return assignments().stream()
                .flatMap(each -> each.targets().stream())
                .map(Target::column)
                .toList();
    }

    /** The expressions of DO UPDATE and RETURNING, which are evaluated as each row is written. */
    default List<Expr> trailing() {
        List<Expr> all = new ArrayList<>();
        OnConflict conflict = this instanceof Insert insert ? insert.onConflict() : null;
        if (conflict != null) {
            conflict.assignments().forEach(assignment -> all.add(assignment.value()));
            Stream.ofNullable(conflict.where()).forEach(all::add);
        }
        Stream.ofNullable(returning()).forEach(clause -> clause.items().forEach(item -> all.add(item.expr())));
        return all;
    }

    /** The span covers the whole clause, from the word RETURNING. */
    record Returning(Span span, List<Query.Item> items) {}

    /** A column that is written. The span covers any subscript or field, and then {@code partial} is true. */
    record Target(Span span, String column, boolean partial, List<Expr> subscripts) {}

    /** {@code a = x}, or {@code (a, b) = x} where {@code x} is a ROW or a scalar subquery. */
    record Assignment(Span span, List<Target> targets, boolean multiple, Expr value) {
        /** The value of each target, unless one subquery gives them all. */
        public List<Expr> values() {
            return multiple ? value.operands() : List.of(value);
        }
    }

    /**
     * {@code source} is null for DEFAULT VALUES. {@code sourceSpan} covers those words, or the source with its
     * parentheses. {@code overriding} is SYSTEM, USER or null.
     */
    record Insert(
            Span span,
            Query.@Nullable With with,
            From.Table target,
            List<Target> columns,
            @Nullable String overriding,
            @Nullable Query source,
            Span sourceSpan,
            @Nullable OnConflict onConflict,
            @Nullable Returning returning)
            implements Write {}

    /** The span covers the whole clause. DO NOTHING has no assignments. */
    record OnConflict(
            Span span,
            List<Expr> keys,
            @Nullable Expr keyFilter,
            @Nullable String constraint,
            List<Assignment> assignments,
            @Nullable Expr where) {}

    /** {@code WHERE CURRENT OF} is an operation of that name without operands. */
    record Update(
            Span span,
            Query.@Nullable With with,
            From.Table target,
            List<Assignment> assignments,
            List<From> from,
            @Nullable Expr where,
            @Nullable Returning returning)
            implements Write {}

    record Delete(
            Span span,
            Query.@Nullable With with,
            From.Table target,
            List<From> using,
            @Nullable Expr where,
            @Nullable Returning returning)
            implements Write {}

    record Merge(
            Span span,
            Query.@Nullable With with,
            From.Table target,
            From source,
            Expr on,
            List<When> clauses,
            @Nullable Returning returning)
            implements Write {}

    /** One clause of MERGE. UPDATE has assignments; INSERT has columns and values. */
    record When(
            Span span,
            Match match,
            @Nullable Expr condition,
            Action action,
            List<Assignment> assignments,
            List<Target> columns,
            List<Expr> values) {
        public enum Match {
            MATCHED,
            NOT_MATCHED,
            NOT_MATCHED_BY_SOURCE
        }

        public enum Action {
            INSERT,
            UPDATE,
            DELETE,
            NOTHING
        }
    }
}
