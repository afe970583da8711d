package io.shardfold.internal.plan;

import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.plan.bind.Block;
import io.shardfold.internal.plan.bind.ColumnNames;
import io.shardfold.internal.plan.bind.Exprs;
import io.shardfold.internal.plan.bind.Range;
import io.shardfold.internal.sql.Expr;
import io.shardfold.internal.sql.From;
import io.shardfold.internal.sql.Query;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.Tree;
import io.shardfold.internal.sql.Walk;
import io.shardfold.internal.sql.Write;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * Each server starts its transaction at a moment of its own. A statement that runs on several would see several values
 * of {@code now()}, so it gets one as a parameter instead.
 */
public final class OneClock {
    private static final Map<String, String> TYPES = Map.of(
            "now",
            "timestamptz",
            "transaction_timestamp",
            "timestamptz",
            "current_timestamp",
            "timestamptz",
            "localtimestamp",
            "timestamp",
            "current_date",
            "date",
            "current_time",
            "timetz",
            "localtime",
            "time");

    private OneClock() {}

    static Optional<Plan> apply(Draft draft) throws SQLException {
        for (Block block : draft.top.all()) {
            if (block.isInView() && block.calls().stream().anyMatch(call -> isClock(call.expr()))) {
                Range view = Views.outermost(block);
                if (!view.equals(draft.top.target())
                        && Views.whyNotOpen(draft, view).isEmpty()) {
                    Splice text = draft.splice();
                    Views.open(draft, view, text);
                    return Optional.of(draft.replan(text.text()));
                }
            }
        }
        Optional<String> pinned = pin(draft.sql, draft.freeParameter);
        return pinned.isEmpty()
                ? Optional.empty()
                : Optional.of(new Plan.Clocked(
                        draft.freeParameter, draft.planner.plan(pinned.get(), draft.freeParameter + 1)));
    }

    /** The statement with a parameter of type timestamptz for each reading of the clock; empty if it has none. */
    public static Optional<String> pin(Source sql, int parameter) throws SQLException {
        if (sql.tokens().stream().noneMatch(token -> token.isName() && TYPES.containsKey(token.value()))) {
            return Optional.empty();
        }
        Splice text = new Splice(sql.canonical());
        List<Expr.Call> clocks = Walk.all(sql.tree(), Expr.Call.class).stream()
                .filter(OneClock::isClock)
                .toList();
        for (Expr.Call call : clocks) {
            String precision = call.arguments().isEmpty()
                    ? ""
                    : "(" + call.arguments().get(0).span().in(sql.canonical()) + ")";
            text.replace(
                    call.span(),
                    " CAST(CAST($%d AS timestamptz) AS %s%s) "
                            .formatted(parameter, TYPES.get(call.function()), precision));
        }
        // A column that was named after the call keeps that name.
        for (Query.Item item : items(sql.tree())) {
            String name = ColumnNames.of(item);
            if (item.alias() == null
                    && TYPES.containsKey(name)
                    && clocks.stream().anyMatch(call -> item.span().contains(call.span()))) {
                text.insert(item.span().end(), " AS " + Quote.name(name) + " ");
            }
        }
        for (From.Functions from : Walk.all(sql.tree(), From.Functions.class)) {
            if (from.alias() == null && from.calls().get(0) instanceof Expr.Call call && isClock(call)) {
                text.insert(from.span().end(), " AS " + Quote.name(call.function()) + " ");
            }
        }
        return clocks.isEmpty() ? Optional.empty() : Optional.of(text.text());
    }

    private static List<Query.Item> items(Tree tree) {
        List<Query.Item> items = new ArrayList<>();
        Walk.all(tree, Query.Select.class).forEach(select -> items.addAll(select.items()));
        Walk.all(tree, Write.class).stream()
                .map(Write::returning)
                .filter(Objects::nonNull)
                .forEach(returning -> items.addAll(returning.items()));
        return items;
    }

    private static boolean isClock(Expr expr) {
        return expr instanceof Expr.Call call
                && TYPES.containsKey(call.function())
                && (call.name().size() == 1 || call.name().get(0).equals("pg_catalog"))
                && call.arguments().stream().allMatch(argument -> Exprs.smallNumber(argument) >= 0);
    }
}
