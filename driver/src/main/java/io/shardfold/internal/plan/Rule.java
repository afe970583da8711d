package io.shardfold.internal.plan;

import java.sql.SQLException;
import java.util.Optional;

/**
 * One step toward a plan. It either finishes the plan, or rewrites the text and plans that, so it must not apply to its
 * own output.
 */
@FunctionalInterface
interface Rule {
    Optional<Plan> apply(BoundStatement statement) throws SQLException;

    /** The plan of the first of these rules that applies. */
    static Optional<Plan> first(BoundStatement statement, Rule... rules) throws SQLException {
        for (Rule rule : rules) {
            Optional<Plan> plan = rule.apply(statement);
            if (plan.isPresent()) {
                return plan;
            }
        }
        return Optional.empty();
    }
}
