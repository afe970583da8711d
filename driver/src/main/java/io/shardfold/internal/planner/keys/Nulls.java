package io.shardfold.internal.planner.keys;

import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.Var;

/** Tells which columns hold no NULL. */
public final class Nulls {
    private Nulls() {}

    /** Whether the column is NOT NULL in its table, and no outer join of its block pads it. */
    public static boolean isNever(Var var) {
        Range range = var.range();
        return range != null && !range.isPaddedIn(var.block().input()) && isNeverInRange(var);
    }

    static boolean isNeverInRange(Var var) {
        Column column = var.column();
        Range range = var.range();
        Block body = range == null ? null : range.body();
        if (range != null && body != null) {
            return isNever(body, range.vars().indexOf(var));
        }
        return column != null && column.notNull();
    }

    static boolean isNever(Block block, int position) {
        if (position < 0 || position >= block.outputs().size() || block.hasGroupingSets()) {
            return false;
        }
        Var var = block.outputs().get(position).var();
        if (var != null) {
            return var.block().equals(block) && isNever(var);
        }
        return !block.branches().isEmpty() && block.branches().stream().allMatch(branch -> isNever(branch, position));
    }
}
