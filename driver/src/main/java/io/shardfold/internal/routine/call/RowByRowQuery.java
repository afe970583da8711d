package io.shardfold.internal.routine.call;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.rows.StagingBudget;
import io.shardfold.internal.planner.CodePlacement;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Exprs;
import io.shardfold.internal.routine.value.Evaluator;
import io.shardfold.internal.routine.value.HeldValues;
import io.shardfold.internal.routine.value.Rewrite;
import io.shardfold.internal.routine.value.Type;
import io.shardfold.internal.routine.value.Value;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Walk;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Runs a query whose select list calls volatile functions, once for each row and in the rows' order. One query gives the
 * rows with all that those items take from them, and then the items are computed for each.
 */
final class RowByRowQuery {
    private static final String PLACE = "shardfold_item";

    private final Evaluator sql;
    private final Request query;
    private final Site any;
    private final List<Query.Item> items;
    private final List<Expr> inputs = new ArrayList<>();

    /** The items are some of the top block's, in their order. */
    RowByRowQuery(Evaluator sql, Request query, Site any, List<Query.Item> items) {
        this.sql = sql;
        this.query = query;
        this.any = any;
        this.items = items;
        items.forEach(item -> Walk.visit(item.expr(), part -> !(isInput((Expr) part) && inputs.add((Expr) part))));
    }

    /** In a grouped query, an expression may be a key as a whole. Otherwise CASE must still get to guard it. */
    private boolean isInput(Expr expr) {
        if (expr instanceof Expr.Subquery || any.dependsOnRow(expr)) {
            return true;
        }
        Block block = any.block();
        return block.isAggregated()
                && !Exprs.is(expr, "=>")
                && !expr.expands()
                && block.callsIn(expr.span())
                        .noneMatch(call -> call.isVolatile() || CodePlacement.concernsDriver(call.routine()))
                && !Walk.all(expr, Expr.Name.class).isEmpty();
    }

    Calls.OpenRows open(StagingBudget budget) throws SQLException {
        Type type = sql.describe(query);
        int mostRows = (int) Math.min(query.options().maxRows(), Integer.MAX_VALUE);
        HeldValues rows = sql.hold(withInputsInPlaceOfItems(), mostRows, budget).orElseThrow();
        return action -> rows.forEach(row -> complete(row, type, action));
    }

    private void complete(Value row, Type type, HeldValues.Action<Value> action) throws SQLException {
        int kept = row.type().fields().size() - inputs.size();
        List<Value> values = row.fields();
        Rewrite text = new Rewrite(query);
        for (int i = 0; i < inputs.size(); i++) {
            text.replace(inputs.get(i).span(), "(" + text.bind(values.get(kept + i)) + ")");
        }
        for (Value computed : sql.run(text.request("SELECT " + SqlText.list(items, item -> text.text(item.span()))))
                .rows()) {
            action.take(Value.row(type, merged(row.type(), row.texts().subList(0, kept), computed.texts())));
        }
    }

    private Request withInputsInPlaceOfItems() throws SQLException {
        Rewrite text = new Rewrite(query);
        if (items.size() > 1 && items.stream().anyMatch(item -> item.expr().expands())) {
            throw Errors.refusal(
                    "the fields of a call cannot be spread beside another call that the driver makes",
                    "Call the function in FROM.");
        }
        String original = query.source().canonical();
        items.forEach(item -> text.replace(item.span(), "NULL AS " + PLACE));
        for (Expr input : inputs) {
            text.insert(
                    Objects.requireNonNull(any.block().select()).itemsSpan().end(),
                    (input instanceof Expr.Star ? ", COALESCE(%s)" : ", %s")
                                    .formatted(input.span().in(original)) + " AS shardfold_input");
        }
        return text.request(query.source().tree());
    }

    /** A lone item may have any number of columns. */
    private List<@Nullable String> merged(Type inner, List<@Nullable String> kept, List<@Nullable String> computed) {
        List<@Nullable String> row = new ArrayList<>();
        for (int i = 0, next = 0; i < kept.size(); i++) {
            if (!inner.fields().get(i).name().equals(PLACE)) {
                row.add(kept.get(i));
            } else {
                row.addAll(items.size() == 1 ? computed : computed.subList(next, ++next));
            }
        }
        return row;
    }
}
