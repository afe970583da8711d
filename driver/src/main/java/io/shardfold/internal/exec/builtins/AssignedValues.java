package io.shardfold.internal.exec.builtins;

import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Write;
import java.util.ArrayList;
import java.util.List;

/** The expressions that a write assigns to whole columns of its table. */
final class AssignedValues {
    record Given(Column column, Expr value) {}

    private final List<Column> columns;
    private final List<Given> found = new ArrayList<>();

    private AssignedValues(List<Column> columns) {
        this.columns = columns;
    }

    static List<Given> of(Write write, List<Column> columns) {
        AssignedValues values = new AssignedValues(columns);
        values.assign(write.assignments());
        if (write instanceof Write.Insert insert) {
            rows(insert).forEach(row -> values.pair(insert.columns(), row));
            values.assign(
                    insert.onConflict() == null
                            ? List.of()
                            : insert.onConflict().assignments());
        } else if (write instanceof Write.Merge merge) {
            for (Write.When when : merge.clauses()) {
                values.assign(when.assignments());
                values.pair(when.columns(), when.values());
            }
        }
        return values.found;
    }

    /** The rows of an INSERT, if it lists each value: in VALUES, or in a SELECT without a star. */
    static List<List<Expr>> rows(Write.Insert insert) {
        Query.Body body = insert.source() == null ? null : insert.source().body();
        if (body instanceof Query.Values values) {
            return values.rows().stream().map(Expr.Operation::operands).toList();
        }
        List<Expr> items = body instanceof Query.Select select
                ? select.items().stream().map(Query.Item::expr).toList()
                : List.of();
        return items.isEmpty() || items.stream().anyMatch(Expr::expands) ? List.of() : List.of(items);
    }

    private void assign(List<Write.Assignment> assignments) {
        assignments.forEach(assignment -> pair(assignment.targets(), assignment.values()));
    }

    private void pair(List<Write.Target> targets, List<Expr> row) {
        List<String> names = targets.isEmpty()
                ? columns.stream().map(Column::name).toList()
                : targets.stream()
                        .map(target -> target.partial() ? "" : target.column())
                        .toList();
        for (int i = 0; i < Math.min(names.size(), row.size()); i++) {
            Expr value = row.get(i);
            String name = names.get(i);
            columns.stream()
                    .filter(column -> column.name().equals(name))
                    .forEach(column -> found.add(new Given(column, value)));
        }
    }
}
