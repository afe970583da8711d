package io.shardfold.internal.planner.analysis;

import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Var;
import io.shardfold.internal.planner.keys.Nulls;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.tree.Expr;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Splits one aggregate into what the nodes compute and how home combines it. The formulas are PostgreSQL's own, run
 * by PostgreSQL, so types and scales come out the same.
 */
public final class AggregateSplitter {
    private static final Set<String> SELF_COMBINING =
            Set.of("sum", "min", "max", "bool_and", "bool_or", "every", "bit_and", "bit_or", "bit_xor");
    private static final Set<String> SPREADS =
            Set.of("variance", "var_samp", "var_pop", "stddev", "stddev_samp", "stddev_pop");
    private static final String FLOAT = "double precision";

    /** Has the nodes compute a partial aggregate for a call, and gives the column that it arrives in. */
    public interface Sender {
        String send(Expr.Call call, String partial);
    }

    private final BoundStatement statement;
    private final Block block;
    private final Sender sender;
    private final Expr.Call call;

    private AggregateSplitter(BoundStatement statement, Block block, Sender sender, Expr.Call call) {
        this.statement = statement;
        this.block = block;
        this.sender = sender;
        this.call = call;
    }

    /**
     * Not a variance with DISTINCT, because two distinct values can have one square. Nor an aggregate of the block that
     * stands in a subquery, where a table's label could mean another.
     */
    public static boolean knows(Block block, Expr.Call call) {
        String name = call.function();
        return block.callsBuiltIn(call)
                && call.orderBy().isEmpty()
                && (name.equals("count")
                        || name.equals("avg")
                        || SELF_COMBINING.contains(name)
                        || (SPREADS.contains(name) && !call.distinct()));
    }

    /**
     * Puts the expression for home in the place of each aggregate. Two with one signature get the same, since ORDER BY and
     * DISTINCT may compare them.
     *
     * @param types the aggregates' results
     */
    public static void replace(
            ExprSignatures signatures, List<Expr.Call> calls, List<ColumnType> types, Sender sender, Splice text) {
        Map<String, String> formulas = new HashMap<>();
        for (int i = 0; i < calls.size(); i++) {
            AggregateSplitter own =
                    new AggregateSplitter(signatures.statement(), signatures.block(), sender, calls.get(i));
            String type = String.valueOf(types.get(i).sql());
            text.replace(
                    own.call.span(),
                    " " + formulas.computeIfAbsent(signatures.of(own.call), unused -> own.combine(type)) + " ");
        }
    }

    private String combine(String type) {
        String function = call.function();
        if (function.equals("count")) {
            return "CAST(coalesce(sum(%s), 0) AS bigint)".formatted(sender.send(call, statement.text(call.span())));
        }
        if (SELF_COMBINING.contains(function)) {
            String combined = "%s(%s)".formatted(function, sender.send(call, statement.text(call.span())));
            return function.equals("sum") ? "CAST(%s AS %s)".formatted(combined, type) : combined;
        }
        String value = "(" + statement.text(call.arguments().get(0)) + ")";
        String count = partial("count", countsEveryRow() ? "*" : value);
        if (function.equals("avg")) {
            String sum = partial("sum", type.equals(FLOAT) ? "CAST(%s AS float8)".formatted(value) : value);
            String mean =
                    switch (type) {
                        case "numeric" -> "(sum(%s) / sum(%s))";
                        // Unlike sum, avg starts from zero, which drops the sign of a negative zero.
                        case FLOAT -> "((0 + sum(%s)) / CAST(sum(%s) AS float8))";
                        default -> "(sum(%s) / CAST(sum(%s) AS float8))";
                    };
            return mean.formatted(sum, count);
        }
        return type.equals(FLOAT) ? floatSpread(value, count) : exactSpread(value, count);
    }

    /** Then one {@code count(*)} serves all such aggregates, and the statement's own. */
    private boolean countsEveryRow() {
        Var var = block.var(call.arguments().get(0));
        return statement.context.useConstraints && !call.distinct() && var != null && Nulls.isNever(var);
    }

    /** PostgreSQL gives a root the scale of the variance under it, which {@code sqrt} alone would not. */
    private String exactSpread(String value, String count) {
        String exact = "CAST(%s AS numeric)".formatted(value);
        String variance = variance(
                "sum(%s)".formatted(count),
                "sum(%s)".formatted(partial("sum", exact)),
                "sum(%s)".formatted(partial("sum", exact + " * " + exact)));
        return isRoot()
                ? "round(sqrt(round(%1$s, coalesce(scale(%1$s), 0) + 30)), coalesce(scale(%1$s), 0))"
                        .formatted(variance)
                : variance;
    }

    /** Sums of squares would cancel in floating point, so they are rebuilt exactly from each node's mean and variance. */
    private String floatSpread(String value, String count) {
        String mean = SqlText.read("CAST(%s AS text)".formatted(partial("avg", value)), "numeric");
        String spread = SqlText.read("CAST(%s AS text)".formatted(partial("var_pop", value)), "numeric");
        String variance = "CAST(%s AS float8)"
                .formatted(variance(
                        "sum(%s)".formatted(count),
                        "sum(%s * %s)".formatted(count, mean),
                        "sum(%s * (%s + %3$s * %3$s))".formatted(count, spread, mean)));
        return isRoot() ? "sqrt(" + variance + ")" : variance;
    }

    private String variance(String n, String sum, String squares) {
        int lost = call.function().endsWith("_pop") ? 0 : 1;
        String numerator = "(%s * %s - %3$s * %3$s)".formatted(n, squares, sum);
        return "(CASE WHEN %1$s > %2$d THEN CASE WHEN %3$s <= 0 THEN 0 ELSE %3$s / (%1$s * (%1$s - %2$d)) END END)"
                .formatted(n, lost, numerator);
    }

    private boolean isRoot() {
        return call.function().startsWith("stddev");
    }

    private String partial(String aggregate, String argument) {
        String filter = call.filter() == null ? "" : " FILTER (WHERE " + statement.text(call.filter()) + ")";
        return sender.send(call, aggregate + (call.distinct() ? "(DISTINCT " : "(") + argument + ")" + filter);
    }
}
