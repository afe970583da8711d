package io.shardfold.internal.write;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Refusal;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.common.Assignments;
import io.shardfold.internal.write.common.BaseClauses;
import io.shardfold.internal.write.common.BoundWrite;
import io.shardfold.internal.write.common.ColumnDefaults;
import io.shardfold.internal.write.common.InsertColumns;
import io.shardfold.internal.write.common.RefusedWrite;
import io.shardfold.internal.write.common.WriteContext;
import io.shardfold.internal.write.common.WritePlan;
import io.shardfold.internal.write.insert.InsertTemplate;
import io.shardfold.internal.write.insert.SelectInsert;
import io.shardfold.internal.write.insert.ValuesGrid;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.Collectors;

/**
 * A write through a simple view that is on a local or reference table, and reads sharded tables. Home cannot evaluate
 * that view, so the statement is addressed to the table with the view written out, and the query planner stages what
 * it reads.
 */
record HomeViewWrite(BoundWrite bound) implements WritePlan {
    static boolean isNeeded(BoundWrite bound) {
        return bound.isHomeTable()
                && bound.relation().placement() == Relation.Placement.SHARDED
                && !(bound.write() instanceof Write.Merge);
    }

    @Override
    public Result run(WriteContext context) throws SQLException {
        return baseClauses().asUserExpects(context.planned(WriteContext.unstreamed(onTable(context))));
    }

    @Override
    public Optional<Plan> explain(WriteContext context) throws SQLException {
        return Optional.of(context.queries().plan(onTable(context)));
    }

    private Request onTable(WriteContext context) throws SQLException {
        context.validate();
        context.requirePrivilege(bound, bound.source().kind().name());
        Write write = bound.write();
        String sql;
        if (write instanceof Write.Insert insert) {
            sql = insert(context, insert);
        } else if (write instanceof Write.Update update) {
            sql = "UPDATE " + bound.baseAsLabel() + " SET " + assignments(update) + search("FROM")
                    + baseClauses().returning(true);
        } else {
            sql = "DELETE FROM " + bound.baseAsLabel() + search("USING")
                    + baseClauses().returning(false);
        }
        return context.rewritten(bound.with() + sql);
    }

    private String insert(WriteContext context, Write.Insert insert) throws SQLException {
        List<List<Expr>> rows = ValuesGrid.written(insert);
        boolean listed = !rows.isEmpty() && rows.stream().flatMap(List::stream).noneMatch(Expr::expands);
        int width = listed ? rows.get(0).size() : SelectInsert.width(context, bound, insert);
        InsertColumns given = InsertColumns.of(bound, insert.columns(), width)
                .orElseThrow(RefusedWrite.INVALID.refusal()::toException);
        InsertTemplate template = new InsertTemplate(bound, insert, given);
        return template.sql("", listed ? values(insert, rows, template.columns()) : query(insert, template.columns()));
    }

    private String values(Write.Insert insert, List<List<Expr>> rows, InsertColumns columns) {
        if (columns.size() == 0) {
            return "DEFAULT VALUES";
        }
        return rows.stream()
                .map(row -> columns.sent()
                        .mapToObj(i -> i >= row.size()
                                        || ColumnDefaults.replaces(row.get(i), columns.get(i), insert.overriding())
                                ? ColumnDefaults.sql(columns.get(i))
                                : bound.text(row.get(i)))
                        .collect(Collectors.joining(", ", "(", ")")))
                .collect(Collectors.joining(", ", "VALUES ", ""));
    }

    private String query(Write.Insert insert, InsertColumns columns) throws SQLException {
        if ("USER".equals(insert.overriding())) {
            throw Errors.refusal(
                    "view %s reads sharded tables, so a query cannot be inserted into it with OVERRIDING USER VALUE"
                            .formatted(bound.relation().name()),
                    "Leave the identity column out of the statement.");
        }
        String defaults = columns.supplied().stream()
                .map(column -> ", " + ColumnDefaults.sql(column))
                .collect(Collectors.joining());
        return defaults.isEmpty() ? bound.text(insert.sourceSpan()) : SelectInsert.widened(bound, insert, defaults);
    }

    private String assignments(Write.Update update) throws SQLException {
        Assignments assignments = new Assignments(bound, update.assignments());
        Refusal.throwIfPresent(assignments.whyNotStore());
        List<Column> columns = assignments.columns();
        List<String> values = assignments.values();
        return SqlText.list(
                columns.size(),
                i -> Quote.name(columns.get(i).name()) + " = "
                        + (columns.get(i).isComputed()
                                ? "DEFAULT"
                                : baseClauses().overBase(values.get(i))));
    }

    /**
     * The clauses that find the rows. The conditions are on the written row itself and not on a join to it, so they are
     * tested again after a wait for a concurrent update. Those on a constant are repeated where an index can serve them.
     */
    private String search(String keyword) throws SQLException {
        List<From> joined = bound.write().joined();
        Expr where = bound.write().where();
        Refusal.throwIfPresent(baseClauses().whyNotReturn());
        String from =
                joined.isEmpty() ? "" : " " + keyword + " " + SqlText.list(joined, entry -> bound.text(entry.span()));
        StringJoiner conditions = new StringJoiner(" AND ", " WHERE ", "");
        Assignments.equalities(bound, where, (column, value) -> {
            if (value instanceof Expr.Literal || value instanceof Expr.Placeholder) {
                conditions.add(bound.qualified(column.name()) + " = " + bound.text(value));
            }
        });
        conditions.add("EXISTS (SELECT FROM (%s) %s WHERE %s)"
                .formatted(
                        bound.shown(BaseClauses.current(bound.label()), List.of()),
                        bound.label(),
                        where == null ? "true" : bound.text(where)));
        return from + conditions;
    }

    private BaseClauses baseClauses() {
        return new BaseClauses(bound);
    }
}
