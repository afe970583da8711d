package io.shardfold.internal.write.merge;

import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Walk;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.common.Assignments;
import io.shardfold.internal.write.common.BoundWrite;
import io.shardfold.internal.write.common.ConstantValue;
import io.shardfold.internal.write.common.InsertColumns;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Recognizes the MERGE that is an upsert of one row: {@code USING (VALUES (7, ...)) s (k, ...) ON t.k = s.k}, which
 * inserts {@code s.k} as the key if it inserts at all. The node of that key can run it as it is.
 */
final class SingleRowMerge {
    private SingleRowMerge() {}

    /** The key, or null for any other MERGE. No clause may change a row's key. */
    static @Nullable ConstantValue of(BoundWrite bound, Write.Merge merge) {
        if (!(merge.source() instanceof From.Derived source) || !needsNothingElse(bound, merge)) {
            return null;
        }
        List<Expr> joined = new ArrayList<>();
        Assignments.equalities(bound, merge.on(), (column, value) -> {
            if (bound.router().isKey(column)) {
                cell(source, value).ifPresent(joined::add);
            }
        });
        for (Write.When when : merge.clauses()) {
            if (when.action() == Write.When.Action.INSERT) {
                joined.retainAll(insertedKey(bound, when).flatMap(key -> cell(source, key)).stream()
                        .toList());
            }
        }
        return joined.isEmpty() ? null : bound.constant(joined.get(0));
    }

    private static boolean needsNothingElse(BoundWrite bound, Write.Merge merge) {
        return merge.with() == null
                && bound.layers().isEmpty()
                && !bound.base().policiesLeaveNode()
                && merge.clauses().stream().noneMatch(when -> when.match() == Write.When.Match.NOT_MATCHED_BY_SOURCE)
                && Walk.children(merge).stream()
                        .filter(part -> !part.equals(merge.target()))
                        .noneMatch(part -> bound.needs(part).central());
    }

    private static Optional<Expr> insertedKey(BoundWrite bound, Write.When when) {
        String key = bound.key().name();
        return InsertColumns.of(bound, when.columns(), when.values().size())
                .map(columns -> columns.indexOf(key))
                .filter(position -> position >= 0)
                .map(when.values()::get);
    }

    /** The expression behind a reference to a column of a source that is one row of VALUES, or a SELECT without FROM. */
    private static Optional<Expr> cell(From.Derived source, Expr reference) {
        From.Alias alias = source.alias();
        if (alias == null
                || !(reference instanceof Expr.Name name)
                || (name.parts().size() > 1 && !name.parts().get(0).equals(alias.name()))) {
            return Optional.empty();
        }
        List<Query.Item> items = List.of();
        if (source.query().body() instanceof Query.Values values
                && values.rows().size() == 1) {
            items = values.rows().get(0).operands().stream()
                    .map(cell -> new Query.Item(cell.span(), cell, null))
                    .toList();
        } else if (source.query().body() instanceof Query.Select select
                && select.from().isEmpty()
                && select.groupBy() == null) {
            items = select.items();
        }
        String column = name.parts().get(name.parts().size() - 1);
        for (int i = 0; i < items.size() && !items.get(i).expr().expands(); i++) {
            if (column.equals(
                    i < alias.columns().size()
                            ? alias.columns().get(i)
                            : items.get(i).alias())) {
                return Optional.of(items.get(i).expr());
            }
        }
        return Optional.empty();
    }
}
