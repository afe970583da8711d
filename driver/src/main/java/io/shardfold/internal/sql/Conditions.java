package io.shardfold.internal.sql;

import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Tree;
import io.shardfold.internal.sql.tree.Write;

/** Adds a condition to the rows that a statement reads. */
public final class Conditions {
    private Conditions() {}

    /** Does nothing to a statement that has no place for one, as VALUES has not. Of a set operation, it takes the first part. */
    public static void add(Splice text, Tree statement, String condition) {
        if (statement instanceof Query query) {
            add(text, query.body(), condition);
        } else if (statement instanceof Write.Insert insert) {
            if (insert.source() != null) {
                add(text, insert.source(), condition);
            }
        } else if (statement instanceof Write.Merge merge) {
            extend(text, merge.on(), condition);
        } else if (statement instanceof Write write) {
            Expr where = write.where();
            if (where == null) {
                Write.Returning returning = write.returning();
                text.insert(
                        returning == null
                                ? write.span().end()
                                : returning.span().start(),
                        " WHERE " + condition + " ");
            } else if (!(where instanceof Expr.Operation current
                    && current.operator().equals("CURRENT OF"))) {
                extend(text, where, condition);
            }
        }
    }

    private static void add(Splice text, Query.Body body, String condition) {
        if (body instanceof Query.SetOperation operation) {
            add(text, operation.left(), condition);
        } else if (body instanceof Query.Nested nested) {
            add(text, nested.query(), condition);
        } else if (body instanceof Query.Select select && select.where() != null) {
            extend(text, select.where(), condition);
        } else if (body instanceof Query.Select select && isWrittenOut(select)) {
            text.insert(select.fromSpan().end(), " WHERE " + condition + " ");
        }
    }

    /** {@code TABLE t} has a FROM but no place for a WHERE. Its one item does not come before its table. */
    private static boolean isWrittenOut(Query.Select select) {
        return !select.from().isEmpty()
                && select.items().stream()
                        .allMatch(item -> item.span().start() > select.span().start()
                                && item.span().end() <= select.fromSpan().start());
    }

    private static void extend(Splice text, Expr existing, String condition) {
        text.insert(existing.span().start(), "(").insert(existing.span().end(), ") AND " + condition + " ");
    }
}
