package io.shardfold.internal.planner.bind;

import io.shardfold.internal.sql.tree.Expr;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One conjunct of WHERE, ON or USING.
 *
 * @param expr its text; USING has none
 * @param equalities the pairs of columns that are equal, and so not NULL, in every row that meets it
 */
public record Condition(@Nullable Expr expr, List<Equality> equalities) {
    public record Equality(Var left, Var right) {
        /** Whether equal values have equal buckets. */
        public boolean hashesAlike() {
            return left.kind() != null && left.kind() == right.kind();
        }

        public Equality flipped() {
            return new Equality(/* left= */ right, /* right= */ left);
        }
    }

    /** The equalities of all these conditions, each in both directions. */
    public static List<Equality> bothWays(List<Condition> conditions) {
        List<Equality> all = new ArrayList<>();
        for (Condition condition : conditions) {
            for (Equality equality : condition.equalities) {
                all.add(equality);
                all.add(equality.flipped());
            }
        }
        return all;
    }
}
