package io.shardfold.internal.plan;

import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.plan.bind.Block;
import io.shardfold.internal.plan.bind.Range;
import io.shardfold.internal.sql.ClockCalls;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.tree.Expr;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Each server starts its transaction at a moment of its own. A statement that runs on several would see several values
 * of {@code now()}, so it gets one as a parameter instead.
 */
public final class OneClock {
    private static final Set<String> NAMES = Set.of(
            "now",
            "transaction_timestamp",
            "current_timestamp",
            "localtimestamp",
            "current_date",
            "current_time",
            "localtime");

    private OneClock() {}

    static Optional<Plan> apply(BoundStatement statement) throws SQLException {
        for (Block block : statement.top.all()) {
            if (block.isInView() && block.calls().stream().anyMatch(call -> isClock(call.expr()))) {
                Range view = ViewInliner.outermost(block);
                if (!view.equals(statement.top.target())
                        && ViewInliner.whyNotOpen(statement, view).isEmpty()) {
                    return ViewInliner.open(statement, List.of(view));
                }
            }
        }
        Optional<String> pinned = pin(statement.sql, calls(statement.context.map, "$" + statement.freeParameter));
        return pinned.isEmpty()
                ? Optional.empty()
                : Optional.of(new Plan.Clocked(
                        statement.freeParameter,
                        statement.context.replanner.plan(pinned.get(), statement.freeParameter + 1)));
    }

    /**
     * The statement with a parameter of type timestamptz for each reading of the clock; empty if it has none. Without a
     * map, {@code age} is left to whoever sends it.
     */
    public static Optional<String> pin(Source sql, int parameter) {
        return pin(sql, new ClockCalls(typed("$" + parameter), "age"::equals));
    }

    /** How to put a time in place of the clock. {@code time} is a parameter or a string. */
    public static ClockCalls calls(ShardMap map, String time) {
        return new ClockCalls(
                typed(time),
                name -> map.routine(name).filter(routine -> !routine.builtIn()).isPresent());
    }

    private static String typed(String time) {
        return "CAST(" + time + " AS timestamptz)";
    }

    private static Optional<String> pin(Source sql, ClockCalls calls) {
        return ClockCalls.areIn(sql.tokens())
                ? Optional.of(calls.inCode(sql.canonical())).filter(text -> !text.equals(sql.canonical()))
                : Optional.empty();
    }

    private static boolean isClock(Expr expr) {
        return expr instanceof Expr.Call call
                && NAMES.contains(call.function())
                && (call.name().size() == 1 || call.name().get(0).equals("pg_catalog"));
    }
}
