package io.shardfold.internal.planner.bind;

import io.shardfold.internal.sql.tree.From;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An entry of a FROM clause. */
public sealed interface Input permits Range, Input.Join {
    /** The ranges in it, from left to right. */
    List<Range> ranges();

    /**
     * A join. Commas are inner joins without {@code syntax}.
     *
     * @param conditions the conjuncts of ON, or the equalities of USING
     * @param merged the columns that USING makes and that are not simply those of one side
     */
    record Join(
            From.Join.Kind kind,
            Input left,
            Input right,
            List<Condition> conditions,
            List<Merged> merged,
            From.@Nullable Join syntax)
            implements Input {
        @Override
        public List<Range> ranges() {
            List<Range> all = new ArrayList<>(left.ranges());
            all.addAll(right.ranges());
            return all;
        }

        /** The ranges whose rows are of no use to this join unless they meet its conditions. */
        public List<Range> narrowed() {
            return switch (kind) {
                case INNER -> ranges();
                case LEFT -> right.ranges();
                case RIGHT -> left.ranges();
                case FULL -> List.of();
            };
        }

        /** The ranges that this join fills with NULLs where they have no match. */
        public List<Range> padded() {
            return switch (kind) {
                case INNER -> List.of();
                case LEFT, RIGHT -> narrowed();
                case FULL -> ranges();
            };
        }
    }

    /** A column that is the first of two that is not NULL. If it only widens one side's type, both are that side's. */
    record Merged(Var var, Var left, Var right) {}
}
