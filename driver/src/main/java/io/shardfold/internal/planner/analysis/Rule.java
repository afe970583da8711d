package io.shardfold.internal.planner.analysis;

import io.shardfold.internal.plan.Plan;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/**
 * One step toward a plan. It either finishes the plan, or rewrites the text and plans that, so it must not apply to its
 * own output.
 */
@FunctionalInterface
public interface Rule {
    Optional<Plan> apply(BoundStatement statement) throws SQLException;

    /** A rule that is tried on one part of a statement. */
    interface OnPart<T> {
        Optional<Plan> apply(T part) throws SQLException;
    }

    /** The plan for the first of these parts that the rule applies to. */
    static <T> Optional<Plan> firstOf(Iterable<T> parts, OnPart<T> rule) throws SQLException {
        for (T part : parts) {
            Optional<Plan> plan = rule.apply(part);
            if (plan.isPresent()) {
                return plan;
            }
        }
        return Optional.empty();
    }

    /** The plan of the first of these rules that applies. */
    static Optional<Plan> first(BoundStatement statement, Rule... rules) throws SQLException {
        return firstOf(List.of(rules), rule -> rule.apply(statement));
    }
}
