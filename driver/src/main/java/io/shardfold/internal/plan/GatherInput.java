package io.shardfold.internal.plan;

import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.plan.bind.Block;
import io.shardfold.internal.plan.bind.ColumnNames;
import io.shardfold.internal.plan.bind.Output;
import io.shardfold.internal.plan.bind.Use;
import io.shardfold.internal.plan.bind.Var;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The nodes join and filter, and send the columns that the rest of the top SELECT uses. Home runs that rest as it was
 * written, so this is right for any aggregate, window or function.
 */
final class GatherInput {
    private GatherInput() {}

    static Optional<Plan> apply(Draft draft, String reason) throws SQLException {
        Block top = draft.top;
        boolean comparesExpressions = top.isAggregated() || top.distinct() != null;
        if (!Remainder.isPossible(top) || (comparesExpressions && new Spellings(draft, top).columnsAreInDoubt())) {
            return Optional.empty();
        }
        Remainder rest = new Remainder(draft);
        Map<Var, Integer> positions = new LinkedHashMap<>();
        for (Output output : top.outputs()) {
            Var var = output.var();
            if (var != null && output.sql() != null) {
                positions.put(var, rest.send(Remainder.signature(draft, var), output.sql()));
            }
        }
        for (Use use : top.uses()) {
            Span span = use.expr().span();
            Var var = use.var();
            if (top.isInInput(span)) {
                continue;
            }
            // The name t.f is a call if there is no such column, and then the nodes would be the ones to make it.
            if (use.expr() instanceof Expr.Star || callsHome(top, span)) {
                return Optional.empty();
            }
            int position =
                    rest.send(var == null ? draft.text(span) : Remainder.signature(draft, var), draft.text(span));
            rest.text.replace(span, " " + Remainder.column(position) + " ");
        }
        keepInnerNames(draft, rest);
        List<ColumnType> columns = draft.planner.describe(rest.onNodes());
        if (!Stages.canTravel(columns)) {
            return Optional.empty();
        }
        String locks =
                top.locks().stream().map(lock -> " " + draft.text(lock.span())).collect(Collectors.joining());
        Stages stages = new Stages(draft);
        StagedTable rows = stages.add(reason, rest.onNodes() + locks, Remainder.numbered(columns), false);
        return Optional.of(stages.then(rest.onHome(rows, positions)));
    }

    private static boolean callsHome(Block top, Span name) {
        return top.all().stream()
                .flatMap(block -> block.calls().stream())
                .anyMatch(call -> call.expr().span().equals(name) && Routing.needsHome(call));
    }

    /** A subquery's column that is named after a column of the top block would change its name with the replacement. */
    static void keepInnerNames(Draft draft, Remainder rest) {
        Set<Span> done = new HashSet<>();
        for (Block block : draft.ownBlocks()) {
            Query.Select select = block.select();
            if (select == null || block.equals(draft.top) || !block.isCorrelated()) {
                continue;
            }
            for (Query.Item item : select.items()) {
                String name = ColumnNames.of(item);
                boolean edited = !rest.text.text(item.span()).equals(draft.text(item.span()));
                if (edited && item.alias() == null && !name.equals(ColumnNames.NONE) && done.add(item.span())) {
                    rest.text.replace(item.span(), rest.text.text(item.span()) + " AS " + Quote.name(name) + " ");
                }
            }
        }
    }
}
