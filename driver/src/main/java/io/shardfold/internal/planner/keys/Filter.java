package io.shardfold.internal.planner.keys;

import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Condition;
import io.shardfold.internal.planner.bind.Input;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.Var;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A WHERE clause, or the conditions of one join.
 *
 * @param over the input whose rows it tests
 * @param narrowed the ranges whose rows are of no use unless they pass: in an outer join, only the padded side
 */
public record Filter(
        Block block, List<Condition> conditions, @Nullable Input over, List<Range> narrowed) {
    public static List<Filter> allOf(Block block) {
        List<Filter> filters = new ArrayList<>();
        filters.add(new Filter(block, block.where(), block.input(), block.ranges()));
        for (Input.Join join : block.joins()) {
            filters.add(new Filter(block, join.conditions(), join, join.narrowed()));
        }
        return filters;
    }

    /** Whether a condition that NULL fails may be applied to this column before the join. */
    boolean narrows(Var var) {
        Range range = var.range();
        if (range != null) {
            return narrowed.contains(range);
        }
        return block.joins().stream()
                .flatMap(join -> join.merged().stream())
                .anyMatch(merged -> merged.var().equals(var) && narrows(merged.left()) && narrows(merged.right()));
    }

    /** Whether any condition may be, also one that NULL passes: no outer join below the filter pads the range. */
    public boolean appliesEarlyTo(Range range) {
        if (!narrowed.contains(range)) {
            return false;
        }
        return conditions.equals(block.where()) || !(over instanceof Input.Join join)
                ? !range.isPaddedIn(over)
                : !range.isPaddedIn(join.left()) && !range.isPaddedIn(join.right());
    }
}
